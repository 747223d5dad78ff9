import { HOOK_LABEL, isSyncSupport } from '../../assembly/annotations';
import { idFor, typeOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { sameCluster } from '../../model/cluster';
import type { ModelStage } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';
import { installOnce } from '../wording';

/**
 * Refuses an object defined twice in a stage, or in two stages with the same `cluster` server, name or context. Each
 * definition would undo the other.
 */
export const duplicate: BuiltInCheck = {
  id: 'duplicate',
  severity: 'error',
  app({ models, report, placeOf }) {
    const definitions = new Map<string, { manifest: Manifest; stage: ModelStage }[]>();
    for (const { stage } of models) {
      for (const { manifests, application } of stage.stacks) {
        for (const manifest of application ? [...manifests, application] : manifests) {
          // Under `deploy`, or in two syncs of one second, two hooks of one name would have the same Job.
          const { name = isSyncSupport(manifest) ? undefined : manifest.metadata.labels?.[HOOK_LABEL], namespace } =
            manifest.metadata;
          if (!name) continue;
          const id = idFor(typeOf(manifest), namespace, name);
          const earlier = definitions.get(id);
          const first = earlier?.find((other) => sameCluster(other.stage, stage) === 'yes');
          if (first) {
            const shared = first.stage === stage ? '' : ', on the same cluster';
            const fix = (shared && installOnce(manifest)) || 'rename or remove one';
            report(manifest, `it is also defined at ${placeOf(first.manifest)}${shared}; ${fix}`);
          } else if (earlier) earlier.push({ manifest, stage });
          else definitions.set(id, [{ manifest, stage }]);
        }
      }
    }
  },
};
