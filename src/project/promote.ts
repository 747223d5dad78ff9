import { findNamed } from '../assembly/assembly';
import { type BuildPin, type Pins, readPins, writePins } from '../assembly/pins';
import type { StageAnswer, SynthAnswer } from '../assembly/request';
import { getKey, setKey } from '../k8s/data';
import { isMovingTag } from '../k8s/image';
import { nearest } from '../k8s/names';
import { UserError, messageOf } from '../k8s/user-error';
import { type PinChange, isChange } from './pin';
import { runApp } from './run-app';

export interface PromotionRequest {
  readonly from: string;
  readonly to: string;
  /** Repositories, or builds as `<stack>/<name>`. None means all that both stages use. */
  readonly only: readonly string[];
  readonly allowMovingTag?: boolean;
}

export interface Promotion {
  readonly stage: string;
  /** The target stage's pins, whole. */
  readonly pins: Pins;
  readonly changes: readonly PinChange[];
  /** What is left as it is although both stages use it, each with the reason. */
  readonly skipped: readonly string[];
}

/** The pins that the target stage would have. It writes nothing. */
export function promotionOf(app: SynthAnswer, { only, allowMovingTag, ...names }: PromotionRequest): Promotion {
  const from = findNamed(app.stages, names.from, 'stage', 'the app');
  const to = findNamed(app.stages, names.to, 'stage', 'the app');
  if (from === to) throw new UserError(`${from.name} is both the source and the target; give two stages`);
  const [source, pins] = [readPins(app.pinsDir, from.name), readPins(app.pinsDir, to.name)];
  const faults = only.flatMap((name) => unusedIn(to, name) ?? unusedIn(from, name) ?? []);
  const wanted = (name: string): boolean => only.length === 0 || only.includes(name);
  const changes: PinChange[] = [];
  const skipped: string[] = [];
  // What was asked for by name may not be passed over.
  const skip = (reason: string): unknown => (only.length > 0 ? faults : skipped).push(reason);

  const sourceImages = new Set(from.images);
  for (const name of new Set(to.images)) {
    if (!wanted(name) || !sourceImages.has(name)) continue;
    const change = { name, from: getKey(pins.images, name), to: getKey(source.images, name) };
    if (change.to === undefined) {
      skip(`${from.name} has no pin for ${name}; run "cdk8s-stages pin ${from.name} ${name}=TAG"`);
      continue;
    }
    // A digest holds still, whatever tag is beside it.
    if (to.production && !allowMovingTag && isChange(change) && !change.to.includes(':') && isMovingTag(change.to)) {
      faults.push(
        `${name}:${change.to} is a moving tag, so ${to.name} might not run what ${from.name} ran; ` +
          `pin a version or a digest in ${from.name}, or pass --allow-moving-tag`,
      );
    }
    setKey(pins.images, name, change.to);
    changes.push(change);
  }

  const sourceBuilds = new Map(from.builds.map((build) => [build.key, build]));
  const text = (pin: BuildPin | undefined): string | undefined => pin && `${pin.ref} at ${pin.commit}`;
  for (const { key, url, ref } of to.builds) {
    const [build, pin] = [sourceBuilds.get(key), getKey(source.builds, key)];
    if (!wanted(key) || !build) continue;
    if (build.url !== url) skip(`build ${key} has another git repository in ${from.name} than in ${to.name}`);
    else if (pin?.ref !== build.ref)
      skip(`${from.name} has no commit for build ${key}; run "cdk8s-stages pin ${from.name}"`);
    else {
      // A build heeds only a pin of its own ref.
      const promoted = { ref, commit: pin.commit };
      changes.push({ name: key, from: text(getKey(pins.builds, key)), to: text(promoted) });
      setKey(pins.builds, key, promoted);
    }
  }

  if (faults.length === 0 && changes.length === 0) {
    faults.push(...skipped, `${from.name} has no pinned image or build that ${to.name} uses`);
  }
  if (faults.length > 0) throw new UserError([...faults, 'Nothing was changed.'].join('\n'));
  return { stage: to.name, pins, changes, skipped };
}

function unusedIn(stage: StageAnswer, name: string): string | undefined {
  const used = [...stage.images, ...stage.builds.map(({ key }) => key)];
  if (used.includes(name)) return undefined;
  const meant = used.find((other) => other.endsWith(`/${name}`)) ?? nearest(name, used);
  return `stage ${stage.name} uses no image or build ${name}${meant ? `; did you mean ${meant}?` : ''}`;
}

/** Synthesizes with the new pins, and only then writes them, so that a synth that fails or is killed leaves them be. */
export async function promote(app: SynthAnswer, { stage, pins, changes }: Promotion): Promise<void> {
  if (!(await runApp({ mode: 'publish', pins: { [stage]: pins } })).ok) {
    throw new UserError(`the synth failed with the promoted pins, so ${stage} keeps its own. Nothing was changed.`);
  }
  try {
    if (changes.some(isChange)) writePins(app.pinsDir, stage, pins);
  } catch (error) {
    const undone = (await runApp({ mode: 'publish' })).ok;
    throw new UserError(`${messageOf(error)}\n${undone ? 'Nothing was changed.' : 'Run "cdk8s-stages synth" again.'}`);
  }
}
