import * as fs from 'node:fs';
import { archiveFile, dropUnusedArchives } from '../assembly/archives';
import { findNamed } from '../assembly/assembly';
import { unlessAbsent } from '../assembly/journal';
import { type SynthAnswer, flagKey, pinNamesOf } from '../assembly/request';
import { canonicalJson, getKey } from '../base/data';
import { UserError } from '../base/errors';
import { isFlagKey } from './flags';
import { guessApps, unlessWrong } from './guess';
import { filesFor, isChange, missingPins } from './pin';
import { withProbedPins } from './pin-probes';
import { type Promotion, type PromotionRequest, promotionOf, usersOf } from './promotion';
import { describeApps } from './run-app';
import { type PinnedStage, findStage, stagesOf } from './stages';
import { changeWithDist } from './transaction';

export interface RolloutRequest extends Omit<PromotionRequest, 'to'> {
  readonly to: readonly string[];
  readonly verify?: Verifier;
}

/** What looks at the source's cluster. */
export interface Verifier {
  /** Throws unless these stacks of the source run what its dist/ holds. */
  stacks(source: { dist: string; stage: string; stacks: string[] }): Promise<void>;
  /** The digest that the source runs as this image. It throws if it cannot tell. */
  digest(source: { dist: string; stage: string; image: string }): Promise<string>;
}

const UNCHANGED = 'Nothing was changed.';

/** The pins that each target would have. It writes nothing, and throws with the faults of all targets. */
export function promotionsOf(apps: readonly SynthAnswer[], request: RolloutRequest): Promotion[] {
  const targets = [...new Set(request.to)].map((name) => findStage(apps, name));
  const stacks = [
    ...new Map(targets.flatMap(({ stacks = [] }) => stacks.map((stack) => [stack.name, stack]))).values(),
  ];
  const owner = `stage ${targets.map(({ name }) => name).join(' or ')}`;
  for (const name of request.stacks ?? []) findNamed(stacks, name, 'stack', owner);

  const promotions = targets.map(({ name }) => promotionOf(apps, { ...request, to: name }));
  const faults = new Set(promotions.flatMap(({ faults }) => faults));
  if (faults.size > 0) throw new UserError([...faults, UNCHANGED].join('\n'));
  return promotions;
}

/** `promote` from its start. */
export async function promoteStages(request: RolloutRequest): ReturnType<typeof promote> {
  const guessed = request.stacks || request.verify ? undefined : guessApps([request.from, ...request.to]);
  const isSimple = (to: string): boolean => {
    const { faults, changes } = promotionOf(guessed!, { ...request, to });
    return faults.length === 0 && !changes.some((change) => isChange(change) && isFlagKey(change.name));
  };
  const quick = guessed && request.to.every(isSimple) && (await unlessWrong(promote(guessed, request)));
  return quick || promote(await describeFor(request), request);
}

/**
 * What the apps have, with the targets as the promoted flags leave them. Under `stacks` or `verify`, each stack lists every
 * pin that it uses of those that the request could change.
 */
export async function describeFor(request: RolloutRequest): Promise<readonly SynthAnswer[]> {
  const needsUsers = Boolean(request.stacks ?? request.verify);
  let first = await describeApps({ stacks: needsUsers });
  if (needsUsers) {
    const promotions = request.to.map((to) => promotionOf(first, { ...request, to, stacks: [] }));
    first = await withProbedPins(first, findStage(first, request.from), promotions);
  }
  const flags: Record<string, Record<string, boolean>> = {};
  // A flag may bring another one.
  for (let apps = first; ; apps = withBrought(await describeApps({ flags }), first)) {
    const known = canonicalJson(flags);
    for (const { stage, pins, changes } of request.to.map((to) => promotionOf(apps, { ...request, to }))) {
      const changed = new Set(changes.filter(isChange).map(({ name }) => name));
      for (const name of stage.flags?.filter((flag) => changed.has(flagKey(flag))) ?? [])
        flags[stage.name] = { ...getKey(flags, stage.name), [name]: getKey(pins.flags, name) ?? false };
    }
    if (canonicalJson(flags) === known) return apps;
  }
}

function withBrought(apps: readonly SynthAnswer[], before: readonly SynthAnswer[]): SynthAnswer[] {
  return apps.map((app, at) => ({
    ...app,
    stages: app.stages.map((stage) => {
      const was = before[at]?.stages.find(({ name }) => name === stage.name) ?? stage;
      const known = new Set(pinNamesOf(was));
      return { ...stage, stacks: was.stacks, brought: pinNamesOf(stage).filter((name) => !known.has(name)) };
    }),
  }));
}

/**
 * Writes the pins of all targets and dist/, or none of them. Only while a build or a chart still awaits its first pin
 * are the pins kept without dist/, and then `ok` is false.
 */
export async function promote(
  apps: readonly SynthAnswer[],
  request: RolloutRequest,
): Promise<{ promotions: Promotion[]; ok: boolean }> {
  const source = findStage(apps, request.from);
  // The cluster is asked before the lock is taken, so that a slow one holds up no other command.
  const { digests, verified } = request.verify ? await verifySource(apps, request, request.verify) : {};
  const { ok, isKept, promotions } = await changeWithDist(apps, () => {
    const promotions = promotionsOf(apps, { ...request, digests });
    if (verified && versionsIn(promotions).some((version) => !verified.has(version))) {
      throw new UserError(`the pins changed while ${source.name} was verified; try again. ${UNCHANGED}`);
    }
    const files = promotions.flatMap((promotion): [string, string | Buffer][] => [
      ...archivesFor(promotion, source),
      ...filesFor(promotion.stage, promotion.pins, promotion.changes),
    ]);
    const keepOnFailure = (all: readonly SynthAnswer[]): boolean =>
      awaitsChart(all, promotions) || awaitsPromotion(all, promotions);
    return { promotions, keepOnFailure, files: new Map(files) };
  });
  if (ok) for (const { stage } of promotions) dropUnusedArchives(stage);
  if (isKept) return { promotions, ok };
  const skipped = promotions.flatMap(({ skipped }) => skipped.map((reason) => `\nNot promoted: ${reason}`)).join('');
  const keep = `${promotions.map(({ stage }) => stage.name).join(' and ')} ${promotions.length > 1 ? 'keep their' : 'keeps its'}`;
  throw new UserError(`the synth failed with the promoted pins, so ${keep} own. ${UNCHANGED}${skipped}`);
}

const versionsIn = (promotions: readonly Promotion[]): string[] =>
  promotions.flatMap(({ changes }) => changes.filter(isChange).map(({ name, to }) => canonicalJson([name, to])));

/** The digests that the source runs, and the versions that were verified. */
async function verifySource(
  apps: readonly SynthAnswer[],
  request: RolloutRequest,
  verify: Verifier,
): Promise<{ digests?: Map<string, string>; verified?: Set<string> }> {
  const source = findStage(apps, request.from);
  const wanted = promotionsOf(apps, request);
  const takesImage = (key: string): boolean =>
    wanted.some(({ pins, changes }) => changes.some(({ name }) => name === key) && getKey(pins.builds, key)?.tag);
  const [digests, doubts] = [new Map<string, string>(), new Map<string, string>()];
  // Also for a tag that stays, since the source may have built it again.
  for (const { key, image } of source.builds.filter(({ key }) => takesImage(key))) {
    try {
      digests.set(key, await verify.digest({ dist: source.outdir, stage: source.name, image: image! }));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      doubts.set(key, `the digest of build ${key} in ${source.name} is not known: ${error.message}`);
    }
  }
  const promotions = promotionsOf(apps, { ...request, digests });
  const names = [...new Set(promotions.flatMap(({ changes }) => changes.filter(isChange).map(({ name }) => name)))];
  await verifyStacks(source, names, verify);
  const faults = names.flatMap((name) => doubts.get(name) ?? []);
  if (faults.length > 0) throw new UserError([...faults, UNCHANGED].join('\n'));
  return { digests, verified: new Set(versionsIn(promotions)) };
}

/** Looks at the source's stacks that use a pin which changes, so that one team's trouble holds up no other. */
async function verifyStacks(source: PinnedStage, names: readonly string[], verify: Verifier): Promise<void> {
  const all = source.stacks ?? [];
  const users = names.map((name) => usersOf(source, name));
  // A pin that no stack is seen to use may be anywhere.
  const stacks = all.filter(({ name }) => users.some((some) => some.length === 0 || some.includes(name)));
  const stale = stacks.filter(({ isPublished }) => !isPublished).map(({ name }) => `${source.name}/${name}`);
  if (stale.length > 0) {
    throw new UserError(
      `dist/ lacks what the code and pins now give for ${stale.join(', ')}, so that is not what runs; ` +
        `run "cdk8s-stages synth", merge the result, and try again. ${UNCHANGED}`,
    );
  }
  try {
    if (names.length > 0)
      await verify.stacks({ dist: source.outdir, stage: source.name, stacks: stacks.map(({ name }) => name) });
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${error.message}\n${UNCHANGED}`) : error;
  }
}

/** Stages share their charts' archives, unless their Apps have different pins folders. */
function archivesFor({ stage, pins, changes }: Promotion, source: PinnedStage): [string, Buffer][] {
  return (stage.pinsDir === source.pinsDir ? [] : changes).flatMap(({ name }) => {
    const pin = getKey(pins.charts, name);
    const bytes = pin && unlessAbsent(() => fs.readFileSync(archiveFile(source.pinsDir, name, pin)));
    return bytes ? [[archiveFile(stage.pinsDir, name, pin), bytes]] : [];
  });
}

function awaitsChart(apps: readonly SynthAnswer[], promotions: readonly Promotion[]): boolean {
  return promotions.some(({ stage, pins }) => {
    // The other targets' files do not hold their new pins yet, and each has its own turn.
    const isOtherTarget = (name: string): boolean =>
      name !== stage.name && promotions.some((other) => other.stage.name === name);
    const rest = apps.map((app) => ({ ...app, stages: app.stages.filter(({ name }) => !isOtherTarget(name)) }));
    return missingPins(rest, stage, pins).has('charts');
  });
}

function awaitsPromotion(apps: readonly SynthAnswer[], promotions: readonly Promotion[]): boolean {
  const gets = (stage: string, key: string): boolean =>
    promotions.some((it) => it.stage.name === stage && it.changes.some(({ name }) => name === key));
  return stagesOf(apps).some(({ name, builds }) =>
    builds.some(({ key, sources, runs }) => sources && !runs && !gets(name, key)),
  );
}
