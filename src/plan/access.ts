import { CONNECTION, GRANTED_TO, ISOLATED, isSyncSupport, lastingNameOf } from '../assembly/annotations';
import { addToSet, mapsIn } from '../base/data';
import { annotationOf } from '../k8s/manifest';
import type { PolicyRule } from '../k8s/types';
import { podsOf } from '../kinds/pods';
import type { Pair, StackState } from './states';

// The connections and rights that a commit opens and closes, in words.

/** A stack's connections, each with the isolated workloads whose policies let it through. */
function connectionsIn({ manifests }: StackState): Map<string, Set<string>> {
  const connections = new Map<string, Set<string>>();
  for (const policy of manifests) {
    for (const words of annotationOf(policy, CONNECTION)?.match(/.+/g) ?? [])
      addToSet(connections, `the connection from ${words}`, policy.spec?.podSelector?.matchLabels?.[ISOLATED]);
  }
  return connections;
}

/** Each resource that a stack's roles give rights on, with its verbs. */
function rightsIn({ manifests }: StackState): Map<string, Set<string>> {
  const rights = new Map<string, Set<string>>();
  for (const manifest of manifests) {
    const holder = annotationOf(manifest, GRANTED_TO);
    const where = manifest.metadata.namespace ? '' : ' in the whole cluster';
    for (const { verbs, resources = [], resourceNames = [] } of mapsIn<PolicyRule>(holder ? manifest.rules : [])) {
      for (const verb of verbs)
        addToSet(rights, `the right of ${holder} on ${[...resources, ...resourceNames].join(' ')}${where}`, verb);
    }
  }
  return rights;
}

function beyond(some: Map<string, Set<string>>, others: Map<string, Set<string>>): string[] {
  const lines = [...some].flatMap(([what, verbs]) => {
    const more = [...verbs].filter((verb) => !others.get(what)?.has(verb));
    return more.length === 0 ? [] : `${what} to ${more.join(', ')}`;
  });
  return lines.sort();
}

/** Each workload by its title, with the label of its pods if they are isolated. */
const isolatedIn = ({ manifests, stage }: StackState): Map<string, string | undefined> =>
  new Map(
    manifests.flatMap((manifest) => {
      const pods = isSyncSupport(manifest) ? undefined : podsOf(manifest, stage.kinds);
      return pods ? [[`${manifest.kind} ${lastingNameOf(manifest)}`, pods.metadata?.labels?.[ISOLATED]] as const] : [];
    }),
  );

export function accessNotes({ before, after }: Pair<StackState>): string[] {
  const [wereIsolated, areIsolated] = [isolatedIn(before), isolatedIn(after)];
  const switched = [...areIsolated].filter(
    ([title, label]) => wereIsolated.has(title) && !wereIsolated.get(title) !== !label,
  );
  const labels = new Set(switched.map(([title, label]) => label ?? wereIsolated.get(title)));
  const [had, has] = [connectionsIn(before), connectionsIn(after)];
  // A policy that comes or goes with the isolation of its pods lets through what is open without it.
  const onlyIn = (some: typeof had, others: typeof had): { line: string; isOpenAnyway: boolean }[] =>
    [...some.keys()]
      .filter((line) => !others.has(line))
      .sort()
      .map((line) => ({ line, isOpenAnyway: [...some.get(line)!].some((label) => labels.has(label)) }));
  const [was, is] = [rightsIn(before), rightsIn(after)];
  return [
    ...switched.map(([title, label]) =>
      label
        ? `isolates ${title}, which then reaches only DNS and what it uses`
        : `opens all connections of ${title}, which is no longer isolated`,
    ),
    ...onlyIn(has, had).map(({ line, isOpenAnyway }) => `${isOpenAnyway ? 'allows' : 'opens'} ${line}`),
    ...beyond(is, was).map((line) => `opens ${line}`),
    ...onlyIn(had, has).flatMap(({ line, isOpenAnyway }) => (isOpenAnyway ? [] : `closes ${line}`)),
    ...beyond(was, is).map((line) => `closes ${line}`),
  ];
}
