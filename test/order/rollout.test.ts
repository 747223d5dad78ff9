// The order that follows from what pods run and name.
import fc from 'fast-check';
import { Claim, Config, NodeAgent, Resource, StatefulApp, Task, Wait, WebApp, Worker, existingSecret } from '../../src';
import { ringsOf } from '../../src/order/sort';
import { manifestOf, testStack } from '../../src/testing';
import { errorsOf, findingsOf, image, wavesOf } from '../support/stacks';

const web = (stack, name, props = {}) => new WebApp(stack, name, { image: `${name}:1`, port: 8080, ...props });
const expose = (host, more = {}) => ({ expose: { host, ingressClassName: 'traefik', ...more } });
const WAVE = 'argocd.argoproj.io/sync-wave';

/** The objects of these kinds, wave by wave. The stack must have no finding. */
function stepsOf(build, kinds = /^(Deployment|StatefulSet|DaemonSet|Job|Ingress) /) {
  const stack = testStack();
  build(stack);
  expect(findingsOf(stack).map(({ message }) => message)).toEqual([]);
  const waves = Object.entries(wavesOf(stack)).filter(([title]) => kinds.test(title));
  return [...new Set(waves.map(([, wave]) => wave))]
    .sort((a, b) => a - b)
    .map((step) =>
      waves
        .flatMap(([title, wave]) => (wave === step ? title : []))
        .sort()
        .join(', '),
    );
}

test('the migration, the callee, its caller, and then the Ingress', () => {
  const build = (stack) => {
    new Task(stack, 'migrate', { image });
    web(stack, 'front', { env: { API: web(stack, 'api', { image }).url }, ...expose('a.example.com') });
  };
  expect(stepsOf(build)).toEqual(['Job migrate', 'Deployment api', 'Deployment front', 'Ingress front']);
});

describe("a Task's image", () => {
  test('does not order what has claims, which the Task follows if it names it', () => {
    const build = (stack) => {
      const db = new StatefulApp(stack, 'db', { image, port: 5432, storage: { data: { size: '1Gi', path: '/data' } } });
      new Task(stack, 'psql', { image, env: { PGHOST: db.host } });
    };
    expect(stepsOf(build)).toEqual(['StatefulSet db', 'Job psql']);
  });

  test('gives way to dependsOn, for that workload alone', () => {
    const build = (stack) => {
      new Task(stack, 'seed', { image, dependsOn: [web(stack, 'api', { image })] });
      new Worker(stack, 'worker', { image });
    };
    expect(stepsOf(build)).toEqual(['Deployment api', 'Job seed', 'Deployment worker']);
  });

  test("wins over the Services that it names, and leaves the apps' own order alone", () => {
    const build = (stack) => {
      const api = web(stack, 'api', { image });
      const data = { A: api.url, B: web(stack, 'front', { env: { API: api.url } }).url };
      new Task(stack, 'migrate', { image, envFrom: [new Config(stack, 'urls', { data })] });
    };
    expect(stepsOf(build)).toEqual(['Job migrate', 'Deployment api', 'Deployment front']);
  });

  test("is the user's choice where the Task itself names its app", () => {
    const found = (isDeclared) => {
      const stack = testStack();
      const seed = new Task(stack, 'seed', { image, env: { API: 'http://api' } });
      web(stack, 'api', { image, dependsOn: isDeclared ? [seed] : [] });
      return findingsOf(stack).map(({ check }) => check);
    };
    expect([false, true].map(found)).toEqual([['task-order'], []]);
  });

  test('does not hold back what is called by an app that the Task waits for', () => {
    const build = (stack) => {
      const front = web(stack, 'front', { env: { API: web(stack, 'api', { image }).url } });
      new Task(stack, 'smoke', { image, dependsOn: [front] });
    };
    expect(stepsOf(build)).toEqual(['Deployment api', 'Deployment front', 'Job smoke']);
  });

  test.each([{}, { [WAVE]: '1' }])(
    'gives way to a later wave that was written, where the app has %j',
    (annotations) => {
      const build = (stack) => {
        web(stack, 'api', { image, annotations });
        new Task(stack, 'seed', { image, annotations: { [WAVE]: '2' } });
      };
      expect(stepsOf(build)).toEqual(['Deployment api', 'Job seed']);
    },
  );

  test('orders apps that all share a Config of their URLs after all their Tasks', () => {
    const names = ['a', 'b', 'c'];
    const build = (stack) => {
      const envFrom = [
        new Config(stack, 'urls', { data: Object.fromEntries(names.map((name) => [name, `http://${name}`])) }),
      ];
      for (const name of names) web(stack, name, { envFrom });
      for (const name of names) new Task(stack, `m${name}`, { image: `${name}:1`, envFrom });
    };
    expect(stepsOf(build)).toEqual(['Job ma, Job mb, Job mc', 'Deployment a, Deployment b, Deployment c']);
  });

  test.each(['on-change', 'post-sync'])('orders nothing if it runs %s', (run) => {
    const stack = testStack();
    new Task(stack, 'seed', { image, run } as never);
    new Worker(stack, 'worker', { image });
    expect(wavesOf(stack)['Deployment worker']).toBe(0);
    expect(manifestOf(stack, 'Deployment', 'worker').spec.template.spec.containers[0].envFrom).toBeUndefined();
  });
});

describe('a call', () => {
  test.each([
    [{ env: { X: 'http://api' } }],
    [{ env: { X: 'postgres://shop@api/db' } }],
    [{ env: { X: 'api:80' } }],
    [{ env: { X: 'host=api port=80' } }],
    [{ env: { X: 'default:\n  host: "api"' } }],
    [{ command: ['pg_isready', '-h', 'api'] }],
    [{ env: { API_HOST: 'api' } }],
    [{ env: { BROKERS: 'other,api' } }],
    [{ env: { X: 'api.test-test' } }],
    [{ env: { X: 'api-0.api.test-test.svc.cluster.local.' } }],
    [{ args: ['--upstream=api.test-test.svc:80'] }],
  ])('is found in %j', (props) => {
    const build = (stack) => [web(stack, 'api'), web(stack, 'front', props)];
    expect(stepsOf(build)).toEqual(['Deployment api', 'Deployment front']);
  });

  test.each([
    [{ env: { X: 'api' } }],
    [{ env: { X: 'https://api.example.com/api' } }],
    [{ env: { X: 'http://api.elsewhere.svc' } }],
    [{ env: { X: 'http://my-api:80' } }],
    [{ args: ['api'] }],
  ])('is not found in %j', (props) => {
    const build = (stack) => [web(stack, 'api'), web(stack, 'front', props)];
    expect(stepsOf(build)).toEqual(['Deployment api, Deployment front']);
  });

  test('is found in the keys of a Config that the pod reads, and in no other', () => {
    const build = (stack) => {
      const settings = new Config(stack, 'settings', {
        data: { 'nginx.conf': `proxy_pass ${web(stack, 'api').url};`, A: 'b' },
      });
      web(stack, 'front', { mounts: { '/etc/nginx': settings } });
      web(stack, 'other', { env: { A: settings.key('A') } });
    };
    expect(stepsOf(build)).toEqual(['Deployment api, Deployment other', 'Deployment front']);
  });

  test('both ways puts the two in one wave, after all that either follows', () => {
    const build = (stack) => {
      new Task(stack, 'migrate', { image });
      web(stack, 'a', { image, env: { B: 'http://b' } });
      web(stack, 'b', { env: { A: 'http://a' } });
      web(stack, 'c', { env: { B: 'http://b' } });
    };
    expect(stepsOf(build)).toEqual(['Job migrate', 'Deployment a, Deployment b', 'Deployment c']);
  });

  test('gives way to dependsOn', () => {
    const build = (stack) => web(stack, 'api', { dependsOn: [web(stack, 'front', { env: { API: 'http://api' } })] });
    expect(stepsOf(build)).toEqual(['Deployment front', 'Deployment api']);
  });

  test('has its caller awaited through a new object, and a wave before the prune', () => {
    const stack = testStack();
    web(stack, 'front', { env: { API: web(stack, 'api').url } });
    expect(wavesOf(stack)).toMatchObject({ 'Deployment front': -1, 'ConfigMap test-digest': 0 });
    const { annotations } = manifestOf(stack, 'ConfigMap', 'test-callers-1').metadata;
    expect(annotations).toMatchObject({ [WAVE]: '-1', 'argocd.argoproj.io/hook': 'Sync' });
  });

  test('moves nothing into a wave that was written for something earlier', () => {
    const build = (stack) => {
      new Task(stack, 'migrate', { image, annotations: { [WAVE]: '-1' } });
      web(stack, 'front', { env: { API: web(stack, 'api').url }, ...expose('a.example.com') });
    };
    expect(stepsOf(build)).toEqual(['Job migrate', 'Deployment api', 'Deployment front', 'Ingress front']);
  });
});

describe('a first sync does not deadlock on', () => {
  test('a pod that names the host of another app', () => {
    const build = (stack) => {
      web(stack, 'login', { env: { SELF: 'https://login.example.com' }, ...expose('login.example.com') });
      const app = web(stack, 'app', { env: { ISSUER: 'https://login.example.com' }, ...expose('app.example.com') });
      web(stack, 'front', { env: { APP: app.url } });
    };
    expect(stepsOf(build)).toEqual([
      'Deployment login',
      'Deployment app, Deployment front, Ingress app, Ingress login',
    ]);
  });

  test("a pod that mounts its Ingress's certificate", () => {
    const annotations = { 'cert-manager.io/cluster-issuer': 'acme' };
    const props = {
      mounts: { '/tls': existingSecret('app-tls') },
      ...expose('a.example.com', { annotations, tls: { secretName: 'app-tls' } }),
    };
    expect(stepsOf((stack) => web(stack, 'app', props))).toEqual(['Deployment app, Ingress app']);
  });

  test('a LoadBalancer that gets no address, which only production is sure to give', () => {
    const build = (stack) => {
      new Task(stack, 'migrate', { image });
      web(stack, 'front', { image, env: { API: web(stack, 'api').url }, service: { type: 'LoadBalancer' } });
    };
    expect(stepsOf(build)).toEqual(['Deployment api, Job migrate', 'Deployment front']);
    const wavesIn = (production) => {
      const stack = testStack({ production });
      build(stack);
      expect(findingsOf(stack)).toEqual([]);
      return wavesOf(stack)['Service front'];
    };
    expect([false, true].map(wavesIn)).toEqual([0, -1]);
  });

  test('a Task that calls an app which would go last', () => {
    const build = (stack) => {
      web(stack, 'login', expose('login.example.com'));
      const app = web(stack, 'app', { env: { ISSUER: 'https://login.example.com' } });
      new Task(stack, 'seed', { image, env: { APP: app.url } });
    };
    expect(stepsOf(build)).toEqual(['Deployment app, Deployment login', 'Job seed', 'Ingress login']);
  });

  test('a custom resource of an unknown kind', () => {
    const build = (stack) => {
      web(stack, 'app', expose('a.example.com'));
      new Resource(stack, 'x', { apiVersion: 'example.com/v1', kind: 'Widget' });
    };
    expect(stepsOf(build, /^(Deployment|Widget|Ingress) /)).toEqual(['Deployment app, Widget x', 'Ingress app']);
  });

  test('a database whose address no manifest has, and awaits no other rollout that has no deadline', () => {
    const build = (stack) => {
      new StatefulApp(stack, 'db', { image, port: 5432 });
      new StatefulApp(stack, 'consumer', { image });
      new NodeAgent(stack, 'agent', { image });
      web(stack, 'app', expose('a.example.com'));
    };
    expect(stepsOf(build)).toEqual([
      'Deployment app, StatefulSet db',
      'DaemonSet agent, Ingress app, StatefulSet consumer',
    ]);
  });
});

describe('a gate', () => {
  const podOf = (edit = {}, props: (stack) => object = () => ({})) => {
    const stack = testStack();
    const first = new Task(stack, 'first', { image: 'first:1', run: 'on-change', ...edit });
    new Task(stack, 'migrate', { image, dependsOn: [first] });
    new Worker(stack, 'w', { image, ...props(stack) });
    return { stack, pod: manifestOf(stack, 'Deployment', 'w').spec.template.spec };
  };
  const gatesOf = ({ envFrom = [] }) => envFrom.map(({ configMapRef }) => configMapRef.name);

  test('follows each Task that a rolling Deployment waits for, as a hook with the hash of that Task', () => {
    const { stack, pod } = podOf();
    const [first, migrate] = gatesOf(pod.containers[0]);
    expect(manifestOf(stack, 'ConfigMap', migrate).metadata).toMatchObject({
      name: expect.stringMatching(/^migrate-passed-/),
      annotations: { 'argocd.argoproj.io/hook': 'Sync' },
    });
    expect(wavesOf(stack)['Job migrate']).toBe(-1);
    expect(manifestOf(stack, 'ConfigMap', migrate).metadata.annotations[WAVE]).toBeUndefined();
    expect(gatesOf(podOf({ args: ['2'] }).pod.containers[0])).toEqual([expect.not.stringContaining(first), migrate]);
  });

  test('holds an init container back too', () => {
    const { pod } = podOf({}, () => ({ initContainers: { setup: { image } } }));
    expect(gatesOf(pod.initContainers[0])).toHaveLength(2);
  });

  test('hides no mistake in envFrom', () => {
    const { stack } = podOf({}, () => ({ container: { envFrom: { secretRef: { name: 'db' } } } }));
    expect(findingsOf(stack, 'wrong-type')).toHaveLength(1);
  });

  test('is not for a workload that stops its pods first', () => {
    const { pod } = podOf({}, (stack) => ({ mounts: { '/data': new Claim(stack, 'data', { size: '1Gi' }) } }));
    expect(gatesOf(pod.containers[0])).toEqual([]);
  });
});

test.each([
  (stack, job) => new Wait(stack, 'done', { resource: job, condition: 'Complete' }),
  (stack) => new Worker(stack, 'w', { image, initContainers: { wait: { image, args: ['wait', 'job/migrate'] } } }),
])("what waits for a Task's Job by its name, which no run has, is an error (%#)", (wait) => {
  const stack = testStack();
  wait(stack, new Task(stack, 'migrate', { image }).job);
  expect(errorsOf(stack)).toEqual([expect.stringContaining('Job migrate, whose name gains a suffix; use dependsOn')]);
});

test('whatever apps call and run, there is no cycle, and dependsOn holds', () => {
  const some = fc.uniqueArray(fc.nat(5), { maxLength: 2 });
  const part = fc.record({ isTask: fc.boolean(), image: fc.nat(1), calls: some, after: some, exposed: fc.boolean() });
  fc.assert(
    fc.property(fc.array(part, { minLength: 6, maxLength: 6 }), (parts) => {
      const [stack, made] = [testStack(), []];
      const titleOf = (at) => `${parts[at].isTask ? 'Job' : 'Deployment'} p${at}`;
      for (const [at, { isTask, image, calls, after, exposed }] of parts.entries()) {
        const env = Object.fromEntries(calls.map((other) => [`P${other}`, `http://p${other}`]));
        const props = { image: `app${image}:1`, env, dependsOn: after.flatMap((other) => made[other] ?? []) };
        made.push(
          isTask
            ? new Task(stack, `p${at}`, props)
            : web(stack, `p${at}`, { ...props, ...(exposed && expose(`p${at}.example.com`)) }),
        );
      }
      expect(findingsOf(stack).filter(({ check }) => check !== 'task-order')).toEqual([]);
      const waves = wavesOf(stack);
      for (const [at, { after, isTask, exposed }] of parts.entries()) {
        for (const other of after.filter((each) => each < at))
          expect(waves[titleOf(at)]).toBeGreaterThan(waves[titleOf(other)]);
        if (exposed && !isTask) expect(waves[`Ingress p${at}`]).toBeGreaterThan(waves[titleOf(at)]);
      }
    }),
    { seed: 21, numRuns: 150 },
  );
});

test('rings are the nodes that lead to each other', () => {
  const next = new Map(Object.entries({ a: ['b'], b: ['c', 'a'], c: ['d'], d: ['e'], e: ['c', 'f'], g: ['a'] }));
  expect(
    ringsOf(next)
      .map((ring) => ring.sort().join(''))
      .sort(),
  ).toEqual(['ab', 'cde']);
});
