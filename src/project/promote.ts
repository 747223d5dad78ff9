import * as fs from 'node:fs';
import { archiveFile, dropUnusedArchives } from '../assembly/archives';
import { findNamed } from '../assembly/assembly';
import { unlessAbsent } from '../assembly/journal';
import type { SynthAnswer } from '../assembly/request';
import { canonicalJson, getKey } from '../base/data';
import { UserError } from '../base/errors';
import { filesFor, isChange, missingPins } from './pin';
import { type Promotion, type PromotionRequest, promotionOf, usersOf } from './promotion';
import { type PinnedStage, findStage } from './stages';
import { changeWithDist } from './transaction';

export interface RolloutRequest extends Omit<PromotionRequest, 'to'> {
  readonly to: readonly string[];
  /** Throws unless these stacks of the source run what its dist/ holds. */
  readonly verify?: (source: { dist: string; stage: string; stacks: string[] }) => Promise<void>;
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
  const verified = request.verify && (await verifySource(source, promotionsOf(apps, request), request.verify));
  const { ok, keepOnFailure, promotions } = await changeWithDist(apps, () => {
    const promotions = promotionsOf(apps, request);
    if (verified && versionsIn(promotions).some((version) => !verified.has(version))) {
      throw new UserError(`the pins changed while ${source.name} was verified; try again. ${UNCHANGED}`);
    }
    const files = promotions.flatMap((promotion): [string, string | Buffer][] => [
      ...archivesFor(promotion, source),
      ...filesFor(promotion.stage, promotion.pins, promotion.changes),
    ]);
    return { promotions, keepOnFailure: awaitsFirstPin(apps, promotions), files: new Map(files) };
  });
  if (ok) for (const { stage } of promotions) dropUnusedArchives(stage);
  if (ok || keepOnFailure) return { promotions, ok };
  const skipped = promotions.flatMap(({ skipped }) => skipped.map((reason) => `\nNot promoted: ${reason}`)).join('');
  const keep = `${promotions.map(({ stage }) => stage.name).join(' and ')} ${promotions.length > 1 ? 'keep their' : 'keeps its'}`;
  throw new UserError(`the synth failed with the promoted pins, so ${keep} own. ${UNCHANGED}${skipped}`);
}

const versionsIn = (promotions: readonly Promotion[]): string[] =>
  promotions.flatMap(({ changes }) => changes.filter(isChange).map(({ name, to }) => canonicalJson([name, to])));

/** Looks at the source's stacks that use a pin which changes, so that one team's trouble holds up no other. */
async function verifySource(
  source: PinnedStage,
  promotions: readonly Promotion[],
  verify: NonNullable<RolloutRequest['verify']>,
): Promise<Set<string>> {
  const all = source.stacks ?? [];
  const names = promotions.flatMap(({ changes }) => changes.filter(isChange).map(({ name }) => name));
  const users = names.map((name) => usersOf(source, name));
  // A pin that no object names as it is may be anywhere.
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
      await verify({ dist: source.outdir, stage: source.name, stacks: stacks.map(({ name }) => name) });
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${error.message}\n${UNCHANGED}`) : error;
  }
  return new Set(versionsIn(promotions));
}

/** Stages share their charts' archives, unless their Apps have different pins folders. */
function archivesFor({ stage, pins, changes }: Promotion, source: PinnedStage): [string, Buffer][] {
  return (stage.pinsDir === source.pinsDir ? [] : changes).flatMap(({ name }) => {
    const pin = getKey(pins.charts, name);
    const bytes = pin && unlessAbsent(() => fs.readFileSync(archiveFile(source.pinsDir, name, pin)));
    return bytes ? [[archiveFile(stage.pinsDir, name, pin), bytes]] : [];
  });
}

function awaitsFirstPin(apps: readonly SynthAnswer[], promotions: readonly Promotion[]): boolean {
  return promotions.some(({ stage, pins }) => {
    // The other targets' files do not hold their new pins yet, and each has its own turn.
    const isOtherTarget = (name: string): boolean =>
      name !== stage.name && promotions.some((other) => other.stage.name === name);
    const rest = apps.map((app) => ({ ...app, stages: app.stages.filter(({ name }) => !isOtherTarget(name)) }));
    const missing = missingPins(rest, stage, pins);
    return missing.has('builds') || missing.has('charts');
  });
}
