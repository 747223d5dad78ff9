import { canonicalJson, isPlainMap } from '../base/data';
import { UserError } from '../base/errors';
import { groupBy } from '../base/group-by';
import { idOf, nameOf, titleOf, typeOf } from '../k8s/manifest';
import type { ReadObject, Reading } from '../k8s/read/parse';
import type { Manifest } from '../k8s/types';
import { isNamespace } from '../kinds/core';
import { isOpenShiftType } from '../kinds/openshift';
import { namespacedTest } from '../model/move';
import { ObjectIndex } from '../model/object-index';
import type { ConstructSpec, Patch } from './construct-spec';
import { removeServerFields, whyClusterMade } from './server-fields';

/** Something that the user must be told. */
export interface Note {
  readonly level: 'warning' | 'note';
  readonly stage?: string;
  readonly text: string;
}

/** What a stage must come back as. */
export interface StageInput {
  readonly name: string;
  readonly namespace: string;
  readonly openshift: boolean;
  /** Each has a namespace, unless it is cluster-wide. */
  readonly manifests: readonly Manifest[];
  /** The names of the Secrets that were left out. */
  readonly secrets: readonly string[];
  /** What was read and is in no stack: what holds a secret, and what the cluster made. */
  readonly leftOut: readonly Manifest[];
  readonly notes: readonly Note[];
  /** Where the stack replaces an Application: how it is synced, and its charts. */
  readonly settings?: { readonly argoCd: object; readonly patches: readonly Patch[] };
  readonly charts?: readonly ConstructSpec[];
}

/** `sortOut`, for a stage that must have an object. */
export function prepareStage(name: string, stack: string, reading: Reading, given?: string): StageInput {
  const input = sortOut(name, stack, reading, given);
  if (input.manifests.length > 0) return input;
  throw new UserError(
    `stage ${name} has no objects to convert${input.leftOut.some(holdsSecret) ? ' but Secrets' : ''}`,
  );
}

/** Sorts out what was read for a stage. `given` is the namespace for objects that name none. */
export function sortOut(name: string, stack: string, reading: Reading, given?: string): StageInput {
  const notes: Note[] = [];
  const tell = (level: Note['level'], text: string): void => void notes.push({ level, stage: name, text });
  for (const warning of reading.warnings) tell('warning', warning);

  const owned = withoutClusterMade(reading.objects, tell);
  const manifests = owned.map(({ manifest }) => manifest);
  const index = new ObjectIndex(manifests);
  const removed = new Set(manifests.flatMap((manifest) => removeServerFields(manifest, !!index.scalerOf(manifest))));
  if (removed.size > 0) tell('note', `left out fields that the server owns: ${[...removed].sort().join(', ')}`);

  const isNamespaced = namespacedTest(manifests);
  const namespace = given ?? commonNamespace(manifests, isNamespaced) ?? `${stack}-${name}`;
  const unplaced = manifests.filter((manifest) => isNamespaced(manifest) && !manifest.metadata.namespace);
  if (unplaced.length > 0 && !given) {
    const fix = `if they run elsewhere, convert again with --namespace ${name}=NAMESPACE`;
    tell('warning', `objects without a namespace go to "${namespace}" (${listTitles(unplaced)}); ${fix}`);
  }
  for (const manifest of unplaced) manifest.metadata.namespace = namespace;
  const misplaced = manifests.filter((manifest) => !isNamespaced(manifest) && 'namespace' in manifest.metadata);
  if (misplaced.length > 0) tell('note', `left out the namespace of cluster-wide objects: ${listTitles(misplaced)}`);
  for (const manifest of misplaced) delete manifest.metadata.namespace;

  const unique = withoutRepeats(owned, tell);
  const secret = new Set(unique.filter(holdsSecret));
  for (const manifest of secret) {
    const why = typeOf(manifest) === 'Secret' ? 'dist/ is committed' : 'it holds a secret, and dist/ is committed';
    const fix = 'manage it elsewhere, or annotate the live one with argocd.argoproj.io/sync-options=Prune=false';
    tell('warning', `left out ${titleOf(manifest)}, since ${why}. A prune would now delete it: ${fix}`);
  }
  for (const set of unique.filter((manifest) => typeOf(manifest) === 'ApplicationSet.argoproj.io')) {
    tell('warning', `${titleOf(set)} stays as it is, since only Argo CD knows which Applications it makes`);
  }
  const isOwned = new Set(owned);
  return {
    name,
    namespace,
    openshift: unique.some((manifest) => isOpenShiftType(typeOf(manifest))),
    manifests: unique.filter((manifest) => !secret.has(manifest)),
    secrets: [...secret].filter((manifest) => typeOf(manifest) === 'Secret').map(nameOf),
    leftOut: [...secret, ...reading.objects.flatMap((object) => (isOwned.has(object) ? [] : [object.manifest]))],
    notes,
  };
}

type Tell = (level: Note['level'], text: string) => void;

export function listTitles(manifests: readonly Manifest[]): string {
  const more = manifests.length > 4 ? ` and ${manifests.length - 3} more` : '';
  return (more ? manifests.slice(0, 3) : manifests).map(titleOf).join(', ') + more;
}

export function withoutClusterMade(objects: readonly ReadObject[], tell: Tell): ReadObject[] {
  const index = new ObjectIndex(objects.map(({ manifest }) => manifest));
  const byReason = groupBy(objects, ({ manifest }) => whyClusterMade(manifest, index));
  for (const [reason, made] of byReason) {
    if (reason) tell('note', `left out ${listTitles(made.map(({ manifest }) => manifest))}: ${reason}`);
  }
  return byReason.get(undefined) ?? [];
}

/** The namespace that most objects name or, if none does, the one Namespace among them. */
export function commonNamespace(
  manifests: readonly Manifest[],
  isNamespaced: (m: Manifest) => boolean,
): string | undefined {
  const placed = manifests.filter((manifest) => isNamespaced(manifest) && manifest.metadata.namespace);
  const members = groupBy(placed, ({ metadata }) => metadata.namespace);
  const [largest] = [...members].sort(([, a], [, b]) => b.length - a.length);
  const defined = new Set(manifests.filter(isNamespace).map(nameOf));
  return largest?.[0] ?? (defined.size === 1 ? [...defined][0] : undefined);
}

export function withoutRepeats(objects: readonly ReadObject[], tell: Tell): Manifest[] {
  const seen = new Map<string, ReadObject>();
  const kept: Manifest[] = [];
  for (const object of objects) {
    const { manifest, place } = object;
    const first = manifest.metadata.name ? seen.get(idOf(manifest)) : undefined;
    if (!first) {
      seen.set(idOf(manifest), object);
      kept.push(manifest);
    } else if (canonicalJson(first.manifest) === canonicalJson(manifest)) {
      tell('note', `left out ${titleOf(manifest)} at ${place}: it is the same as that at ${first.place}`);
    } else {
      throw new UserError(
        `${titleOf(manifest)} is defined twice, differently: at ${first.place} and ${place}; remove one`,
      );
    }
  }
  return kept;
}

/** A Secret with values, an object that embeds one, or a Route with its private key. An empty Secret is filled at run time. */
function holdsSecret(manifest: Manifest): boolean {
  const embeds = (value: unknown): boolean => {
    if (Array.isArray(value)) return value.some(embeds);
    if (!isPlainMap(value)) return false;
    const maps = value.kind === 'Secret' && value.apiVersion === 'v1' ? [value.data, value.stringData] : [];
    return maps.some((map) => Object.keys(map ?? {}).length > 0) || Object.values(value).some(embeds);
  };
  return (typeOf(manifest) === 'Route.route.openshift.io' && !!manifest.spec?.tls?.key) || embeds(manifest);
}
