import * as path from 'node:path';
import { cached, getKey } from '../base/data';
import { brokenTransitions, transitionsOf } from '../checks/errors/custom/transitions';
import type { CrdEntry } from '../k8s/crd';
import { typeOf } from '../k8s/manifest';
import { RECREATE, type Refusal, type Update } from '../kinds/updates';
import { StageKinds } from '../model/stage-kinds';

const byCrd = new WeakMap<CrdEntry, NonNullable<CrdEntry['transitions']>>();

/** The changes to a custom resource that its CRD's rules on `oldSelf` refuse. */
export function refusedTransitions(update: Update, kinds: StageKinds): Refusal[] {
  const { before, after } = update.source;
  const entry = kinds.definitionOf(typeOf(after));
  // A webhook may convert between versions, so we cannot tell what the old object looks like in the new one.
  if (!entry || before.apiVersion !== after.apiVersion) return [];
  const transitions = cached(byCrd, entry, () => entry.transitions ?? (entry.crd && transitionsOf(entry.crd)) ?? {});
  const schema = getKey(transitions, path.posix.basename(after.apiVersion));
  const fix = `undo the change or, if the object and what its operator made may be lost, ${RECREATE(update)}`;
  return schema ? brokenTransitions(before, after, schema).map((message) => ({ message, fix })) : [];
}
