import { mapsIn } from '../base/data';
import type { KubeObject } from '../k8s/kube-object';

export interface Health {
  readonly state: 'healthy' | 'progressing' | 'suspended' | 'degraded';
  readonly message: string;
}

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly lastUpdateTime?: string;
  readonly observedGeneration?: number;
}

export const healthy = (message = 'ready'): Health => ({ state: 'healthy', message });
export const progressing = (message: string): Health => ({ state: 'progressing', message });
export const degraded = (message: string): Health => ({ state: 'degraded', message });
export const NOT_OBSERVED = progressing('not yet seen by its controller');

export function conditionOf(object: KubeObject, type: string): Condition | undefined {
  return mapsIn<Condition>(object.status?.conditions).find((condition) => condition.type === type);
}

export const hasCondition = (object: KubeObject, type: string): boolean => conditionOf(object, type)?.status === 'True';

export function isObserved({ metadata, status }: KubeObject): boolean {
  return (status?.observedGeneration ?? 0) >= (metadata.generation ?? 1);
}

/** For a Pod and an Argo Workflow, whose phases have the same names. */
export function healthByPhase(live: KubeObject): Health {
  const { phase = 'Pending', message } = live.status ?? {};
  if (phase === 'Succeeded') return healthy('completed');
  if (phase === 'Failed' || phase === 'Error') return degraded(message || 'failed');
  if (live.spec.restartPolicy === 'Always' && hasCondition(live, 'Ready')) return healthy();
  return progressing(phase === 'Running' ? 'running' : 'starting');
}
