import * as fs from 'node:fs';
import * as path from 'node:path';
import { compareText, isPlainMap } from '../k8s/data';
import { decodeText } from '../k8s/read/text';
import { UserError, codeOf, messageOf } from '../k8s/user-error';

export interface BuildPin {
  readonly ref: string;
  readonly commit: string;
}

/** The versions that a stage runs. */
export interface Pins {
  /** A tag or digest for each repository. */
  readonly images: Record<string, string>;
  /** By `<stack>/<name>`. */
  readonly builds: Record<string, BuildPin>;
}

function pinsFile(dir: string, stage: string): string {
  return path.join(dir, `${stage}.json`);
}

/** Whether the text is a tag, a digest, or `<tag>@<digest>`. */
export function isImageVersion(text: string): boolean {
  return /^(?:\w[\w.-]{0,127}|(?:\w[\w.-]{0,127}@)?(?:sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}))$/.test(text);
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
    if (codeOf(error) === 'ENOENT') return { images: {}, builds: {} };
    throw new UserError(`${path.relative('.', file)}: ${messageOf(error)}`);
  }
}

function parsePins(text: string): Pins {
  const data = text.trim() === '' ? {} : parseJson(text);
  if (!isPlainMap(data)) throw new UserError('this must be a map with "images" and "builds"');
  const { images = {}, builds = {}, ...others } = data;
  if (!isPlainMap(images) || !isPlainMap(builds)) throw new UserError('"images" and "builds" must be maps');

  const faults = Object.keys(others).map((key) => `"${key}" is not known here; pins go under "images" or "builds"`);
  for (const [repository, version] of Object.entries(images)) {
    if (typeof version !== 'string') faults.push(`the tag of ${repository} must be text; put it in quotes`);
    else if (!isImageVersion(version)) {
      faults.push(
        `${JSON.stringify(version)} of ${repository} is no tag or digest; write one like "1.4.2" or "sha256:…"`,
      );
    }
  }
  for (const [key, pin] of Object.entries(builds)) {
    const { ref, commit } = isPlainMap(pin) ? pin : { ref: undefined, commit: undefined };
    if (typeof ref !== 'string' || typeof commit !== 'string' || !/^(?:[0-9a-f]{40}|[0-9a-f]{64})$/.test(commit)) {
      faults.push(`build ${key} needs a "ref" and a full "commit"; remove it and run "cdk8s-stages pin"`);
    }
  }
  if (faults.length > 0) throw new UserError(faults.join('\n'));
  return { images, builds } as Pins;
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

/** Replaces a stage's file whole. */
export function writePins(dir: string, stage: string, { images, builds }: Pins): void {
  const sorted = (map: object): object => Object.fromEntries(Object.entries(map).sort(([a], [b]) => compareText(a, b)));
  const data = { images: sorted(images), builds: Object.keys(builds).length > 0 ? sorted(builds) : undefined };
  const file = pinsFile(dir, stage);
  const draft = `${file}.${process.pid}.tmp`;
  try {
    fs.mkdirSync(dir, { recursive: true });
    fs.writeFileSync(draft, `${JSON.stringify(data, undefined, 2)}\n`);
    fs.renameSync(draft, file);
  } catch (error) {
    if (fs.existsSync(draft)) fs.rmSync(draft);
    throw new UserError(`${path.relative('.', file)} cannot be written: ${messageOf(error)}`);
  }
}
