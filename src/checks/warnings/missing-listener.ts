import { mapsIn } from '../../base/data';
import { nameOf } from '../../k8s/manifest';
import { matches } from '../../k8s/selectors';
import type { LabelSelector, Manifest } from '../../k8s/types';
import { GATEWAY, hostsOf, hostsOverlap } from '../../kinds/gateway-api';
import type { Parent } from '../../kinds/kind';
import type { StageModel } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';
import { notDefined } from '../wording';

interface Listener {
  readonly name?: string;
  readonly port?: number;
  readonly hostname?: string;
  readonly allowedRoutes?: { readonly namespaces?: { readonly from?: string; readonly selector?: LabelSelector } };
}

/**
 * Finds a route whose Gateway is misspelt, or has no listener for its `sectionName`, port, namespace or host. Such a
 * route serves nothing, and is degraded.
 */
export const missingListener: BuiltInCheck = {
  id: 'missing-listener',
  severity: 'warning',
  stage({ model, report }) {
    for (const route of model.having('parents')) {
      for (const parent of model.kindOf(route).parents!(route)) {
        const gateway = model.find(GATEWAY, parent.namespace, parent.name);
        const problem = gateway ? listenerProblem(route, parent, gateway, model) : gatewayProblem(route, parent, model);
        if (problem) report(route, problem);
      }
    }
  },
};

/** Most Gateways belong to someone else. `missing-reference` reports one of the route's own namespace. */
function gatewayProblem(route: Manifest, { namespace, name }: Parent, model: StageModel): string | undefined {
  if (namespace === route.metadata.namespace || model.ofTypeIn(GATEWAY, namespace).length === 0) return undefined;
  const target = { kind: 'Gateway', type: GATEWAY, namespace, name };
  return model.expects(route, target) ? undefined : `attaches to ${notDefined(target, model.stackOf(route))}`;
}

function listenerProblem(route: Manifest, parent: Parent, gateway: Manifest, model: StageModel): string | undefined {
  const { sectionName, port } = parent;
  const title = `Gateway ${nameOf(gateway)}`;
  const all = mapsIn<Listener>(gateway.spec?.listeners);
  const chosen = all.filter((own) => (sectionName ?? own.name) === own.name && (port ?? own.port) === own.port);
  if (chosen.length === 0) {
    const wanted = [sectionName && `"${sectionName}"`, port && `on port ${port}`].filter(Boolean).join(' ');
    const known = all.map((own) => `${own.name} (${own.port})`).join(', ');
    return wanted && `attaches to the listener ${wanted}, which ${title} lacks; use one of ${known}`;
  }
  const { namespace } = route.metadata;
  const open = chosen.filter((listener) => mayAdmit(listener, gateway, namespace, model));
  if (open.length === 0) {
    const fix = `set allowedRoutes.namespaces on its listener ${chosen[0]!.name}`;
    return `attaches to ${title}, which admits no routes from namespace ${namespace} there; ${fix}`;
  }
  const hosts = hostsOf(route);
  const serves = ({ hostname }: Listener): boolean => !hostname || hosts.some((host) => hostsOverlap(host, hostname));
  if (hosts.length === 0 || open.some(serves)) return undefined;
  const served = open.map(({ hostname }) => hostname).join(', ');
  return `is for ${hosts.join(', ')}, but ${title} takes only ${served} there; change the host, or add a listener`;
}

function mayAdmit(listener: Listener, gateway: Manifest, name: string | undefined, model: StageModel): boolean {
  const { from = 'Same', selector } = listener.allowedRoutes?.namespaces ?? {};
  if (from !== 'Selector') return from !== 'Same' || name === gateway.metadata.namespace;
  // Only a Namespace of the stage has labels that we know.
  const namespace = model.find('Namespace', undefined, name);
  return !namespace || matches(selector, { ...namespace.metadata.labels, 'kubernetes.io/metadata.name': name! });
}
