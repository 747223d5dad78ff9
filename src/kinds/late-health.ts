import type { Kind } from './kind';

const stalling = (reason: string, ...types: string[]): Kind[] =>
  types.map((type) => ({ type, stallsIf: () => reason }));

/** The kinds, among all that Argo CD has a health rule for, whose health needs what is applied late or never ends. */
export const LATE_HEALTH: Kind[] = [
  ...stalling(
    'is not healthy before its Ingress, route or Service is there',
    'ManagedCertificate.networking.gke.io',
    'BackendTLSPolicy.gateway.networking.k8s.io',
    ...['HTTPProxy', 'ExtensionService'].map((kind) => `${kind}.projectcontour.io`),
    ...['VirtualService', 'RouteTable', 'RouteOption', 'VirtualHostOption'].map((kind) => `${kind}.gateway.solo.io`),
    'UpstreamGroup.gloo.solo.io',
  ),
  ...stalling(
    'is not healthy before the workload or autoscaler that it belongs to is there',
    'Rollout.rollouts.kruise.io',
    'DatadogMetric.datadoghq.com',
  ),
  ...stalling(
    'is degraded whenever its latest run has failed',
    'CronWorkflow.argoproj.io',
    'AdvancedCronJob.apps.kruise.io',
  ),
];
