import { INTERNAL_REGISTRY } from '../kinds/openshift-builds';

/**
 * Whether a pod pulls the image from OpenShift's registry with its ServiceAccount's login. Each account may pull from
 * its own namespace and from `openshift`, and we grant it what its stage builds.
 */
export function needsAccountLogin(image: string, namespace: string | undefined, isBuilt = false): boolean {
  const [registry, home] = String(image).split('/');
  return registry === INTERNAL_REGISTRY && (isBuilt || home === namespace || home === 'openshift');
}
