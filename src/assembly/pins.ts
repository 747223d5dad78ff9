import * as fs from 'node:fs';
import * as path from 'node:path';
import { compareText, isPlainMap } from '../base/data';
import { UserError, codeOf, messageOf } from '../base/errors';
import { decodeText } from '../k8s/read/text';

export interface BuildPin {
  readonly ref: string;
  readonly commit: string;
  /** In a stage with `buildsFrom`: the tag of the image that was built from the commit. */
  readonly tag?: string;
  /** Where that image was when it was promoted: a repository, or `IN_STREAM`. */
  readonly output?: string;
  /** The image that the source ran under that tag, if `promote --verify` looked. */
  readonly digest?: string;
}

export const IN_STREAM = 'ImageStream';

export interface ChartPin {
  readonly version: string;
  /** Of the archive's bytes: `sha256:…`. */
  readonly digest: string;
}

/**
 * Format 1 has no `formatVersion`, no charts and no tags of builds. Format 2 has no `output` or `digest` of builds.
 * Format 3 has no flags.
 */
const FORMAT_VERSIONS: readonly unknown[] = [1, 2, 3, 4];

/** The versions that a stage runs. */
export interface Pins {
  /** A tag or digest for each repository. */
  readonly images: Record<string, string>;
  /** By `<stack>/<name>`. */
  readonly builds: Record<string, BuildPin>;
  /** By the chart's address: `oci://…/<name>`, or `<repo>/<name>`. */
  readonly charts: Record<string, ChartPin>;
  /** By name. One that is left out is false. */
  readonly flags: Record<string, boolean>;
}

export const noPins = (): Pins => ({ images: {}, builds: {}, charts: {}, flags: {} });

/** Whether the text can name a flag, in a pins file and on a command line. */
export function isFlagName(text: unknown): text is string {
  return typeof text === 'string' && /^[\w@][\w@./-]*$/.test(text);
}

type PinsToWrite = Pick<Pins, 'images' | 'builds'> & Partial<Pins>;

export function pinsFile(dir: string, stage: string): string {
  return path.join(dir, `${stage}.json`);
}

/** Whether the text is a tag, a digest, or `<tag>@<digest>`. */
export function isImageVersion(text: unknown): boolean {
  return (
    typeof text === 'string' &&
    /^(?:\w[\w.-]{0,127}|(?:\w[\w.-]{0,127}@)?(?:sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}))$/.test(text)
  );
}

/** Whether the text is one version of a chart, and no range. */
export function isChartVersion(text: unknown): text is string {
  return typeof text === 'string' && /^v?\d+\.\d+\.\d+(?:-[\dA-Za-z.-]+)?(?:\+[\dA-Za-z.-]+)?$/.test(text);
}

/** Whether a git ref is a commit's full hash. */
export function isCommit(ref: unknown): ref is string {
  return typeof ref === 'string' && /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/.test(ref);
}

export function pinnedImage(repository: string, version: string): string {
  return `${repository}${/^sha\d+:/.test(version) ? '@' : ':'}${version}`;
}

/** A stage's pins; none if it has no file. */
export function readPins(dir: string, stage: string): Pins {
  const file = pinsFile(dir, stage);
  try {
    return parsePins(decodeText(fs.readFileSync(file)));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return noPins();
    throw new UserError(`${path.relative('.', file)}: ${messageOf(error)}`);
  }
}

function parsePins(text: string): Pins {
  const data = text.trim() === '' ? {} : parseJson(text);
  if (!isPlainMap(data)) throw new UserError('this must be a map with "images", "builds", "charts" or "flags"');
  const { formatVersion = 1, images = {}, builds = {}, charts = {}, flags = {}, ...others } = data;
  if (typeof formatVersion !== 'number') throw new UserError('"formatVersion" must be a number, with no quotes');
  if (!FORMAT_VERSIONS.includes(formatVersion)) {
    throw new UserError(`this release cannot read format ${JSON.stringify(formatVersion)}; upgrade cdk8s-stages`);
  }
  if (!isPlainMap(images) || !isPlainMap(builds) || !isPlainMap(charts) || !isPlainMap(flags)) {
    throw new UserError('"images", "builds", "charts" and "flags" must be maps');
  }

  const faults = Object.keys(others).map(
    (key) => `"${key}" is not known here; pins go under "images", "builds", "charts" or "flags"`,
  );
  for (const [repository, version] of Object.entries(images)) {
    if (typeof version !== 'string') faults.push(`the tag of ${repository} must be text; put it in quotes`);
    else if (!isImageVersion(version)) {
      faults.push(
        `${JSON.stringify(version)} of ${repository} is no tag or digest; write one like "1.4.2" or "sha256:…"`,
      );
    }
  }
  for (const [key, pin] of Object.entries(builds)) {
    const { ref, commit, tag, output = '', digest }: Record<string, unknown> = isPlainMap(pin) ? pin : {};
    if (typeof ref !== 'string' || !isCommit(commit)) {
      faults.push(`build ${key} needs a "ref" and a full "commit"; remove it and run "cdk8s-stages pin"`);
    } else if (tag !== undefined && (typeof tag !== 'string' || !/^[0-9a-f]{12}$/.test(tag))) {
      faults.push(`${JSON.stringify(tag)} is no tag that build ${key} makes; remove it and run "cdk8s-stages promote"`);
    } else if (typeof output !== 'string' || (digest !== undefined && !isDigest(digest))) {
      faults.push(`build ${key} has an invalid "output" or "digest"; remove it and run "cdk8s-stages promote"`);
    }
  }
  for (const [address, pin] of Object.entries(charts)) {
    const { version, digest }: Record<string, unknown> = isPlainMap(pin) ? pin : {};
    if (!isChartVersion(version) || !isDigest(digest)) {
      faults.push(`chart ${address} needs a "version" and a "digest"; remove it and run "cdk8s-stages pin"`);
    }
  }
  for (const [name, value] of Object.entries(flags)) {
    if (typeof value !== 'boolean')
      faults.push(`flag ${name} is ${JSON.stringify(value)}; write true or false, with no quotes`);
  }
  if (faults.length > 0) throw new UserError(faults.join('\n'));
  return { images, builds, charts, flags } as Pins;
}

function isDigest(text: unknown): boolean {
  return typeof text === 'string' && /^sha256:[0-9a-f]{64}$/.test(text);
}

function parseJson(text: string): unknown {
  const lineAt = (offset: number): number => text.slice(0, offset).split('\n').length;
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    const conflict = /^<{7}/m.exec(text);
    if (conflict) throw new UserError(`line ${lineAt(conflict.index)} is a merge conflict; resolve it`);
    const [cause = '', offset] = messageOf(error).split(/ in JSON at position (\d+)/);
    const where = offset ? ` on line ${lineAt(Number(offset))}` : '';
    throw new UserError(
      `this is not JSON${where} (${cause.replace(/\s+/g, ' ')}); JSON has no comments or last commas`,
    );
  }
  // A merge can leave a key twice, and JSON.parse would silently take the later one.
  const open: Set<string>[] = [];
  for (const { 0: token, 1: key, 2: colon, index } of text.matchAll(/("(?:[^"\\]|\\.)*")(\s*:)?|[{}]/g)) {
    if (token === '{') open.push(new Set());
    else if (token === '}') open.pop();
    else if (key && colon) {
      if (open.at(-1)?.has(key)) throw new UserError(`line ${lineAt(index)} gives ${key} a second time; keep one`);
      open.at(-1)?.add(key);
    }
  }
  return data;
}

/**
 * The text of a stage's file. Git merges two changes only if a line stands between them, so pins are set apart by blank
 * lines, which Prettier keeps.
 */
export function formatPins({ images, builds, charts = {}, flags = {} }: PinsToWrite): string {
  const sorted = (map: object): object => Object.fromEntries(Object.entries(map).sort(([a], [b]) => compareText(a, b)));
  const ifAny = (map: object): object | undefined => (Object.keys(map).length > 0 ? sorted(map) : undefined);
  // An earlier release would ignore these fields and run another image, so it must refuse the file.
  const namesImage = Object.values(builds).some(({ output, digest }) => output ?? digest);
  const data = {
    formatVersion: ifAny(flags) ? 4 : namesImage ? 3 : 2,
    images: sorted(images),
    builds: ifAny(builds),
    charts: ifAny(charts),
    flags: ifAny(flags),
  };
  return `${JSON.stringify(data, undefined, 2).replace(/,\n(?= {4}")/g, ',\n\n')}\n`;
}
