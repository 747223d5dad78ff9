import fc from 'fast-check';

const AWKWARD = [
  '`',
  '${x}',
  '$',
  '{',
  '*/',
  '/*',
  '//',
  '\\',
  '\\n',
  "'",
  '"',
  '\n',
  ' \n',
  '\r\n',
  '\t',
  ' ',
  '</script>',
];
const ODD = [
  '\0',
  '\u007f',
  '\u0085',
  '\u00a0',
  '\u2028',
  '\u202e',
  '\ufeff',
  'é',
  '😀',
  'on',
  '010',
  '1e3',
  '#',
  ': ',
  '---',
];
const KEYS = [
  'a',
  'b',
  'constructor',
  '__proto__',
  'toString',
  'value',
  'from',
  'name',
  'path',
  '0',
  '17',
  'x-y',
  'class',
];

const text = fc.string({ unit: fc.constantFrom('a', 'bc', ...AWKWARD, ...ODD), maxLength: 6 });
const key = fc.constantFrom(...KEYS);
const name = fc.constantFrom('api', 'class', '1st', 'constructor', 'props', 'stage', 'a.b', 'a-b', 'manifest', 'dev');
const some = (item, maxLength = 3) => fc.array(item, { maxLength });
const mapOf = (keys, values) => some(fc.tuple(keys, values)).map(Object.fromEntries);
const shape = (required, optional = {}) =>
  fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required), noNullPrototype: true });
const orNull = (value) => fc.oneof({ arbitrary: value, weight: 12 }, { arbitrary: fc.constant(null), weight: 1 });
const one = fc.constantFrom;

const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    text,
    one(null, true, 0, -1, 0.5, 1e-7, 420),
    some(tie('json')),
    mapOf(fc.oneof(key, text, one('env', 'labels', 'image', 'resolve', 'type')), tie('json')),
  ),
}));

const strings = orNull(mapOf(key, orNull(text)));
const port = one(80, 8080, 'http');
const probe = fc.oneof(
  shape({ httpGet: shape({ port }, { path: text, scheme: one('HTTP', 'HTTPS') }) }, { periodSeconds: one(0, 5) }),
  shape({ exec: shape({ command: some(text) }) }),
);
const variable = fc.oneof(
  shape({ name: key }, { value: text }),
  shape({ name: key, valueFrom: mapOf(one('configMapKeyRef', 'secretKeyRef'), shape({ name, key })) }),
);
const container = shape(
  { name, image: one('app:1.0.0', 'example.com/app:2.0.0') },
  {
    args: orNull(some(text)),
    env: orNull(some(variable)),
    envFrom: some(shape({ configMapRef: shape({ name }) }), 1),
    imagePullPolicy: one('Always', 'Never'),
    ports: some(shape({ containerPort: one(80, 8080) }, { name: one('http', 'admin'), protocol: one('TCP', 'UDP') })),
    resources: mapOf(one('requests', 'limits'), mapOf(one('cpu', 'memory'), one('1', 2, '1Gi'))),
    readinessProbe: probe,
    volumeMounts: some(shape({ name, mountPath: one('/api', '/b') }, { readOnly: fc.boolean() })),
    unknownField: orNull(one(undefined, undefined, undefined, 1)),
  },
);
const volume = fc.oneof(
  shape({ name, emptyDir: one({}) }),
  shape({ name, configMap: shape({ name }, { defaultMode: one(0o440) }) }),
  shape({ name, secret: shape({ secretName: name }) }),
  shape({ name, persistentVolumeClaim: shape({ claimName: name }) }),
);
const labels = one({ app: 'a' });
const template = shape({
  metadata: shape({ labels }, { annotations: strings, name }),
  spec: shape(
    { containers: fc.array(container, { minLength: 1, maxLength: 2 }) },
    {
      initContainers: some(container, 1),
      volumes: some(volume),
      nodeSelector: strings,
      restartPolicy: one('Always', 'Never'),
    },
  ),
});
const selector = shape({ matchLabels: labels });
const claim = shape(
  { accessModes: one(['ReadWriteOnce'], ['ReadWriteMany']), resources: one({ requests: { storage: '1Gi' } }) },
  { storageClassName: one('', 'fast') },
);
const backend = shape({ service: shape({ name, port: one({ name: 'http' }, { number: 80 }) }) });
const rule = shape(
  { http: shape({ paths: some(shape({ path: one('/', '/a'), pathType: one('Prefix', 'Exact'), backend })) }) },
  { host: one('a.test', 'b.test') },
);

const BODIES = {
  'apps/v1 Deployment': shape({
    spec: shape({ selector, template }, { replicas: orNull(one(0, 2)), paused: fc.boolean() }),
  }),
  'apps/v1 StatefulSet': shape({
    spec: shape(
      { selector, template, serviceName: name },
      { volumeClaimTemplates: some(shape({ metadata: shape({ name }), spec: claim })) },
    ),
  }),
  'batch/v1 CronJob': shape({ spec: shape({ schedule: text, jobTemplate: shape({ spec: shape({ template }) }) }) }),
  'v1 Service': shape({
    spec: shape(
      { selector: labels, ports: some(shape({ port: one(80, 81) }, { name: one('http', 'b'), targetPort: port })) },
      { type: one('ClusterIP', 'NodePort'), clusterIP: one('None') },
    ),
  }),
  'networking.k8s.io/v1 Ingress': shape({ spec: shape({ rules: some(rule, 2) }, { ingressClassName: name }) }),
  'v1 ConfigMap': shape({}, { data: strings, immutable: fc.boolean() }),
  'v1 PersistentVolumeClaim': shape({ spec: claim }),
  'example.com/v1 Thing': shape({ spec: json }),
};

const metadata = shape({}, { labels: strings, annotations: strings });

/** The stages of one app. They have much in common, as overlays do, and differ in any way. */
export const apps = fc
  .uniqueArray(fc.tuple(one(...Object.keys(BODIES)), name), { minLength: 1, maxLength: 7, selector: String })
  .chain((identities) =>
    fc.tuple(
      one(['dev'], ['dev', 'prod'], ['dev', 'qa', 'prod']),
      ...identities.map(([type, name], at) => {
        const [apiVersion, kind] = type.split(' ');
        const versions = fc.array(fc.tuple(metadata, BODIES[type]), { minLength: 2, maxLength: 2 });
        // For each stage: which version it has, or none.
        const choices = fc.array(one(0, 0, 1, at === 0 ? 1 : 2), { minLength: 3, maxLength: 3 });
        return fc
          .tuple(versions, choices)
          .map(([all, picks]) =>
            picks.map(
              (pick) => all[pick] && { apiVersion, kind, metadata: { name, ...all[pick][0] }, ...all[pick][1] },
            ),
          );
      }),
    ),
  )
  .map(([stages, ...objects]) =>
    Object.fromEntries(
      stages.map((stage, at) => {
        const own = objects.flatMap((versions) => versions[at] ?? []);
        const placed = own.map((item) => ({ ...item, metadata: { ...item.metadata, namespace: `shop-${stage}` } }));
        return [stage, JSON.parse(JSON.stringify(placed))];
      }),
    ),
  );
