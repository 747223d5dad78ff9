// Argo CD counts what has left git but stays among the objects of every later sync, in the wave that it had.
import { groupBy } from '../base/group-by';
import { nameOf, titleOf, typeOf } from '../k8s/manifest';
import { shellWord } from '../k8s/read/parse';
import type { Manifest } from '../k8s/types';
import { countsAsLeftover } from '../model/fate';
import { WAVE, waveOf } from '../model/hooks';
import type { Leaving } from './outages';

/**
 * No stack ends before wave 0. An object that stays in a later one can come to follow the stack's last wave, which
 * Argo CD then waits for. No later synth or plan knows of that object, so this commit is the one time to say so.
 */
export function lateLeftovers(leaving: readonly Leaving[]): string[] {
  const late = leaving
    .flatMap(({ manifest, action }) => (action === 'keep' ? manifest : []))
    .filter((manifest) => countsAsLeftover(manifest) && waveOf(manifest) > 0);
  if (late.length === 0) return [];
  const subject = late.length === 1 ? `${titleOf(late[0]!)} stays` : `${late.length} objects stay`;
  return [
    `${subject} behind in a wave above 0, which can make this and later syncs wait for what never turns healthy, ` +
      `such as an Ingress with no address. Once Argo CD has read this commit, run "${commandOf(late)}"`,
  ];
}

function commandOf(manifests: readonly Manifest[]): string {
  return [...groupBy(manifests, ({ metadata }) => metadata.namespace)]
    .map(([namespace, own]) => {
      const names = own.map((manifest) => `${typeOf(manifest).toLowerCase()}/${nameOf(manifest)}`);
      const words = [...(namespace ? ['-n', namespace] : []), ...names].map(shellWord);
      return `kubectl annotate --overwrite ${words.join(' ')} ${WAVE}=0`;
    })
    .join(' && ');
}
