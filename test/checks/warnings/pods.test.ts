import { OPENSHIFT, annotated, cases, deployment, findings, object, workload } from './fixtures';

const PRODUCTION = { stage: { production: true } };
const running = (container, pod = {}) => [deployment('api', { container, pod })];
const env = (variables) => ({ env: Object.entries(variables).map(([name, value]) => ({ name, value })) });
const triggers = JSON.stringify([{ fieldPath: 'spec.template.spec.containers[?(@.name=="main")].image' }]);

cases('moving-tag', {
  finds: {
    'latest in production': [running({ image: 'api:latest' }), 'in production', PRODUCTION],
    'no tag in production': [running({ image: 'registry:5000/api' }), 'tag "latest"', PRODUCTION],
    'both faults at once': [
      running({ image: 'api:latest', imagePullPolicy: 'IfNotPresent' }),
      'nodes differ',
      PRODUCTION,
    ],
    'the default pull policy': [running({ image: 'api:dev' }), 'IfNotPresent (the default)'],
  },
  passes: {
    'a version': [running({ image: 'api:1.4.2', imagePullPolicy: 'IfNotPresent' }), PRODUCTION],
    'a digest': [running({ image: `api:latest@sha256:${'a'.repeat(64)}` }), PRODUCTION],
    'latest outside production': [running({ image: 'api:latest' })],
    Always: [running({ image: 'api:dev', imagePullPolicy: 'Always' })],
    'an image trigger': [[annotated(running({ image: 'api:dev' })[0], { 'image.openshift.io/triggers': triggers })]],
  },
});

const pausing = (preStop, terminationGracePeriodSeconds?) =>
  running({ lifecycle: { preStop } }, { terminationGracePeriodSeconds });
const sleep = (seconds) => ({ exec: { command: ['/bin/sh', '-c', `sleep ${seconds}`] } });

cases('drain-period', {
  finds: {
    'a pause over the default': [pausing(sleep(45)), 'drains for 45 s of a grace period of 30 s'],
    'a pause that fills the period': [pausing({ sleep: { seconds: 20 } }, 20), 'to 50'],
  },
  passes: {
    'time to spare': [pausing(sleep(10), 45)],
    'another command': [pausing({ exec: { command: ['quit'] } }, 0)],
  },
});

const volume = (source) => running({}, { volumes: [{ name: 'keys', ...source }] });
const keys = { secretName: 'keys', optional: true };

cases('file-mode', {
  finds: {
    '440': [volume({ secret: { ...keys, defaultMode: 440 } }), 'means 0670; write 0o440'],
    'a projected item': [volume({ projected: { sources: [{ downwardAPI: { items: [{ mode: 400 }] } }] } }), '0o400'],
  },
  passes: { '0o644, which is 420': [volume({ secret: { ...keys, defaultMode: 0o644 } })] },
});

const reading = (defaultMode, securityContext) =>
  running(
    { volumeMounts: [{ name: 'keys', mountPath: '/keys' }] },
    { securityContext, volumes: [{ name: 'keys', secret: { ...keys, defaultMode } }] },
  );

cases('unreadable-file', {
  finds: {
    "the owner's alone": [reading(0o400, { runAsNonRoot: true }), 'give the pod an fsGroup'],
    "another group's": [reading(0o440, { runAsUser: 1000, runAsGroup: 1000 }), 'mode 0440'],
  },
  passes: {
    'an fsGroup': [reading(0o400, { runAsNonRoot: true, fsGroup: 1000 })],
    'the root group': [reading(0o440, { runAsUser: 1000 })],
    root: [reading(0o400, {})],
    OpenShift: [reading(0o400, { runAsNonRoot: true }), OPENSHIFT],
  },
});

cases('command-words', {
  finds: { 'a command line': [running({ command: ['npm start'] }), 'give each word as an item'] },
  passes: { 'a script for a shell': [running({ command: ['sh', '-c', 'npm start'] })] },
});

const importing = (variables) => running({ ...env(variables), envFrom: [{ configMapRef: { name: 'base' } }] });
const base = object('ConfigMap', 'base', { data: { ZONE: 'a' } });

cases('env-reference', {
  finds: {
    'a forward reference': [running(env({ ADDR: 'db.$(ZONE)', ZONE: 'b' })), 'move ZONE up'],
    'a mistyped name': [running({ ...env({ ZONE: 'b' }), args: ['--zone=$(ZOEN)'] }), 'write $(ZONE)'],
    "the image's own variable": [running(env({ PATH: '/app:$(PATH)' })), 'knows only the variables of env'],
    'a key that envFrom lacks': [[base, ...importing({ ADDR: '$(REGION)' })], '$(REGION)'],
  },
  passes: {
    'the right order': [running({ ...env({ ZONE: 'b', ADDR: 'db.$(ZONE)' }), args: ['$(ADDR)'] })],
    'a key of envFrom': [[base, ...importing({ ADDR: '$(ZONE)' })]],
    'a map that we cannot see': [importing({ ADDR: '$(REGION)' }), { existing: ['ConfigMap/base'] }],
    "an escape, a shell's command and a service link": [running({ args: ['$$(A) $(date) $(DB_SERVICE_HOST)'] })],
  },
});

cases('double-dollar', {
  finds: {
    'a price': [running(env({ PRICE: '5$$' })), 'variable PRICE'],
    "a shell's process id": [running({ command: ['sh', '-c', 'touch /tmp/w.$$'] }), 'write "$$$$"'],
  },
  passes: { escapes: [running({ ...env({ A: '5$$$$', B: '$$(A)' }), args: ['echo $$HOME $${HOME}'] })] },
});

const VALUE = 'hunter2';
const KEY = `-----BEGIN RSA PRIVATE KEY-----\n${VALUE}\n-----END RSA PRIVATE KEY-----`;
const LEAKS = {
  "a Secret's data": [[object('Secret', 'db', { stringData: { url: VALUE } })], 'the value of url'],
  'variables named like secrets': [running(env({ DB_PASSWORD: VALUE, apiKey: VALUE })), 'variable apiKey'],
  'a URL with a password': [running(env({ DB: `postgres://app:${VALUE}@db/app` })), 'URL with a password'],
  'an argument': [running({ args: [`--db-password=${VALUE}`] }), 'argument --db-password'],
  'a private key in a ConfigMap': [[object('ConfigMap', 'tls', { data: { 'a.pem': KEY } })], 'private key'],
  "a Route's key": [[object('Route', 'web', { spec: { tls: { key: KEY } } })], 'tls.key'],
  "a webhook's secret": [
    [object('BuildConfig', 'b', { spec: { triggers: [{ type: 'GitHub', github: { secret: VALUE } }] } })],
    'webhook',
  ],
};

cases('secret-value', {
  finds: LEAKS,
  passes: {
    'an empty Secret': [[object('Secret', 'token', { type: 'kubernetes.io/service-account-token' })]],
    'names, paths and switches': [
      running(env({ SECRET_NAME: 'db', TOKEN: '/run/token', MYSQL_ALLOW_EMPTY_PASSWORD: 'yes', BYPASS: 'cache' })),
    ],
    'a password that is expanded': [running(env({ PW: '', DB: 'postgres://app:$(PW)@db/app' }))],
    'a user alone, and a port': [running(env({ A: 'ssh://git@host/a', B: 'http://host:80/a@b' }))],
    "a Secret's name as an argument": [running({ args: ['--tls-secret=webhook'] })],
  },
});

test('no message shows a secret', () => {
  expect(
    Object.values(LEAKS)
      .flatMap(([manifests]) => findings(manifests))
      .join(),
  ).not.toContain(VALUE);
});

const enforcing = (level) =>
  object('Namespace', 'shop', { metadata: { labels: { 'pod-security.kubernetes.io/enforce': level } } });
const hardened = (own = {}) =>
  running(
    { securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] }, ...own } },
    { securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } } },
  );
const agent = workload('DaemonSet', 'agent', {
  pod: { hostPID: true, volumes: [{ name: 'v', hostPath: { path: '/' } }] },
});

cases('pod-security', {
  finds: {
    'a node agent under baseline': [[enforcing('baseline'), agent], 'for hostPID, a hostPath volume;'],
    'a bare pod under restricted': [[enforcing('restricted'), ...running({})], 'no seccompProfile'],
    'root under restricted': [
      [enforcing('restricted'), ...hardened({ runAsUser: 0, runAsNonRoot: false })],
      'for runAsUser 0, no runAsNonRoot',
    ],
  },
  passes: {
    'a hardened pod': [[enforcing('restricted'), ...hardened()]],
    'a bare pod under baseline': [[enforcing('baseline'), ...running({})]],
    'a bare pod that OpenShift hardens': [[enforcing('restricted'), ...running({})], OPENSHIFT],
    privileged: [[enforcing('privileged'), agent]],
  },
});

cases('root-user', {
  finds: { "root under the pod's runAsNonRoot": [hardened({ runAsUser: 0 }), 'never starts'] },
  passes: { 'root that is allowed': [hardened({ runAsUser: 0, runAsNonRoot: false })] },
});

const storing = (container) => [
  workload('StatefulSet', 'db', { container, volumeClaimTemplates: [{ metadata: { name: 'data' } }] }),
];

cases('unmounted-claim', {
  finds: { 'storage with no path': [storing({}), 'the storage data'] },
  passes: {
    'a mount': [storing({ volumeMounts: [{ name: 'data' }] })],
    'a device': [storing({ volumeDevices: [{ name: 'data' }] })],
  },
});

const tokenless = (role, pod = {}) => [
  object('ServiceAccount', 'api', { automountServiceAccountToken: false }),
  object('RoleBinding', 'api', {
    roleRef: { kind: 'ClusterRole', name: role },
    subjects: [{ kind: 'ServiceAccount', name: 'api' }],
  }),
  ...running({}, { serviceAccountName: 'api', ...pod }),
];

cases('account-token', {
  finds: { 'rights with no token': [tokenless('view'), 'has rights from RoleBinding api'] },
  passes: {
    'a pod that mounts it': [tokenless('view', { automountServiceAccountToken: true })],
    'rights that need none': [tokenless('system:openshift:scc:anyuid')],
  },
});

const fixed = running({ securityContext: { runAsUser: 1000 } }, { securityContext: { runAsUser: 1000, fsGroup: 0 } });
const anyUser = object('RoleBinding', 'anyuid', {
  roleRef: { kind: 'ClusterRole', name: 'system:openshift:scc:anyuid' },
  subjects: [{ kind: 'ServiceAccount', name: 'default' }],
});

cases('openshift-user-id', {
  finds: { 'fixed ids': [fixed, 'sets runAsUser 1000 and fsGroup 0,', OPENSHIFT] },
  passes: { Kubernetes: [fixed], 'an account with an SCC': [[...fixed, anyUser], OPENSHIFT] },
});

const at = (schedule, suspend?) => [workload('CronJob', 'report', { schedule, suspend })];

cases('schedule-never', {
  finds: { 'the 30th of February': [at('0 0 30 2 *'), 'never runs'] },
  passes: { 'the 29th': [at('0 0 29 2 *')], 'a suspended template': [at('0 0 31 2 *', true)] },
});

cases('schedule-every-minute', {
  finds: { 'an hour with no minute': [at('* 3 * * *'), 'write "0 3 * * *"'], 'a step': [at('* */6 * * *'), '"0 */6'] },
  passes: { 'every minute': [at('* * * * *')], 'office hours': [at('* 9-17 * * 1-5')] },
});

const variables = (...names) => ({ container: { env: names.map((name) => ({ name, value: 'x' })) } });
const onPorts = (...protocols) => ({
  container: { ports: protocols.map((protocol) => ({ containerPort: 53, protocol })) },
});

cases('duplicate-entry', {
  finds: {
    'a variable': [
      [deployment('mailer', variables('LOG', 'PORT', 'LOG'))],
      'container main sets the variable LOG twice',
    ],
    'a port': [[deployment('dns', onPorts('TCP', undefined))], 'the port 53/TCP twice'],
    'a pull Secret': [
      [deployment('api', { pod: { imagePullSecrets: [{ name: 'a' }, { name: 'a' }] } })],
      'imagePullSecrets has a twice',
      { existing: ['Secret/a'] },
    ],
    'an alias': [
      [deployment('api', { pod: { hostAliases: [{ ip: '192.0.2.1' }, { ip: '192.0.2.1' }] } })],
      'in one entry',
    ],
  },
  passes: {
    'names that differ in case': [[deployment('api', variables('http_proxy', 'HTTP_PROXY'))]],
    'one number under two protocols': [[deployment('dns', onPorts('TCP', 'UDP'))]],
  },
});
