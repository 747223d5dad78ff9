import type { IConstruct } from 'constructs';
import { plural } from '../base/text';
import type { App } from './app';
import { toFindings } from './findings';
import type { Problem } from './problems';
import { printFindings } from './synth-output';

const synthesized = new WeakMap<App, Set<IConstruct>>();

/**
 * Names, as the process ends, what the app got after its last synth. A missing `await` is enough for that, and Argo CD
 * would prune whatever dist/ lacks.
 */
export function reportLateConstructs(app: App): void {
  if (!synthesized.has(app)) process.once('exit', () => report(app));
  synthesized.set(app, new Set(app.node.findAll()));
}

function report(app: App): void {
  const known = synthesized.get(app)!;
  const late = app.node.findAll().filter((construct) => !known.has(construct) && known.has(construct.node.scope!));
  const message = 'was made after app.synth(), so dist/ lacks it; call synth() last, and await what makes constructs';
  const findings = toFindings(
    late.map((source): Problem => ({ severity: 'warning', check: 'after-synth', source, message })),
  );
  printFindings(findings);
  if (findings.length === 0 || !app._request?.strict) return;
  process.stderr.write(`error  ${plural(findings.length, 'warning')} under --strict\n`);
  process.exitCode = 1;
}
