import { addTo } from '../k8s/data';
import { groupOf, idFor, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { goesLast } from './awaited';
import type { Edge, Find } from './edges';

/** An app's ConfigMap and account often share its name, so those count only in a field that speaks of them. */
const FIELDS = { Secret: /^/, ConfigMap: /config/i, ServiceAccount: /account/i };

/**
 * What a pod needs is held back until that pod's wave. A custom resource or an account that names it may need it
 * sooner, and would hold the sync up for ever without it. We know no operator's fields, so any mention counts.
 */
export function mentionEdges(manifests: readonly Manifest[], provide: Find, needs: readonly Edge[]): Edge[] {
  const held = new Set(needs.flatMap(({ kind, to }) => (kind === 'needs' ? to : [])));
  if (held.size === 0) return [];
  const mentioners = new Map<string, Manifest[]>();
  for (const manifest of manifests) {
    const ids = new Set<string>();
    visit(fieldsOf(manifest), '', manifest.metadata.namespace, ids);
    for (const id of ids) addTo(mentioners, id, manifest);
  }
  return [...mentioners].map(([id, users]) => {
    const providers = new Set(provide(id));
    const from = users.filter((user) => !providers.has(user));
    return { from, to: [...providers].filter((target) => held.has(target)), kind: 'serves', reason: 'names' };
  });
}

function fieldsOf(manifest: Manifest): unknown {
  if (typeOf(manifest) === 'ServiceAccount') return manifest.imagePullSecrets;
  const group = groupOf(manifest.apiVersion);
  const isCustom = group.includes('.') && group !== 'apiextensions.k8s.io';
  return isCustom && !goesLast(manifest) ? manifest.spec : undefined;
}

function visit(value: unknown, path: string, namespace: string | undefined, ids: Set<string>): void {
  if (typeof value === 'string') {
    for (const [kind, field] of Object.entries(FIELDS)) if (field.test(path)) ids.add(idFor(kind, namespace, value));
  } else if (typeof value === 'object' && value !== null) {
    const named = (value as { namespace?: unknown }).namespace;
    for (const [key, field] of Object.entries(value)) {
      visit(field, `${path}.${key}`, typeof named === 'string' ? named : namespace, ids);
    }
  }
}
