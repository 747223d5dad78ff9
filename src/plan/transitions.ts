import * as path from 'node:path';
import { cached, getKey } from '../base/data';
import { brokenTransitions, transitionsOf } from '../checks/errors/custom/transitions';
import type { CrdEntry } from '../k8s/crd';
import { groupOfType, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { isCustom } from '../kinds';
import { CRD, definedType } from '../kinds/extensions';
import { RECREATE, type Refusal, type Update } from '../kinds/updates';

/** Where the CRDs of a stage in dist/ are. */
export interface CrdSource {
  readonly entry?: { readonly name: string; readonly crds?: readonly CrdEntry[] };
  /** The objects in those files of its stacks whose path is wanted. */
  readonly objectsIn: (isWanted: (file: string) => boolean) => Manifest[];
}

type Transitions = NonNullable<CrdEntry['transitions']>;

const byStage = new WeakMap<CrdSource, Map<string, Transitions>>();

/** The changes to a custom resource that its CRD's rules on `oldSelf` refuse. */
export function refusedTransitions(update: Update, stage: CrdSource): Refusal[] {
  const { before, after } = update.source;
  const type = typeOf(after);
  // A webhook may convert between versions, so we cannot tell what the old object looks like in the new one.
  if (!isCustom(type) || before.apiVersion !== after.apiVersion) return [];
  const known = cached(byStage, stage, () => new Map());
  const schema = getKey(
    cached(known, type, () => transitionsIn(stage, type) ?? {}),
    path.posix.basename(after.apiVersion),
  );
  const fix = `undo the change or, if the object and what its operator made may be lost, ${RECREATE(update)}`;
  return schema ? brokenTransitions(before, after, schema).map((message) => ({ message, fix })) : [];
}

/** CRDs are large, so only the files that are named after one of this group are read. */
function transitionsIn({ entry, objectsIn }: CrdSource, type: string): Transitions | undefined {
  const recorded = entry?.crds?.find((crd) => crd.type === type);
  if (recorded) return recorded.transitions;
  const [kind, group] = [CRD.toLowerCase(), groupOfType(type)].map((dotted) => dotted.split('.')[0]!);
  const crds = objectsIn((file) => file.includes(`/${kind}.`) && file.includes(`.${group}`));
  const crd = crds.find((manifest) => definedType(manifest) === type);
  return crd && transitionsOf(crd);
}
