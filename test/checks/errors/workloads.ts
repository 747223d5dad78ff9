// Seeded props for our constructs: mostly what people write, and now and then one of their slips.
import { CronTask, NodeAgent, StatefulApp, Task, WebApp, Worker } from '../../../src';

/** For each prop, values that are usually right and values that are usually wrong. The server decides. */
const ANY_WORKLOAD = {
  name: [
    ['api', 'shop-2'],
    ['Api', 'my_api', '2nd', 'shop.api', 'a'.repeat(53), 'a'.repeat(64)],
  ],
  image: [
    ['nginx:1.27', 'localhost:5000/a/b:1'],
    ['Nginx:1', 'https://example.com/a:1', 'a:1 ', ''],
  ],
  labels: [
    [{ team: 'pay' }, { 'example.com/tier': '' }],
    [{ team: 'pay ops' }, { 'a/b/c': 'x' }, { v: '1.0+build' }],
  ],
  podAnnotations: [[{ 'prometheus.io/scrape': 'true' }], [{ 'two words': 'x' }]],
  env: [
    [{ A: 1, 'b.c': false }, { IP: { fieldRef: { fieldPath: 'status.podIP' } } }],
    [{ 'A=B': 'x' }, { IP: { fieldRef: { fieldPath: 'status.ip' } } }],
  ],
  ports: [[{ metrics: 9090 }], [{ 'metrics-internal': 9090 }, { Admin: 81 }, { admin: 0 }, { admin: 70000 }]],
  resources: [
    [{ requests: { cpu: 0.5 }, limits: { cpu: '500m' } }, { limits: { 'nvidia.com/gpu': 1 } }],
    [
      { limits: { memory: '256MB' } },
      { limits: { memory: '256m' } },
      { requests: { memory: '1Gi' }, limits: { memory: '512Mi' } },
      { limits: { gpu: 1 } },
    ],
  ],
  livenessProbe: [
    [{ exec: { command: ['true'] } }, { tcpSocket: { port: 80 }, periodSeconds: 0 }],
    [
      { tcpSocket: { port: '80' } },
      { tcpSocket: { port: 80 }, successThreshold: 2 },
      { exec: {} },
      { grpc: { port: 0 } },
    ],
  ],
  mounts: [
    [{ '/cache': { emptyDir: {} } }, { '/keys': { secret: { secretName: 'keys', defaultMode: 0o400 } } }],
    [
      { '/keys': { secret: { secretName: 'keys', defaultMode: 644 } } },
      { '/a': { from: { emptyDir: {} }, subPath: '/b' } },
    ],
  ],
  sidecars: [[{ proxy: { image: 'envoy:1' } }], [{ Proxy: { image: 'envoy:1' } }]],
  initContainers: [
    [{ setup: { image: 'busybox:1' } }],
    [{ setup: { image: 'busybox:1', readinessProbe: { exec: { command: ['true'] } } } }],
  ],
  securityContext: [[{ runAsUser: 1000 }], [{ runAsUser: -1 }, { privileged: true }]],
  tolerations: [[[{ operator: 'Exists' }]], [[{ value: 'x' }], [{ key: 'a', tolerationSeconds: 5 }]]],
  nodeSelector: [[{ disk: 'ssd' }], [{ disk: 'very fast' }]],
  serviceAccount: [['reader'], ['Reader']],
  drainSeconds: [
    [0, 5],
    [-1, 1.5],
  ],
};
const REPLICATED = {
  replicas: [
    [0, 3],
    [-1, 1.5],
  ],
  autoscale: [
    [{ min: 1, max: 3, cpuPercent: 80 }],
    [
      { min: 4, max: 2 },
      { min: 0, max: 2 },
      { min: 1, max: 2, cpuPercent: 0 },
    ],
  ],
  disruptionBudget: [
    [{ maxUnavailable: '25%' }, { minAvailable: 1 }],
    [{ maxUnavailable: '1' }, { minAvailable: '120%' }],
  ],
  spread: [['prefer-nodes', 'require-zones'], []],
};
const DEPLOYED = {
  ...REPLICATED,
  strategy: [
    [{ type: 'Recreate' }],
    [{ rollingUpdate: { maxSurge: 0, maxUnavailable: '0%' } }, { type: 'Recreate', rollingUpdate: {} }],
  ],
};
const BATCH = {
  completionMode: [['Indexed', 'Indexed', 'NonIndexed'], []],
  completions: [[3, 5], [-1]],
  parallelism: [[0, 2], [-2]],
  backoffLimit: [[0, 4], [-1]],
  successPolicy: [
    [],
    [{ rules: [{ succeededIndexes: '0-2' }] }, { rules: [{ succeededIndexes: '1,4' }] }, { rules: [] }],
  ],
};

const CONSTRUCTS = [
  [
    WebApp,
    { port: 8080 },
    {
      ...DEPLOYED,
      port: [[80], [0, 65536]],
      service: [
        [{ type: 'NodePort' }, { port: 443 }],
        [{ port: -1 }, { name: '1st' }],
      ],
      expose: [
        [{ host: 'shop.example.com' }, { host: '*.example.com', path: '/api' }],
        [{ host: 'Shop.example.com' }, { host: '10.0.0.1' }, { host: 'a.test', path: 'api' }],
      ],
    },
  ],
  [Worker, {}, DEPLOYED],
  [
    StatefulApp,
    { port: 5432 },
    {
      ...REPLICATED,
      storage: [
        [{ data: { path: '/data', size: '1Gi' } }],
        [{ data: { path: '/data', size: '1GB' } }, { data: { path: '/data', size: 0 } }],
      ],
      updateStrategy: [
        [{ type: 'OnDelete' }, { rollingUpdate: { partition: 1 } }],
        [{ rollingUpdate: { partition: -1 } }],
      ],
    },
  ],
  [NodeAgent, {}, { updateStrategy: [[{ type: 'OnDelete' }], [{ rollingUpdate: { maxSurge: 1 } }]] }],
  [Task, {}, { ...BATCH, run: [['on-change'], []] }],
  [
    CronTask,
    { schedule: '@daily' },
    {
      ...BATCH,
      schedule: [
        ['*/5 1-3 * JAN mon-fri', '@every 1h'],
        ['TZ=UTC 0 0 * * *', '0 9 * * 7', '0 0 9 * * *', '0 0 L * *'],
      ],
      timeZone: [
        ['Asia/Shanghai', 'UTC'],
        ['Europe/Olso', 'Local', '+08:00'],
      ],
      startingDeadlineSeconds: [[0], [-1]],
    },
  ],
];

/** Adds a workload to a stack, and returns what it was made from. */
export function addWorkload(stack, { pick, chance }) {
  const [Workload, needed, own] = pick(CONSTRUCTS);
  const props = { image: 'nginx:1.27', ...needed };
  const choices = Object.entries({ ...ANY_WORKLOAD, ...own });
  for (const [prop, [usual]] of choices) if (usual.length > 0 && chance(0.3)) props[prop] = pick(usual);
  if (chance(0.6)) {
    const [prop, [, odd]] = pick(choices.filter(([, [, odd]]) => odd.length > 0));
    props[prop] = pick(odd);
  }
  new Workload(stack, 'app', structuredClone(props));
  return `${Workload.name} ${JSON.stringify(props)}`;
}
