import { TASK_NAME, isRecord, partOf } from '../assembly/annotations';
import { annotationOf, nameOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { podsOf } from '../kinds/pods';
import type { Pair, StackState } from './states';

/**
 * The hashes that only repeat what else is in these stacks: those in the names of copies, gates and `on-change` Jobs,
 * digests, and the checksums of pod templates. An image's tag or digest, or any other value of the user's, is none.
 */
export function derivedHashes(stacks: readonly Pair<StackState>[]): Set<string> {
  const hashesIn = ({ manifests, stage }: StackState): string[] =>
    manifests.flatMap((manifest) => {
      const annotations = Object.entries(podsOf(manifest, stage.kinds)?.metadata?.annotations ?? {});
      const checksums = annotations.flatMap(([key, value]) => (/checksum/i.test(key) ? asChecksum(String(value)) : []));
      return [...checksums, ...ownHashesOf(manifest)];
    });
  return new Set(stacks.flatMap(({ before, after }) => [...hashesIn(before), ...hashesIn(after)]));
}

/** A checksum may be a value of the user's too, such as the commit that tags an image. So it counts only beside its key. */
export const asChecksum = (value: string): string => `checksum ${value}`;

function ownHashesOf(manifest: Manifest): string[] {
  const name = nameOf(manifest);
  const part = partOf(manifest);
  if (part === 'digest' || part === 'start') return Object.values(manifest.data ?? {});
  const isHashed = isRecord(manifest) || (annotationOf(manifest, TASK_NAME) ?? name) !== name;
  return (isHashed && name.match(/(?<=-copy-)[\da-f]{6}\b|(?<=-)[\da-f]{8,10}$/g)) || [];
}
