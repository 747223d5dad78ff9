import {
  OPENSHIFT,
  annotated,
  cases,
  deployment,
  findingsIn,
  mounting,
  object,
  service,
  stackOf,
  stageOf,
  workload,
} from './fixtures';

const reading = (name, ref, field = 'secretKeyRef') =>
  deployment(name, { container: { env: [{ name: 'URL', valueFrom: { [field]: { key: 'url', ...ref } } }] } });
const api = reading('api', { name: 'db' });
const runningAs = (serviceAccountName) => deployment('api', { pod: { serviceAccountName } });
const secured = object('Ingress', 'web', { spec: { tls: [{ secretName: 'web-tls' }] } });
const custom = (apiVersion, kind, name, spec?) => object(kind, name, { apiVersion, spec });
const database = workload('StatefulSet', 'my-db', {
  volumeClaimTemplates: [{ metadata: { name: 'data' } }],
  container: { volumeMounts: [{ name: 'data', mountPath: '/data' }] },
  pod: mounting('replaced-by-the-template'),
});

cases('missing-reference', {
  finds: {
    'a Secret, once for all who read it': [[api, reading('worker', { name: 'db' })], "existingSecret('db')"],
    'a mistyped name': [[runningAs('deployr'), object('ServiceAccount', 'deployer')], 'is it "deployer"?'],
    'a claim': [[deployment('api', { pod: mounting('data') })], "'PersistentVolumeClaim/data'"],
    'a Secret of another namespace': [
      [api, object('Secret', 'db', { metadata: { namespace: 'b' } })],
      'namespace shop',
      { existing: ['Namespace/b'] },
    ],
    "an Ingress's certificate": [[secured], 'Secret web-tls'],
    "a binding's Role": [[object('RoleBinding', 'b', { roleRef: { kind: 'Role', name: 'reader' } })], 'Role reader'],
    "a build's output": [
      [object('BuildConfig', 'b', { spec: { output: { to: { kind: 'ImageStreamTag', name: 'site:1' } } } })],
      'ImageStream site',
      OPENSHIFT,
    ],
    "OpenShift's account on Kubernetes": [[runningAs('builder')], 'ServiceAccount builder'],
  },
  passes: {
    'what is declared as existing': [[api], { existing: ['Secret/db'] }],
    'an optional reference': [[reading('api', { name: 'db', optional: true })]],
    'the default account': [[runningAs('default')]],
    "OpenShift's account": [[runningAs('builder')], OPENSHIFT],
    'a SealedSecret': [[api, custom('bitnami.com/v1alpha1', 'SealedSecret', 'db')]],
    'an ExternalSecret': [[api, custom('external-secrets.io/v1', 'ExternalSecret', 'x', { target: { name: 'db' } })]],
    "an operator's Secret": [
      [reading('api', { name: 'db-app', key: 'uri' }), custom('postgresql.cnpg.io/v1', 'Cluster', 'db')],
    ],
    "cert-manager's certificate": [[annotated(secured, { 'cert-manager.io/cluster-issuer': 'acme' })]],
    "OpenShift's serving certificate": [
      [api, annotated(service('api'), { 'service.beta.openshift.io/serving-cert-secret-name': 'db' })],
    ],
    "a StatefulSet's claims": [[database, workload('CronJob', 'backup', { pod: mounting('data-my-db-0') })]],
  },
});

const configured = (key) => reading('api', { name: 'settings', key }, 'configMapKeyRef');
const settings = object('ConfigMap', 'settings', { data: { LOG_LEVEL: 'info' }, binaryData: { logo: 'AA==' } });

cases('missing-key', {
  finds: {
    'a mistyped key': [[configured('LOGLEVEL'), settings], 'write "LOG_LEVEL"'],
    'a binary value as a variable': [[configured('logo'), settings], 'is binary'],
    'a key that every JavaScript object has': [[configured('constructor'), settings], '"constructor"'],
    'a mounted file': [
      [
        settings,
        deployment('api', {
          container: { volumeMounts: [{ name: 'v', mountPath: '/a.conf', subPath: 'a.conf' }] },
          pod: { volumes: [{ name: 'v', configMap: { name: 'settings' } }] },
        }),
      ],
      '"a.conf", which ConfigMap settings lacks',
    ],
  },
  passes: {
    'a binary key as a file': [
      [
        settings,
        deployment('api', {
          pod: { volumes: [{ name: 'v', configMap: { name: 'settings', items: [{ key: 'logo', path: 'a' }] } }] },
        }),
      ],
    ],
    'a map that a controller fills': [[configured('ca.crt'), object('ConfigMap', 'settings')]],
  },
});

const bound = (...namespaces) => [
  object('ServiceAccount', 'agent'),
  object('ClusterRoleBinding', 'agent', {
    subjects: namespaces.map((namespace) => ({ kind: 'ServiceAccount', name: 'agent', namespace })),
  }),
];

cases('binding-subject', {
  finds: { 'a subject left in the old namespace': [bound('default'), 'defines that account in shop'] },
  passes: { 'the right namespace': [bound('shop')], 'a namesake bound as well': [bound('other', 'shop')] },
});

describe('shared-object', () => {
  const found = (dev, prod, manifests = [object('ClusterRole', 'reader')]) =>
    findingsIn(stageOf([stackOf(manifests)], dev), stageOf([stackOf(manifests)], { name: 'prod', ...prod }));

  test('finds a cluster-wide object in two stages', () => {
    expect(found({}, {})).toEqual([expect.stringMatching(/^\[shared-object\] ClusterRole reader: .*its own name/)]);
    const local = { cluster: { server: 'https://kubernetes.default.svc' } };
    expect(found(local, local)).toHaveLength(1);
  });

  test('asks to install once what cannot be renamed, also after an object that can', () => {
    const reader = object('ClusterRole', 'reader');
    const crd = object('CustomResourceDefinition', 'queues.mq.example.org', { apiVersion: 'apiextensions.k8s.io/v1' });
    expect(found({}, {}, [reader, crd])).toEqual([
      expect.stringMatching(/queues.mq.example.org: .*likewise ClusterRole reader.*install it once.*App's `crds`/),
    ]);
    expect(found({}, {}, [reader, object('APIService', 'v1.mq.example.org')])).toEqual([
      expect.stringContaining('install it once, in a stage of its own, or say'),
    ]);
  });

  test('finds a shared namespace once', () => {
    expect(found({}, {}, [deployment('api'), service('api')])).toEqual([
      expect.stringContaining('likewise Service api'),
    ]);
  });

  test.each([
    [{}, { cluster: { server: 'https://prod.example.com' } }],
    [{ cluster: { context: 'dev' } }, { cluster: { context: 'prod' } }],
    [{}, { platform: 'openshift' }],
  ])('passes stages on %j and %j', (dev, prod) => expect(found(dev, prod)).toEqual([]));
});

test.each([
  [{}, {}, 1],
  [{ name: 'qa' }, { name: 'prod' }, 1],
  [{ name: 'qa', context: 'qa' }, { name: 'prod', context: 'prod' }, 1],
  [{ context: 'qa' }, { context: 'prod' }, 0],
])('one Application in stages on %j and %j is %d warning', (qa, prod, count) => {
  const application = object('Application', 'shop', { metadata: { namespace: 'argocd' } });
  const stages = Object.entries({ qa, prod }).map(([name, cluster]) =>
    stageOf([stackOf([], { application: structuredClone(application) })], { name, cluster }),
  );
  expect(findingsIn(...stages)).toEqual(Array(count).fill(expect.stringMatching(/^\[shared-application\] /)));
});

const placed = (namespace, name = 'agent') => object('ConfigMap', name, { metadata: { namespace } });

cases('missing-reference', {
  finds: {
    'a namespace that nothing creates, once': [
      [placed('agent-system'), placed('agent-system', 'b')],
      "add 'Namespace/agent-system'",
    ],
  },
  passes: {
    'a defined namespace': [[placed('agent-system'), object('Namespace', 'agent-system')]],
    'a declared namespace': [[placed('agent-system')], { existing: ['Namespace/agent-system'] }],
    "the cluster's namespaces": [['default', 'kube-system', 'openshift-config'].map((name) => placed(name))],
    "the cluster's PriorityClass": [[deployment('api', { pod: { priorityClassName: 'system-node-critical' } })]],
  },
});
