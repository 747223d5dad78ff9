// After a first commit, applying a second as Argo CD does must leave what a first apply of it would, or plan must say so.
// APPLY_SEED tries other pairs, and APPLY_ONLY=p3,p7 only some.
import { CronTask, NodeAgent, Resource, StatefulApp, WebApp, Worker, existingSecret, suppress } from '../../src';
import { diffManifests } from '../../src/k8s/diff';
import { applyModeOf } from '../../src/model/applications';
import { randomOf } from '../checks/errors/mutate';
import { planStack } from '../plan/planning';
import { kubectl, list, namespace, request } from './support';

const SEED = Number(process.env.APPLY_SEED ?? 1);
const ONLY = process.env.APPLY_ONLY?.split(',');
const PAIRS = 320;

const udp = (containerPort) => ({ containerPort, protocol: 'UDP' });
const spread = (...modes) => ({
  topologySpreadConstraints: modes.map((whenUnsatisfiable) => ({ maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable })),
});
const hosts = (...names) => ({ hostAliases: names.map((name) => ({ ip: '10.0.0.1', hostnames: [name] })) });
const twice = (value) => ({ env: [{ name: 'A', value }] });

/** The values that each prop may have. */
const POD = {
  image: ['a.test/app:1', 'a.test/app:2', 'a.test/app:latest', 'a.test/app'],
  imagePullPolicy: [undefined, undefined, 'Never'],
  ports: [{ a: 53 }, { a: 53 }, { a: 53, b: udp(53) }, { b: udp(53) }, { a: 53, c: 54, d: udp(54) }, { c: 54, a: 53 }],
  env: [undefined, { A: 1, B: 2 }, { B: 2, A: 1 }, { A: existingSecret('s').key('a') }],
  serviceAccount: [undefined, 'one', 'two'],
  readinessProbe: [undefined, { exec: { command: ['true'] } }, { path: '/', port: 53, periodSeconds: 3 }],
  mounts: [undefined, { '/a': { emptyDir: {} } }, { '/a': { from: existingSecret('s'), name: 'a', mode: '0444' } }],
  resources: [undefined, { limits: { cpu: 1 } }, { requests: { cpu: '10m' }, limits: { memory: '1Gi' } }],
  tolerations: [undefined, [{ key: 'a', operator: 'Exists' }], [{ key: 'b', value: 'c' }]],
  imagePullSecrets: [undefined, ['one'], ['two', 'one']],
  hardening: [undefined, 'none'],
  pod: [
    undefined,
    undefined,
    spread('DoNotSchedule'),
    spread('DoNotSchedule', 'ScheduleAnyway'),
    { hostNetwork: true },
    hosts('a'),
    hosts('a', 'b'),
  ],
  container: [undefined, undefined, undefined, undefined, undefined, twice('x')],
};
const SERVICE = [
  undefined,
  { type: 'NodePort' },
  { type: 'NodePort', externalTrafficPolicy: 'Local' },
  { sessionAffinity: 'ClientIP' },
];
const RULES = [undefined, [{ ports: [{ port: 53 }] }]];
const resource = (head, wrap = (fields) => fields) =>
  class extends Resource {
    constructor(scope, id, fields) {
      super(scope, id, { ...head, ...wrap(fields) });
    }
  };

/** Each class with the values of its props. None of them makes a pod. */
const CLASSES = [
  [WebApp, { ...POD, replicas: [0], service: SERVICE }],
  [Worker, { ...POD, replicas: [0], strategy: [undefined, { type: 'Recreate' }, null] }],
  [
    StatefulApp,
    { ...POD, replicas: [0], updateStrategy: [undefined, { type: 'OnDelete' }, { rollingUpdate: { partition: 1 } }] },
  ],
  [NodeAgent, { ...POD, nodeSelector: [{ none: 'such' }], updateStrategy: [undefined, { type: 'OnDelete' }] }],
  [CronTask, { ...POD, schedule: ['@daily'], suspend: [true], parallelism: [undefined, 2] }],
  [
    resource({ apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' }, (spec) => ({ spec })),
    { podSelector: [{}], ingress: RULES, egress: RULES, policyTypes: [undefined, undefined, ['Egress']] },
  ],
  [resource({ apiVersion: 'v1', kind: 'Secret' }), { stringData: [undefined, { a: '1' }, { a: '2', b: '3' }] }],
];

function pairsOf({ pick, chance }) {
  return Array.from({ length: PAIRS }, (_, at) => {
    const [Class, choices] = pick([...CLASSES, ...CLASSES.slice(0, 2)]);
    const first = Object.fromEntries(Object.entries(choices).map(([prop, values]) => [prop, pick(values)]));
    const changes = Object.entries(choices).flatMap(([prop, values]) =>
      chance(0.3) || !first.image ? [[prop, pick(values)]] : [],
    );
    return { name: `p${at}`, Class, props: [first, { ...first, ...Object.fromEntries(changes) }] };
  });
}

async function sync(manifests) {
  const apply = (serverSide, ...flags) => {
    const input = manifests
      .flatMap((one) => (applyModeOf(one, undefined).serverSide === serverSide ? JSON.stringify(one) : []))
      .join('\n');
    if (!input) return { stderr: '' };
    return kubectl.try(['apply', '--validate=false', '--field-manager=argocd-controller', ...flags, '-f', '-'], {
      input,
    });
  };
  return Promise.all([apply(false), apply(true, '--server-side', '--force-conflicts')]);
}

/** Without what the server chooses for itself. */
const contentOf = ({ spec, data }) =>
  JSON.parse(
    JSON.stringify({ spec, data, metadata: {} }, (key, value) =>
      /^(clusterIPs?|nodePort)$/.test(key) ? undefined : value?.type === 'OnDelete' ? { type: 'OnDelete' } : value,
    ),
  );

test(`${PAIRS} second commits leave what a first apply would, unless plan reports them`, async () => {
  const [used, empty] = await Promise.all([namespace('applied'), namespace('fresh')]);
  const pairs = pairsOf(randomOf(SEED)).filter(({ name }) => ONLY?.includes(name) ?? true);
  const commits = [];
  const { dangers } = planStack(
    (stack, isFirst) => {
      for (const { name, Class, props } of pairs) new Class(stack, name, props[isFirst ? 0 : 1]);
      suppress(stack, 'secret-value', 'they are digits');
      commits.push(stack.toJson().filter(({ metadata }) => /^p\d+$/.test(metadata.name)));
    },
    { namespace: used },
  );
  for (const { stderr } of await sync(commits[0])) expect(stderr).not.toMatch(/^(?:error|The )/im);
  const refusals = (await sync(commits[1])).map(({ stderr }) => stderr).join('');

  const outcomes = { same: [], reported: [], silent: [], needless: [] };
  for (const kind of new Set(commits[1].map((manifest) => manifest.kind))) {
    const live = new Map((await list(kind, used)).map((object) => [object.metadata.name, object]));
    for (const manifest of commits[1].filter((one) => one.kind === kind)) {
      const { apiVersion, metadata } = manifest;
      const url = `/api${apiVersion === 'v1' ? '' : 's'}/${apiVersion}/namespaces/${empty}/${kind.toLowerCase().replace(/y$/, 'ie')}s`;
      const fresh = await request('POST', `${url}?dryRun=All`, {
        ...manifest,
        metadata: { ...metadata, namespace: empty },
      });
      expect(fresh.body.kind).toBe(kind);
      const differences = diffManifests(contentOf(fresh.body), contentOf(live.get(metadata.name)));
      const isReported = dangers.some(
        (one) => one.kind === kind && one.name === metadata.name && /refused|misapplied/.test(one.type),
      );
      const outcome = differences.length > 0 ? (isReported ? 'reported' : 'silent') : isReported ? 'needless' : 'same';
      outcomes[outcome].push(`${kind} ${metadata.name}: ${JSON.stringify(differences)}`);
    }
  }
  const counts = Object.entries(outcomes).map(([outcome, objects]) => `${objects.length} ${outcome}`);
  process.stdout.write(`Second applies, seed ${SEED}: ${counts.join(', ')}\n`);
  if (outcomes.silent.length > 0) process.stdout.write(refusals);
  expect(outcomes.silent).toEqual([]);
  // plan must not pass by reporting everything.
  expect(outcomes.needless.length).toBeLessThan(outcomes.reported.length);
  expect(outcomes.same.length).toBeGreaterThan(PAIRS * 0.7);
}, 300_000);
