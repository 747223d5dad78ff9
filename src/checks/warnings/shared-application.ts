import { addTo } from '../../k8s/data';
import { idOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck, CheckedStage } from '../check';
import { shareCluster } from '../errors/duplicate';
import { isLocal } from './shared-object';

/** An Application lives where Argo CD runs, so two of one name collide wherever their stacks go. */
export const sharedApplication: BuiltInCheck = {
  id: 'shared-application',
  severity: 'warning',
  app({ stages, report, placeOf }) {
    const owners = new Map<string, { stage: CheckedStage; application: Manifest }[]>();
    for (const stage of stages) {
      for (const { application } of stage.stacks) {
        if (!application) continue;
        const id = idOf(application);
        const first = owners.get(id)?.find((owner) => mayShareArgoCd(owner.stage, stage));
        if (!first) addTo(owners, id, { stage, application });
        else {
          report(
            application,
            `${placeOf(first.application)} has an Application of this name too, and under one Argo CD the two would ` +
              'overwrite each other; give one of the stacks another argoCd.name',
          );
        }
      }
    }
  },
};

/** Stages that name the same cluster get an error instead. */
function mayShareArgoCd(a: CheckedStage, b: CheckedStage): boolean {
  const eachHasItsOwn = [a, b].every(({ cluster }) => cluster.context && isLocal(cluster));
  return !shareCluster(a, b) && !eachHasItsOwn;
}
