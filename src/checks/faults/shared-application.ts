import { addTo } from '../../base/data';
import { idOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { sameCluster } from '../../model/cluster';
import { mayShareArgoCd } from '../../model/projects';
import type { ModelStage } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';

/**
 * Finds one Application's name in two stages that may share an Argo CD. An Application lives where Argo CD runs, so two
 * of one name collide wherever their stacks go.
 */
export const sharedApplication: BuiltInCheck = {
  id: 'shared-application',
  severity: 'error',
  app({ models, report, placeOf }) {
    const owners = new Map<string, { stage: ModelStage; application: Manifest }[]>();
    for (const { stage } of models) {
      for (const { application } of stage.stacks) {
        if (!application) continue;
        const id = idOf(application);
        // Stages that name the same cluster get `duplicate` instead.
        const first = owners
          .get(id)
          ?.find((owner) => mayShareArgoCd(owner.stage, stage) && sameCluster(owner.stage, stage) !== 'yes');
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
