import { mapsIn } from '../base/data';
import type { Manifest } from '../k8s/types';
import { StageModel } from './stage-model';

/** Whether a binding lets its accounts use one of OpenShift's SecurityContextConstraints. */
export function grantsConstraints(binding: Manifest, model: StageModel): boolean {
  const resources = mapsIn<{ resources?: string[] }>(model.roleOf(binding)?.rules).flatMap((rule) => rule.resources);
  return /^system:openshift:scc:/.test(binding.roleRef?.name) || resources.includes('securitycontextconstraints');
}
