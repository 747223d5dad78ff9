import { mapsIn } from '../base/data';
import type { Manifest } from './types';

/** A node of a CRD's `openAPIV3Schema`. Like the CRD, it may be malformed. */
export type CrdSchema = Manifest['spec'];

/** A custom kind, as its CRD describes it. */
export interface CrdEntry {
  readonly type: string;
  readonly scope: 'namespace' | 'cluster';
  readonly plural?: string;
  /** By version: the schema, cut down to what its rules on updates need. A version with no such rule is left out. */
  readonly transitions?: Readonly<Record<string, CrdSchema>>;
  /** The whole CRD, which dist/index.json does not hold. */
  readonly crd?: Manifest;
}

export function crdEntryOf(crd: Manifest): CrdEntry {
  const { group, names, scope } = crd.spec ?? {};
  const plural = typeof names?.plural === 'string' ? names.plural : undefined;
  return { type: `${names?.kind}.${group}`, scope: scope === 'Cluster' ? 'cluster' : 'namespace', plural, crd };
}

/** The entry for an object's version in its CRD. */
export function versionIn(crd: Manifest | undefined, { apiVersion }: Manifest): Manifest | undefined {
  return mapsIn<Manifest>(crd?.spec?.versions).find(({ name }) => apiVersion.endsWith(`/${name}`));
}
