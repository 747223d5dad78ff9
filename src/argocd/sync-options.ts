import { PROMOTED_FROM } from '../assembly/annotations';
import { annotate, annotationOf, idFor, idOf, listOf, typeOf } from '../k8s/manifest';
import { sizeBound } from '../k8s/size';
import type { Manifest } from '../k8s/types';
import { isCustom } from '../kinds';
import { CRD } from '../kinds/extensions';
import { type Kinds, holdsData } from '../kinds/kind';
import { isDistinct, keyedListsOf, sharedKeysOf } from '../kinds/merge-keys';
import { BUILD_CONFIG_TYPE, streamOf } from '../kinds/openshift-builds';
import { runsOnce } from '../kinds/pods';
import { COMPARE_OPTIONS, SYNC_OPTIONS, applyModeOf, hasSyncOption } from '../model/applications';
import { streamFilledBy } from '../model/build-hooks';
import { isKeptByHelm } from '../model/helm';
import { isOrdinary } from '../model/hooks';
import type { StageKinds } from '../model/stage-kinds';

// A client-side apply copies the object into an annotation, and all annotations together may have 256 KiB.
const LARGEST_FOR_CLIENT_SIDE = 240 * 1024;

/** Marks what holds data, so that neither a prune nor the deletion of its Application takes it. */
export function keepStatefulObjects(manifests: readonly Manifest[], kinds: StageKinds): void {
  const outputs = new Set(
    manifests
      .filter((manifest) => typeOf(manifest) === BUILD_CONFIG_TYPE)
      .flatMap(({ spec, metadata }) =>
        streamOf(spec?.output?.to).map(({ kind, name, namespace }) =>
          idFor(kind, namespace ?? metadata.namespace, name!),
        ),
      ),
  );
  // Once the source has lost an image, the stream that it was promoted to is all that keeps it.
  for (const hook of manifests) if (annotationOf(hook, PROMOTED_FROM)) outputs.add(streamFilledBy(hook));
  for (const manifest of manifests) {
    // Argo CD never deletes a CRD.
    const isKept =
      holdsData(manifest, kinds.of(typeOf(manifest))) || (isKeptByHelm(manifest) && typeOf(manifest) !== CRD);
    if (!(isKept || (outputs.size > 0 && outputs.has(idOf(manifest)))) || !isOrdinary(manifest)) continue;
    keepOnPrune(manifest);
    addSyncOption(manifest, 'Delete=false');
  }
}

export function keepOnPrune(manifest: Manifest): void {
  addSyncOption(manifest, 'Prune=false');
  // Without this, a kept object leaves the Application OutOfSync and self-heal loops.
  if (hasSyncOption(manifest, 'Prune=false')) addOption(manifest, COMPARE_OPTIONS, 'IgnoreExtraneous');
}

/** A client-side apply fails on a large object, and loses one of two ports that differ only in their protocol. */
export function applyServerSideIfNeeded(manifest: Manifest, kinds: Kinds): void {
  const lists = runsOnce(manifest) ? [] : keyedListsOf(manifest, kinds);
  const isConfused = lists.some((list) => list.second && sharedKeysOf(list).length > 0) && lists.every(isDistinct);
  if (isConfused || isLarge(manifest)) addSyncOption(manifest, 'ServerSideApply=true');
}

function isLarge(manifest: Manifest): boolean {
  if (2 * sizeBound(manifest) < LARGEST_FOR_CLIENT_SIDE) return false;
  const json = JSON.stringify(manifest);
  // Go's JSON spells each of these with six bytes. The object's own annotations count twice.
  const escaped = json.length - json.replace(/[<>&]/g, '').length;
  const size = Buffer.byteLength(json) + 5 * escaped + Buffer.byteLength(JSON.stringify(manifest.metadata));
  return size > LARGEST_FOR_CLIENT_SIDE;
}

/** Under a server-side apply, Argo CD's own diff takes the defaults in a custom resource's lists for drift. */
export function diffOnServerIfNeeded(application: Manifest, manifests: readonly Manifest[]): void {
  const isAffected = (manifest: Manifest): boolean =>
    isCustom(typeOf(manifest)) && applyModeOf(manifest, application).serverSide;
  if (manifests.some(isAffected)) addOption(application, COMPARE_OPTIONS, 'ServerSideDiff=true');
}

export function addSyncOption(manifest: Manifest, option: string): void {
  addOption(manifest, SYNC_OPTIONS, option);
}

/** Adds an option, unless the user has set it either way. */
function addOption(manifest: Manifest, annotation: string, option: string): void {
  const options = listOf(manifest, annotation);
  const keyOf = (text: string): string | undefined => text.split('=')[0];
  if (!options.some((other) => keyOf(other) === keyOf(option))) {
    annotate(manifest, annotation, [...options, option].join(','));
  }
}
