import { dropUnusedArchives } from '../assembly/archives';
import {
  type BuildPin,
  type ChartPin,
  type Pins,
  formatPins,
  isChartVersion,
  isCommit,
  isImageVersion,
  pinsFile,
  readPins,
} from '../assembly/pins';
import type { PinnableBuild, SynthAnswer } from '../assembly/request';
import { getKey, setKey } from '../base/data';
import { UserError, messageOf } from '../base/errors';
import { meantPin } from '../base/text';
import { dropUnusedFlags, refuseUnknownFlags, setFlag } from './flags';
import { resolveRef } from './git-refs';
import { type Archive, absentFiles, archiveOf, chartKeysOf, chartNamed, ignoredByGit } from './pin-charts';
import { type PinnedStage, findStage, stagesOf } from './stages';
import { changeWithDist } from './transaction';

/** One pin, before and after. Equal values mean that it was right already. */
export interface PinChange {
  /** A repository, a chart's address, or a build's `<stack>/<name>`. */
  readonly name: string;
  readonly from: string | undefined;
  readonly to: string | undefined;
}

/** A git host limits the connections that one client opens at once. */
const LOOKUPS_AT_ONCE = 6;

/** Reads `REPOSITORY=TAG` and `CHART=VERSION` arguments. */
export function parseAssignments(args: readonly string[]): Map<string, string> {
  const versions = new Map<string, string>();
  for (const arg of args) {
    const [, repository, version] = /^([^=]+)=(.*)$/s.exec(arg) ?? [];
    if (!repository || version === undefined) {
      const meant = /^([^@=]+?)[:@]((?:sha\d+:)?[^:/]+)$/.exec(arg);
      throw new UserError(`"${arg}" is not REPOSITORY=TAG${meant ? `; write ${meant[1]}=${meant[2]}` : ''}`);
    }
    if (!isImageVersion(version) && !isChartVersion(version)) throw new UserError(noTag(repository, version));
    if ((versions.get(repository) ?? version) !== version)
      throw new UserError(`${repository} is given two tags; keep one`);
    versions.set(repository, version);
  }
  return versions;
}

function noTag(name: string, version: string): string {
  return `"${version}" for ${name} is no tag or digest; write one like 1.4.2 or sha256:…`;
}

/** What `pin` is asked to set. */
export interface PinRequest {
  readonly stage: string;
  /** For images and charts. */
  readonly versions: ReadonlyMap<string, string>;
  readonly flags: ReadonlyMap<string, boolean>;
}

/** With nothing to set, `pin` resolves the builds' commits, restores the charts' archives and drops what is not used. */
const tidies = ({ versions, flags }: PinRequest): boolean => versions.size + flags.size === 0;

/** Changes a stage's pins in place, and says how. */
type PinEdit = (pins: Pins) => PinChange[];

export interface PinResult {
  readonly ok: boolean;
  /** Whether the new pins are written, which they may be although the synth failed. */
  readonly isKept: boolean;
  readonly changes: PinChange[];
  /** Archives that git ignores. */
  readonly ignored: string[];
}

/**
 * Changes a stage's pins, and synthesizes.
 * @param keep Keeps the new pins even if the synth fails.
 */
export async function pin(apps: readonly SynthAnswer[], request: PinRequest, keep = false): Promise<PinResult> {
  const stage = findStage(apps, request.stage);
  const [{ images, charts }, tidy] = [sortOut(stage, request), tidies(request)];
  refuseUnknownFlags(stage, request.flags.keys());
  // Git hosts and registries are asked before the lock is taken, so that a slow one holds up no other command.
  const edit = tidy ? await pinBuilds(stage) : pinImages(stage, images);
  const archives = [...charts].map(([key, version]) => archiveOf(stagesOf(apps), stage, key, version));
  const result = await changeWithDist(apps, () => {
    const pins = readPins(stage.pinsDir, stage.name);
    // No synth could pass before a chart's first pin, and its errors are best fixed with the archive at hand.
    const isFirst = archives.some(({ key }) => !getKey(pins.charts, key));
    const flags = tidy ? dropUnusedFlags(stage, pins) : [...request.flags].map((flag) => setFlag(pins, ...flag));
    const changes = [...edit(pins), ...pinCharts(stage, pins, archives, tidy), ...flags];
    const absent = absentFiles(archives);
    // Another stage may lack an archive too.
    const onlyRestores = absent.length > 0 && !changes.some(isChange);
    const keepOnFailure = (all: readonly SynthAnswer[]): boolean =>
      keep || isFirst || onlyRestores || missingPins(all, stage, pins).size > 0;
    const files = new Map<string, string | Buffer>([...absent, ...filesFor(stage, pins, changes)]);
    return { changes, keepOnFailure, files, pinned: stage.name };
  });
  if (result.ok) dropUnusedArchives(stage);
  return { ...result, ignored: ignoredByGit(archives) };
}

/** The versions of images, and those of charts by their keys. With none asked for, the charts keep theirs. */
export function sortOut(stage: PinnedStage, request: PinRequest): Record<'images' | 'charts', Map<string, string>> {
  const [images, charts] = [new Map<string, string>(), new Map<string, string>()];
  for (const [name, version] of request.versions) {
    const key = stage.images.includes(name) ? undefined : chartNamed(stage, name);
    if (key && (charts.get(key) ?? version) !== version) throw new UserError(`${key} is given two versions; keep one`);
    (key ? charts : images).set(key ?? name, version);
  }
  for (const key of tidies(request) ? chartKeysOf(stage) : []) {
    const pin = getKey(readPins(stage.pinsDir, stage.name).charts, key);
    if (pin) charts.set(key, pin.version);
  }
  return { images, charts };
}

/** Under `tidy` it changes no version, which another command may have set meanwhile, and drops what no stack uses. */
export function pinCharts(stage: PinnedStage, pins: Pins, archives: readonly Archive[], tidy: boolean): PinChange[] {
  const unused = tidy ? Object.keys(pins.charts).filter((key) => !chartKeysOf(stage).includes(key)) : [];
  const wanted = archives.filter(({ key, pin }) => !tidy || getKey(pins.charts, key)?.version === pin.version);
  return [...wanted, ...unused.map((key) => ({ key, pin: undefined }))].map(({ key, pin }) => {
    const from = chartPinText(getKey(pins.charts, key));
    if (pin) setKey(pins.charts, key, pin);
    else delete pins.charts[key];
    return { name: key, from, to: chartPinText(pin) };
  });
}

/**
 * Which kinds of pin some stage still lacks once this one has these. No synth can pass until then, so several missing
 * pins could never be set unless each is kept.
 */
export function missingPins(apps: readonly SynthAnswer[], changed: PinnedStage, pins: Pins): Set<keyof Pins> {
  const missing = new Set<keyof Pins>();
  for (const { name, pinsDir, images, defaults, builds, charts = [] } of stagesOf(apps)) {
    const promoted = builds.filter(({ sources }) => sources);
    if (images.length + promoted.length + charts.length === 0) continue;
    const known = name === changed.name && pinsDir === changed.pinsDir ? pins : readPins(pinsDir, name);
    if (images.some((image) => getKey(known.images, image) === undefined && !getKey(defaults, image)))
      missing.add('images');
    if (promoted.some(({ key }) => !getKey(known.builds, key)?.tag)) missing.add('builds');
    if (charts.some(({ key }) => !getKey(known.charts, key))) missing.add('charts');
  }
  return missing;
}

/** A build's pin as the commands print it. */
export function buildPinText(pin: BuildPin | undefined): string | undefined {
  const ref = pin && pin.ref !== pin.commit ? `${pin.ref} at ` : '';
  return pin && `${ref}${pin.commit}${pin.tag ? `, image ${pin.tag}` : ''}`;
}

/** A chart's pin as the commands print it. */
export function chartPinText(pin: ChartPin | undefined): string | undefined {
  return pin && `${pin.version} at ${pin.digest.slice(0, 'sha256:'.length + 12)}`;
}

/** The stage's file with these pins, unless they are what it holds already. */
export function filesFor(
  { pinsDir, name }: PinnedStage,
  pins: Pins,
  changes: readonly PinChange[],
): Map<string, string> {
  return new Map(changes.some(isChange) ? [[pinsFile(pinsDir, name), formatPins(pins)]] : []);
}

/** Sets the tags of images that the stage uses. */
function pinImages(stage: PinnedStage, versions: ReadonlyMap<string, string>): PinEdit {
  const faults = [...versions.keys()]
    .filter((repository) => !stage.images.includes(repository))
    .map((repository) => {
      if (stage.flags?.includes(repository)) return `${repository} is a flag; put --flag before it`;
      const used = [...stage.images, ...chartKeysOf(stage)];
      const meant = meantPin(repository, used);
      const known = used.length > 0 ? `it has ${used.join(', ')}` : 'its code never calls stage.image()';
      return `stage ${stage.name} uses no image ${used.length > stage.images.length ? 'or chart ' : ''}${repository}; ${meant ? `did you mean ${meant}?` : known}`;
    });
  for (const [name, version] of versions) if (!isImageVersion(version)) faults.push(noTag(name, version));
  if (faults.length > 0) throw new UserError(faults.join('\n'));

  return (pins) => {
    const changes = [...versions].map(([name, to]) => ({ name, from: getKey(pins.images, name), to }));
    for (const { name, to } of changes) setKey(pins.images, name, to);
    return changes;
  };
}

/** Pins each of the stage's builds to its ref's commit, and drops pins that no build uses. It is all or nothing. */
async function pinBuilds(stage: PinnedStage): Promise<PinEdit> {
  const own = stage.builds.filter(({ ref, sources }) => !sources && !isCommit(ref));
  // Only `promote` changes these.
  const promoted = new Set(stage.builds.flatMap(({ key, sources }) => (sources ? key : [])));
  const builds = await resolveAll(own);
  return (pins) =>
    [...new Set([...own.map(({ key }) => key), ...Object.keys(pins.builds)])].map((name) => {
      const from = getKey(pins.builds, name);
      const to = promoted.has(name) ? from : builds.get(name);
      if (to) setKey(pins.builds, name, to);
      else delete pins.builds[name];
      return { name, from: buildPinText(from), to: buildPinText(to) };
    });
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
