import type { Manifest } from '../k8s/types';
import type { Danger } from './report';

/** A danger before it is given its stage, stack and object. */
export type Hazard = Pick<Danger, 'type' | 'message' | 'fix' | 'abandoned'>;

export interface ObjectHazard extends Hazard {
  readonly manifest: Manifest;
}

export const outage = (manifest: Manifest, message: string, fix: string): ObjectHazard => ({
  manifest,
  type: 'outage',
  message,
  fix,
});
