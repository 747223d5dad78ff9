// Code may take an image apart, so that no object names it whole. A stack uses a pin if it changes with that pin.
import { type Pins, readPins } from '../assembly/pins';
import { type StageAnswer, type SynthAnswer, flagKey } from '../assembly/request';
import { getKey, setKey } from '../base/data';
import { isFlagKey } from './flags';
import { isChange } from './pin';
import type { Promotion } from './promotion';
import { runApp } from './run-app';
import type { PinnedStage } from './stages';

/**
 * Adds to each stack's pins those that it changes with. The app runs once for each image, build and flag that these
 * promotions change, with the source and its targets trading that one pin.
 */
export async function withProbedPins(
  apps: readonly SynthAnswer[],
  source: PinnedStage,
  promotions: readonly Promotion[],
): Promise<readonly SynthAnswer[]> {
  const before = ({ pinsDir, name }: PinnedStage): Pins => readPins(pinsDir, name);
  const names = new Set(promotions.flatMap(({ changes }) => changes.filter(isChange).map(({ name }) => name)));
  let known = apps;
  for (const name of names) {
    const targets = promotions.filter(({ changes }) => changes.some((it) => it.name === name && isChange(it)));
    // A chart knows the stacks that render it.
    if (getKey(targets[0]!.pins.charts, name)) continue;
    const older = { ...before(targets[0]!.stage), builds: {} };
    const probed = await describeWith([
      [source, withPinOf(older, name, before(source))],
      ...targets.map(({ stage, pins }): [PinnedStage, Pins] => [stage, withPinOf(pins, name, before(stage))]),
    ]);
    known = known.map((app, at) => ({
      ...app,
      stages: app.stages.map((stage, index) =>
        withUsers(name, stage, probed[at]?.stages[index], stage.name !== source.name),
      ),
    }));
  }
  return known;
}

/** Gives `pins` the image, build or flag that `other` has under a key, or none. */
function withPinOf(other: Pins, key: string, pins: Pins): Pins {
  const name = isFlagKey(key) ? key.slice(flagKey('').length) : key;
  for (const section of isFlagKey(key) ? (['flags'] as const) : (['images', 'builds'] as const)) {
    const pin = getKey<unknown>(other[section], name);
    if (pin === undefined) delete pins[section][name];
    else setKey<unknown>(pins[section], name, pin);
  }
  return pins;
}

/** If the app did not run with the other pin, any stack may use it. */
function withUsers(pin: string, stage: StageAnswer, probed: StageAnswer | undefined, isTarget: boolean): StageAnswer {
  const stacks = stage.stacks?.map((stack) => {
    const other = probed?.stacks?.find(({ name }) => name === stack.name);
    return other && other.content === stack.content ? stack : { ...stack, pins: [...stack.pins, pin] };
  });
  // A flag may add a stack.
  const added = (isTarget && probed?.stacks?.filter(({ name }) => !stacks?.some((stack) => stack.name === name))) || [];
  return { ...stage, stacks: stacks && [...stacks, ...added.map((stack) => ({ ...stack, pins: [pin] }))] };
}

async function describeWith(stages: readonly [PinnedStage, Pins][]): Promise<readonly SynthAnswer[]> {
  const pins = Object.fromEntries(stages.map(([{ name }, own]) => [name, own]));
  return (await runApp({ mode: 'describe', stacks: true, pins }, { quiet: true })).answers;
}
