import { autoscaler, cases, claim, deployment, mounting, object, workload } from './fixtures';

const asking = (requests, limits?) => ({ resources: { requests, limits } });
const api = (props = {}) => deployment('api', { container: asking({ cpu: '100m', memory: '128Mi' }), ...props });
const quota = (hard, spec = {}) => object('ResourceQuota', 'team', { spec: { hard, ...spec } });
const limits = (item) => object('LimitRange', 'team', { spec: { limits: [{ type: 'Container', ...item }] } });
const build = (resources?) => object('BuildConfig', 'app', { spec: { resources } });
const RECREATE = { strategy: { type: 'Recreate' } };
const STOP_FIRST = { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } };

cases('autoscaler-target', {
  finds: {
    'a mistyped target': [[api(), autoscaler('apis')], '(is it "api"?)'],
    'a wrong group': [
      [api(), autoscaler('api', { scaleTargetRef: { apiVersion: 'v1', kind: 'Deployment', name: 'api' } })],
      'apps/v1',
    ],
  },
  passes: {
    'a declared target': [[autoscaler('api')], { existing: ['Deployment/api'] }],
    'a target with no kind, which is an error': [
      [api(), autoscaler('api', { scaleTargetRef: { apiVersion: 'v1', name: 'api' } })],
    ],
  },
});

const ignoring = { ignoreDifferences: [{ group: 'apps', kind: 'Deployment', jsonPointers: ['/spec/replicas'] }] };

cases('autoscaler-replicas', {
  finds: {
    'replicas beside an autoscaler': [[api({ replicas: 2 }), autoscaler('api')], 'Deployment api: sets replicas'],
    'replicas beside KEDA': [
      [
        api({ replicas: 2 }),
        object('ScaledObject', 'q', { apiVersion: 'keda.sh/v1alpha1', spec: { scaleTargetRef: { name: 'api' } } }),
      ],
      'ScaledObject q',
    ],
  },
  passes: {
    'no replicas': [[api(), autoscaler('api')]],
    'replicas that Argo CD ignores': [
      [api({ replicas: 2 }), autoscaler('api')],
      { application: object('Application', 'shop', { spec: ignoring }) },
    ],
  },
});

const aimingAt = (name, type) =>
  autoscaler('api', { metrics: [{ type: 'Resource', resource: { name, target: { type } } }] });

cases('autoscaler-requests', {
  finds: {
    'no request': [[deployment('api'), aimingAt('memory', 'Utilization')], 'requests.memory on container main'],
    'a sidecar with none': [
      [api({ pod: { initContainers: [{ name: 'proxy', image: 'p:1', restartPolicy: 'Always' }] } }), autoscaler('api')],
      'requests.cpu on container proxy',
    ],
  },
  passes: {
    'a limit, which is then the request': [[api({ container: asking(undefined, { cpu: 1 }) }), autoscaler('api')]],
    "a LimitRange's default": [[deployment('api'), autoscaler('api'), limits({ defaultRequest: { cpu: '50m' } })]],
    'an absolute aim': [[deployment('api'), aimingAt('cpu', 'AverageValue')]],
  },
});

const budget = (spec) =>
  object('PodDisruptionBudget', 'api', { spec: { selector: { matchLabels: { app: 'api' } }, ...spec } });

cases('disruption-budget', {
  finds: {
    'no pod unavailable': [[api({ replicas: 3 }), budget({ maxUnavailable: 0 })], 'blocks every drain'],
    'the only pod available': [[api(), budget({ minAvailable: 1 })], 'minAvailable 1 of 1'],
    'a percentage that rounds up to all': [[api({ replicas: 3 }), budget({ minAvailable: '70%' })], '70% of 3'],
    "an autoscaler's minimum": [[api(), autoscaler('api', { minReplicas: 2 }), budget({ minAvailable: 2 })], '2 of 2'],
    'no pod selected': [[budget({ maxUnavailable: 1 })], 'selects no pod'],
  },
  passes: {
    'one to spare': [[api({ replicas: 2 }), budget({ minAvailable: 1 })]],
    'a stopped workload': [[api({ replicas: 0 }), budget({ minAvailable: 1 })]],
  },
});

const apart = (term) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'api' } }, ...term },
      ],
    },
  },
});
const among = (...values) => ({ labelSelector: { matchExpressions: [{ key: 'app', operator: 'In', values }] } });

cases('spread-surge', {
  finds: {
    'a surge with no spare node': [[api({ replicas: 2, pod: apart({}) })], 'fewer than 3 nodes'],
    'zones, by an expression': [
      [api({ replicas: 3, pod: apart({ ...among('api'), topologyKey: 'topology.kubernetes.io/zone' }) })],
      'fewer than 4 zones',
    ],
  },
  passes: {
    'a rollout that stops a pod first': [[api({ replicas: 2, pod: apart({}), ...STOP_FIRST })]],
    'a default strategy that may stop one of four': [[api({ replicas: 4, pod: apart({}) })]],
    'keeping from other pods': [[api({ pod: apart(among('db')) })]],
    'spread within a revision': [[api({ pod: apart({ matchLabelKeys: ['pod-template-hash'] }) })]],
  },
});

const pod = mounting('data');

cases('single-writer-claim', {
  finds: {
    'a rolling update': [[claim('data'), api({ pod })], 'use the strategy Recreate'],
    'several replicas': [[claim('data'), api({ pod, replicas: 3, ...RECREATE })], 'runs several pods'],
    'an autoscaler': [[claim('data'), api({ pod, ...RECREATE }), autoscaler('api')], 'runs several pods'],
    'a CronJob beside the holder': [
      [claim('data'), workload('CronJob', 'backup', { pod }), api({ pod, ...RECREATE })],
      'CronJob backup: claim data is ReadWriteOnce, and Deployment api holds it too',
    ],
    'two holders': [
      [claim('data'), api({ pod, ...RECREATE }), deployment('worker', { pod, ...RECREATE })],
      'Deployment api holds it too',
    ],
  },
  passes: {
    Recreate: [[claim('data'), api({ pod, ...RECREATE })]],
    'Jobs that take turns': [[claim('data'), workload('CronJob', 'a', { pod }), workload('CronJob', 'b', { pod })]],
    ReadWriteMany: [[claim('data', { accessModes: ['ReadWriteMany'] }), api({ pod, replicas: 3 })]],
    'pods on one node': [[claim('data'), api({ pod: { ...pod, nodeName: 'a' }, replicas: 2 })]],
  },
});

const stateful = workload('StatefulSet', 'db', {
  replicas: 3,
  volumeClaimTemplates: [{ spec: { resources: { requests: { storage: '5Gi' } } } }],
});

cases('quota-exceeded', {
  finds: {
    'no room for a build': [
      [api(), build({ requests: { cpu: '2' } }), quota({ cpu: 2 })],
      '2100m while BuildConfig app runs',
    ],
    requests: [[api({ replicas: 5 }), quota({ 'requests.memory': '512Mi' })], 'and the stage needs 640Mi;'],
    'no room for a surge': [[api({ replicas: 3 }), quota({ cpu: '300m' })], '400m while Deployment api rolls out'],
    'no room for a CronJob': [
      [api(RECREATE), workload('CronJob', 'report'), quota({ pods: 1 })],
      '2 while CronJob report runs',
    ],
    "an autoscaler's maximum": [[api(), autoscaler('api'), quota({ pods: '4' })], '5 with its autoscalers'],
    'claim templates': [[stateful, quota({ 'requests.storage': '10Gi' })], 'needs 15Gi'],
    "a LimitRange's default": [
      [api(RECREATE), limits({ default: { cpu: 2 } }), quota({ 'limits.cpu': 1 })],
      'needs 2;',
    ],
    'a count': [[object('ConfigMap', 'a'), object('ConfigMap', 'b'), quota({ 'count/configmaps': 1 })], 'needs 2'],
  },
  passes: {
    'an exact fit': [[api({ replicas: 3, ...STOP_FIRST }), quota({ cpu: '300m', memory: '384Mi' })]],
    'an init container, which runs alone': [
      [
        api({ ...RECREATE, pod: { initContainers: [{ name: 'i', image: 'i:1', ...asking({ cpu: 1 }) }] } }),
        quota({ cpu: 1 }),
      ],
    ],
    'a quota with a scope': [[api({ replicas: 5 }), quota({ pods: 1 }, { scopes: ['BestEffort'] })]],
  },
});

cases('quota-requests', {
  finds: {
    'a missing limit': [[api(), quota({ cpu: 4, 'limits.memory': '4Gi' })], 'sets no limits.memory, so'],
    'a build with no resources': [
      [build(), quota({ 'limits.cpu': 8, 'limits.memory': '16Gi' })],
      'BuildConfig app: container build sets no limits.cpu, limits.memory',
    ],
  },
  passes: {
    'a build with limits': [[build({ limits: { cpu: '1' } }), quota({ cpu: 4, 'limits.cpu': 8 })]],
    "a build with a LimitRange's default": [[build(), quota({ 'limits.cpu': 8 }), limits({ default: { cpu: 1 } })]],
    "a LimitRange's maximum, which is its default": [
      [deployment('api'), quota({ memory: '4Gi', 'limits.memory': '4Gi' }), limits({ max: { memory: '1Gi' } })],
    ],
    'a quota on counts': [[deployment('api'), quota({ pods: 10 })]],
  },
});

cases('limit-range', {
  finds: {
    'too much': [[api(), limits({ max: { memory: '64Mi' } })], 'takes memory 128Mi and the LimitRange allows 64Mi'],
    'a limit too far above its request': [
      [api({ container: asking({ cpu: '50m' }, { cpu: '500m' }) }), limits({ maxLimitRequestRatio: { cpu: 4 } })],
      'limit of 500m, more than 4 times its request of 50m',
    ],
    'a default limit too far above it': [
      [api(), limits({ default: { cpu: 1 }, maxLimitRequestRatio: { cpu: 4 } })],
      'more than 4 times',
    ],
    'a ratio and no limit': [[api(), limits({ maxLimitRequestRatio: { cpu: 4 } })], 'has no cpu limit'],
    'too large a pod': [
      [
        deployment('api', {
          pod: { containers: ['a', 'b'].map((name) => ({ name, image: 'app:1', ...asking({}, { memory: '1Gi' }) })) },
        }),
        limits({ type: 'Pod', max: { memory: '1536Mi' } }),
      ],
      'each takes memory 2Gi',
    ],
    'too large a build': [
      [build({ limits: { memory: '2Gi' } }), limits({ max: { memory: '1Gi' } })],
      'container build takes memory 2Gi',
    ],
    'too little': [[api(), limits({ min: { cpu: '200m' } })], 'demands 200m'],
    'a request over the default limit': [
      [api(), limits({ default: { memory: '64Mi' } })],
      'set resources.limits.memory',
    ],
  },
  passes: {
    'exactly the ratio': [
      [api({ container: asking({ cpu: '100m' }, { cpu: '300m' }) }), limits({ maxLimitRequestRatio: { cpu: 3 } })],
    ],
    'a pod that fits by its defaults': [
      [
        api(),
        object('LimitRange', 'team', {
          spec: {
            limits: [
              { type: 'Container', default: { cpu: 1 } },
              { type: 'Pod', max: { cpu: 1 } },
            ],
          },
        }),
      ],
    ],
    'what fits': [[api(), limits({ min: { cpu: '100m' }, default: { memory: '128Mi' } })]],
  },
});

const requesting = (requests) => [api({ container: asking(requests, requests) })];

cases('odd-quantity', {
  finds: {
    'fractional bytes': [requesting({ memory: '1.3Gi' }), 'write "1331Mi"'],
    'CPU in bytes': [requesting({ cpu: '500Mi' }), 'CPU is in cores'],
    'a disk with no unit': [[claim('data', asking({ storage: '10' }))], 'write "10Gi"'],
    'hundreds of cores': [requesting({ cpu: 500 }), 'write "500m"'],
    'a claim': [[claim('data', asking({ storage: '0.1Ti' }))], 'no whole number of bytes'],
  },
  passes: { 'usual amounts': [requesting({ cpu: '1500m', memory: '1.5Gi' })], 'a big node': [requesting({ cpu: 64 })] },
});
