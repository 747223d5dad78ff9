import { CONNECTION, GRANTED_TO, ISOLATED, isSyncSupport, lastingNameOf } from '../assembly/annotations';
import { addToSet, mapsIn } from '../base/data';
import { annotationOf } from '../k8s/manifest';
import type { Manifest, PolicyRule } from '../k8s/types';
import { podsOf } from '../kinds/pods';
import type { Pair, StackState } from './states';

// The connections and rights that a commit opens and closes, in words.

/** What a stack's policies and roles allow: each connection with no verb, and each resource with its verbs. */
function allowedBy(manifests: readonly Manifest[]): Map<string, Set<string>> {
  const allowed = new Map<string, Set<string>>();
  for (const manifest of manifests) {
    const [connection, holder] = [annotationOf(manifest, CONNECTION), annotationOf(manifest, GRANTED_TO)];
    if (connection && manifest.spec?.policyTypes?.length === 1)
      addToSet(allowed, `the connection from ${connection}`, '');
    const where = manifest.metadata.namespace ? '' : ' in the whole cluster';
    for (const { verbs, resources = [], resourceNames = [] } of mapsIn<PolicyRule>(holder ? manifest.rules : [])) {
      for (const verb of verbs)
        addToSet(allowed, `the right of ${holder} on ${[...resources, ...resourceNames].join(' ')}${where}`, verb);
    }
  }
  return allowed;
}

function beyond(some: Map<string, Set<string>>, others: Map<string, Set<string>>): string[] {
  const lines = [...some].flatMap(([what, verbs]) => {
    const more = [...verbs].filter((verb) => !others.get(what)?.has(verb));
    return more.length === 0 ? [] : [what, more.join(', ')].filter(Boolean).join(' to ');
  });
  return lines.sort();
}

const isolatedIn = ({ manifests, stage }: StackState): Map<string, boolean> =>
  new Map(
    manifests.flatMap((manifest) => {
      const pods = isSyncSupport(manifest) ? undefined : podsOf(manifest, stage.kinds);
      return pods
        ? [[`${manifest.kind} ${lastingNameOf(manifest)}`, pods.metadata?.labels?.[ISOLATED] !== undefined] as const]
        : [];
    }),
  );

export function accessNotes({ before, after }: Pair<StackState>): string[] {
  const [was, is] = [allowedBy(before.manifests), allowedBy(after.manifests)];
  const [wereIsolated, areIsolated] = [isolatedIn(before), isolatedIn(after)];
  const switched = [...areIsolated].filter(([title, isolated]) => (wereIsolated.get(title) ?? isolated) !== isolated);
  // A policy that comes or goes with the isolation of its pods lets through what was open anyway.
  const concerns = (line: string, isolated: boolean): boolean =>
    switched.some(
      ([title, now]) =>
        now === isolated &&
        [`from ${title.split(' ')[1]} to `, ` to ${title.split(' ')[1]},`].some((part) => line.includes(part)),
    );
  return [
    ...switched.map(([title, isolated]) =>
      isolated
        ? `isolates ${title}, which then reaches only DNS and what it uses`
        : `opens all connections of ${title}, which is no longer isolated`,
    ),
    ...beyond(is, was).map((line) => `${concerns(line, true) ? 'allows' : 'opens'} ${line}`),
    ...beyond(was, is).flatMap((line) => (concerns(line, false) ? [] : `closes ${line}`)),
  ];
}
