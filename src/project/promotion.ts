// Which of one stage's pins another stage gets.
import { isDeepStrictEqual } from 'node:util';
import { type BuildPin, type Pins, isCommit, readPins } from '../assembly/pins';
import { type PinnableBuild, type SynthAnswer, flagKey, pinNamesOf } from '../assembly/request';
import { getKey, setKey } from '../base/data';
import { UserError } from '../base/errors';
import { meantPin, plural } from '../base/text';
import { isMovingTag } from '../k8s/image';
import { isFlagKey, setFlag } from './flags';
import { type PinChange, buildPinText, chartPinText, isChange } from './pin';
import { chartKeysOf, chartNamed } from './pin-charts';
import { type PinnedStage, findStage } from './stages';

export interface PromotionRequest {
  readonly from: string;
  readonly to: string;
  /** Repositories, charts, flags, or builds as `<stack>/<name>`. None means all that both stages use. */
  readonly only: readonly string[];
  /** Only the pins of these stacks of the target. None means those of all. */
  readonly stacks?: readonly string[];
  readonly allowMovingTag?: boolean;
  /** What the source was seen to run, for each build by its key. */
  readonly digests?: ReadonlyMap<string, string>;
}

export interface Promotion {
  readonly stage: PinnedStage;
  /** The target stage's pins, whole. */
  readonly pins: Pins;
  readonly changes: readonly PinChange[];
  /** What is left as it is although both stages use it, each with the reason. */
  readonly skipped: readonly string[];
  /** Why the promotion may not be made, each with the fix. */
  readonly faults: readonly string[];
}

/** The pins that the target stage would have. It writes nothing. */
export function promotionOf(
  apps: readonly SynthAnswer[],
  { stacks = [], allowMovingTag, digests, ...request }: PromotionRequest,
): Promotion {
  const from = findStage(apps, request.from);
  const to = findStage(apps, request.to);
  if (from.name === to.name) throw new UserError(`${from.name} is both the source and the target; give two stages`);
  const [source, pins] = [readPins(from.pinsDir, from.name), readPins(to.pinsDir, to.name)];
  const keyOf = (name: string): string =>
    to.builds.find((build) => build.name === name)?.key ?? chartNamed(to, name) ?? name;
  const only = request.only.map((name) =>
    to.images.includes(name) ? name : to.flags?.includes(name) ? flagKey(name) : keyOf(name),
  );
  const faults = only.flatMap((name) => unusedIn(to, name) ?? unusedIn(from, name) ?? []);
  const changes: PinChange[] = [];
  const skipped: string[] = [];
  // What was asked for by name may not be passed over.
  const skip = (reason: string): unknown => (only.length > 0 ? faults : skipped).push(reason);
  /** What a platform adds to many stacks is no part of one team's release. */
  const isLeftForAll = (name: string, users: readonly string[]): boolean => {
    const own = to.stacks?.filter((stack) => stacks.includes(stack.name) && users.includes(stack.name)) ?? [];
    const others = users.filter((user) => !stacks.includes(user));
    if (only.length > 0 || others.length === 0) return false;
    if (!isFlagKey(name) && !(own.length > 0 && own.every(({ sidecars }) => sidecars?.includes(name)))) return false;
    const plain = name.replace(flagKey(''), '');
    const versionIn = ({ images, builds, flags }: Pins): unknown =>
      isFlagKey(name) ? Boolean(getKey(flags, plain)) : (getKey(images, name) ?? getKey(builds, name)?.commit);
    if (versionIn(source) !== versionIn(pins)) {
      const command = `cdk8s-stages promote ${from.name} ${to.name} ${plain}`;
      skip(
        `${name} is shared with ${plural(others.length, 'other stack')} of ${to.name}; to move it for all, run "${command}"`,
      );
    }
    return true;
  };
  const wanted = (name: string): boolean => {
    if (to.brought?.includes(name)) return true;
    if (only.length > 0 && !only.includes(name)) return false;
    if (stacks.length === 0) return true;
    const users = usersOf(to, name);
    if (users.some((user) => stacks.includes(user))) return !isLeftForAll(name, users);
    if (users.length === 0) skip(`no stack of ${to.name} is seen to use ${name}; promote it by name, without --stack`);
    else if (only.length > 0)
      faults.push(`${name} is used in ${to.name} only by ${users.join(', ')}; add that to --stack`);
    return false;
  };

  const sourceImages = new Set(from.images);
  for (const name of new Set(to.images)) {
    if (!sourceImages.has(name) || !wanted(name)) continue;
    const change = { name, from: getKey(pins.images, name), to: getKey(source.images, name) };
    const [theirs, own] = [from, to].map(({ defaults }) => getKey(defaults, name));
    if (change.to === undefined && theirs) {
      // Where neither has a pin, different defaults are the code's choice.
      if (own && (isDeepStrictEqual(theirs, own) || (change.from === undefined && !only.includes(name)))) {
        delete pins.images[name];
        changes.push(change);
        continue;
      }
      if (theirs.length === 1) change.to = theirs[0];
    }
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
  for (const target of to.builds) {
    const { key, ref, sources } = target;
    const build = sourceBuilds.get(key);
    // A commit in the code takes no pin, and gives none to a stage that builds for itself.
    if (!build || (!sources && (isCommit(ref) || isCommit(build.ref))) || !wanted(key)) continue;
    const promoted = promotedPin({ stage: from.name, build, pin: getKey(source.builds, key) }, to.name, target);
    if (typeof promoted === 'string') {
      skip(promoted);
      continue;
    }
    const old = getKey(pins.builds, key);
    const pin = withDigest(promoted, digests?.get(key), old);
    changes.push({ name: key, from: promotedText(old), to: promotedText(pin) });
    setKey(pins.builds, key, pin);
  }

  for (const key of chartKeysOf(to)) {
    if (!chartKeysOf(from).includes(key) || !wanted(key)) continue;
    const pin = getKey(source.charts, key);
    if (!pin) {
      skip(`${from.name} has no pin for chart ${key}; run "cdk8s-stages pin ${from.name} ${key}=VERSION"`);
      continue;
    }
    changes.push({ name: key, from: chartPinText(getKey(pins.charts, key)), to: chartPinText(pin) });
    setKey(pins.charts, key, pin);
  }

  for (const name of to.flags ?? []) {
    if (from.flags?.includes(name) && wanted(flagKey(name)))
      changes.push(setFlag(pins, name, getKey(source.flags, name) ?? false));
  }

  // Leaving a shared pin out would ship a mix of versions that the source never ran.
  for (const { name } of stacks.length > 0 ? changes.filter(isChange) : []) {
    const others = usersOf(to, name).filter((user) => !stacks.includes(user));
    if (others.length === 0) continue;
    faults.push(
      `${name} has one pin in ${to.name}, and promoting it would also change ${others.join(', ')}; ` +
        `pass --stack ${[...stacks, ...others].join(' ')}, or name the pins that you want`,
    );
  }
  if (faults.length === 0 && changes.length === 0) {
    const user = stacks.length > 0 ? `${stacks.join(' or ')} in ${to.name}` : to.name;
    faults.push(...skipped, `${from.name} has no pin that ${user} uses`);
  }
  return { stage: to, pins, changes, skipped, faults };
}

/** The stacks that a pin has a say in. The stage must have been described with its stacks. */
export function usersOf({ stacks = [], charts = [] }: PinnedStage, name: string): string[] {
  const users = [
    ...stacks.flatMap((stack) => (stack.pins.includes(name) ? stack.name : [])),
    ...charts.flatMap((chart) => (chart.key === name ? chart.stacks : [])),
  ];
  return [...new Set(users)];
}

/** The pin that a build gets from the same build in another stage, or why it gets none. */
function promotedPin(
  { stage: from, build, pin }: { stage: string; build: PinnableBuild; pin: BuildPin | undefined },
  to: string,
  { key, url, ref, sources }: PinnableBuild,
): BuildPin | string {
  if (build.url !== url) return `build ${key} has another git repository in ${from} than in ${to}`;
  const unpinned = build.sources
    ? `${from} has no image for build ${key}; run "cdk8s-stages promote ${build.sources[0]} ${from}"`
    : `${from} has no commit for build ${key}; run "cdk8s-stages pin ${from}"`;
  // A build heeds only a pin of its own ref.
  if (!sources) return pin && (build.sources || pin.ref === build.ref) ? { ref, commit: pin.commit } : unpinned;
  if (![from, ...(build.sources ?? [])].includes(sources[0]!)) {
    return `${to} takes build ${key} from ${sources[0]}, which may not have the image of ${from}; promote from ${sources[0]}`;
  }
  // The commit comes from the same run of the app as the tag, even if the source was pinned again meanwhile.
  return build.runs ? { ref, ...build.runs } : unpinned;
}

/** A promotion that does not look at the source keeps the digest of a tag that stays. */
function withDigest(pin: BuildPin, seen: string | undefined, old: BuildPin | undefined): BuildPin {
  const stays = old?.tag === pin.tag && old?.output === pin.output;
  return pin.tag ? { ...pin, digest: seen ?? pin.digest ?? (stays ? old?.digest : undefined) } : pin;
}

function promotedText(pin: BuildPin | undefined): string | undefined {
  return pin && `${buildPinText(pin)}${pin.digest ? `@${pin.digest}` : ''}${pin.output ? ` in ${pin.output}` : ''}`;
}

function unusedIn(stage: PinnedStage, name: string): string | undefined {
  const used = pinNamesOf(stage);
  if (used.includes(name)) return undefined;
  const plain = used.map((other) => other.replace(flagKey(''), ''));
  const meant = meantPin(name, plain);
  return `stage ${stage.name} uses no ${isFlagKey(name) ? '' : 'image, build or flag '}${name}${meant ? `; did you mean ${meant}?` : ''}`;
}
