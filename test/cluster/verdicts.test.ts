// Compares the error checks with the API server's dry run. VERDICT_SEED and VERDICT_CASES try other and more cases.
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as https from 'node:https';
import * as path from 'node:path';
import { text } from 'node:stream/consumers';
import { App, EnvStage, Stack } from '../../src';
import { ERROR_CHECKS } from '../../src/checks/errors';
import { timeZoneNames } from '../../src/k8s/schema';
import { podsOf } from '../../src/kinds/pods';
import { OUTSIDE_STAGES } from '../../src/model/stage-kinds';
import { mutate, randomOf } from '../checks/errors/mutate';
import { NEWER_FIELDS } from '../checks/errors/newer-fields';
import { SAMPLES } from '../checks/errors/samples';
import { errorsIn } from '../checks/errors/verdict';
import { addWorkload } from '../checks/errors/workloads';
import { CLUSTER, SERVER, namespace, request } from './support';

const SEED = Number(process.env.VERDICT_SEED ?? 1);
const CASES = Number(process.env.VERDICT_CASES ?? 2000);

/** What the server stores and we refuse, beside pods that it refuses and fields that it drops. The manual lists these. */
const CANNOT_WORK = [
  /is no image reference/,
  /is not a port of the container/,
  /(?:a byte|bytes?); write "[\d.]+Mi"/,
  /since its pods' revision label adds/,
  /spec\.jobTemplate\.metadata\./,
  /spec\.volumeClaimTemplates\[\d+\]\.metadata\./,
  /metadata\.name is required|only a generateName/,
];

let space;
let kubernetesVersion;
beforeAll(async () => {
  space = await namespace('verdicts');
  const { major, minor } = (await request('GET', '/version')).body;
  kubernetesVersion = `${major}.${minor}`;
});

// One connection for many requests: a handshake costs more than a dry run.
const pki = (file) => fs.readFileSync(path.join(CLUSTER, 'pki', file));
const agent = new https.Agent({ keepAlive: true, ca: pki('ca.crt'), cert: pki('admin.crt'), key: pki('admin.key') });
afterEach(() => agent.destroy());

async function post(url, body) {
  const sent = https.request(SERVER + url, { agent, method: 'POST', headers: { 'content-type': 'application/json' } });
  const [response] = await once(sent.end(JSON.stringify(body)), 'response');
  return { status: response.statusCode, body: JSON.parse(await text(response)) };
}

async function dryRun(manifest) {
  const { apiVersion, kind, metadata } = manifest;
  const plural = `${kind.toLowerCase().replace(/y$/, 'ie').replace(/s$/, 'se')}s`;
  const url = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/${space}/${plural}`;
  const body = { ...manifest, metadata: { ...metadata, namespace: space } };
  const send = () => post(`${url}?dryRun=All&fieldValidation=Strict`, body);
  // The server hangs up where its validation panics, as it does on a successPolicy without completions.
  const answer = await send()
    .catch(send)
    .catch((error) => {
      if (error.code !== 'ECONNRESET') throw error;
      return { status: 500, body: { message: 'the server hung up twice' } };
    });
  // Anything else is the server's trouble, and no verdict on the object.
  expect([201, 400, 403, 422, 500]).toContain(answer.status);
  return { ...answer, refused: answer.status !== 201 };
}

/** The names of the fields that held something and did not come back. */
function droppedFields(sent, stored): string[] {
  if (typeof sent !== 'object' || sent === null) return [];
  const holdsSomething = (value) => value != null && !['""', '[]', '0'].includes(JSON.stringify(value));
  return Object.entries(sent).flatMap(([field, value]) => {
    if (stored?.[field] !== undefined) return droppedFields(value, stored[field]);
    // A message names an item of a list by its name, if it has one.
    const name = (Array.isArray(sent) && value?.name) || field;
    return holdsSomething(value) && (value !== false || field === 'hostUsers') ? name : [];
  });
}

async function podsAreRefused(manifest) {
  const pods = podsOf(manifest, OUTSIDE_STAGES);
  if (!pods) return false;
  const claims = (manifest.spec.volumeClaimTemplates ?? []).map((claim) => ({ name: claim?.metadata?.name }));
  // Admission would stop at an account or a class that does not exist, before the pod is validated.
  const { serviceAccountName, priorityClassName, ...spec } = pods.spec;
  const volumes = [...(spec.volumes ?? []), ...claims];
  const metadata = { name: 'pod', labels: pods.metadata?.labels, annotations: pods.metadata?.annotations };
  return (await dryRun({ apiVersion: 'v1', kind: 'Pod', metadata, spec: { ...spec, volumes } })).status === 422;
}

/** Sets our errors on some objects against what the server says of them. */
async function compare(title, manifests, errors) {
  const answers = await Promise.all(manifests.map(dryRun));
  const refusal = answers.find(({ refused }) => refused);
  if (refusal) return { outcome: errors.length > 0 ? 'caught' : 'missed', text: `${title}: ${refusal.body.message}` };
  if (errors.length === 0) return { outcome: 'accepted' };

  const dropped = manifests.flatMap((manifest, index) => droppedFields(manifest.spec, answers[index].body.spec));
  const isExplained = ({ message }) =>
    CANNOT_WORK.some((pattern) => pattern.test(message)) || dropped.some((field) => message.includes(field));
  const cannotWork = errors.every(isExplained) || (await Promise.all(manifests.map(podsAreRefused))).includes(true);
  return { outcome: cannotWork ? 'cannot work' : 'false alarm', text: `${title}: ${errors[0].message}` };
}

async function inParallel(items, run) {
  const results = [];
  const queue = items.entries();
  const work = async () => {
    for (const [index, item] of queue) results[index] = await run(item);
  };
  await Promise.all([work(), work(), work(), work()]);
  return results;
}

function expectAgreement(title, results) {
  const having = (wanted) => results.filter(({ outcome }) => outcome === wanted);
  const [caught, missed] = [having('caught').length, having('missed').length];
  const counts = ['accepted', 'caught', 'missed', 'cannot work', 'false alarm'].map(
    (name) => `${having(name).length} ${name}`,
  );
  const misses = process.env.VERDICT_SEED
    ? having('missed').map(({ text }) => `  missed: ${text.slice(0, 300)}\n`)
    : [];
  process.stdout.write(`${title}, seed ${SEED}: ${counts.join(', ')}\n${misses.join('')}`);

  expect(having('false alarm').map(({ text }) => text)).toEqual([]);
  expect(caught / (caught + missed)).toBeGreaterThanOrEqual(0.95);
  // Neither side may win by always giving the same answer.
  expect(Math.min(caught, having('accepted').length)).toBeGreaterThan(results.length / 5);
}

test('the server and the checks accept each sample', async () => {
  for (const sample of Object.values(SAMPLES)) {
    expect(await compare('sample', [sample()], errorsIn(sample(), { kubernetesVersion }))).toEqual({
      outcome: 'accepted',
    });
  }
});

test('workloads made from random props get the verdict that the server gives', async () => {
  const random = randomOf(SEED);
  const ids = ERROR_CHECKS.map(({ id }) => id);
  const cases = Array.from({ length: CASES / 4 }, () => {
    const app = new App();
    const title = addWorkload(new Stack(new EnvStage(app, 'dev', { kubernetesVersion }), 'shop'), random);
    const { objects, findings } = app.render();
    return { title, objects, errors: findings.filter(({ severity }) => severity === 'error') };
  });
  // Where a construct itself refused its props, there is nothing whole to show the server.
  const whole = cases.filter(({ errors }) => errors.every(({ check }) => ids.includes(check)));
  expect(whole.length).toBeGreaterThan(cases.length * 0.8);
  const results = await inParallel(whole, ({ title, objects, errors }) =>
    compare(
      title,
      objects.map(({ manifest }) => manifest),
      errors,
    ),
  );
  expectAgreement('Random props', results);
});

test('manifests with a random edit get the verdict that the server gives', async () => {
  const random = randomOf(SEED);
  const samples = Object.values(SAMPLES).flatMap((sample) =>
    Array(podsOf(sample(), OUTSIDE_STAGES) ? 4 : 1).fill(sample),
  );
  const cases = Array.from({ length: CASES }, () => {
    const manifest = random.pick(samples)();
    return { manifest, ...mutate(manifest, random) };
  });
  const results = await inParallel(cases, ({ manifest, edit }) =>
    compare(`${manifest.kind}, ${edit}`, [manifest], errorsIn(manifest, { kubernetesVersion })),
  );
  expectAgreement('Random edits', results);
  // A wrong name or type is easy to catch, so the figure must hold without those too.
  expectAgreement(
    'Random edits that keep names and types',
    results.filter((_, index) => cases[index].typed),
  );
});

test('a field is refused for this release exactly where the server refuses or drops it', async () => {
  const disagreements = await inParallel(Object.entries(NEWER_FIELDS), async ([field, make]) => {
    const { refused, body } = await dryRun(make());
    const isLacking = refused || droppedFields(make().spec, body.spec).length > 0;
    const ids = errorsIn(make(), { kubernetesVersion }).map(({ id }) => id);
    return ids.includes('kubernetes-version') === isLacking
      ? []
      : `${field}: ${body.message ?? (isLacking ? 'dropped' : 'kept')}`;
  });
  expect(disagreements.flat()).toEqual([]);
});

test('schedules and time zones are read as the server reads them', async () => {
  const { pick, chance } = randomOf(SEED);
  const odd =
    '? 0 7 13 24 32 60 +1 01 1-5 5-1 1- -1 1-2-3 */0 */70 2/2 1/2/3 *-3 1,,2 , L 1W 1#2 jan Dec SUN sat-sun mon/2 1.5';
  const word = () => (chance(0.25) ? pick(odd.split(' ')) : pick(['*', '1', '*/2']));
  const schedules = [
    ...Array.from({ length: 200 }, () =>
      Array.from({ length: pick([5, 5, 5, 5, 5, 4, 6]) }, word).join(pick([' ', '\t '])),
    ),
    ...['@every 1h30m', '@every 1d', '@every 0', '@every', '@reboot', '@Daily', '@daily ', ' @daily', ' 1 1 1 1 1 '],
  ];
  const known = [...timeZoneNames()];
  const zones = [
    ...Array.from({ length: 20 }, () => pick(known)),
    'Local',
    'europe/oslo',
    'Europe',
    'UTC+8',
    'CST',
    ' UTC',
  ];
  const edits = [...schedules.map((schedule) => ({ schedule })), ...zones.map((timeZone) => ({ timeZone }))];
  const disagreements = await inParallel(edits, async (edit) => {
    const manifest = SAMPLES.CronJob();
    Object.assign(manifest.spec, edit);
    return (await dryRun(manifest)).refused === errorsIn(manifest).length > 0 ? [] : edit;
  });
  expect(disagreements.flat()).toEqual([]);
});
