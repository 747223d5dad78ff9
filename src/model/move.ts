import { fieldOfEach, mapsIn } from '../base/data';
import { nameOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { builtInKind } from '../kinds';
import { followInCertManager } from '../kinds/cert-manager';
import { StageKinds } from './stage-kinds';

interface Reference {
  kind?: string;
  name?: string;
  namespace?: string;
}

/** A test of whether an object can have a namespace, which knows the CRDs among these manifests. */
export function namespacedTest(manifests: readonly Manifest[]): (manifest: Manifest) => boolean {
  const kinds = new StageKinds(manifests);
  return (manifest) => kinds.of(typeOf(manifest)).scope !== 'cluster';
}

/**
 * Puts all objects, or those that have none, in a namespace. The subjects of bindings, the Services of webhooks and
 * cert-manager's references follow what moved, and only that: rights given to an account elsewhere must stay with it.
 */
export function moveObjects(
  manifests: readonly Manifest[],
  namespace: string,
  which: 'all' | 'without-namespace',
): void {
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
    const keys = moves ? moved : stayed;
    keys.add(keyOf(typeOf(manifest), nameOf(manifest), manifest.metadata.namespace));
    for (const name of secretsBeside(manifest)) keys.add(keyOf('Secret', name, manifest.metadata.namespace));
    if (moves) manifest.metadata.namespace = namespace;
  }
  const hasMoved = (key: string): boolean => moved.has(key) && !stayed.has(key);
  for (const { to, key, manifest } of references) {
    const followsByItself = !to.namespace && manifest.metadata.namespace === namespace;
    if (hasMoved(key) && !followsByItself) to.namespace = namespace;
  }
  for (const manifest of manifests) {
    followInCertManager(manifest, (type, name, from) => (hasMoved(keyOf(type, name, from)) ? namespace : from));
  }
}

/** Secrets that are made at run time in this object's namespace: by an operator, or by a pod under a Role. */
function secretsBeside(manifest: Manifest): unknown[] {
  if (manifest.kind !== 'Role')
    return fieldOfEach(
      builtInKind(manifest)
        .makes?.(manifest)
        .filter(({ kind }) => kind === 'Secret'),
      'name',
    );
  return mapsIn<Manifest>(manifest.rules)
    .filter(({ resources, verbs }) => [resources].flat().includes('secrets') && [verbs].flat().includes('update'))
    .flatMap(({ resourceNames }) => resourceNames ?? []);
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
