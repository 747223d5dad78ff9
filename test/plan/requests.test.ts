// The outages that no order can prevent.
import { Claim, Config, EnvStage, Stack, StatefulApp, Task, WebApp, Worker } from '../../src';
import { image } from '../support/stacks';
import { dangersIn, notesIn, planApps, planStack } from './planning';

const web = (stack, name, props = {}) => new WebApp(stack, name, { image, port: 8080, ...props });
const outagesIn = (plan) =>
  plan.dangers.filter(({ type }) => type === 'outage').map(({ kind, name, message }) => `${kind} ${name}: ${message}`);
const expose = (host) => ({ expose: { host, ingressClassName: 'traefik' } });

test('a release with a new migration and a new value has no danger and no note', () => {
  const plan = planStack((stack, first) => {
    const props = { image: `app:${Number(first)}`, envFrom: [new Config(stack, 'settings', { data: { first } })] };
    new Task(stack, 'migrate', props);
    web(stack, 'web', { ...props, ...expose('a.example.com') });
  });
  expect([dangersIn(plan), notesIn(plan)]).toEqual([[], []]);
});

test.each([
  [{ track: 'stable' }, []],
  [{}, [expect.stringMatching(/^Service web: no running pod has the labels of its new selector/)]],
])('a new selector, where the pods had the labels %j', (had, outages) => {
  const selector = { 'app.kubernetes.io/name': 'web', track: 'stable' };
  const plan = planStack((stack, first) =>
    web(stack, 'web', first ? { podLabels: had } : { podLabels: { track: 'stable' }, service: { selector } }),
  );
  expect(outagesIn(plan)).toEqual(outages);
});

describe('a callee is renamed', () => {
  const renameIn = (stack, first) => web(stack, first ? 'api' : 'backend');
  const caller = (stack, callee) => new Worker(stack, 'caller', { image, env: { API: callee.url } });

  test('in its own stack: no outage', () => {
    expect(outagesIn(planStack((stack, first) => caller(stack, renameIn(stack, first))))).toEqual([]);
  });

  test('in a stack that does not prune last', () => {
    const plan = planStack((stack, first) => caller(stack, renameIn(stack, first)), { argoCd: { pruneLast: false } });
    expect(outagesIn(plan)).toContainEqual(
      expect.stringMatching(/^Deployment caller: its running pods call Service api, which is pruned in wave/),
    );
  });

  test.each([
    [{}, 0],
    [expose('a.example.com'), 1],
  ])('and so is its caller, with %j', (props, count) => {
    const plan = planStack((stack, first) => {
      web(stack, first ? 'web' : 'front', { image: 'web:1', env: { API: renameIn(stack, first).url }, ...props });
    });
    expect(
      outagesIn(plan).filter((outage) => outage.startsWith('Deployment front: its running pods call Service api')),
    ).toHaveLength(count);
  });

  test('and calls its caller', () => {
    const plan = planStack((stack, first) => {
      web(stack, 'front', {
        env: { API: web(stack, first ? 'api' : 'backend', { env: { FRONT: 'http://front' } }).url },
      });
    });
    expect(outagesIn(plan)).toContain(
      'Deployment front: its new pods call the new Service backend, which may not be ready yet',
    );
  });

  const across = (waits, calleeOf) =>
    planApps((app, first) => {
      const stage = new EnvStage(app, 'dev');
      const base = new Stack(stage, 'base');
      new Worker(base, 'stays', { image: 'other:1' });
      caller(new Stack(stage, 'shop', { dependsOn: waits ? [base] : [] }), calleeOf(base, first));
    });

  test.each([false, true])('in another stack, whether or not the caller waits for that (%s)', (waits) => {
    expect(outagesIn(across(waits, renameIn))).toEqual([
      'Deployment caller: its running pods call Service api, which is pruned by stack base and may be gone before they are',
    ]);
  });

  test.each([
    [false, ['Deployment caller: its new pods call the new Service api of stack base, which may not be ready yet']],
    [true, []],
  ])('or is new in another stack, for which the caller waits: %s', (waits, outages) => {
    expect(outagesIn(across(waits, (base, first) => (first ? { url: '' } : web(base, 'api'))))).toEqual(outages);
  });
});

test('a renamed app that goes last with its Ingress', () => {
  const plan = planStack((stack, first) => {
    web(stack, 'login', { image: 'login:1', ...expose('login.example.com') });
    web(stack, first ? 'web' : 'front', { env: { ISSUER: 'https://login.example.com' }, ...expose('a.example.com') });
  });
  expect(outagesIn(plan)).toContain('Ingress front: it takes a.example.com/ before Deployment front is ready');
});

test.each([
  [
    'a WebApp with a claim',
    1,
    (stack, props) => web(stack, 'x', { ...props, mounts: { '/data': new Claim(stack, 'data', { size: '1Gi' }) } }),
  ],
  ['a StatefulApp of one pod', 1, (stack, props) => new StatefulApp(stack, 'x', { ...props, port: 5432 })],
  ['a StatefulApp of two', 0, (stack, props) => new StatefulApp(stack, 'x', { ...props, port: 5432, replicas: 2 })],
  [
    'a Worker under Recreate',
    0,
    (stack, props) => new Worker(stack, 'x', { ...props, strategy: { type: 'Recreate' } }),
  ],
])('a release of %s has %d outages', (_, count, make) => {
  const plan = planStack((stack, first) => make(stack, { image: `app:${Number(first)}` }));
  expect(outagesIn(plan)).toEqual(
    Array(count).fill(expect.stringContaining('stops its last pod before a new one is ready')),
  );
});

test.each([
  [{ replicas: 3 }, { replicas: 1 }, undefined],
  [{ replicas: 3 }, { replicas: null }, 'from 3 to 1 pod'],
  [{ replicas: 3 }, { autoscale: { max: 5 } }, 'from 3 to 1 pod'],
  [{ replicas: 3 }, { autoscale: { max: 5 }, replicas: 3 }, undefined],
  [{ replicas: 3 }, { autoscale: { min: 3, max: 5 } }, undefined],
  [{ autoscale: { min: 3, max: 5 } }, {}, 'from 3 to 1 pod'],
  [{ autoscale: { min: 3, max: 5 } }, { replicas: 2 }, undefined],
  [{ autoscale: { min: 3, max: 5 } }, { autoscale: { min: 1, max: 5 } }, undefined],
  [{ autoscale: { max: 5 }, replicas: null }, { autoscale: { max: 5 } }, undefined],
  [{ autoscale: { max: 5 } }, { autoscale: { max: 5 }, replicas: 0 }, undefined],
])('from %j to %j, replicas fall unasked: %s', (before, after, fall) => {
  const plan = planStack((stack, first) => new Worker(stack, 'w', { image, ...(first ? before : after) }));
  expect(outagesIn(plan)).toEqual(fall ? [`Deployment w: it can fall ${fall}`] : []);
});

test.each([
  [
    { ports: { grpc: 9000 } },
    { ports: { grpc: 9001 } },
    /^Service api: it loses its port 9000, while Deployment caller still/,
  ],
  [{ port: 8080 }, { port: 8080, service: { port: 8080 } }, /^Service api: it loses its port 80, while/],
  [
    { ports: { web: 80 }, ...expose('a.example.com') },
    { port: 80, ...expose('a.example.com') },
    /its port web, while Ingress api/,
  ],
  [
    { ports: { web: 80 } },
    { port: 80 },
    /^Service api: it sends its port 80 to http, which its running pods do not have/,
  ],
  [{ port: 8080 }, { port: 8081 }, undefined],
  [{ port: 8080, ports: { metrics: 9090 } }, { port: 8080 }, undefined],
])('ports go from %j to %j', (before, after, outage) => {
  const plan = planStack((stack, first) => {
    const { url } = new WebApp(stack, 'api', { image, ...(first ? before : after) });
    new Worker(stack, 'caller', { image, env: { API: url } });
  });
  expect(outagesIn(plan)).toEqual(outage ? [expect.stringMatching(outage)] : []);
});

test('a new callee that shares its wave with its caller', () => {
  const plan = planStack((stack, first) => {
    web(stack, 'front', { env: first ? {} : { API: web(stack, 'api', { env: { FRONT: 'http://front' } }).url } });
  });
  expect(outagesIn(plan)).toEqual([
    'Deployment front: its new pods call the new Service api, which may not be ready yet',
  ]);
});

test('a Recreate workload that had no pod stops none', () => {
  const plan = planStack((stack, first) =>
    web(stack, 'x', { image: `app:${Number(first)}`, replicas: first ? 0 : 1, strategy: { type: 'Recreate' } }),
  );
  expect(dangersIn(plan)).toEqual([]);
});

test('the old route of a renamed Recreate workload outlasts its pods by more than a moment', () => {
  const expose = { host: 'a.example.com', gateway: { name: 'public', namespace: 'gateways' } };
  const plan = planStack((stack, first) =>
    web(stack, first ? 'web' : 'front', { expose, strategy: { type: 'Recreate' } }),
  );
  expect(outagesIn(plan)).toContain(
    'HTTPRoute web: it may have its host until it is pruned, and Deployment web goes before that, in wave 0',
  );
});

test.each([
  [undefined, ['HTTPRoute web: it may have its host until it is pruned, and Service web may go a moment earlier']],
  ['web', []],
])("an app behind a Gateway is renamed, with its route's name %s", (name, outages) => {
  const gateway = { name: 'public', namespace: 'gateways' };
  const plan = planStack((stack, first) =>
    web(stack, first ? 'web' : 'front', { expose: { host: 'a.example.com', gateway, name } }),
  );
  expect(outagesIn(plan)).toEqual(outages);
});
