// What tells one version of a stack from another. One hash for all of it would make any two changes conflict in git.
// So there is a hash for each workload, on a line of its own, and git merges two changes into what a synth gives.
import { TASK_NAME, lastingNameOf } from '../assembly/annotations';
import { addTo, compareText, hashOf } from '../base/data';
import { parseImage } from '../k8s/image';
import { annotationOf, idOf, typeOf } from '../k8s/manifest';
import { containersOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { isCustom } from '../kinds';
import type { Kinds } from '../kinds/kind';
import { podsOf } from '../kinds/pods';

/** A hash for each part of some stacks, by that part's name. */
export type Digest = ReadonlyMap<string, string>;

const HASH_LENGTH = 12;
/** The text goes into a variable of each hook that waits for it. A larger digest becomes a single hash. */
const MOST_PARTS = 300;

/**
 * A part is a workload or a custom resource, with the objects of its name. A sidecar's image is a part too, since it is
 * pinned apart from its pods. All other objects are one part, named like the stack.
 */
export function digestOf(stack: string, manifests: readonly Manifest[], kinds: Kinds): Digest {
  const nameIn = (manifest: Manifest): string => annotationOf(manifest, TASK_NAME) ?? lastingNameOf(manifest);
  const hasVersion = (manifest: Manifest): boolean =>
    Boolean(podsOf(manifest, kinds) ?? kinds.kindOf(manifest).images) || isCustom(typeOf(manifest));
  const names = new Set(manifests.filter(hasVersion).map(nameIn));
  const parts = new Map<string, unknown[]>();
  for (const manifest of manifests.toSorted((a, b) => compareText(idOf(a), idOf(b)))) {
    const own = podsOf(manifest, kinds) ? structuredClone(manifest) : manifest;
    const { spec } = podsOf(own, kinds) ?? {};
    for (const container of spec ? containersOf(spec) : []) {
      const repository = container === spec!.containers?.[0] ? undefined : parseImage(container.image!)?.repository;
      if (!repository) continue;
      addTo(parts, `${stack} runs ${repository}`, container.image);
      container.image = repository;
    }
    addTo(parts, names.has(nameIn(own)) ? `${stack}/${nameIn(own)}` : stack, own);
  }
  return new Map([...parts].map(([name, objects]) => [name, hashOf(objects, HASH_LENGTH)]));
}

/** The digests of a stack and of those that it waits for, as one. */
export function joinDigests(stack: string, digests: readonly Digest[]): Digest {
  const joined = new Map(digests.flatMap((digest) => [...digest]));
  return joined.size > MOST_PARTS ? new Map([[stack, hashOf(digestText(joined), HASH_LENGTH)]]) : joined;
}

/** The names stand between the hashes, since git merges no changes to neighbouring lines. */
export function digestText(digest: Digest): string {
  const parts = [...digest].sort(([a], [b]) => compareText(a, b));
  return parts.flat().join('\n') || 'empty';
}
