import { fieldOfEach } from '../base/data';
import { AUTOSCALER, scaleTargetOf } from './autoscaling';
import { type Kind, named, typedRefs } from './kind';

export const KEDA: Kind[] = [
  {
    type: 'ScaledObject.keda.sh',
    needs: ({ spec }) =>
      typedRefs(fieldOfEach(spec?.triggers, 'authenticationRef'), 'TriggerAuthentication', 'keda.sh'),
    makes: ({ metadata }) => named(AUTOSCALER, [`keda-hpa-${metadata.name}`]),
    scales: (scaled) => ({
      target: scaleTargetOf(scaled),
      min: scaled.spec?.minReplicaCount ?? 0,
      max: scaled.spec?.maxReplicaCount ?? 100,
    }),
    scalesToZero: true,
    goesLast: true,
  },
  { type: 'TriggerAuthentication.keda.sh' },
  { type: 'ClusterTriggerAuthentication.keda.sh', scope: 'cluster' },
];
