import fc from 'fast-check';
import { findings, object } from '../checks/warnings/fixtures';
import { create, get, namespace, request, until } from './support';

// The warnings that foretell a refused pod are held to the admission plugins that do the refusing.

const rarely = (...values) =>
  fc.oneof({ weight: 6, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: fc.constantFrom(...values) });
const mostly = (usual, ...others) =>
  fc.oneof(
    { weight: 6, arbitrary: fc.constant(usual) },
    { weight: 1, arbitrary: fc.constantFrom(undefined, ...others) },
  );

const secured = fc.record({
  hostPID: rarely(true, false),
  volumes: rarely(
    ...[{ emptyDir: {} }, { hostPath: { path: '/' } }, { nfs: { server: 'a', path: '/' } }].map((v) => [
      { name: 'v', ...v },
    ]),
  ),
  securityContext: fc.record({
    runAsNonRoot: mostly(true, false),
    runAsUser: rarely(0, 1000),
    seccompProfile: mostly({ type: 'RuntimeDefault' }, { type: 'Unconfined' }),
    sysctls: rarely([{ name: 'net.ipv4.tcp_syncookies', value: '1' }], [{ name: 'net.core.somaxconn', value: '1' }]),
  }),
  containers: fc.tuple(
    fc.record({
      ports: rarely([{ containerPort: 80 }], [{ containerPort: 80, hostPort: 80 }]),
      securityContext: fc.record({
        allowPrivilegeEscalation: mostly(false, true),
        runAsNonRoot: rarely(true, false),
        seccompProfile: rarely({ type: 'RuntimeDefault' }),
        seLinuxOptions: rarely({ type: 'container_t' }, { type: 'spc_t' }),
        capabilities: fc.record({ drop: mostly(['ALL']), add: rarely(['NET_BIND_SERVICE'], ['CHOWN'], ['NET_ADMIN']) }),
      }),
    }),
  ),
});

const sized = fc.record({
  resources: fc.record({
    requests: fc.record({ cpu: mostly('100m', '10m', '600m'), memory: mostly('64Mi', '300Mi') }),
    limits: fc.record({ cpu: rarely('600m', '2'), memory: mostly('300Mi', '600Mi') }),
  }),
});
const demanding = fc.record({
  initContainers: fc.array(
    fc.tuple(sized, rarely('Always')).map(([size, restartPolicy]) => ({ ...size, restartPolicy })),
    { maxLength: 1 },
  ),
  containers: fc.array(sized, { minLength: 1, maxLength: 2 }),
});

const enforcing = (level) => ({ 'pod-security.kubernetes.io/enforce': level });
const quota = object('ResourceQuota', 'team', { spec: { hard: { cpu: '700m', 'limits.memory': '700Mi' } } });
const range = object('LimitRange', 'team', {
  spec: {
    limits: [{ type: 'Container', min: { cpu: '50m' }, max: { cpu: '1' }, default: { cpu: '500m', memory: '256Mi' } }],
  },
});

const FORETELLING = /^\[(pod-security|quota-exceeded|quota-requests|limit-range)\]/;

test.concurrent.each([
  ['Pod Security baseline', enforcing('baseline'), [], secured],
  ['Pod Security restricted', enforcing('restricted'), [], secured],
  ['a quota', {}, [quota], demanding],
  ['a limit range', {}, [range], demanding],
  ['a quota with a limit range', {}, [quota, range], demanding],
])('under %s, we warn of exactly the pods that the server refuses', async (_, labels, rules, pods) => {
  const name = await namespace('admission', labels);
  for (const rule of rules) await create(rule, name);
  await until('the default account', () => get('ServiceAccount', 'default', name));
  if (rules.includes(quota))
    await until('the quota', async () => (await get('ResourceQuota', 'team', name)).status.used);

  const verdicts = [];
  for (const sample of fc.sample(pods, { seed: 1, numRuns: 150 })) {
    const spec = JSON.parse(JSON.stringify(sample));
    [...(spec.initContainers ?? []), ...spec.containers].forEach((container, index) =>
      Object.assign(container, { name: `c${index}`, image: 'app:1' }),
    );
    const pod = object('Pod', 'p', { spec });
    const { status, body } = await request('POST', `/api/v1/namespaces/${name}/pods?dryRun=All`, pod);
    const ours = findings([object('Namespace', name, { metadata: { labels } }), ...rules, pod], { namespace: name });
    verdicts.push({
      refused: status >= 400,
      warned: ours.some((text) => FORETELLING.test(text)),
      why: body.message,
      spec,
    });
  }
  expect(verdicts.filter(({ refused, warned }) => refused !== warned).slice(0, 3)).toEqual([]);
  expect(new Set(verdicts.map(({ refused }) => refused)).size).toBe(2);
});
