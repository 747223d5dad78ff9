import { typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import type { Kind, RelatedObject } from './kind';

export const AUTOSCALER = 'HorizontalPodAutoscaler.autoscaling';

/** What the `scaleTargetRef` of an autoscaler names. */
export function scaleTargetOf({ spec }: Manifest): RelatedObject {
  const { apiVersion = 'apps/v1', kind = 'Deployment', name } = spec?.scaleTargetRef ?? {};
  return { kind: typeOf({ apiVersion: String(apiVersion), kind: String(kind) }), name };
}

export const AUTOSCALING: Kind[] = [
  {
    type: AUTOSCALER,
    scales: (hpa) => ({ target: scaleTargetOf(hpa), min: hpa.spec?.minReplicas, max: hpa.spec?.maxReplicas }),
    goesLast: true,
    unhealthyBecause: 'is degraded while it lacks its target or its metrics',
  },
];
