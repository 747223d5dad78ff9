import type { Manifest } from './types';

export const RBAC = 'rbac.authorization.k8s.io';

/** The annotation in which a client-side apply keeps what it applied. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The API group of an `apiVersion`; empty for the core group. */
export function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? '' : apiVersion.slice(0, slash);
}

// Types are frequent map keys, and reusing a string saves hashing it again.
const types = new Map<string, { apiVersion: string; type: string }>();

/** The kind with its group, as in `Deployment.apps` or `Service`. It tells apart kinds that share a name. */
export function typeOf({ apiVersion, kind }: Pick<Manifest, 'apiVersion' | 'kind'>): string {
  const last = types.get(kind);
  if (last?.apiVersion === apiVersion) return last.type;
  const group = groupOf(apiVersion);
  const type = group ? `${kind}.${group}` : kind;
  types.set(kind, { apiVersion, type });
  return type;
}

/** The object's name or, where the server generates it, its prefix and a star. */
export function nameOf({ metadata }: Manifest): string {
  return String(metadata.name ?? `${metadata.generateName ?? ''}*`);
}

/** What a cluster knows an object by, as in `Deployment.apps/shop-prod/api`. A cluster-wide one has no namespace. */
export function idFor(type: string, namespace: string | undefined, name: string): string {
  return `${type}/${namespace ?? ''}/${name}`;
}

export function idOf(manifest: Manifest): string {
  return idFor(typeOf(manifest), manifest.metadata.namespace, nameOf(manifest));
}

/** The object as a message names it, as in `Deployment api`. */
export function titleOf(manifest: Manifest): string {
  return `${manifest.kind} ${nameOf(manifest)}`;
}

/** The API group of a `typeOf` type. */
export function groupOfType(type: string): string {
  const dot = type.indexOf('.');
  return dot < 0 ? '' : type.slice(dot + 1);
}

export function annotationOf(manifest: Manifest, key: string): string | undefined {
  const value = manifest.metadata.annotations?.[key];
  return typeof value === 'string' ? value : undefined;
}

export function annotate(manifest: Manifest, key: string, value: string): void {
  (manifest.metadata.annotations ??= {})[key] = value;
}

/** The items of an annotation that holds a list with commas. */
export function listOf(manifest: Manifest, key: string): string[] {
  const text = annotationOf(manifest, key);
  return text
    ? text
        .split(',')
        .map((item) => item.trim())
        .filter(Boolean)
    : [];
}

/** What a manifest, or a part of one, has at a path of keys and indexes. */
export function valueAt(value: unknown, path: readonly (string | number)[]): Manifest[string] {
  return path.reduce((parent: Manifest[string], step) => parent?.[step], value);
}
