// What a library can do with our constructs.
import { App as PlainApp, Chart } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import {
  Claim,
  Component,
  Config,
  CronTask,
  EnvStage,
  Replicated,
  Stack,
  StatefulApp,
  Task,
  WebApp,
  Worker,
  Workload,
  existingSecret,
  problem,
  suppress,
  warn,
  withDefaults,
} from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { argoCd } from '../plan/planning';
import { errorsOf, findingsOf, image, wavesOf } from '../support/stacks';

const podOf = (stack, kind, name) => manifestOf(stack, kind, name).spec.template.spec;
const existingAccount = { kind: 'ServiceAccount', name: 'vault' };
const checksOf = (stack) => findingsOf(stack).map(({ check }) => check);

describe('an addition', () => {
  test.each([WebApp, StatefulApp, Task, CronTask])('to a %p gives what the prop gives', (Class) => {
    const [byProps, byCalls] = [true, false].map((isProp) => {
      const stack = testStack();
      const [token, disk] = [existingSecret('vault').key('token'), new Claim(stack, 'disk', { size: '1Gi' })];
      const own = { image, ...(Class === WebApp && { port: 80 }), ...(Class === CronTask && { schedule: '@daily' }) };
      const props = {
        env: { TOKEN: token },
        mounts: { '/data': disk },
        sidecars: { proxy: { image } },
        initContainers: { first: { image } },
      };
      const workload = new Class(stack, 'app', { ...own, ...(isProp && props) });
      stack.toJson();
      if (!isProp)
        workload
          .addEnv('TOKEN', token)
          .addMount('/data', disk)
          .addSidecar('proxy', { image })
          .addInitContainer('first', { image });
      return [stack.toJson(), checksOf(stack)];
    });
    expect(byCalls).toEqual(byProps);
    expect(JSON.stringify(byCalls)).toContain('"proxy"');
    expect(byCalls[1]).not.toContain('missing-reference');
  });

  test('of a ReadWriteOnce claim stops the old pod first, and patches come after it', () => {
    const stack = testStack();
    const worker = new Worker(stack, 'w', { image }).patchPod(
      ({ spec }) => void (spec.hostname = spec.volumes[0].name),
    );
    worker.addMount('/data', new Claim(stack, 'disk', { size: '1Gi' }));
    expect(manifestOf(stack, 'Deployment', 'w').spec).toMatchObject({
      strategy: { type: 'Recreate' },
      template: { spec: { hostname: 'disk' } },
    });
  });

  test('under a name that is taken, or of nothing, is an error', () => {
    const stack = testStack({ workloadDefaults: { env: { TZ: 'UTC' } } });
    const worker = new Worker(stack, 'w', { image, sidecars: { logs: { image } } });
    worker.addEnv('TZ', 'CET').addSidecar('logs', { image }).addEnv('NONE', undefined);
    expect(errorsOf(stack)).toEqual([
      expect.stringContaining('env.TZ is set already'),
      expect.stringContaining('sidecars.logs is set already'),
      expect.stringContaining('env.NONE is added as undefined'),
    ]);
  });

  test("has its mistakes named as props, at the construct's line, even if a later validation makes it", () => {
    const stack = testStack();
    const worker = new Worker(stack, 'w', { image, replicas: -1 });
    const add = () => worker.addEnv('ALL', existingSecret('s')).addSidecar('logs', { image, ports: { a: 0 } });
    new Config(stack, 'later', { data: { a: 1 } }).node.addValidation({ validate: () => (add(), []) });
    const findings = findingsOf(stack);
    expect(findings.map(({ message }) => message)).toEqual([
      expect.stringContaining('env.ALL is a whole Secret'),
      expect.stringContaining('replicas is -1'),
      expect.stringContaining('sidecars.logs.ports.a is 0'),
    ]);
    expect(new Set(findings.map(({ location }) => location)).size).toBe(1);
  });

  test('is checked for unknown props, and a container with no image tunes it', () => {
    const stack = testStack({ workloadDefaults: { sidecars: { logs: { env: { LEVEL: 'debug' } } } } });
    const worker = new Worker(stack, 'w', { image }).addSidecar('logs', { image, env: { LEVEL: 'info', TO: 'a' } });
    expect(podOf(stack, 'Deployment', 'w').containers[1].env.map(({ value }) => value)).toEqual(['debug', 'a']);
    worker.addInitContainer('first', { image, envs: {} });
    expect(errorsOf(stack)).toEqual([expect.stringContaining('did you mean "initContainers.first.env"')]);
  });

  test('is checked in a plain cdk8s App too', () => {
    const worker = new Worker(new Chart(new PlainApp(), 'chart'), 'w', { image }).addEnv('ALL', existingSecret('s'));
    expect(worker.node.validate()).toEqual([expect.stringContaining('env.ALL is a whole Secret')]);
  });
});

test('a later change to the props that were given does not reach the pod', () => {
  const [stack, env] = [testStack(), {}];
  for (const name of ['a', 'b']) new Worker(stack, name, { image, env: Object.assign(env, { NAME: name }) });
  expect(podOf(stack, 'Deployment', 'a').containers[0].env).toEqual([{ name: 'NAME', value: 'a' }]);
});

test('a workload tells its merged props, image, port and public URL, and a stage its cluster', () => {
  const stack = testStack({ workloadDefaults: { replicas: 3 }, cluster: { name: 'eu' } });
  const expose = [{ host: '*.example.com' }, { host: 'a.example.com', path: '/shop/', tls: true }];
  const web = new WebApp(stack, 'web', { image, ports: { metrics: 9100 }, port: 8080, expose });
  expect([web.mergedProps.replicas, web.image, web.port, web.publicUrl]).toEqual([
    3,
    image,
    8080,
    'https://a.example.com/shop',
  ]);
  expect(new WebApp(stack, 'inner', { image, port: 80 }).publicUrl).toBeUndefined();
  expect(stack.stage.cluster).toEqual({ name: 'eu' });
});

test('instanceof tells our classes apart, and knows those of a second copy of the package', () => {
  const stack = testStack();
  const kindsOf = (construct) => [Component, Workload, Worker, WebApp].map((Class) => construct instanceof Class);
  expect(kindsOf(new Worker(stack, 'w', { image }))).toEqual([true, true, true, false]);
  expect(kindsOf(new Config(stack, 'c', {}))).toEqual([true, false, false, false]);
  jest.isolateModules(() => {
    const { Worker: Other } = jest.requireActual('../../src');
    expect(kindsOf(new Other(stack, 'other', { image }))).toEqual([true, true, false, false]);
  });
});

test('containers share an emptyDir on one path, whichever sets its size, but not with two sizes', () => {
  const sharing = (own, other) => {
    const stack = testStack();
    const logs = { image, mounts: { '/logs': { emptyDir: other } } };
    new Worker(stack, 'w', { image, hardening: 'none', mounts: { '/logs': { emptyDir: own } }, sidecars: { logs } });
    return errorsOf(stack)[0] ?? podOf(stack, 'Deployment', 'w').volumes;
  };
  const [sized, shared] = [{ sizeLimit: '1Gi' }, [{ name: 'logs', emptyDir: { sizeLimit: '1Gi' } }]];
  expect([sharing(sized, {}), sharing({}, sized), sharing(sized, sized)]).toEqual([shared, shared, shared]);
  expect(sharing(sized, { sizeLimit: '2Gi' })).toContain('give it different settings');
});

test("cdk8s-plus binds a role to a workload's account, which is made only if the props name none", () => {
  const stack = testStack();
  const role = new kplus.Role(stack, 'reader');
  role.allowRead(kplus.ApiResource.PODS);
  const own = new Worker(stack, 'own', { image });
  role.bind(own.account(), new Worker(stack, 'given', { image, serviceAccount: existingAccount }).account());
  new Task(stack, 'task', { image, serviceAccount: own.account() });
  const ofKind = (wanted) => stack.toJson().filter(({ kind }) => kind === wanted);
  expect(ofKind('RoleBinding')[0].subjects.map(({ name }) => name)).toEqual(['own', 'vault']);
  expect(ofKind('ServiceAccount').map(({ metadata }) => metadata.name)).toEqual(['own']);
  expect([podOf(stack, 'Deployment', 'own'), podOf(stack, 'Job', 'task')]).toMatchObject([
    { serviceAccountName: 'own' },
    { serviceAccountName: 'own' },
  ]);
  expect(findingsOf(stack)).toEqual([]);
});

describe('a new kind of workload', () => {
  class Custom extends Workload {
    constructor(scope, id, { kind = 'Pool', apiVersion = 'a.example.org/v1', path, defaults, ...props }) {
      super(scope, id, { image, ...props }, defaults);
      this.addResource('Service', {
        apiVersion: 'v1',
        kind: 'Service',
        spec: { selector: this.selector, ports: [{ port: 80 }] },
      });
      if (kind) this.addPodOwner({ apiVersion, kind, spec: {} }, path);
    }
  }

  test('gets its pod where it says, restarts with its Config, and follows its migration', () => {
    const stack = testStack();
    const envFrom = [new Config(stack, 'settings', { data: { A: 1 } })];
    new Custom(stack, 'pool', {
      path: ['spec', 'pods', 'template'],
      envFrom,
      annotations: { a: 'b' },
      ports: { http: 80 },
    });
    new Task(stack, 'migrate', { image });
    const { metadata, spec } = manifestOf(stack, 'Pool', 'pool');
    expect(metadata.annotations.a).toBe('b');
    expect(Object.keys(spec.pods.template.metadata.annotations)).toContain('cdk8s-stages/config-checksum');
    expect(wavesOf(stack)['Job migrate']).toBeLessThan(wavesOf(stack)['Pool pool']);
    expect(findingsOf(stack)).toEqual([]);
  });

  test.each([
    ['a.example.org/v1', 'Batch', ['spec', 'template']],
    ['keda.sh/v1alpha1', 'ScaledJob', ['spec', 'jobTargetRef', 'template']],
  ])('of %s %s, whose pods run to an end, comes after the migration', (apiVersion, kind, path) => {
    const run = ({ manifests, podOf: find, report }) =>
      manifests.forEach((one) => find(one) && report(one, find(one).restartPolicy));
    const stack = testStack({ checks: [{ id: 'acme/pods', severity: 'warning', run }] });
    new Custom(stack, 'jobs', { apiVersion, kind, defaults: { restartPolicy: 'OnFailure' } });
    new Task(stack, 'migrate', { image });
    expect(manifestOf(stack, kind, 'jobs')).toHaveProperty([...path, 'spec', 'containers']);
    expect(wavesOf(stack)['Job migrate']).toBeLessThan(wavesOf(stack)[`${kind} jobs`]);
    expect(findingsOf(stack, 'acme/pods')[0].message).toBe(`${kind} jobs: OnFailure`);
  });

  test("with replicas gets the stage's budget, an autoscaler and a monitor", () => {
    class Clones extends Replicated {
      constructor(scope, id, props) {
        super(scope, id, props);
        this.addPodOwner({ apiVersion: 'apps.kruise.io/v1alpha1', kind: 'CloneSet' });
      }
    }
    const stack = testStack({ workloadDefaults: { disruptionBudget: true } });
    new Clones(stack, 'c', { image, autoscale: { max: 3 }, metrics: { port: 9100 } });
    expect(stack.toJson().map(({ kind }) => kind)).toEqual([
      'CloneSet',
      'HorizontalPodAutoscaler',
      'PodDisruptionBudget',
      'PodMonitor',
    ]);
    expect(manifestOf(stack, 'HorizontalPodAutoscaler', 'c').spec.scaleTargetRef.kind).toBe('CloneSet');
  });

  test.each([
    [{ path: ['spec.template'] }, "as in ['spec', 'template']"],
    [{ kind: null }, 'call addPodOwner'],
    [{ kind: 'Job', apiVersion: 'batch/v1' }, "pass { restartPolicy: 'Never' }"],
    [{ env: { '=': 1 } }, 'Pool pool: env: the name'],
    [{ sidecars: { logs: { image, comand: [] } } }, 'did you mean "sidecars.logs.command"'],
  ])('with %j is an error', (props, text) => {
    const stack = testStack();
    new Custom(stack, 'pool', props);
    expect(errorsOf(stack)).toContainEqual(expect.stringContaining(text));
  });
});

test("a composite's objects take its name and labels, and are not spoken of by our props", () => {
  class Queue extends Component {
    constructor(scope, id, props) {
      super(scope, id, props);
      const metadata = { finalizers: ['example.org/drain'] };
      this.addResource('Service', { apiVersion: 'v1', kind: 'Service', metadata, spec: { ports: [{ port: 0 }] } });
      this.addResource('ConfigMap', { apiVersion: 'v1', kind: 'ConfigMap' });
    }
  }
  const stack = testStack();
  new Queue(stack, 'queue', { labels: { team: 'a' }, annotations: { note: 'main' } });
  expect(stack.toJson().map(({ metadata }) => metadata)).toMatchObject([
    { name: 'queue', labels: { team: 'a' }, annotations: { note: 'main' }, finalizers: ['example.org/drain'] },
    { name: 'queue', labels: { team: 'a' } },
  ]);
  expect(errorsOf(stack)).toEqual([expect.stringContaining('Service queue: spec.ports[0].port is 0')]);
});

test("a composite's parts are in its namespace", () => {
  const stack = testStack();
  const composite = new (class extends Component {})(stack, 'db', { namespace: 'data' });
  expect(new Worker(composite, 'server', { image }).namespace).toBe('data');
});

describe("a library's findings", () => {
  test.each([
    ['props', (worker) => problem(worker, 'needs a team')],
    ['construct', (worker) => worker.node.addValidation({ validate: () => ['needs a team'] })],
  ])('the error %s cannot be suppressed, and hides no warning', (id, fail) => {
    const stack = testStack({ production: true });
    fail(new Worker(stack, 'w', { image: 'registry.example.com/app:latest' }));
    suppress(stack, id, 'no team yet');
    expect(checksOf(stack)).toEqual([id, 'moving-tag', 'unknown-check']);
  });

  test('a warning can, also where it does not apply', () => {
    const stack = testStack();
    const [a, b, c] = ['a', 'b', 'c'].map((name) => new Worker(stack, name, { image }));
    for (const worker of [a, b]) warn(worker, 'acme/one', 'has one pod');
    for (const worker of [b, c]) suppress(worker, 'acme/one', 'a test');
    expect(findingsOf(stack)).toMatchObject([{ path: 'test/test/a', check: 'acme/one', severity: 'warning' }]);
  });

  test("a stage's check sees its own stacks' Applications, and may forbid suppression", () => {
    const run = ({ application, report }) => report(application, `is in ${application.spec.project}`);
    const stack = testStack({
      app: { argoCd },
      checks: [{ id: 'acme/project', severity: 'error', suppressible: false, run }],
    });
    for (const each of [stack, new Stack(new EnvStage(stack.stage.app, 'other'), 'shop')])
      new Worker(each, 'w', { image });
    for (const id of ['acme/project', 'acme/projet']) suppress(stack.stage.app, id, 'we would rather not');
    expect(findingsOf(stack).map(({ message }) => message)).toEqual([
      'Application test-test: is in default',
      expect.stringContaining('"acme/project" cannot be suppressed'),
      expect.stringContaining('did you mean "acme/project"'),
    ]);
  });
});

test('`of` gives the subclass that it is called on, or says that there is none', () => {
  class AcmeStage extends EnvStage {}
  const stack = testStack({ stage: AcmeStage });
  expect([AcmeStage.of(stack), ...[stack].map(EnvStage.of)]).toEqual([stack.stage, stack.stage]);
  expect(() => AcmeStage.of(testStack())).toThrow('test/test is in no AcmeStage');
  expect(() => class AcmeStack extends Stack {}.of(stack)).toThrow('is in no AcmeStack');
});

describe('withDefaults', () => {
  test("still waits for a default's migration when the caller has a dependsOn of its own", () => {
    const stack = testStack();
    const [migrate, cache] = [
      new Task(stack, 'migrate', { image: 'migrate:1' }),
      new Worker(stack, 'cache', { image }),
    ];
    const worker = new Worker(stack, 'w', withDefaults({ dependsOn: [migrate] }, { image, dependsOn: [cache] }));
    expect(worker.node.dependencies.map(({ node }) => node.id)).toEqual(['migrate', 'cache']);
  });

  test.each([
    [{ imagePullSecrets: ['own', 'stage'] }, ['own', 'stage']],
    [{ imagePullSecrets: ['own'] }, ['stage', 'own']],
    [{ imagePullSecrets: [] }, ['stage']],
    [{ imagePullSecrets: null }, undefined],
    [withDefaults({ imagePullSecrets: null }, { imagePullSecrets: ['only'] }), ['only']],
    [{ pod: { imagePullSecrets: [{ name: 'wire' }] } }, ['wire']],
  ])("joins the stage's list with %j", (props, names) => {
    const stack = testStack({ workloadDefaults: { imagePullSecrets: ['stage'] } });
    new Worker(stack, 'w', { image, ...props });
    expect(podOf(stack, 'Deployment', 'w').imagePullSecrets?.map(({ name }) => name)).toEqual(names);
  });

  test("merges a library's own props by key, whatever their names, but keeps a part's host internal", () => {
    const defaults = {
      vault: { secret: { path: 'kv/a', ttl: '1h' } },
      web: { expose: { ingressClassName: 'internal' } },
    };
    expect(withDefaults(defaults, { vault: { secret: { ttl: '5m' } }, web: { expose: [{ host: 'a' }] } })).toEqual({
      vault: { secret: { path: 'kv/a', ttl: '5m' } },
      web: { expose: [{ ingressClassName: 'internal', host: 'a' }] },
    });
  });

  test("goes by the same rules in a sidecar and in a stage's defaults", () => {
    const probing = (livenessProbe, more = {}) => ({
      workloadDefaults: { sidecars: { logs: { livenessProbe, ...more } } },
    });
    const exec = { exec: { command: ['true'] } };
    expect(withDefaults(probing({ path: '/' }, { image }), probing(exec))).toEqual(probing(exec, { image }));
  });
});
