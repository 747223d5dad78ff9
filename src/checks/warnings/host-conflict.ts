import { addTo, mapsIn } from '../../k8s/data';
import { idOf, titleOf } from '../../k8s/manifest';
import type { IngressRule, Manifest } from '../../k8s/types';
import type { BuiltInCheck, CheckedStage } from '../check';
import { StageIndex } from './stage-index';

interface Claimant {
  readonly stage: CheckedStage;
  readonly manifest: Manifest;
}

/** Two Ingresses or Routes claim one address, as when a stage is copied with its host. Only one gets the traffic. */
export const hostConflict: BuiltInCheck = {
  id: 'host-conflict',
  severity: 'warning',
  app({ stages, report, placeOf }) {
    const claimants = new Map<string, Claimant[]>();
    for (const stage of stages) {
      const index = StageIndex.of(stage);
      for (const type of ['Ingress.networking.k8s.io', 'Route.route.openshift.io']) {
        for (const manifest of index.ofType(type)) {
          for (const address of addressesOf(manifest)) {
            const rival = claimants.get(address)?.find((other) => compete(other, { stage, manifest }));
            if (!rival) {
              addTo(claimants, address, { stage, manifest });
              continue;
            }
            const other = `${titleOf(rival.manifest)} of ${placeOf(rival.manifest)}`;
            report(
              manifest,
              `${other} serves ${address} too, and only one gets its traffic; give each its own host or path`,
            );
            break;
          }
        }
      }
    }
  },
};

function addressesOf({ kind, metadata, spec }: Manifest): string[] {
  if (kind === 'Route') return spec?.host ? [`${spec.host}${spec.path || '/'}`] : [];
  // Controllers share an address between Ingresses by annotations such as these.
  if (metadata.annotations && Object.keys(metadata.annotations).some((key) => /\/(canary|conditions\.)/.test(key)))
    return [];
  const addresses: string[] = [];
  for (const { host, http } of mapsIn<IngressRule>(spec?.rules)) {
    for (const { path } of host ? mapsIn(http?.paths) : []) addresses.push(`${host}${path || '/'}`);
  }
  return addresses;
}

/** One host may be served by several clusters, or by several controllers. One object twice is another check's. */
function compete(a: Claimant, b: Claimant): boolean {
  const clusterOf = ({ stage: { platform, cluster } }: Claimant): string =>
    [platform, cluster.server, cluster.name, cluster.context].join();
  const controllerOf = ({ manifest: { spec, metadata } }: Claimant): unknown =>
    spec.ingressClassName ?? metadata.annotations?.['kubernetes.io/ingress.class'];
  return idOf(a.manifest) !== idOf(b.manifest) && clusterOf(a) === clusterOf(b) && controllerOf(a) === controllerOf(b);
}
