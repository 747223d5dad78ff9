// The warning `unknown-kind`. It is no check of src/checks, which see only those of the App's `crds` that are in use.
import { typoBetween } from '../../checks/typos';
import { likewise } from '../../checks/wording';
import { groupOfType, typeOf } from '../../k8s/manifest';
import { OPERATOR_TYPES, isCustom } from '../../kinds';
import { CRD, definedType } from '../../kinds/extensions';
import type { App } from '../app';
import type { Problem } from '../problems';
import type { Rendered } from '../render';

/**
 * Objects, and entries of the App's `kinds`, whose type is a typo of a known one. A type that is only unknown is fine,
 * since a cluster has CRDs that the app does not. `refused` has the objects whose type has an error already.
 */
export function mistypedKinds(app: App, { stages, sources }: Rendered, refused: ReadonlySet<unknown>): Problem[] {
  const stacks = stages.flatMap((stage) => stage.stacks);
  const known = new Set([...app._crds.map(({ type }) => type), ...OPERATOR_TYPES]);
  const used = new Set<string>();
  for (const { manifests } of stacks) {
    for (const manifest of manifests) {
      const type = typeOf(manifest);
      used.add(type);
      if (type === CRD) known.add(definedType(manifest) ?? CRD);
    }
  }

  const problems: Problem[] = [];
  const warning = { severity: 'warning', check: 'unknown-kind' } as const;
  const entries = app._kinds.map(({ type }) => type);
  for (const type of entries) if (used.has(type)) known.add(type);
  for (const type of entries.filter((entry) => !known.has(entry))) {
    const meant = meantBy(type, [...known, ...used]);
    if (!meant) continue;
    const otherwise = known.has(meant) ? '' : ' If the entry is right, correct the objects of that type';
    const message = `kinds: ${type} matches no object or CRD, so it has no effect; did you mean ${meant}?${otherwise}`;
    problems.push({ ...warning, source: app, message });
  }

  for (const type of [...used].filter((other) => isCustom(other) && !known.has(other))) {
    const meant = meantBy(type, [...known]);
    if (!meant) continue;
    const group = groupOfType(meant);
    const fix = group === groupOfType(type) ? meant.slice(0, -group.length - 1) : `the API group ${group}`;
    for (const { manifests } of stacks) {
      const [first, ...others] = manifests.filter((own) => typeOf(own) === type && !refused.has(own));
      if (!first) continue;
      const message = `no CRD of ${type} is known${likewise(others)}; did you mean ${fix}?`;
      problems.push({ ...warning, source: sources.get(first) ?? app, object: first, message });
    }
  }
  return problems;
}

function meantBy(type: string, candidates: readonly string[]): string | undefined {
  return candidates.find((other) => typoBetween(type, other));
}
