import * as path from 'node:path';
import type { Changes } from '../assembly/publish';
import type { UserError } from '../base/errors';
import { plural } from '../base/text';
import { formatFindings } from './findings/text';
import type { Finding } from './findings/findings';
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
}
