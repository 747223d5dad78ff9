import {
  annotated,
  asHook,
  autoscaler,
  cases,
  claim,
  deployment,
  hook,
  inWave,
  mounting,
  object,
  service,
  workload,
} from '../warnings/fixtures';

const map = object('ConfigMap', 'settings');

cases('sync-annotation', {
  finds: {
    'a fraction': [[inWave('1.5', map)], 'is "1.5", which Argo CD ignores'],
    'a space': [[inWave(' 1', map)], 'is " 1"'],
    'a phase in lower case': [[hook('presync', 'migrate')], 'write "PreSync"'],
    'a delete policy': [[annotated(map, { 'argocd.argoproj.io/hook-delete-policy': 'Always' })], 'write one of'],
  },
  passes: { 'signs and several phases': [[inWave('+2', hook('PreSync, PostSync', 'check')), inWave(-3, map)]] },
});

const ingress = object('Ingress', 'web', { spec: { rules: [{ host: 'shop.example.com' }] } });
const stateful = deployment('api', { pod: mounting('data'), strategy: { type: 'Recreate' } });
const backup = workload('CronJob', 'backup', { pod: mounting('data') });
const scaled = deployment('api', { container: { resources: { requests: { cpu: 1 } } } });
const storage = (volumeBindingMode) => object('StorageClass', 'fast', { volumeBindingMode });
const early = inWave(-1, claim('data', { storageClassName: 'fast' }));

cases('wave-deadlock', {
  finds: {
    'an Ingress before a later wave': [[ingress, inWave(1, map)], 'ConfigMap settings (wave 1) makes the sync wait'],
    'an Ingress beside a hook': [[ingress, hook('Sync', 'migrate')], 'move it to a wave after 0'],
    'a dependsOn that names a CronJob': [
      [inWave(-1, workload('CronJob', 'report')), deployment('api')],
      'remove the dependsOn that names it',
      { dependencies: [{ from: ['Deployment.apps/shop/api'], to: ['CronJob.batch/shop/report'] }] },
    ],
    'one late wave, once': [[ingress, object('Route', 'b'), inWave(1, map)], 'likewise Route b'],
    'a route before its Service': [
      [
        inWave(-1, object('HTTPRoute', 'api', { spec: { rules: [{ backendRefs: [{ name: 'api' }] }] } })),
        service('api'),
        deployment('api'),
      ],
      'before what it points at',
    ],
    'a ScaledObject before its target': [
      [inWave(-1, object('ScaledObject', 'api', { spec: { scaleTargetRef: { name: 'api' } } })), scaled],
      'before what it points at',
    ],
    'an autoscaler before its target': [[inWave(-1, autoscaler('api')), scaled], 'lacks its target'],
    'a claim before its pod': [[inWave(-1, claim('data')), stateful], 'give both the same wave'],
    'a claim of a class that waits': [[storage('WaitForFirstConsumer'), early, stateful], 'Deployment api (wave 0)'],
    'a claim that only a CronJob uses': [[inWave(-1, claim('data')), backup], 'move it last'],
    'a claim that only a PostSync hook uses': [
      [claim('data'), hook('PostSync', 'seed', { pod: mounting('data') })],
      'same phase and wave',
    ],
  },
  passes: {
    'the last wave': [[inWave(-1, hook('Sync', 'migrate')), ingress, backup, claim('data')]],
    'a PreSync hook': [[hook('PreSync', 'migrate'), ingress]],
    'a claim beside its pod': [[inWave(-1, claim('data')), inWave(-1, stateful), map]],
    'a stopped workload': [[claim('data'), { ...stateful, spec: { ...stateful.spec, replicas: 0 } }, inWave(1, map)]],
    'a claim that binds at once': [[storage('Immediate'), early, stateful]],
    'a claim of a named volume': [[inWave(-1, claim('data', { volumeName: 'disk' })), stateful]],
    'a later wave that is skipped': [[ingress, inWave(1, asHook('Skip', map))]],
  },
});

const configured = { container: { envFrom: [{ configMapRef: { name: 'settings' } }] } };
const account = object('ServiceAccount', 'migrator');
const migrator = { ...configured, pod: { serviceAccountName: 'migrator' } };
const role = object('Role', 'writer');
const binding = object('RoleBinding', 'migrator', {
  roleRef: { kind: 'Role', name: 'writer' },
  subjects: [{ kind: 'ServiceAccount', name: 'migrator' }],
});
const preSync = (...manifests) => manifests.map((manifest) => asHook('PreSync', manifest));

cases('needed-earlier', {
  finds: {
    "a PreSync hook with the app's account and map": [
      [hook('PreSync', 'migrate', migrator), account, map],
      'needs ServiceAccount migrator (wave 0), ConfigMap settings (wave 0)',
    ],
    "the chain to a hook's Role": [
      [hook('PreSync', 'migrate', migrator), ...preSync(account, map, binding), role],
      'ServiceAccount migrator -> RoleBinding migrator -> Role writer (wave 0)',
    ],
    "Helm's hooks": [
      [annotated(workload('Job', 'migrate', configured), { 'helm.sh/hook': 'pre-install' }), map],
      'as a PreSync hook',
    ],
    'a late map, once for all its readers': [
      [deployment('a', configured), deployment('b', configured), inWave(1, map)],
      'move it to wave 0 or earlier',
    ],
    'a claim after its pod': [[stateful, inWave(1, claim('data'))], 'PersistentVolumeClaim data (wave 1)'],
    "a PreSync hook with an operator's Secret": [
      [
        hook('PreSync', 'migrate', { container: { envFrom: [{ secretRef: { name: 'db' } }] } }),
        object('ExternalSecret', 'db', { apiVersion: 'external-secrets.io/v1' }),
      ],
      'Secret db -> ExternalSecret db (wave 0)',
    ],
    'a PostDelete hook': [[hook('PostDelete', 'clean', configured), map], 'deleted by then'],
  },
  passes: {
    'needs in the same phase': [[hook('PreSync', 'migrate', migrator), ...preSync(account, map, binding, role)]],
    'needs in an earlier phase': [[inWave(-5, hook('PostSync', 'smoke', configured)), inWave(3, map)]],
    'an optional map': [
      [
        deployment('a', { container: { envFrom: [{ configMapRef: { name: 'settings', optional: true } }] } }),
        inWave(1, map),
      ],
    ],
    'a SyncFail hook': [[hook('SyncFail', 'alert', configured), map]],
  },
});

const wait = (waitsFor, variables) =>
  annotated(
    hook('Sync', 'ready', { container: { env: Object.entries(variables).map(([name, value]) => ({ name, value })) } }),
    {
      'cdk8s-stages/part': 'wait',
      'cdk8s-stages/waits-for': waitsFor,
    },
  );
const forDatabase = wait('Service/shop/db', { HOST: 'db' });

cases('wait-deadlock', {
  finds: {
    'a database in a later wave': [
      [forDatabase, service('db'), inWave(1, deployment('db'))],
      'waits for Service db -> Deployment db (wave 1)',
    ],
    'an object in a later wave': [
      [wait('Deployment.apps/shop/db', {}), inWave(1, deployment('db'))],
      'for Deployment db',
    ],
    "the stack's own Ingress": [
      [inWave(-1, wait(undefined, { URL: 'https://shop.example.com/ready' })), ingress],
      'wait for the Service behind it',
    ],
  },
  passes: {
    'a database in the same wave': [[forDatabase, service('db'), deployment('db')]],
    'something outside the stack': [[forDatabase, inWave(1, map)]],
  },
});
