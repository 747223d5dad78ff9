import { fieldOfEach } from '../base/data';
import { AUTOSCALER, scaleTargetOf } from './autoscaling';
import { MAKES_JOBS } from './batch';
import { type Kind, named, typedRefs } from './kind';

const needs: Kind['needs'] = ({ spec }) =>
  typedRefs(fieldOfEach(spec?.triggers, 'authenticationRef'), 'TriggerAuthentication', 'keda.sh');

export const KEDA: Kind[] = [
  {
    type: 'ScaledObject.keda.sh',
    needs,
    makes: ({ metadata, spec }) =>
      named(AUTOSCALER, [spec?.advanced?.horizontalPodAutoscalerConfig?.name || `keda-hpa-${metadata.name}`]),
    isSuspended: ({ metadata: { annotations } }) =>
      annotations?.['autoscaling.keda.sh/paused'] === 'true' ||
      annotations?.['autoscaling.keda.sh/paused-replicas'] !== undefined,
    scales: (scaled) => ({
      target: scaleTargetOf(scaled),
      min: scaled.spec?.minReplicaCount ?? 0,
      max: scaled.spec?.maxReplicaCount ?? 100,
    }),
    scalesToZero: true,
    goesLast: true,
  },
  { type: 'ScaledJob.keda.sh', template: ['spec', 'jobTargetRef', 'template'], ...MAKES_JOBS, needs },
  { type: 'TriggerAuthentication.keda.sh' },
  { type: 'ClusterTriggerAuthentication.keda.sh', scope: 'cluster' },
];
