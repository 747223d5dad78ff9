import * as fs from 'node:fs';
import * as path from 'node:path';
import type { IConstruct } from 'constructs';
import type { JournalEntry } from '../assembly/journal';
import { unpublish } from '../assembly/publish';
import { messageOf } from '../base/errors';
import type { App } from './app';
import { toFindings } from './findings/findings';
import type { Problem } from './problems';
import { printFindings } from './synth-output';

/** What each App had at its last synth. */
const synthesized = new Map<App, Set<IConstruct>>();
const published: { readonly dist: string; readonly journal: readonly JournalEntry[] }[] = [];

/**
 * Takes a synth back if the program goes on to make a construct, or fails. A missing `await` is enough for that, and
 * Argo CD would prune whatever dist/ lacks.
 */
export function guardUntilExit(app: App, dist: string, journal: readonly JournalEntry[]): void {
  if (!isProjectsSynth(app)) return;
  if (synthesized.size === 0) process.once('exit', onExit);
  synthesized.set(app, new Set(app.node.findAll()));
  if (journal.length > 0) published.unshift({ dist: path.resolve(dist), journal });
}

/** With no command, the process may be a test that goes on with its App. Its output is then in a folder of its own. */
function isProjectsSynth(app: App): boolean {
  if (app._request || process.env.CDK8S_OUTDIR) return true;
  return path.resolve(app.outdir).startsWith(process.cwd() + path.sep) && fs.existsSync('cdk8s.yaml');
}

function onExit(code: number): void {
  const findings = toFindings([...synthesized].flatMap(([app, known]) => lateConstructs(app, known)));
  if (findings.length === 0 && code === 0) return;
  printFindings(findings);
  process.exitCode = code || 1;
  try {
    for (const { dist, journal } of published) unpublish(dist, [journal]);
    const folders = new Set(published.map(({ dist }) => path.relative('.', dist)));
    for (const dist of folders)
      process.stderr.write(`The app failed after app.synth(), so ${dist} is back as it was.\n`);
  } catch (error) {
    process.stderr.write(`error  ${messageOf(error)}\n`);
  }
}

function lateConstructs(app: App, known: ReadonlySet<IConstruct>): Problem[] {
  const message =
    'was made after app.synth(), so dist/ would lack it; call synth() last, and await what makes constructs';
  return app.node
    .findAll()
    .filter((construct) => !known.has(construct) && known.has(construct.node.scope!))
    .map((source) => ({ severity: 'error', check: 'after-synth', source, message }));
}
