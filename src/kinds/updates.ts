// The means to say what the API server refuses when a live object is changed by `kubectl apply`, as Argo CD does.
import type { FieldChange } from '../k8s/diff';
import { nameOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';

/** An object that stays and changes. Both versions are normalized, and `fields` are their differences. */
export interface Update {
  readonly before: Manifest;
  readonly after: Manifest;
  readonly fields: readonly FieldChange[];
  /** Both versions as written, since what an apply removes depends on that. */
  readonly source: { readonly before: Manifest; readonly after: Manifest };
  readonly kubernetesVersion?: string;
}

export interface Refusal {
  readonly message: string;
  readonly fix: string;
}

export type UpdateRule = (update: Update) => Refusal | undefined;

export function isWithin(path: string, parent: string): boolean {
  return path.startsWith(parent) && /^($|[.[])/.test(path.slice(parent.length));
}

/** `kubectl delete` for the object. */
export function deletion({ after }: Update, ...flags: string[]): string {
  const namespace = after.metadata.namespace ? ['-n', after.metadata.namespace] : [];
  return `"${['kubectl delete', after.kind.toLowerCase(), nameOf(after), ...namespace, ...flags].join(' ')}"`;
}

export const RECREATE = (update: Update): string =>
  `give it a new name, or run ${deletion(update)} just before the sync`;

/** Fields that the cluster fills in with a value of its own, which git does not show. */
const ASSIGNED = new Set(['spec.storageClassName', 'spec.volumeName', 'spec.clusterIP', 'spec.host']);

/** Refuses a change within any of `paths`, but for those that `allowed` picks. */
export function immutable(
  paths: string[],
  fix: (update: Update) => string = RECREATE,
  allowed: (change: FieldChange, update: Update) => unknown = () => false,
): UpdateRule {
  return (update) => {
    const refused = update.fields.filter(
      (change) => paths.some((path) => isWithin(change.path, path)) && !allowed(change, update),
    );
    if (refused.length === 0) return undefined;
    const named = refused.slice(0, 3).map(({ path }) => path.replace(/\[\*\]$/, ''));
    const more = refused.length > 3 ? ` and ${refused.length - 3} more` : '';
    const assigned = refused.every(({ path, before, after }) => ASSIGNED.has(path) && !before && after !== 'None');
    const unless = assigned ? ', unless this is the value that the cluster gave it' : '';
    return { message: `${named.join(', ')}${more} cannot change${unless}`, fix: fix(update) };
  };
}

export const inSpec = (...fields: string[]): string[] => fields.map((field) => `spec.${field}`);

export const anyOf = (path: string, parents: string[]): boolean => parents.some((parent) => isWithin(path, parent));

export const changes = ({ fields }: Update, path: string): boolean =>
  fields.some((field) => isWithin(field.path, path));
