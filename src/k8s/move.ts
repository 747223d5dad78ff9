import { mapsIn } from './data';
import { isClusterScoped } from './kinds';
import { nameOf, typeOf } from './manifest';
import type { Manifest } from './types';

interface Reference {
  kind?: string;
  name?: string;
  namespace?: string;
}

/** A test of whether an object can have a namespace, which knows the CRDs among these manifests. */
export function namespacedTest(manifests: readonly Manifest[]): (manifest: Manifest) => boolean {
  const custom = new Set(
    manifests
      .filter(({ kind, spec }) => kind === 'CustomResourceDefinition' && spec?.scope === 'Cluster')
      .map(({ spec }) => `${spec.names?.kind}.${spec.group}`),
  );
  return (manifest) => !isClusterScoped(typeOf(manifest)) && !custom.has(typeOf(manifest));
}

/**
 * Puts all objects, or those that have none, in a namespace. The subjects of bindings and the Services of webhooks
 * follow what moved, and only that: rights given to an account elsewhere must stay with it.
 */
export function moveObjects(manifests: readonly Manifest[], namespace: string, which: 'all' | 'homeless'): void {
  const moved = new Set<string>();
  const stayed = new Set<string>();
  const keyOf = (type: string, name: unknown, from: string | undefined): string =>
    `${type}/${from || 'default'}/${name}`;
  // A subject without a namespace is in that of its binding, so this is read before any binding moves.
  const references = manifests.flatMap((manifest) =>
    referencesIn(manifest).map(([type, to]) => ({
      to,
      key: keyOf(type, to.name, to.namespace || manifest.metadata.namespace),
      manifest,
    })),
  );
  for (const manifest of manifests.filter(namespacedTest(manifests))) {
    const moves = which === 'all' || !manifest.metadata.namespace;
    (moves ? moved : stayed).add(keyOf(typeOf(manifest), nameOf(manifest), manifest.metadata.namespace));
    if (moves) manifest.metadata.namespace = namespace;
  }
  for (const { to, key, manifest } of references) {
    const followsByItself = !to.namespace && manifest.metadata.namespace === namespace;
    if (moved.has(key) && !stayed.has(key) && !followsByItself) to.namespace = namespace;
  }
}

function referencesIn(manifest: Manifest): [type: string, to: Reference][] {
  const services = (list: (Reference | undefined)[]): [string, Reference][] =>
    mapsIn(list).map((to) => ['Service', to!]);
  switch (manifest.kind) {
    case 'RoleBinding':
    case 'ClusterRoleBinding':
      return mapsIn<Reference>(manifest.subjects)
        .filter(({ kind }) => kind === 'ServiceAccount')
        .map((to) => ['ServiceAccount', to]);
    case 'MutatingWebhookConfiguration':
    case 'ValidatingWebhookConfiguration':
      return services(mapsIn<Manifest>(manifest.webhooks).map(({ clientConfig }) => clientConfig?.service));
    case 'APIService':
      return services([manifest.spec?.service]);
    case 'CustomResourceDefinition':
      return services([manifest.spec?.conversion?.webhook?.clientConfig?.service]);
    default:
      return [];
  }
}
