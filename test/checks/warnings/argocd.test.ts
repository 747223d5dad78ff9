import {
  OPENSHIFT,
  WITH_ARGO_CD,
  annotated,
  asHook,
  cases,
  claim,
  deployment,
  hook,
  findings,
  findingsIn,
  inWave,
  object,
  service,
  stackOf,
  stageOf,
  workload,
} from './fixtures';

const GITOPS = {
  ...OPENSHIFT,
  application: object('Application', 'shop-dev', { metadata: { namespace: 'openshift-gitops' } }),
};
const withOptions = (options, manifest) => annotated(manifest, { 'argocd.argoproj.io/sync-options': options });
const withPolicy = (policy, manifest) => annotated(manifest, { 'argocd.argoproj.io/hook-delete-policy': policy });
const asTask = (name, job) => annotated(job, { 'cdk8s-stages/part': 'task', 'cdk8s-stages/task': name });
const balanced = [deployment('api'), service('api', { type: 'LoadBalancer' })];
const ingress = (name) => object('Ingress', name);
const route = object('HTTPRoute', 'api', {
  spec: {
    parentRefs: [{ name: 'edge', namespace: 'gateways' }],
    rules: [{ backendRefs: [{ name: 'api', port: 80 }] }],
  },
});
const routed = [deployment('api'), service('api'), inWave(3, route)];
const scaled = [deployment('api'), object('ScaledObject', 'api', { spec: { scaleTargetRef: { name: 'api' } } })];

cases('wave-wait', {
  finds: {
    'a LoadBalancer before a later wave': [[...balanced, inWave(1, deployment('b'))], 'Deployment b (wave 1)'],
    'a LoadBalancer beside a hook': [[...balanced, hook('Sync', 'migrate')], 'Job migrate (Sync hook, wave 0)'],
    'a route after its Service, beside a hook': [
      [...routed, inWave(3, hook('Sync', 'seed'))],
      'until a controller accepts it',
    ],
    'a ScaledObject with its target, before a later wave': [
      [...scaled, inWave(1, deployment('b'))],
      'Deployment b (wave 1)',
    ],
    'a paused Deployment before a later wave': [
      [deployment('a', { paused: true }), inWave(1, deployment('b'))],
      'is paused, and so never healthy, yet Deployment b',
    ],
    'Ingresses before a PostSync hook': [[ingress('a'), ingress('b'), hook('PostSync', 'smoke')], 'likewise Ingress b'],
  },
  passes: {
    'a LoadBalancer in the last wave': [[...balanced, inWave(-1, hook('Sync', 'migrate'))]],
    'a paused Deployment in the last wave': [[deployment('a', { paused: true }), inWave(-1, deployment('b'))]],
    'a route in the last wave': [routed],
    'a Task that runs after the sync': [[ingress('a'), ...balanced, asTask('smoke', hook('PostSync', 'smoke'))]],
    'a PostSync hook after a Deployment': [[deployment('api'), hook('PostSync', 'smoke')]],
  },
});

const ttl = { ttlSecondsAfterFinished: 0 };

cases('job-ttl', {
  finds: {
    'an on-change Task': [[asTask('seed', workload('Job', 'seed-abcdefab', ttl))], 'again and again'],
    'a plain Job under Argo CD': [[workload('Job', 'seed', ttl)], 'again and again', WITH_ARGO_CD],
  },
  passes: {
    'a hook': [[hook('Sync', 'migrate', ttl)]],
    'a plain Job with no Argo CD': [[workload('Job', 'seed', ttl)]],
  },
});

const generated = asHook('Sync', { ...workload('Job', 'x'), metadata: { generateName: 'migrate-' } });

cases('job-rerun', {
  finds: {
    'a plain Job': [[workload('Job', 'migrate')], "run: 'on-change'"],
    'a hook that stays when it fails': [
      [withPolicy('HookSucceeded', hook('Sync', 'migrate'))],
      'add BeforeHookCreation',
    ],
    'generated names that pile up': [[generated], 'pile up'],
  },
  passes: {
    'an on-change Task': [[asTask('seed', workload('Job', 'seed-abcdefab'))]],
    'a versioned name': [[workload('Job', 'migrate-v12')]],
    'a Job that is replaced': [[withOptions('Force=true,Replace=true', workload('Job', 'migrate'))]],
    'generated names that are deleted': [[withPolicy('HookSucceeded', generated)]],
  },
});

const digest = annotated(object('ConfigMap', 'shop-digest', { data: { hooks: 'abc' } }), {
  'cdk8s-stages/part': 'digest',
});

cases('untracked-hook', {
  finds: { 'a hook with an image of its own': [[hook('PreSync', 'migrate')], 'runs nothing', WITH_ARGO_CD] },
  passes: {
    "a hook with the app's image": [[hook('PreSync', 'migrate'), deployment('api')], WITH_ARGO_CD],
    'a stack with a digest': [[hook('PreSync', 'migrate'), digest], WITH_ARGO_CD],
  },
});

const waiting = (...args) => deployment('api', { pod: { initContainers: [{ name: 'wait', image: 'k:1', args }] } });

cases('wait-on-job', {
  finds: {
    'a hook': [[hook('Sync', 'migrate'), waiting('wait', 'job/migrate')], 'waits for Job migrate'],
    'an on-change Task': [[asTask('seed', workload('Job', 'seed-abcdefab')), waiting('job', 'seed')], 'Job seed'],
  },
  passes: { 'a Job that stays': [[hook('Sync', 'migrate'), workload('Job', 'seed-v1'), waiting('job/seed-v1')]] },
});

cases('data-loss', {
  finds: {
    'a forced claim': [[withOptions('Replace=true,Force=true', claim('data'))], 'Force=true'],
    'a definition as a hook': [
      [
        asHook(
          'PreSync',
          object('CustomResourceDefinition', 'as.example.com', { apiVersion: 'apiextensions.k8s.io/v1' }),
        ),
      ],
      'is a hook',
    ],
    'a Namespace as a hook': [[asHook('PreSync', object('Namespace', 'shop'))], 'is a hook'],
  },
  passes: { 'a kept claim': [[withOptions('Prune=false,Delete=false', claim('data'))]] },
});

cases('sync-option', {
  finds: { 'the wrong case': [[withOptions('prune=False', object('ConfigMap', 'a'))], 'write "Prune=false"'] },
  passes: { 'known and newer options': [[withOptions('Prune=confirm, SomethingNew=true', object('ConfigMap', 'a'))]] },
});

const quotas = [object('ResourceQuota', 'team'), object('LimitRange', 'team')];

cases('openshift-quota', {
  finds: { 'a quota and a range, once': [quotas, 'likewise LimitRange team', GITOPS] },
  passes: { Kubernetes: [quotas, WITH_ARGO_CD], 'no Argo CD': [quotas, OPENSHIFT] },
});

const namespace = (labels?) => [object('Namespace', 'shop', { metadata: { labels } })];

cases('openshift-managed-by', {
  finds: { 'no label': [namespace(), 'argocd.argoproj.io/managed-by: openshift-gitops', GITOPS] },
  passes: {
    'the label': [namespace({ 'argocd.argoproj.io/managed-by': 'argocd' }), GITOPS],
    'no Argo CD': [namespace(), OPENSHIFT],
  },
});

const IMAGE = 'image-registry.openshift-image-registry.svc:5000/shop/site:latest';
const build = object('BuildConfig', 'site', { spec: { source: { git: { uri: 'https://git.example.com/site' } } } });
const buildHook = (start) =>
  annotated(hook('Sync', 'site-build'), {
    'cdk8s-stages/part': 'build',
    'cdk8s-stages/build-config': 'site',
    'cdk8s-stages/start': start,
    'cdk8s-stages/image': IMAGE,
  });

cases('build-start', {
  finds: { 'a BuildConfig that nothing starts': [[build], 'starts no build', OPENSHIFT] },
  passes: {
    ours: [[build, buildHook('hook')], OPENSHIFT],
    'a hook that starts it': [[build, hook('Sync', 'b', { container: { args: ['start-build', 'site'] } })], OPENSHIFT],
  },
});

const built = { container: { image: IMAGE } };
const migrate = (props?) => asTask('migrate', hook('Sync', 'migrate', props));
const before = { dependencies: [{ from: ['Deployment.apps/shop/web'], to: ['Job.batch/shop/migrate'] }] };

cases('triggered-task', {
  finds: {
    'a Task that uses the image': [
      [buildHook('triggers'), migrate(built), deployment('web', built)],
      'uses an image',
      before,
    ],
    'a Task before the rollout': [
      [buildHook('triggers'), migrate(), deployment('web', built)],
      'before Deployment web',
      before,
    ],
  },
  passes: {
    'a build that a hook starts': [[buildHook('hook'), migrate(built), deployment('web', built)], before],
    'an unrelated Task': [[buildHook('triggers'), migrate(), deployment('web', built)]],
  },
});

cases('excluded-kind', {
  finds: {
    'an EndpointSlice': [
      [object('EndpointSlice', 'mainframe-1')],
      'take EndpointSlice out of resource.exclusions',
      WITH_ARGO_CD,
    ],
    Endpoints: [[object('Endpoints', 'mainframe')], 'resource.exclusions', WITH_ARGO_CD],
    'a Lease, which no setting brings back': [[object('Lease', 'leader')], 'never applies', WITH_ARGO_CD],
    'an APIService on OpenShift': [[object('APIService', 'v1.example.com')], 'resource.exclusions', GITOPS],
  },
  passes: {
    'no Argo CD': [[object('EndpointSlice', 'mainframe-1')]],
    'an APIService elsewhere': [[object('APIService', 'v1.example.com')], WITH_ARGO_CD],
  },
});

const preInstall = (manifest) => annotated(manifest, { 'helm.sh/hook': 'pre-install' });
const reader = deployment('web', { container: { envFrom: [{ configMapRef: { name: 'settings' } }] } });
const settings = preInstall(object('ConfigMap', 'settings'));

cases('lasting-hook', {
  finds: {
    "a Deployment that is Helm's hook": [
      [preInstall(deployment('queue')), deployment('web')],
      'Deployment queue: is a hook',
    ],
    'a StatefulSet': [[asHook('Sync', workload('StatefulSet', 'db'))], 'an outage each time'],
    "a server's account": [
      [preInstall(object('ServiceAccount', 'web')), deployment('web', { pod: { serviceAccountName: 'web' } })],
      'voids the tokens of Deployment web',
    ],
    'a map that is deleted after the sync': [[withPolicy('HookSucceeded', settings), reader], 'then cannot start'],
  },
  passes: {
    'a server for the length of the sync': [[withPolicy('HookSucceeded', asHook('Sync', deployment('maintenance')))]],
    'a map that stays': [[settings, reader]],
    "a Job's account": [
      [preInstall(object('ServiceAccount', 'seed')), hook('PreSync', 'seed', { pod: { serviceAccountName: 'seed' } })],
    ],
  },
});

test('stack-size finds a folder of over 10 MB, and passes one just under', () => {
  const maps = (size) =>
    Array.from({ length: 10 }, (_, index) =>
      object('ConfigMap', `m${index}`, { data: { text: 'x'.repeat(size + index) } }),
    );
  expect(findings(maps(1_000_000), WITH_ARGO_CD)).toEqual([
    expect.stringMatching(/^\[stack-size\] Application shop-dev: its folder has 10.1 MB.*ConfigMap m9/),
  ]);
  expect(findings(maps(999_000), WITH_ARGO_CD)).toEqual([]);
});

const applicationIn = (namespace, syncOptions, name = 'shop-dev') => ({
  application: object('Application', name, { metadata: { namespace }, spec: { syncPolicy: { syncOptions } } }),
});
const CREATE = ['CreateNamespace=true'];

cases('argocd-scope', {
  finds: {
    "a Namespace that a team's Argo CD would create": [
      [],
      'argoCd.createNamespace to false',
      { ...OPENSHIFT, ...applicationIn('team', CREATE) },
    ],
    'a cluster-wide object': [
      [object('ClusterRole', 'reader')],
      'ClusterRole reader: is cluster-wide',
      { ...OPENSHIFT, ...applicationIn('team', []) },
    ],
  },
  passes: {
    "OpenShift GitOps's own Argo CD": [[], { ...OPENSHIFT, ...applicationIn('openshift-gitops', CREATE) }],
    'no createNamespace': [[deployment('api')], { ...OPENSHIFT, ...applicationIn('team', []) }],
    'plain Kubernetes': [[], applicationIn('team', CREATE)],
  },
});

test('argocd-scope reports a stage once', () => {
  const stacks = ['a', 'b'].map((name) => stackOf([], { name, ...applicationIn('team', CREATE, name) }));
  expect(findingsIn(stageOf(stacks, OPENSHIFT.stage))).toEqual([expect.stringContaining('(likewise Application b)')]);
});

const destinedFor = (server, written = server) => ({
  stage: { cluster: { server } },
  application: object('Application', 'shop-dev', { spec: { destination: { server: written } } }),
});

cases('cluster-server', {
  finds: {
    "a cluster's name": [[deployment('api')], '"prod-eu", which is no URL', destinedFor('prod-eu')],
    'a host and a port': [[deployment('api')], 'with https://', destinedFor('api.example.com:6443')],
  },
  passes: {
    'a URL': [[deployment('api')], destinedFor('https://api.example.com:6443')],
    'a destination that a patch has replaced': [[deployment('api')], destinedFor('eu', 'https://eu.example.com')],
    'a stage with no Application': [[deployment('api')], { stage: { cluster: { server: 'prod-eu' } } }],
  },
});
