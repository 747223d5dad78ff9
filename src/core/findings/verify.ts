import type { IConstruct } from 'constructs';
import { BUILT_IN_CHECKS, runChecks } from '../../checks/run';
import { nameOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import type { App } from '../app';
import { authorOf, locationOf, pathOf } from '../origin';
import { OWN_CHECKS, type Problem, RETIRED_CHECKS } from '../problems';
import { MANIFEST_SET } from '../releases';
import type { Rendered } from '../render';
import { checksOf, runCustom } from './custom-checks';
import { checkSuppression } from './findings';
import { mistypedKinds } from './mistyped-kinds';
import { inPropTerms } from './prop-names';

/** Runs our checks and the user's on the final objects. */
export function verify(app: App, rendered: Rendered): Problem[] {
  const { stages, sources, suppressions } = rendered;
  const custom = stages.flatMap(({ construct }) => checksOf(construct));
  const binding = new Set(custom.flatMap(({ id, suppressible }) => (suppressible === false ? id : [])));
  const placeOf = (manifest: Manifest): string => {
    const source = sources.get(manifest) ?? app;
    const location = locationOf(source);
    return `${pathOf(authorOf(source))}${location ? ` (${location})` : ''}`;
  };
  const known = new Set([
    ...[...BUILT_IN_CHECKS, ...(app._props.checks ?? []), ...custom].map(({ id }) => id),
    ...OWN_CHECKS.error,
    ...OWN_CHECKS.warning,
    ...RETIRED_CHECKS,
  ]);

  // An object that could not be rendered is missing, and what the checks said of the gap would mislead.
  const hasUnrenderedObjects = rendered.problems.some(
    ({ check, leavesNoGap }) => !leavesNoGap && (check === 'value' || check === 'construct'),
  );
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
    ...stages.flatMap((stage) => checksOf(stage.construct).flatMap((check) => runCustom(check, stage, sources))),
    ...suppressions.flatMap(({ source, suppression }) => checkSuppression(source, suppression, known, binding)),
  ];
}

/** A Secret often holds only configuration. A suppression on its whole chart or stack would let a real secret through. */
function howToAccept(manifest: Manifest, { node: { scope } }: IConstruct): string {
  const isInSet = scope && MANIFEST_SET in scope;
  const target = isInSet ? `chart.get('${manifest.kind}', '${nameOf(manifest)}')` : 'construct';
  const which = isInSet ? 'where chart is its HelmChart or Include' : 'on the construct that makes it';
  return `. If it is no secret, accept this one object with suppress(${target}, 'secret-value', 'the reason'), ${which}`;
}
