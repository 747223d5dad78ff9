import { findNamed } from '../assembly/assembly';
import { isImageVersion, readPins, writePins, type BuildPin } from '../assembly/pins';
import type { PinnableBuild, SynthAnswer } from '../assembly/request';
import { getKey, setKey } from '../k8s/data';
import { nearest } from '../k8s/names';
import { UserError, messageOf } from '../k8s/user-error';
import { resolveRef } from './git-refs';

/** One pin, before and after. Equal values mean that it was right already. */
export interface PinChange {
  /** A repository, or a build's `<stack>/<name>`. */
  readonly name: string;
  readonly from: string | undefined;
  readonly to: string | undefined;
}

/** A git host limits the connections that one client opens at once. */
const LOOKUPS_AT_ONCE = 6;

/** Reads `REPOSITORY=TAG` arguments. */
export function parseAssignments(args: readonly string[]): Map<string, string> {
  const versions = new Map<string, string>();
  for (const arg of args) {
    const [, repository, version] = /^([^=]+)=(.*)$/s.exec(arg) ?? [];
    if (!repository || version === undefined) {
      const meant = /^([^@=]+?)[:@]((?:sha\d+:)?[^:/]+)$/.exec(arg);
      throw new UserError(`"${arg}" is not REPOSITORY=TAG${meant ? `; write ${meant[1]}=${meant[2]}` : ''}`);
    }
    if (!isImageVersion(version)) {
      throw new UserError(`"${version}" for ${repository} is no tag or digest; write one like 1.4.2 or sha256:…`);
    }
    if ((versions.get(repository) ?? version) !== version)
      throw new UserError(`${repository} is given two tags; keep one`);
    versions.set(repository, version);
  }
  return versions;
}

/** Sets the tags of images that the stage uses. */
export function pinImages(app: SynthAnswer, stageName: string, versions: ReadonlyMap<string, string>): PinChange[] {
  const stage = findNamed(app.stages, stageName, 'stage', 'the app');
  const faults = [...versions.keys()]
    .filter((repository) => !stage.images.includes(repository))
    .map((repository) => {
      const meant = stage.images.find((image) => image.endsWith(`/${repository}`)) ?? nearest(repository, stage.images);
      const known =
        stage.images.length > 0 ? `it has ${stage.images.join(', ')}` : 'its code never calls stage.image()';
      return `stage ${stage.name} uses no image ${repository}; ${meant ? `did you mean ${meant}?` : known}`;
    });
  if (faults.length > 0) throw new UserError(faults.join('\n'));

  const pins = readPins(app.pinsDir, stage.name);
  const changes = [...versions].map(([name, to]) => ({ name, from: getKey(pins.images, name), to }));
  for (const { name, to } of changes) setKey(pins.images, name, to);
  if (changes.some(isChange)) writePins(app.pinsDir, stage.name, pins);
  return changes;
}

/** Pins each of the stage's builds to its ref's commit, and drops pins that no build uses. It is all or nothing. */
export async function pinBuilds(app: SynthAnswer, stageName: string): Promise<PinChange[]> {
  const stage = findNamed(app.stages, stageName, 'stage', 'the app');
  const builds = await resolveAll(stage.builds);
  // Read only now, so that a tag pinned during the lookups is kept.
  const pins = readPins(app.pinsDir, stage.name);
  const text = (pin: BuildPin | undefined): string | undefined => pin && `${pin.ref} at ${pin.commit}`;
  const changes = [...new Set([...stage.builds.map(({ key }) => key), ...Object.keys(pins.builds)])].map((name) => ({
    name,
    from: text(getKey(pins.builds, name)),
    to: text(builds.get(name)),
  }));
  if (changes.some(isChange)) writePins(app.pinsDir, stage.name, { ...pins, builds: Object.fromEntries(builds) });
  return changes;
}

export function isChange({ from, to }: PinChange): boolean {
  return from !== to;
}

async function resolveAll(builds: readonly PinnableBuild[]): Promise<Map<string, BuildPin>> {
  // Builds of one branch share a lookup, and so a commit, even if someone pushes meanwhile.
  const lookups = new Map<string, Promise<string>>();
  const pins = new Map<string, BuildPin>();
  const faults: string[] = [];
  const queue = builds.values();
  const work = async (): Promise<void> => {
    for (const { key, url, ref } of queue) {
      const id = JSON.stringify([url, ref]);
      const lookup = lookups.get(id) ?? resolveRef(url, ref);
      lookups.set(id, lookup);
      await lookup.then(
        (commit) => pins.set(key, { ref, commit }),
        (error: unknown) => faults.push(`build ${key}: ${messageOf(error)}`),
      );
    }
  };
  await Promise.all(Array.from({ length: LOOKUPS_AT_ONCE }, work));
  if (faults.length > 0) throw new UserError([...faults.sort(), 'No pin was changed.'].join('\n'));
  return pins;
}
