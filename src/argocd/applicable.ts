import { mapsIn } from '../base/data';
import { versionIn } from '../k8s/crd';
import { isAlwaysPulled } from '../k8s/image';
import { typeOf } from '../k8s/manifest';
import { containersOf } from '../k8s/pods';
import { type Shape, structOfCustomKind, structOfKind } from '../k8s/schema';
import type { Manifest } from '../k8s/types';
import { isCustom } from '../kinds';
import { CRD } from '../kinds/extensions';
import { NETWORK_POLICY } from '../kinds/networking';
import { podsOf, runsOnce } from '../kinds/pods';
import { StageKinds } from '../model/stage-kinds';

// Small edits after which every apply of an object, the first or a later one, leaves what the manifest says. None of
// them changes what a first apply stores.

/** What `kubectl get` exports, and with which the API server refuses an apply. */
const SERVER_METADATA = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields', 'selfLink'];

export function makeApplicable(manifest: Manifest, kinds: StageKinds): void {
  const { metadata, spec } = manifest;
  const type = typeOf(manifest);
  for (const field of SERVER_METADATA) if (field in metadata) delete (metadata as Record<string, unknown>)[field];
  if (holdsNull(manifest)) dropNulls(manifest, shapeOf(manifest, kinds));
  // The server does not return this default, and Argo CD would show it as missing for good.
  if (type === CRD && spec?.preserveUnknownFields === false) delete spec.preserveUnknownFields;
  if (type === 'AppProject.argoproj.io') for (const role of mapsIn<Manifest>(spec?.roles)) quoteGroups(role);

  // The server derives these from other fields once, and keeps them when those change, unless the manifest has them.
  if (type === NETWORK_POLICY && spec?.egress?.length) spec.policyTypes ??= ['Ingress', 'Egress'];
  const pod = isCustom(type) || runsOnce(manifest) ? undefined : podsOf(manifest, kinds)?.spec;
  if (!pod) return;
  const account = pod.serviceAccountName || pod.serviceAccount;
  if (account) Object.assign(pod, { serviceAccountName: account, serviceAccount: account });
  for (const container of containersOf(pod)) {
    if (!container.imagePullPolicy && isAlwaysPulled(container.image)) container.imagePullPolicy = 'Always';
  }
}

/** Unquoted, a comma breaks its line of the policy, and Argo CD then drops all of the project's rules. */
function quoteGroups(role: Manifest): void {
  if (!Array.isArray(role.groups)) return;
  role.groups = role.groups.map((group) => (/^[^"]*,[^"]*$/.test(group) ? `"${group}"` : group));
}

function holdsNull(value: unknown): boolean {
  if (typeof value !== 'object') return false;
  for (const key in value) if (holdsNull((value as Record<string, unknown>)[key])) return true;
  return value === null;
}

function shapeOf(manifest: Manifest, kinds: StageKinds): Shape {
  const version = versionIn(kinds.definitionOf(typeOf(manifest))?.crd, manifest);
  const builtIn = version ? undefined : structOfKind(manifest.apiVersion, manifest.kind);
  return builtIn ?? structOfCustomKind(version?.schema?.openAPIV3Schema);
}

/** The server drops a null field, but a later apply takes it to mean "delete", also for what the server filled in. */
function dropNulls(value: unknown, shape: Shape): void {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, child] of Object.entries(value)) {
    const inner = shape.form === 'struct' ? shape.fields.get(key) : 'item' in shape ? shape.item : undefined;
    if (!inner) continue;
    // Only a null removes the server's own rollingUpdate from a workload that changes its strategy.
    const isDropped = child === null && shape.form === 'struct' && !inner.nullable && key !== 'rollingUpdate';
    if (isDropped) delete (value as Record<string, unknown>)[key];
    else dropNulls(child, inner);
  }
}
