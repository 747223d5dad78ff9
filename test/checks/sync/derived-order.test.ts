import fc from 'fast-check';
import {
  App,
  Claim,
  Config,
  CronTask,
  EnvStage,
  Project,
  Stack,
  StatefulApp,
  Task,
  WebApp,
  Worker,
} from '../../../src';

const KINDS = ['web', 'worker', 'stateful', 'hook', 'job', 'cron'];
const some = fc.subarray([0, 1, 2]);
const part = fc.record({
  kind: fc.constantFrom(...KINDS),
  after: fc.array(fc.nat(), { maxLength: 2 }),
  maps: some,
  claims: some,
});

function fill(stack, parts) {
  new Project(stack, 'team', { podSecurity: 'restricted', quota: { 'requests.cpu': 40, 'requests.memory': '40Gi' } });
  const maps = [0, 1, 2].map((n) => new Config(stack, `map-${n}`, { data: { N: n } }));
  const claims = [0, 1, 2].map((n) => new Claim(stack, `claim-${n}`, { size: '1Gi', accessModes: ['ReadWriteMany'] }));
  const awaitable = [];
  parts.forEach(({ kind, after, ...uses }, index) => {
    const id = `${kind}-${index}`;
    const props = {
      image: `${id}:1`,
      resources: { requests: { cpu: '10m', memory: '16Mi' } },
      envFrom: uses.maps.map((n) => maps[n]),
      mounts: Object.fromEntries(uses.claims.map((n) => [`/data/${n}`, claims[n]])),
      dependsOn: awaitable.length > 0 ? after.map((n) => awaitable[n % awaitable.length]) : [],
    };
    if (kind === 'cron') return new CronTask(stack, id, { ...props, schedule: '@daily' });
    const make = {
      web: () =>
        new WebApp(stack, id, {
          ...props,
          port: 8080,
          expose: { host: `${id}.${stack.name}.test` },
          autoscale: { max: 3 },
        }),
      worker: () => new Worker(stack, id, { ...props, replicas: 2, disruptionBudget: true }),
      stateful: () => new StatefulApp(stack, id, { ...props, port: 5432 }),
      hook: () => new Task(stack, id, props),
      job: () => new Task(stack, id, { ...props, run: 'on-change' }),
    };
    return awaitable.push(make[kind]());
  });
}

test('sound stacks of our constructs, with the waves and hooks that we derive, give no finding', () => {
  const parts = fc.array(part, { maxLength: 6 });
  const run = (platform, first, second, linked) => {
    const app = new App({ argoCd: { repoUrl: 'https://git.example.com/gitops.git' } });
    const stage = new EnvStage(app, 'prod', { platform, production: true });
    const base = new Stack(stage, 'base');
    fill(base, first);
    fill(new Stack(stage, 'shop', { dependsOn: linked ? [base] : [] }), second);
    const findings = app.render().findings.filter(({ check }) => check !== 'openshift-quota');
    expect(findings.map(({ path, message }) => `${path}: ${message}`)).toEqual([]);
  };
  fc.assert(fc.property(fc.constantFrom('kubernetes', 'openshift'), parts, parts, fc.boolean(), run), {
    seed: 1,
    numRuns: 100,
  });
});
