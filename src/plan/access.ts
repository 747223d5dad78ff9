import { CONNECTION, GRANTED_TO, ISOLATED, isSyncSupport, lastingNameOf } from '../assembly/annotations';
import { mapsIn } from '../base/data';
import { annotationOf } from '../k8s/manifest';
import type { Manifest, PolicyRule } from '../k8s/types';
import { podsOf } from '../kinds/pods';
import type { Pair, StackState } from './states';

// The connections and rights that a commit opens and closes, in words.

/** One line for each thing that a stack's policies or roles allow. */
function allowedBy(manifests: readonly Manifest[]): Set<string> {
  return new Set(
    manifests.flatMap((manifest) => {
      const [connection, holder] = [annotationOf(manifest, CONNECTION), annotationOf(manifest, GRANTED_TO)];
      if (connection) return manifest.spec?.policyTypes?.length > 1 ? [] : `the connection from ${connection}`;
      const where = manifest.metadata.namespace ? '' : ' in the whole cluster';
      return mapsIn<PolicyRule>(holder ? manifest.rules : []).map(
        ({ verbs, resources, resourceNames = [] }) =>
          `the right of ${holder} to ${verbs.join(', ')} ${[resources ?? [], resourceNames].flat().join(' ')}${where}`,
      );
    }),
  );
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
  const freed = switched.flatMap(([title, isolated]) => (isolated ? [] : title.split(' ')[1]!));
  // A policy that goes with the isolation of its pods closes nothing.
  const isMoot = (line: string): boolean =>
    freed.some((name) => line.includes(`from ${name} to `) || line.includes(` to ${name},`));
  return [
    ...switched.map(([title, isolated]) =>
      isolated ? `isolates ${title}` : `opens all connections of ${title}, which is no longer isolated`,
    ),
    ...[...is]
      .filter((line) => !was.has(line))
      .sort()
      .map((line) => `opens ${line}`),
    ...[...was]
      .filter((line) => !is.has(line) && !isMoot(line))
      .sort()
      .map((line) => `closes ${line}`),
  ];
}
