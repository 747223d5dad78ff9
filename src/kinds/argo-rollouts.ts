import { fieldOfEach, mapsIn } from '../base/data';
import type { KubeObject } from '../k8s/kube-object';
import type { Manifest } from '../k8s/types';
import { TEMPLATE, isPaused } from './apps';
import { GATEWAY_GROUP } from './gateway-api';
import { type Health, NOT_OBSERVED, degraded, healthy, progressing } from './health';
import { type Kind, type Need, named, typedRefs } from './kind';
import { immutable } from './updates';

function needs({ spec }: Manifest): Need[] {
  const { canary, blueGreen } = spec?.strategy ?? {};
  const { nginx, alb, plugins } = canary?.trafficRouting ?? {};
  const analyses = [
    canary?.analysis,
    ...fieldOfEach(canary?.steps, 'analysis'),
    blueGreen?.prePromotionAnalysis,
    blueGreen?.postPromotionAnalysis,
  ];
  const templates = mapsIn<Manifest>(analyses).flatMap((analysis) => mapsIn<Manifest>(analysis.templates));
  return [
    ...named('Ingress', [nginx?.stableIngress, nginx?.stableIngresses, alb?.ingress, alb?.ingresses].flat()),
    ...named('HTTPRoute', [plugins?.['argoproj-labs/gatewayAPI']?.httpRoute]),
    ...typedRefs([spec?.workloadRef], 'Deployment', ''),
    ...named('Service', [
      canary?.stableService,
      canary?.canaryService,
      blueGreen?.activeService,
      blueGreen?.previewService,
    ]),
    ...templates.flatMap(({ templateName, clusterScope }) =>
      named(`${clusterScope ? 'Cluster' : ''}AnalysisTemplate.argoproj.io`, [templateName]),
    ),
  ];
}

const steers: Kind['steers'] = ({ spec }) => {
  const { istio, plugins } = spec?.strategy?.canary?.trafficRouting ?? {};
  const gateway = plugins?.['argoproj-labs/gatewayAPI'];
  const services = [istio?.virtualService?.name, ...fieldOfEach(istio?.virtualServices, 'name')];
  return [
    ...named(`HTTPRoute.${GATEWAY_GROUP}`, [gateway?.httpRoute, ...fieldOfEach(gateway?.httpRoutes, 'name')], {
      namespace: gateway?.namespace,
    }).map((route) => ({ ...route, weights: '.spec.rules[]?.backendRefs[]?.weight' })),
    ...named('VirtualService.networking.istio.io', services).map((route) => ({
      ...route,
      weights: '.spec.http[]?.route[]?.weight',
    })),
  ];
};

function health({ metadata, status }: KubeObject): Health {
  // The controller writes this one as text.
  if (Number(status?.observedGeneration) !== metadata.generation) return NOT_OBSERVED;
  const workload = metadata.annotations?.['rollout.argoproj.io/workload-generation'];
  if (workload && status.workloadObservedGeneration && workload !== status.workloadObservedGeneration)
    return NOT_OBSERVED;
  const { phase, message = String(phase).toLowerCase() } = status;
  if (phase === 'Paused') return { state: 'suspended', message };
  return (phase === 'Healthy' ? healthy : phase === 'Degraded' ? degraded : progressing)(message);
}

export const ARGO_ROLLOUTS: Kind[] = [
  {
    type: 'Rollout.argoproj.io',
    template: TEMPLATE,
    runs: 'rolled',
    needs,
    steers,
    narrowsServicesBy: 'rollouts-pod-template-hash',
    stallsIf: isPaused,
    health,
    updateRules: [immutable(['spec.selector'])],
  },
  { type: 'AnalysisTemplate.argoproj.io' },
];
