// What charts commonly hold. Their user can change values and add patches, and nothing else.
import { WITH_ARGO_CD, annotated, cases, deployment, findings, object, service, workload } from './fixtures';

const charted = (manifest) => ({ ...manifest, metadata: { ...manifest.metadata, labels: { 'helm.sh/chart': 'a-1' } } });
const helmHook = (phase, manifest) => annotated(manifest, { 'helm.sh/hook': phase });
const PRODUCTION = { ...WITH_ARGO_CD, stage: { production: true } };

const reader = charted(deployment('api', { pod: { volumes: [{ name: 'tls', secret: { secretName: 'api-tls' } }] } }));
const generator = (args, ...rules) =>
  [
    workload('Job', 'gen', {
      container: { image: 'gen:1', args },
      pod: { serviceAccountName: 'gen' },
      ttlSecondsAfterFinished: 0,
    }),
    object('ServiceAccount', 'gen'),
    object('Role', 'gen', { rules: rules.map((rule) => ({ resources: ['secrets'], ...rule })) }),
    object('RoleBinding', 'gen', {
      roleRef: { kind: 'Role', name: 'gen' },
      subjects: [{ kind: 'ServiceAccount', name: 'gen' }],
    }),
  ].map((manifest) => helmHook('pre-install', manifest));
const CREATE = { verbs: ['create'] };

cases('missing-reference', {
  finds: {
    'a Secret that the hook does not name': [
      [reader, ...generator(['--secret-name=other'], CREATE)],
      "already, add 'Secret/api-tls'",
    ],
    'one that it may only read': [
      [reader, ...generator(['--secret-name=api-tls'], { verbs: ['get'] })],
      'Secret api-tls',
    ],
  },
  passes: {
    'a Secret that a hook with a TTL creates': [[reader, ...generator(['--secret-name=api-tls'], CREATE)], PRODUCTION],
    'one that its role names': [[reader, ...generator([], CREATE, { verbs: ['get'], resourceNames: ['api-tls'] })]],
  },
});

test('a test pod counts for nothing', () => {
  const container = { name: 'test', image: 'curl', envFrom: [{ secretRef: { name: 'none' } }] };
  const pod = object('Pod', 'test', {
    metadata: { labels: { app: 'api' } },
    spec: { restartPolicy: 'Never', containers: [container] },
  });
  expect(findings([deployment('api'), service('api'), pod], PRODUCTION)).not.toEqual([]);
  expect(findings([deployment('api'), service('api'), helmHook('test', pod)], PRODUCTION)).toEqual([]);
});

test('a monitor may select by the release', () => {
  const monitor = object('ServiceMonitor', 'm', {
    spec: { selector: { matchLabels: { 'app.kubernetes.io/instance': 'a' } } },
  });
  expect(findings([charted(monitor)], WITH_ARGO_CD)).toEqual([]);
});

const balanced = [
  deployment('api'),
  charted(service('api', { type: 'LoadBalancer' })),
  helmHook('post-install', workload('Job', 'patch')),
];

cases('wave-wait', {
  finds: { "a controller's LoadBalancer": [balanced, "another type in the chart's values"] },
  passes: { 'that in production': [balanced, PRODUCTION] },
});

const DEPENDENT = { dependsOn: ['db'] };

cases('presync-hook', {
  finds: { 'a migration': [[helmHook('pre-install', workload('Job', 'migrate'))], 'patch it', DEPENDENT] },
  passes: { 'a hook that works on the API': [generator([], CREATE), DEPENDENT] },
});

const secret = (key, text) => charted(object('Secret', 'a', { data: { [key]: Buffer.from(text).toString('base64') } }));

cases('secret-value', {
  finds: {
    'a password': [[secret('admin', 'hunter2')], 'name that in the values'],
    'a file with a webhook': [[secret('a.yaml', 'api_url: https://hooks.example.com/T0')], 'a.yaml'],
  },
  passes: { 'a file with nothing secret': [[secret('a.yaml', 'route:\n  receiver: none')]] },
});
