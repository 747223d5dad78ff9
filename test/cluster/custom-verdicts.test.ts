// Compares what we say of custom resources with the API server's dry run. VERDICT_SEED and VERDICT_CASES try others.
import * as fs from 'node:fs';
import * as https from 'node:https';
import * as path from 'node:path';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { load } from 'js-yaml';
import pLimit from 'p-limit';
import { transitionsOf } from '../../src/checks/errors/custom/transitions';
import { crdEntryOf } from '../../src/k8s/crd';
import { StageKinds } from '../../src/model/stage-kinds';
import { refusedTransitions } from '../../src/plan/transitions';
import { mutateCustom } from '../checks/errors/custom-mutate';
import { RULE_CASES, TRANSITION_CASES } from '../checks/errors/custom-rule-cases';
import { DISK_SCHEMA, DISK_SPEC, OPERATOR_SPECS, diskCrd } from '../checks/errors/custom-samples';
import { randomOf } from '../checks/errors/mutate';
import { errorsIn } from '../checks/errors/verdict';
import { SHARED, describeWithShared } from '../support/optional';
import { SERVER, agent as admin, deleteAfterAll, namespace, request, unique, until } from './support';

const SEED = Number(process.env.VERDICT_SEED ?? 1);
const CASES = Number(process.env.VERDICT_CASES ?? 400);
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

// One connection for many requests: a handshake costs more than a dry run.
const agent = new https.Agent({ ...admin.options, keepAlive: true });
afterAll(() => agent.destroy());

async function dryRun(method, url, body) {
  const options = { agent, method, headers: { 'content-type': 'application/json' } };
  const sent = https.request(`${SERVER}${url}?dryRun=All&fieldValidation=Strict`, options);
  const [response] = await once(sent.end(JSON.stringify(body)), 'response');
  const answer = JSON.parse(await text(response));
  // Anything else is the server's trouble, and no verdict on the object.
  expect([200, 201, 400, 422]).toContain(response.statusCode);
  return response.statusCode >= 400 ? answer.message : undefined;
}

/** Installs a copy of a CRD under a group and names that no other test uses, and makes one valid object of it. */
async function install(original, spec, space) {
  const [group, kind] = [`${unique('verdicts')}.test`, `Copied${original.spec.names.kind}`];
  const plural = `copied${original.spec.names.plural}`;
  const version = original.spec.versions.find(({ storage }) => storage);
  const lean = JSON.stringify(version, (key, value) => (key === 'description' && value.trim ? undefined : value));
  const crd = {
    ...original,
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: original.spec.scope, names: { kind, plural }, versions: [JSON.parse(lean)] },
  };
  expect(await request('POST', CRDS, crd)).toMatchObject({ status: 201 });
  deleteAfterAll(`${CRDS}/${crd.metadata.name}`);

  const apiVersion = `${group}/${version.name}`;
  const url = `/apis/${apiVersion}${crd.spec.scope === 'Cluster' ? '' : `/namespaces/${space}`}/${plural}`;
  const sample = { apiVersion, kind, metadata: { name: 'sample' }, spec };
  const made = await until(`${kind} to be served`, async () => {
    const answer = await request('POST', url, sample);
    return ![404, 503].includes(answer.status) && answer;
  });
  expect(made).toMatchObject({ status: 201 });
  const entry = crdEntryOf(crd);
  // As dist/index.json has it.
  const recorded = JSON.parse(JSON.stringify({ ...entry, crd: undefined, transitions: transitionsOf(crd) }));
  const stageKinds = new StageKinds([], [], [recorded]);
  return { url, sample, entry, stageKinds, root: version.schema.openAPIV3Schema, live: made.body.metadata };
}

/** The server stores a list in a string field that has a format, and no operator can read it. The manual lists this. */
const isMistyped = ({ message }) => message.endsWith('is a list; write a string');

/** Sends each edited object as a new one, and in place of the sample. */
async function compare(kinds, count) {
  const random = randomOf(SEED);
  const limit = pLimit(4);
  const cases = Array.from({ length: count }, () => {
    const kind = random.pick(kinds);
    const after = JSON.parse(JSON.stringify(kind.sample));
    const edits = Array.from({ length: random.pick([1, 1, 1, 2]) }, () => mutateCustom(after, kind.root, random));
    return { ...kind, after, edits };
  });
  const judge = async ({ url, sample: before, entry, stageKinds, live, after, edits }) => {
    const errors = errorsIn(after, { crds: [entry] });
    const refusals = refusedTransitions({ before, after, fields: [], source: { before, after } }, stageKinds);
    const title = `${after.kind}, ${edits.map(({ edit }) => edit).join('; ')}`;
    const result = (refusal, [ours]) => ({
      typed: edits.every(({ typed }) => typed),
      outcome: refusal
        ? ours
          ? 'caught'
          : 'missed'
        : ours
          ? isMistyped(ours)
            ? 'cannot work'
            : 'false error'
          : 'accepted',
      text: `${title}\n    ${refusal ?? ours?.message}`,
    });
    const metadata = { name: live.name, resourceVersion: live.resourceVersion };
    return {
      create: result(await dryRun('POST', url, { ...after, metadata: { name: 'new' } }), errors),
      update: result(await dryRun('PUT', `${url}/sample`, { ...after, metadata }), [...errors, ...refusals]),
    };
  };
  return Promise.all(cases.map((each) => limit(() => judge(each))));
}

/** Prints the counts, and gives what falls short. */
function shortfalls(title, results) {
  const having = (wanted) => results.filter(({ outcome }) => outcome === wanted).map(({ text }) => text);
  const [accepted, caught, missed, wrong] = ['accepted', 'caught', 'missed', 'false error'].map(having);
  const counts = `${accepted.length} accepted, ${caught.length} caught, ${missed.length} missed, ${wrong.length} false, ${having('cannot work').length} cannot work`;
  process.stdout.write(`${title}, seed ${SEED}: ${counts}\n`);
  // Neither side may win by always giving the same answer.
  const isOneSided = Math.min(caught.length, accepted.length) < results.length / 8;
  return [
    ...wrong,
    ...(missed.length > 0.02 * (caught.length + missed.length) ? missed : []),
    ...(isOneSided ? [counts] : []),
  ];
}

function expectAgreement(title, results) {
  const [creates, updates] = ['create', 'update'].map((verb) => results.map((result) => result[verb]));
  const missed = updates.filter(({ outcome }) => outcome === 'missed' && process.env.VERDICT_SEED);
  process.stdout.write(missed.map(({ text }) => `  missed: ${text.slice(0, 900)}\n`).join(''));
  expect([
    ...shortfalls(`${title}, creates`, creates),
    ...shortfalls(`${title}, updates`, updates),
    // A wrong name or type is easy to catch, so the figure must hold without those too.
    ...shortfalls(
      `${title}, updates that keep names and types`,
      updates.filter(({ typed }) => typed),
    ),
  ]).toEqual([]);
}

let space;
beforeAll(async () => {
  space = await namespace('custom-verdicts');
});

describeWithShared("the usual operators' objects", () => {
  test('with random edits get the verdict that the server gives', async () => {
    const folder = path.join(SHARED, 'schemas/operators');
    const files = fs.readdirSync(folder).filter((file) => file.endsWith('.yaml'));
    const crds = files.sort().map((file) => load(fs.readFileSync(path.join(folder, file), 'utf8')));
    const kinds = await Promise.all(crds.map((crd) => install(crd, OPERATOR_SPECS[crd.spec.names.kind], space)));
    // Most CEL rules are in these two.
    const weighted = kinds.flatMap((kind) => Array(/(?:Gateway|HTTPRoute)$/.test(kind.sample.kind) ? 4 : 1).fill(kind));
    expectAgreement('Operators', await compare(weighted, CASES));
  });
});

test('an object with many transition rules gets the verdict that the server gives', async () => {
  const disk = await install(diskCrd(DISK_SCHEMA), DISK_SPEC, space);
  expectAgreement('Transition rules', await compare([disk], CASES / 4));
});

test('the rules of the quick tests get the verdicts that those expect', async () => {
  const cases = [...RULE_CASES, ...TRANSITION_CASES];
  const properties = Object.fromEntries(cases.map(({ schema }, at) => [`f${at}`, schema]));
  const { url, sample } = await install(diskCrd({ type: 'object', properties }), {}, space);
  const wrong = [];
  for (const [at, each] of cases.entries()) {
    const changes =
      'changes' in each
        ? each.changes
        : [...each.good.map((it) => [undefined, it, true]), ...each.bad.map((it) => [undefined, it, false])];
    for (const [old, it, isAccepted] of changes) {
      const thing = (value, metadata) => ({ ...sample, metadata, spec: { [`f${at}`]: value } });
      const refusals = [];
      if (old === undefined) refusals.push(await dryRun('POST', url, thing(it, { name: 'new' })));
      if ('changes' in each) {
        const { metadata } = (await request('POST', url, thing(old, { generateName: 'old-' }))).body;
        refusals.push(await dryRun('PUT', `${url}/${metadata.name}`, thing(it, metadata)));
      }
      if (refusals.some((refusal) => !refusal !== isAccepted)) wrong.push({ rule: each.rule, old, it, refusals });
    }
  }
  expect(wrong).toEqual([]);
});
