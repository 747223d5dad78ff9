import { addTo, fieldOfEach } from '../../base/data';
import { idOf, titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { sameCluster } from '../../model/cluster';
import { isSkipped } from '../../model/hooks';
import type { ModelStage } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';

/** Finds a node port that two Services of one cluster ask for. The protocol makes no difference. */
export const nodePort: BuiltInCheck = {
  id: 'node-port',
  severity: 'error',
  app({ models, report, placeOf }) {
    const holders = new Map<unknown, { service: Manifest; stage: ModelStage }[]>();
    for (const model of models) {
      for (const service of model.ofType('Service').filter((one) => !isSkipped(one))) {
        for (const port of new Set([
          ...fieldOfEach(service.spec?.ports, 'nodePort'),
          service.spec?.healthCheckNodePort,
        ])) {
          if (!port) continue;
          const first = holders
            .get(port)
            ?.find(({ stage }) => stage === model.stage || sameCluster(stage, model.stage) === 'yes');
          if (!first) addTo(holders, port, { service, stage: model.stage });
          else if (idOf(first.service) !== idOf(service)) {
            const other = `${titleOf(first.service)} of ${placeOf(first.service)}`;
            report(
              service,
              `asks for the node port ${port}, which ${other} has, so the API server refuses it; give it another`,
            );
          }
        }
      }
    }
  },
};
