import * as kplus from 'cdk8s-plus-27';
import {
  App,
  AppProject,
  Config,
  CronTask,
  Endpoint,
  EnvStage,
  Resource,
  Stack,
  StatefulApp,
  Task,
  Wait,
  WebApp,
  Worker,
  existingSecret,
  movedFrom,
} from '../../src';
import { usesText } from '../../src/cli/graph-text';
import { usesDiagram } from '../../src/graph/connections';
import { toSvg } from '../../src/graph/svg';
import { manifestOf, testStack } from '../../src/testing';
import { argoCd, dangersIn, notesIn, planApps, planStack } from '../plan/planning';
import { errorsOf, findingsOf, image, wavesOf } from '../support/stacks';

const ISOLATE = { workloadDefaults: { isolate: true } };
const server = (stack, name = 'api', props = {}) =>
  new WebApp(stack, name, { image: `${name}:1`, port: 8080, ...props });
const envOf = (stack, name) =>
  Object.fromEntries(
    manifestOf(stack, 'Deployment', name).spec.template.spec.containers[0].env.map(({ name, value, valueFrom }) => [
      name,
      value ?? valueFrom,
    ]),
  );
const policiesOf = (stack) =>
  stack
    .toJson()
    .flatMap(({ kind, metadata }) => (kind === 'NetworkPolicy' ? metadata.name : []))
    .sort();
const egressOf = (stack, name) =>
  stack.toJson().find(({ metadata }) => metadata.name?.startsWith(`${name}-egress-`)).spec.egress;

describe('use', () => {
  test("sets variables before the workload's own, and with no isolation makes no policy", () => {
    const stack = testStack();
    const api = server(stack, 'api', { ports: { admin: 9090 } });
    const db = new Endpoint(stack, 'db', {
      url: 'postgres://app@db-rw:5432/app',
      pods: { a: 'db' },
      values: { login: existingSecret('db').key('uri') },
    });
    new Worker(stack, 'w', { image, env: { DSN: '$(HOST)' } })
      .use(api, { env: 'API' })
      .use(api, { port: 'admin', env: { HOST: 'host', PORT: 'port' } })
      .use(db, { env: { DB: 'url', LOGIN: 'login' } });
    expect(Object.entries(envOf(stack, 'w'))).toEqual([
      ['API', api.url],
      ['HOST', 'api.test-test.svc'],
      ['PORT', '9090'],
      ['DB', 'postgres://app@db-rw.test-test.svc:5432/app'],
      ['LOGIN', { secretKeyRef: { name: 'db', key: 'uri' } }],
      ['DSN', '$(HOST)'],
    ]);
    expect([policiesOf(stack), findingsOf(stack)]).toEqual([[], []]);
  });

  test('puts the policies first, the server before its client, and what a Task uses before it', () => {
    const stack = testStack(ISOLATE);
    const db = new StatefulApp(stack, 'db', { image: 'db:1', ports: { pg: 5432 } });
    new Task(stack, 'migrate', { image: 'api:1' })
      .use(db)
      .use(new Endpoint(stack, 'store', { url: 'https://store.example.com' }));
    new Worker(stack, 'w', { image }).use(server(stack));
    const waves = wavesOf(stack);
    const order = ['StatefulSet db', 'Job migrate', 'Deployment api', 'Deployment w'].map((title) => waves[title]);
    expect(order).toEqual([...new Set(order)].sort((a, b) => a - b));
    expect(waves['Job migrate-awaits-store']).toBeLessThan(waves['Job migrate']);
    expect(new Set(policiesOf(stack).map((name) => waves[`NetworkPolicy ${name}`]))).toEqual(new Set([order[0]]));
    expect(findingsOf(stack)).toEqual([]);
  });

  const elsewhere = ({ stage }) => Stack.of(server(new Stack(stage, 'other')));
  test.each([
    [(w, stack) => w.use(server(stack), { port: 'htp' }), 'serves no port "htp"; write one of http'],
    [(w, stack) => w.use(server(new Stack(new EnvStage(stack.stage.app, 'b'), 's'))), 'is in another stage'],
    [(w, stack) => w.use(new Worker(stack, 'x', { image })), 'use takes a WebApp'],
    [(w, stack) => w.use(server(stack), { env: { A: 'logon' } }), 'has no value "logon"'],
    [(w, stack) => w.addEnv('A', 1).use(server(stack), { env: 'A' }), 'env.A is set already'],
    [(w, stack) => w.use(server(stack), { env: 'A' }).addEnv('A', 1), 'env.A is set already'],
    [
      (w, stack) =>
        w.use(new Endpoint(elsewhere(stack), 'e', { url: 'http://a', values: { a: existingSecret('s').key('a') } }), {
          env: { A: 'a' },
        }),
      'cannot read it',
    ],
    [(_, stack) => new Endpoint(stack, 'e', { url: 'db:5432' }), 'url needs a scheme'],
    [(_, stack) => new Endpoint(stack, 'e', { url: 'http://a', cidrs: [] }), 'is empty'],
    [(_, stack) => new Endpoint(stack, 'e', { url: 'http://a', cidrs: ['10.0.0.1'] }), 'write a range'],
    [(w) => w.grant('read', 'Node'), "{ kind: 'Node', clusterWide: true }"],
    [(w) => w.grant('read', kplus.ApiResource.NODES), 'the whole cluster'],
    [(w) => w.grant('read', 'Pods'), "did you mean 'Pod'"],
    [(w) => w.grant(['reed'], 'Pod'), "write 'read', 'write'"],
    [(w) => w.grant(['create'], existingSecret('s')), 'cannot limit create'],
    [(w) => w.grant('read', { kind: 'Pod', subresource: 'logs' }), 'did you mean "log"'],
    [
      (_, stack) => new Worker(stack, 'd', { image, serviceAccount: 'default' }).grant('read', 'Lease'),
      'every pod that runs as',
    ],
    [(w) => w.grant('read'), 'has no target'],
  ])('mistake %# is an error at its line: %p %s', (make, text) => {
    const stack = testStack();
    make(new Worker(stack, 'w', { image }), stack);
    expect(findingsOf(stack)).toMatchObject([
      {
        severity: 'error',
        message: expect.stringContaining(text),
        location: expect.stringContaining('connections.test.ts'),
      },
    ]);
  });
});

test('isolation opens what routes, load balancers, monitors and Waits need, each in the stack of its pods', () => {
  const stack = testStack(ISOLATE);
  const front = new Stack(stack.stage, 'front');
  const api = server(stack, 'api', { metrics: { port: 9100 } });
  server(stack, 'lb', { service: { type: 'NodePort' }, ports: { dns: { containerPort: 5353, protocol: 'UDP' } } });
  server(front, 'web', { ports: { admin: 9090 } })
    .use(api)
    .grant('read', 'Pod');
  new Resource(front, 'web-route', {
    apiVersion: 'gateway.networking.k8s.io/v1',
    kind: 'HTTPRoute',
    spec: { rules: [{ backendRefs: [{ name: 'web', port: 80 }] }] },
  });
  new Wait(front, 'up', { http: api.url });
  new CronTask(front, 'plain', { image, schedule: '@daily', isolate: false }).use(api);
  expect(policiesOf(stack)).toEqual([
    ...[
      expect.stringMatching(/^api-egress-/),
      'api-from-monitoring-9100',
      'api-from-plain-front-test-8080',
      'api-from-up-front-test-8080',
      'api-from-web-front-test-8080',
      'api-isolation',
    ],
    ...[expect.stringMatching(/^lb-egress-/), 'lb-from-outside-5353-udp', 'lb-from-outside-8080', 'lb-isolation'],
  ]);
  expect(policiesOf(front)).toEqual([expect.stringMatching(/^web-egress-/), 'web-from-outside-8080', 'web-isolation']);
  expect(egressOf(front, 'web').map(({ ports }) => ports?.map(({ port }) => port))).toEqual([
    undefined,
    [53, 53, 5353, 5353],
    [443, 6443],
    [8080],
  ]);
  expect(findingsOf(stack)).toEqual([]);
});

test.each([
  [
    { url: 'postgres://pg.data.svc:5432', pods: { a: 'pg' } },
    { to: [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'data' } } }] },
  ],
  [{ url: 'udp://statsd.example.com:8125' }, { ports: [{ port: 8125, protocol: 'UDP' }] }],
  [{ url: 'postgres://10.1.2.3:5432' }, { to: [{ ipBlock: { cidr: '10.1.2.3/32' } }] }],
])('the Endpoint %j opens %j', (props, rule) => {
  const stack = testStack(ISOLATE);
  new Worker(stack, 'w', { image }).use(new Endpoint(stack, 'e', props));
  expect(egressOf(stack, 'w').slice(2)).toMatchObject([rule]);
});

test("a database's URL is not http, and whoever shares a granted account reaches the API server", () => {
  const stack = testStack(ISOLATE);
  const db = new StatefulApp(stack, 'db', { image, ports: { postgres: 5432, raft: 7000 } });
  const worker = new Worker(stack, 'w', { image })
    .use(db, { env: 'DB' })
    .use(db, { env: 'RAFT', port: 'raft' })
    .grant('read', 'Pod');
  new Worker(stack, 'twin', { image, serviceAccount: worker.account() });
  expect(envOf(stack, 'w')).toEqual({ DB: 'postgres://db.test-test.svc:5432', RAFT: 'tcp://db.test-test.svc:7000' });
  expect(egressOf(stack, 'twin').at(-1).ports).toContainEqual({ port: 6443, protocol: 'TCP' });
});

describe('a pod that names a Service', () => {
  test.each([
    [{ A: 'http://api/' }, false, 'call use(api)'],
    [{ API_HOST: 'api' }, false, 'call use(api)'],
    [{ A: 'api:9090' }, true, 'use opens another port'],
    [{ A: 'api:80', B: 'api:9100' }, true, undefined],
  ])('as %j, with use %s, is judged by that port and not by an open one for metrics', (env, uses, text) => {
    const stack = testStack();
    const api = server(stack, 'api', { isolate: true, ports: { admin: 9090 }, metrics: { port: 9100 } });
    const worker = new Worker(stack, 'w', { image, env });
    if (uses) worker.use(api);
    expect(findingsOf(stack).map(({ message }) => message)).toEqual(text ? [expect.stringContaining(text)] : []);
  });

  const only = (port, from) => ({
    podSelector: { matchLabels: { 'app.kubernetes.io/name': 'api' } },
    ingress: [{ from, ports: [{ port }] }],
  });
  const pods = (name) => [{ podSelector: { matchLabels: { 'app.kubernetes.io/name': name } } }];
  test.each([
    ['its server is isolated', { api: true }, 'which isolate closes to it; call use(api)'],
    ['it is isolated itself', { w: true }, 'call use(api)'],
    ['a policy lets only others in', { spec: only(8080, pods('other')) }, 'NetworkPolicy own'],
    ['a policy opens another port', { spec: only(9090) }, 'use(api)'],
    ['a policy lets it in', { spec: only(8080, pods('w')) }, undefined],
    ['it uses it', { api: true, w: true, uses: true }, undefined],
  ])('is told if it is closed: %s', (_, { api, w, spec, uses }, text) => {
    const stack = testStack();
    const target = server(stack, 'api', { isolate: api });
    const worker = new Worker(stack, 'w', {
      image,
      isolate: w,
      envFrom: [new Config(stack, 'c', { data: { API: target.url } })],
    });
    if (uses) worker.use(target);
    if (spec) new Resource(stack, 'own', { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', spec });
    expect(findingsOf(stack).map(({ message }) => message)).toEqual(text ? [expect.stringContaining(text)] : []);
  });
});

test("a grant takes a custom kind's plural from its CRD", () => {
  const stack = testStack();
  const spec = {
    group: 'sea.example.com',
    scope: 'Namespaced',
    names: { kind: 'Octopus', plural: 'octopi' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  };
  new Worker(stack, 'w', { image }).grant(['list'], 'Octopus.sea.example.com', kplus.ApiResource.DEPLOYMENTS);
  new Resource(stack, 'octopi.sea.example.com', {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    spec,
  });
  expect(manifestOf(stack, 'Role', 'w-grants').rules.flatMap(({ resources }) => resources)).toEqual([
    'deployments',
    'octopi',
  ]);
  expect(errorsOf(stack)).toEqual([]);
});

test('a project allows the roles of a grant, wherever they lie', () => {
  const stack = testStack({ app: { argoCd }, argoCd: { project: 'team' } });
  new AppProject(stack.stage, 'team');
  new Worker(stack, 'w', { image }).grant('read', { kind: 'Node', clusterWide: true });
  const { spec } = stack.stage.app.render().objects.find(({ manifest }) => manifest.kind === 'AppProject').manifest;
  expect(spec.clusterResourceWhitelist.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(['ClusterRole', 'ClusterRoleBinding']),
  );
  expect(findingsOf(stack)).toEqual([]);
});

describe('plan', () => {
  test('says what opens and closes', () => {
    const plan = planStack((stack, first) => {
      const [old, api] = [server(stack, 'old'), server(stack, 'api', { isolate: !first })];
      const worker = new Worker(stack, 'w', { image, isolate: true }).use(first ? old : api);
      worker.grant('read', first ? 'Pod' : existingSecret('login'));
    });
    expect(notesIn(plan)).toEqual([
      'isolates Deployment api, which then reaches only DNS and what it uses',
      'allows the connection from w to api, on port 8080',
      'opens the right of w on secrets login to get, list, watch',
      'closes the connection from w to old, on port 8080',
      'closes the right of w on pods to get, list, watch',
    ]);
    expect(plan.dangers).toEqual([]);
  });

  test.each([true, false])(
    'with pruneLast %s, ending a connection is no danger, and opens no running pod',
    (pruneLast) => {
      const build = (stack, first) => {
        const [api, worker] = [server(stack), new Worker(stack, 'w', { image })];
        if (first) worker.use(api, { env: 'API' });
      };
      const plan = planStack(build, { ...ISOLATE, argoCd: { pruneLast } });
      expect(dangersIn(plan)).toEqual([]);
      const pruned = plan.stacks[0].objects.filter(({ action }) => action === 'prune').map(({ name }) => name);
      expect(pruned.filter((name) => name.includes('egress'))).toEqual([]);
    },
  );

  test.each([
    [true, []],
    [false, ['outage NetworkPolicy api-from-w-8080']],
  ])('with pruneLast %s, ending isolation has the dangers %j', (pruneLast, dangers) => {
    const build = (stack, isolate) => new Worker(stack, 'w', { image }).use(server(stack, 'api', { isolate }));
    expect(dangersIn(planStack(build, { argoCd: { pruneLast } }))).toEqual(dangers);
  });

  test.each([
    [undefined, []],
    ['other', [expect.stringContaining('may shut them out')]],
  ])('renaming a client whose server is in the namespace %s of its stack reports %j', (namespace, messages) => {
    const build = (stack, first) =>
      new Worker(stack, first ? 'w' : 'renamed', { image }).use(server(stack, 'api', { namespace }), { env: 'API' });
    const outages = planStack(build, ISOLATE).dangers.filter(({ type }) => type === 'outage');
    expect(outages.map(({ message }) => message)).toEqual(messages);
  });

  const across = (before, after) =>
    planApps((app, first) => {
      const stage = new EnvStage(app, 'dev', ISOLATE);
      const [api, options] = [server(new Stack(stage, 'back')), first ? before : after];
      const worker = new Worker(new Stack(stage, 'front'), options?.name ?? 'w', { image });
      if (options) worker.use(api, options);
    });
  test.each([
    [undefined, { env: 'API' }, 'may not let them in yet'],
    [undefined, { env: 'API', wait: true }, undefined],
    [undefined, {}, undefined],
    [{}, { env: 'API' }, undefined],
    [{ env: 'API' }, undefined, 'may shut them out'],
    [{ env: 'API' }, {}, undefined],
    [{}, undefined, undefined],
    [{ env: 'API' }, { env: 'API', name: 'renamed' }, 'may not let them in yet'],
  ])('from %j to %j between stacks reports: %s', (before, after, text) => {
    const outages = across(before, after).dangers.filter(({ type }) => type === 'outage');
    expect(outages.map(({ message }) => message)).toEqual(text ? [expect.stringContaining(text)] : []);
  });

  test('sees no danger when an isolated workload with rights moves to another stack', () => {
    const plan = planApps((app, first) => {
      const stage = new EnvStage(app, 'dev', { ...ISOLATE, namespace: 'shop' });
      const stacks = ['a', 'b'].map((id) => new Stack(stage, id));
      for (const stack of stacks) new Config(stack, stack.name, { data: { a: 1 } });
      const worker = new Worker(stacks[first ? 0 : 1], 'w', { image }).grant('read', 'Pod');
      if (!first) movedFrom(worker, 'a');
    });
    expect(dangersIn(plan)).toEqual([]);
  });
});

test('graph draws who uses whom', async () => {
  const stage = new EnvStage(new App(), 'dev', ISOLATE);
  const [back, front] = [new Stack(stage, 'back'), new Stack(stage, 'front')];
  const api = server(back).use(new Endpoint(back, 'pay', { url: 'https://pay.example.com' }));
  new Worker(front, 'w', { image, env: { API: api.url } });
  const { stages } = stage.app._renderAndCheck().rendered;
  expect(usesText(stages)).toBe('dev/back/api uses pay.example.com\ndev/front/w uses back/api\n');
  expect(await toSvg(usesDiagram(stages))).toContain('pay.example.com');
});
