import { mayNeverBeHealthy } from '../../assembly/annotations';
import type { Manifest } from '../../k8s/types';

const CAUSES = new Map([
  ['Ingress', 'is healthy only once a controller gives it an address'],
  ['Route', 'is healthy only once every router admits it'],
  ['HorizontalPodAutoscaler', 'is degraded while it lacks its target or its metrics'],
  ['CronJob', 'is degraded whenever its latest run has failed'],
]);

/** Why Argo CD may wait in vain for an object of a kind that belongs in the last wave. */
export function doubtAbout(manifest: Manifest): string | undefined {
  return mayNeverBeHealthy(manifest)
    ? (CAUSES.get(manifest.kind) ?? 'is not healthy before what it points at is there')
    : undefined;
}
