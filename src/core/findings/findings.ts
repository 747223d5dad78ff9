import type { IConstruct } from 'constructs';
import { nearest } from '../../base/text';
import { titleOf } from '../../k8s/manifest';
import { withoutSecrets } from '../../k8s/secrets';
import { authorOf, locationOf, pathOf } from '../origin';
import { OWN_CHECKS, type Problem, SUPPRESSION, type Suppression } from '../problems';
import { Stack } from '../stack';

/** Something wrong, or probably wrong, with the app. */
export interface Finding {
  /** An error fails the synth. A warning does so only with `--strict`. */
  readonly severity: 'error' | 'warning';
  /** The check's id, which `suppress` takes. */
  readonly check: string;
  /** The construct's path, as in `prod/shop/api`. */
  readonly path: string;
  /** What is wrong, and the fix. */
  readonly message: string;
  /** The line of your code, as in `src/stacks/shop.ts:14`. */
  readonly location?: string;
}

/** A finding with the parts of its message, by which those of one mistake are told to be alike. */
export interface DetailedFinding extends Finding {
  readonly parts?: {
    /** Of the object, as in `Deployment api`. */
    readonly title?: string;
    /** The message after the title. */
    readonly text: string;
    /** The object's name and namespace. */
    readonly names: readonly (string | undefined)[];
  };
}

const FATAL: readonly string[] = OWN_CHECKS.fatal;

/** Drops what is suppressed or said twice, and places the rest in the user's code. Errors come first. */
export function toFindings(problems: readonly Problem[]): DetailedFinding[] {
  const findings = new Map<string, DetailedFinding>();
  for (const { severity, check, source, object, message: said, at, isBinding } of problems) {
    if (!isBinding && !FATAL.includes(check) && isSuppressed(source, check)) continue;
    const path = pathOf(authorOf(source));
    const [title, text] = [object && withoutSecrets(titleOf(object)), withoutSecrets(said)];
    const message = title ? `${title}: ${text}` : text;
    const names = [object?.metadata.name, object?.metadata.namespace ?? Stack._find(source)?.namespace];
    const location = locationOf(source, at);
    findings.set(`${path} ${check} ${message}`, {
      severity,
      check,
      path,
      message,
      location,
      parts: { title, text, names },
    });
  }
  return [...findings.values()].sort((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'));
}

function isSuppressed(source: IConstruct, check: string): boolean {
  return source.node.scopes.some(({ node }) =>
    node.metadata.some(({ type, data }) => type === SUPPRESSION && (data as Suppression).check === check),
  );
}

/** A warning for a suppression that can silence nothing. */
export function checkSuppression(
  source: IConstruct,
  { check, at }: Suppression,
  known: ReadonlySet<string>,
  binding: ReadonlySet<string>,
): Problem[] {
  // A library's warning has a slash, and is known only where it applies.
  const near = known.has(check) ? undefined : nearest(check, known);
  if (!binding.has(check) && (known.has(check) || (String(check).includes('/') && !near?.includes('/')))) return [];
  const why = binding.has(check)
    ? 'its author does not allow that'
    : FATAL.includes(check) && 'nothing right could be written';
  const message = why
    ? `"${check}" cannot be suppressed, since ${why}; fix what it reports`
    : `there is no check "${check}" to suppress; ${near ? `did you mean "${near}"?` : 'use the id in brackets'}`;
  return [{ severity: 'warning', check: 'unknown-check', source, message, at }];
}
