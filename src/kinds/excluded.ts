// The kinds that Argo CD neither applies nor watches, although it calls their Application Synced.
import { groupOfType } from '../k8s/manifest';
import { typesIn } from './scopes';

const ALWAYS = new Set(['Event', 'Lease.coordination.k8s.io']);
const ALWAYS_GROUPS = new Set(['events.k8s.io', 'metrics.k8s.io']);

/** `resource.exclusions` as Argo CD 3 is installed, but for access reviews and internal reports, which nobody keeps in git. */
const BY_DEFAULT = new Set([
  'Endpoints',
  'EndpointSlice.discovery.k8s.io',
  'CertificateSigningRequest.certificates.k8s.io',
  'CertificateRequest.cert-manager.io',
  ...typesIn('cilium.io', 'CiliumIdentity CiliumEndpoint CiliumEndpointSlice'),
  ...typesIn('wgpolicyk8s.io', 'PolicyReport ClusterPolicyReport'),
  'UpdateRequest.kyverno.io',
]);

/** What OpenShift GitOps adds to that setting. */
const ON_OPENSHIFT = new Set(['APIService.apiregistration.k8s.io', ...typesIn('tekton.dev', 'TaskRun PipelineRun')]);

/** Whether Argo CD excludes a `typeOf` type `always`, or only by a `default` that its administrator can change. */
export function exclusionOf(type: string, openshift: boolean): 'always' | 'default' | undefined {
  if (ALWAYS.has(type) || ALWAYS_GROUPS.has(groupOfType(type))) return 'always';
  return BY_DEFAULT.has(type) || (openshift && ON_OPENSHIFT.has(type)) ? 'default' : undefined;
}
