import * as path from 'node:path';
import { cached, getKey } from '../base/data';
import { brokenTransitions, transitionsOf } from '../checks/errors/custom/transitions';
import type { CrdEntry, CrdSchema } from '../k8s/crd';
import { typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { RECREATE, type Refusal, type Update } from '../kinds/updates';
import { StageKinds } from '../model/stage-kinds';

const byCrd = new WeakMap<CrdEntry, NonNullable<CrdEntry['transitions']>>();

/** The changes to a custom resource that its CRD's rules on `oldSelf` refuse. */
export function refusedTransitions(update: Update, kinds: StageKinds): Refusal[] {
  const { before, after } = update.source;
  // A webhook may convert between versions, so we cannot tell what the old object looks like in the new one.
  const schema = before.apiVersion === after.apiVersion && schemaOf(after, kinds);
  const fix = `undo the change or, if the object and what its operator made may be lost, ${RECREATE(update)}`;
  return schema ? brokenTransitions(before, after, schema).map((message) => ({ message, fix })) : [];
}

/** What those of the rules refuse that also run with no old object. */
export function refusedCreation(manifest: Manifest, kinds: StageKinds): Refusal[] {
  const schema = schemaOf(manifest, kinds);
  return schema
    ? brokenTransitions(undefined, manifest, schema).map((message) => ({ message, fix: 'change it to fit' }))
    : [];
}

function schemaOf(manifest: Manifest, kinds: StageKinds): CrdSchema | undefined {
  const entry = kinds.definitionOf(typeOf(manifest));
  const transitions =
    entry && cached(byCrd, entry, () => entry.transitions ?? (entry.crd && transitionsOf(entry.crd)) ?? {});
  return getKey(transitions, path.posix.basename(manifest.apiVersion));
}
