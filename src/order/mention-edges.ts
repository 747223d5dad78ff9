import { addTo, isPlainMap } from '../k8s/data';
import { idFor, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { customSpecOf, goesLast } from './awaited';
import type { Edge, Find } from './edges';

/** An app's objects and labels often share its name, so a name counts only in a field that speaks of the kind. */
const FIELDS = {
  Secret: /secret(?!store)|credential|password|token|auth|cert|tls/i,
  ConfigMap: /config/i,
  ServiceAccount: /account/i,
};

/**
 * What a pod needs is held back until that pod's wave. A custom resource or an account that names it may need it
 * sooner, and would hold the sync up for ever without it. We know no operator's schema, so we go by its fields' names.
 */
export function mentionEdges(manifests: readonly Manifest[], provide: Find, needs: readonly Edge[]): Edge[] {
  const held = new Set(needs.flatMap(({ kind, to }) => (kind === 'needs' ? to : [])));
  if (held.size === 0) return [];
  const mentioners = new Map<string, Manifest[]>();
  for (const manifest of manifests) {
    if (goesLast(manifest)) continue;
    const { imagePullSecrets, metadata } = manifest;
    const ids = new Set<string>();
    visit(
      typeOf(manifest) === 'ServiceAccount' ? { imagePullSecrets } : customSpecOf(manifest),
      '',
      metadata.namespace,
      ids,
    );
    for (const id of ids) addTo(mentioners, id, manifest);
  }
  return [...mentioners].map(([id, users]) => {
    const providers = new Set(provide(id));
    const from = users.filter((user) => !providers.has(user));
    return { from, to: [...providers].filter((target) => held.has(target)), kind: 'serves', reason: 'names' };
  });
}

/** `path` is the keys that lead to the value, with a dot before each. */
function visit(value: unknown, path: string, home: string | undefined, ids: Set<string>): void {
  if (Array.isArray(value)) {
    for (const item of value) visit(item, path, home, ids);
  } else if (typeof value === 'string') {
    const field = path.endsWith('.name') ? path : path.slice(path.lastIndexOf('.'));
    for (const [kind, pattern] of Object.entries(FIELDS)) if (pattern.test(field)) ids.add(idFor(kind, home, value));
  } else if (isPlainMap(value)) {
    const { kind, name } = value;
    const namespace = typeof value.namespace === 'string' ? value.namespace : home;
    const isReference = typeof kind === 'string' && typeof name === 'string';
    if (isReference && Object.hasOwn(FIELDS, kind)) ids.add(idFor(kind, namespace, name));
    for (const [key, field] of Object.entries(value)) {
      if (!(isReference && key === 'name')) visit(field, `${path}.${key}`, namespace, ids);
    }
  }
}
