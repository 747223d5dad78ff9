import { isPlainMap } from '../../k8s/data';
import type { Manifest } from '../../k8s/types';
import type { Bound } from './container-resources';
import type { StageIndex } from './stage-index';

export interface Quota {
  readonly manifest: Manifest;
  readonly hard: Readonly<Record<string, unknown>>;
}

/** The stage's quotas that count every pod of their namespace. */
export function quotasIn(index: StageIndex): Quota[] {
  return index
    .ofType('ResourceQuota')
    .filter(({ spec }) => isPlainMap(spec?.hard) && !spec.scopes?.length && !spec.scopeSelector)
    .map((manifest) => ({ manifest, hard: manifest.spec.hard }));
}

/** What a key of a quota counts in containers, if it does. */
export function containerKey(key: string): { bound: Bound; resource: string } | undefined {
  const [, bound = 'requests', resource] =
    /^(?:(requests|limits)\.)?(cpu|memory|ephemeral-storage|(?<=\.)[^/]+\/.+)$/.exec(key) ?? [];
  return resource && !resource.includes('.storageclass.') ? { bound: bound as Bound, resource } : undefined;
}
