import { isPlainMap } from '../base/data';
import { typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { GATEWAY_GROUP } from '../kinds/gateway-api';

export const HTTP_ROUTE = `HTTPRoute.${GATEWAY_GROUP}`;

/** An HTTPRoute as the API server stores it, with the defaults that `expose` writes out. Any other object as it is. */
export function withRouteDefaults(manifest: Manifest): Manifest {
  if (typeOf(manifest) !== HTTP_ROUTE || !isPlainMap(manifest.spec as unknown)) return manifest;
  const each = (list: unknown, fill: (item: Partial<Manifest>) => object): unknown =>
    Array.isArray(list) ? list.map((item) => (isPlainMap(item) ? fill(item) : item)) : list;
  const parentRefs = each(manifest.spec.parentRefs, (parent) => ({ group: GATEWAY_GROUP, kind: 'Gateway', ...parent }));
  const rules = each(manifest.spec.rules, ({ matches = [{}], backendRefs, ...rule }) => ({
    ...rule,
    matches: each(matches, (match) => ({ ...match, path: { type: 'PathPrefix', value: '/', ...match.path } })),
    backendRefs: each(backendRefs, (backend) => ({ group: '', kind: 'Service', weight: 1, ...backend })),
  }));
  return { ...manifest, spec: { ...manifest.spec, parentRefs, rules } };
}
