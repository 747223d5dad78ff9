import { idOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck, CheckedStage } from '../check';

interface Definition {
  readonly manifest: Manifest;
  readonly stage: CheckedStage;
}

/** Stages that name no cluster may each have an Argo CD of their own, so that much is only a warning. */
export function shareCluster(a: CheckedStage, b: CheckedStage): boolean {
  const same = (field: 'server' | 'name' | 'context'): boolean =>
    Boolean(a.cluster[field]) && a.cluster[field] === b.cluster[field];
  const isOwnCluster = a.cluster.server === 'https://kubernetes.default.svc' || a.cluster.name === 'in-cluster';
  return a === b || same('context') || (!isOwnCluster && (same('server') || same('name')));
}

/** One object defined twice on a cluster: each definition would undo the other. */
export const duplicate: BuiltInCheck = {
  id: 'duplicate',
  severity: 'error',
  app({ stages, report, placeOf }) {
    const definitions = new Map<string, Definition[]>();
    for (const stage of stages) {
      for (const { manifests, application } of stage.stacks) {
        for (const manifest of application ? [...manifests, application] : manifests) {
          if (!manifest.metadata.name) continue;
          const id = idOf(manifest);
          const earlier = definitions.get(id);
          const first = earlier?.find((other) => shareCluster(other.stage, stage));
          if (first) {
            const shared = first.stage === stage ? '' : ', on the same cluster';
            report(manifest, `it is also defined at ${placeOf(first.manifest)}${shared}; rename or remove one`);
          } else if (earlier) earlier.push({ manifest, stage });
          else definitions.set(id, [{ manifest, stage }]);
        }
      }
    }
  },
};
