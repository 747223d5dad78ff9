import * as fs from 'node:fs';
import * as path from 'node:path';
import { PART, isSyncSupport } from '../assembly/annotations';
import { type Named, firstIdOf } from '../assembly/assembly';
import type { Changes } from '../assembly/publish';
import type { UserError } from '../base/errors';
import { plural } from '../base/text';
import { DEFAULT_HOOK_IMAGES } from '../hooks/settings';
import { parseManifests } from '../k8s/read/parse';
import type { Finding } from './findings/findings';
import { formatFindings } from './findings/text';
import { showIfUncaught } from './refusal';

export function printFindings(findings: readonly Finding[]): void {
  process.stderr.write(formatFindings(findings, process.stderr));
}

/** Prints the error, or the findings behind it, unless the program catches it. */
export function printIfUncaught(error: UserError, cause?: { findings: readonly Finding[]; summary: string }): void {
  const text = cause ? formatFindings(cause.findings, process.stderr) + cause.summary : `error  ${error.message}`;
  showIfUncaught(error, text);
}

/** The result of `synth --check`. */
export function printComparison(dist: string, { added, changed, removed }: Changes, objects: number): void {
  const lines = Object.entries({ missing: added, differs: changed, unwanted: removed }).flatMap(([state, files]) =>
    files.map((file) => `${state.padEnd(8)}  ${path.join(dist, file)}\n`),
  );
  process.stdout.write(lines.join('') || `${dist} is up to date: ${plural(objects, 'object')}\n`);
}

/** The result of a synth that published. */
export function printSummary(
  stream: NodeJS.WriteStream,
  dist: string,
  { added, changed, removed }: Changes,
  objects: number,
  stages: number,
): void {
  const counts = `${added.length} added, ${changed.length} changed, ${removed.length} removed`;
  stream.write(`${dist}: ${plural(objects, 'object')} in ${plural(stages, 'stage')}; files: ${counts}\n`);
  for (const [prop, image] of Object.entries(DEFAULT_HOOK_IMAGES)) {
    const file = firstHookOf(image, dist, added);
    if (!file) continue;
    const fix = `a stage's hookImages.${prop} replaces it`;
    stream.write(`note  ${path.join(dist, file)} is a hook Job that runs the public image ${image}; ${fix}\n`);
  }
}

/** A new file with a hook of ours that runs the image, unless a file that dist/ had before has one too. */
function firstHookOf(image: string, dist: string, added: readonly string[]): string | undefined {
  const runsImage = (file: string): boolean => {
    if (!/^manifests\/.*\/job\.[^/]*\.yaml$/.test(file)) return false;
    const text = fs.readFileSync(path.join(dist, file), 'utf8');
    if (!text.includes(image) || !text.includes(PART)) return false;
    return parseManifests(text, file).objects.some(({ manifest }) => isSyncSupport(manifest));
  };
  const first = added.find(runsImage);
  if (!first) return undefined;
  const isNew = new Set(added);
  const all = fs.readdirSync(dist, { recursive: true, encoding: 'utf8' }).map((file) => file.replaceAll(path.sep, '/'));
  return all.some((file) => !isNew.has(file) && runsImage(file)) ? undefined : first;
}

/** A pin's synth writes every edit of the code too, and those would be committed as a part of the release. */
export function printOtherStages({ added, changed, removed }: Changes, stages: readonly Named[], pinned: string): void {
  const folders = new Set([...added, ...changed, ...removed].map((file) => file.split('/')[1]));
  const others = stages
    .filter((stage) => stage.name !== pinned && folders.has(firstIdOf(stage)))
    .map(({ name }) => name);
  if (others.length > 0)
    process.stdout.write(
      `note  files of ${others.join(', ')} have changed too; read "cdk8s-stages plan" before you commit\n`,
    );
}
