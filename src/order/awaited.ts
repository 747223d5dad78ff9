import { CONNECTION, type Part, partOf } from '../assembly/annotations';
import { annotationOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import type { Kinds } from '../kinds/kind';
import { isOrdinary } from '../model/hooks';
import { ObjectIndex } from '../model/object-index';
import { StageKinds } from '../model/stage-kinds';

/** Whether the object belongs in the last wave, because nothing may wait behind it. */
export function goesLast(manifest: Manifest, kinds: StageKinds): boolean {
  return kinds.of(typeOf(manifest)).goesLast === true && isOrdinary(manifest);
}

/** The objects of a group that it is safe and enough to wait for: those that run, or else those that support them. */
export function awaitedAmong(group: readonly Manifest[], kinds: StageKinds): Manifest[] {
  const safe = group.filter(
    (manifest) => !goesLast(manifest, kinds) && !kinds.of(typeOf(manifest)).stallsIf?.(manifest),
  );
  const active = safe.filter((manifest) => !kinds.kindOf(manifest).passive);
  return active.length > 0 ? active : safe;
}

export const bindsOnUse = (manifest: Manifest, kinds: Kinds): boolean => kinds.kindOf(manifest).bindsOnUse === true;

export const withPart = ({ manifests }: ObjectIndex, part: Part): Manifest[] =>
  manifests.filter((manifest) => partOf(manifest) === part);

/** Whether the object belongs in the first wave: pods need it without naming it, or other stacks' hooks read it. */
export function goesFirst(manifest: Manifest, kinds: Kinds): boolean {
  return (
    kinds.kindOf(manifest).beforePods ||
    annotationOf(manifest, CONNECTION) !== undefined ||
    partOf(manifest) === 'start' ||
    partOf(manifest) === 'rights'
  );
}
