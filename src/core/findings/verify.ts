import type { IConstruct } from 'constructs';
import { UserError, messageOf } from '../../base/errors';
import { BUILT_IN_CHECKS, runChecks } from '../../checks/run';
import { nameOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import type { App } from '../app';
import type { EnvStage } from '../env-stage';
import { authorOf, locationOf, pathOf } from '../origin';
import { OWN_CHECKS, type Problem, RETIRED_CHECKS } from '../problems';
import { MANIFEST_SET } from '../releases';
import type { Rendered } from '../render';
import type { Stack } from '../stack';
import { copy } from '../values';
import { checkSuppression } from './findings';
import { mistypedKinds } from './mistyped-kinds';
import { inPropTerms } from './prop-names';

/** What a check of your own sees. */
export interface CheckContext {
  readonly stage: EnvStage;
  readonly stack: Stack;
  /** The stack's final objects. They are copies: to change objects, use `transforms`. */
  readonly manifests: readonly Manifest[];
  /** Says what is wrong with one of `manifests`, and the fix. */
  report(manifest: Manifest, message: string): void;
}

/** A rule of your own, run once for each stack. */
export interface Check {
  /** What findings show and `suppress` takes. */
  readonly id: string;
  readonly severity: 'error' | 'warning';
  run(context: CheckContext): void;
}

/** Runs our checks and the user's on the final objects. */
export function verify(app: App, rendered: Rendered): Problem[] {
  const { stages, sources, suppressions } = rendered;
  const custom = app._props.checks ?? [];
  const placeOf = (manifest: Manifest): string => {
    const source = sources.get(manifest) ?? app;
    const location = locationOf(source);
    return `${pathOf(authorOf(source))}${location ? ` (${location})` : ''}`;
  };
  const known = new Set([
    ...[...BUILT_IN_CHECKS, ...custom].map(({ id }) => id),
    ...OWN_CHECKS.error,
    ...OWN_CHECKS.warning,
    ...RETIRED_CHECKS,
  ]);

  // An object that could not be rendered is missing, and what the checks said of the gap would mislead.
  const hasUnrenderedObjects = rendered.problems.some(({ check }) => check === 'value' || check === 'construct');
  const results = runChecks(stages, placeOf);
  const refused = new Set(results.flatMap(({ check, manifest }) => (check.id === 'api-version' ? [manifest] : [])));
  return [
    ...results
      .filter(({ check, severity = check.severity }) => !hasUnrenderedObjects || severity === 'error')
      .map((result): Problem => {
        const { check, manifest, severity = check.severity } = result;
        if (!manifest) return { severity, check: check.id, source: app, message: result.problem };
        const source = sources.get(manifest) ?? app;
        const otherwise = check.id === 'secret-value' && severity === 'error' ? howToAccept(manifest, source) : '';
        const message = `${inPropTerms(result, manifest, source)}${otherwise}`;
        return { severity, check: check.id, source, object: manifest, message };
      }),
    ...(hasUnrenderedObjects ? [] : mistypedKinds(app, rendered, refused)),
    ...custom.flatMap((check) => runCustom(check, rendered)),
    ...suppressions.flatMap(({ source, suppression }) => checkSuppression(source, suppression, known)),
  ];
}

/** A Secret often holds only configuration. A suppression on its whole chart or stack would let a real secret through. */
function howToAccept(manifest: Manifest, { node: { scope } }: IConstruct): string {
  const isInSet = scope && MANIFEST_SET in scope;
  const target = isInSet ? `chart.get('${manifest.kind}', '${nameOf(manifest)}')` : 'construct';
  const which = isInSet ? 'where chart is its HelmChart or Include' : 'on the construct that makes it';
  return `. If it is no secret, accept this one object with suppress(${target}, 'secret-value', 'the reason'), ${which}`;
}

function runCustom(check: Check, { stages, sources }: Rendered): Problem[] {
  const problems: Problem[] = [];
  for (const { construct: stage, stacks } of stages) {
    for (const { construct: stack, manifests } of stacks) {
      const copies = new Map<Manifest, IConstruct>(
        manifests.map((manifest) => [copy(manifest), sources.get(manifest)!]),
      );
      const report = (manifest: Manifest, message: string): void => {
        const source = copies.get(manifest);
        const object = source && manifest;
        problems.push({ severity: check.severity, check: check.id, source: source ?? stack, object, message });
      };
      try {
        const result: unknown = check.run({ stage, stack, manifests: [...copies.keys()], report });
        if (result instanceof Promise) throw new UserError('it is async, and synth does not wait for it');
      } catch (error) {
        const message = `the check "${check.id}" failed: ${messageOf(error)}`;
        problems.push({
          severity: 'error',
          check: 'construct',
          source: stack,
          message,
          at: error as Error | undefined,
        });
      }
    }
  }
  return problems;
}
