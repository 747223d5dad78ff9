import { isBatch } from '../../kinds/pods';
import type { BuiltInCheck } from '../check';
import { withFixes } from '../wording';

/** The settings by which a pod asks Istio or Linkerd for a native sidecar, or for none. */
const DECIDES = /^(?:sidecar\.istio\.io\/nativeSidecar|config\.\w+\.linkerd\.io\/proxy-enable-native-sidecar)$/;

/**
 * Finds a Job that gets the proxy of Istio or Linkerd, and asks for no native sidecar. The proxy outlives the work, so
 * the Job never completes.
 */
export const meshJob: BuiltInCheck = {
  id: 'mesh-job',
  severity: 'warning',
  workload(manifest, { metadata }, { model, report }) {
    if (!isBatch(manifest)) return;
    const namespace = model.find('Namespace', undefined, manifest.metadata.namespace)?.metadata;
    const all = { ...namespace?.labels, ...namespace?.annotations, ...metadata?.annotations, ...metadata?.labels };
    const istio = all['sidecar.istio.io/inject'] ?? all['istio-injection'] ?? (all['istio.io/rev'] && 'enabled');
    const setting =
      istio === 'true' || istio === 'enabled'
        ? 'sidecar.istio.io/nativeSidecar'
        : all['linkerd.io/inject'] === 'enabled' && 'config.alpha.linkerd.io/proxy-enable-native-sidecar';
    if (!setting || Object.keys(all).some((key) => DECIDES.test(key))) return;
    const problem = "gets a mesh's proxy, which keeps it from ever completing unless that is a native sidecar";
    const otherwise = 'or suppress this if the mesh adds native sidecars by default';
    report(
      manifest,
      withFixes(
        problem,
        `annotate its pods with ${setting}: "true", ${otherwise}`,
        `set podAnnotations: { '${setting}': 'true' }, ${otherwise}`,
      ),
    );
  },
};
