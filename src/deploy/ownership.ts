import { firstIdOf, type StageAssembly } from '../assembly/assembly';
import { getKey, isPlainMap, mapsIn, setKey } from '../base/data';
import { MANAGER } from '../cluster/objects';
import type { FieldOwner, KubeObject } from '../k8s/kube-object';
import { annotationOf, LAST_APPLIED, listOf } from '../k8s/manifest';
import { TRACKING_ID } from '../model/applications';

/** On every object that `deploy` applied: `<stage>/<stack>`, once for each stage that did. */
export const DEPLOYED_BY = 'cdk8s-stages/deployed-by';
/** Beside `DEPLOYED_BY`: the `Repository.id` of the repository that those stacks are in. */
export const REPOSITORY = 'cdk8s-stages/repository';

const ARGO_CD_LABEL = 'argocd.argoproj.io/instance';
const INSTANCE_LABEL = 'app.kubernetes.io/instance';
const ARGO_CD_MANAGERS = new Set(['argocd-controller', 'argocd-application-controller']);
const HELM_RELEASE = 'meta.helm.sh/release-name';
const HELM_NAMESPACE = 'meta.helm.sh/release-namespace';

type Fields = Record<string, unknown>;

export const fieldOwnersOf = (live: KubeObject): FieldOwner[] => mapsIn(live.metadata.managedFields);

export function ownersOf(live: KubeObject): string[] {
  return listOf(live, DEPLOYED_BY);
}

/** The value of `DEPLOYED_BY` once a stack has applied an object. It displaces the other stacks of its stage. */
export function ownersAfter(owner: string, live: KubeObject | undefined): string {
  const stage = owner.slice(0, owner.indexOf('/') + 1);
  const others = live ? ownersOf(live).filter((other) => !other.startsWith(stage)) : [];
  return [...others, owner].sort().join(',');
}

/** Argo CD, if the live object has its marks. */
export function argoCdMarksOf(live: KubeObject, stage: StageAssembly, wanted?: KubeObject): Manager | undefined {
  const removal: Manager['removal'] = {};
  let application: string | undefined;
  for (const key of [INSTANCE_LABEL, ARGO_CD_LABEL]) {
    const value = getKey(live.metadata.labels, key);
    if (value === undefined || getKey(wanted?.metadata.labels, key) === value) continue;
    // Helm charts set the instance label too, so it counts only if it names one of our Applications.
    const isOurs = stage.stacks.some(
      (stack) => value === (stack.application?.metadata.name ?? `${firstIdOf(stack)}-${firstIdOf(stage)}`),
    );
    if (isWrittenByUs(live, 'labels', key) || (key === INSTANCE_LABEL && !isOurs)) continue;
    application = value;
    removal.labels = { ...removal.labels, [key]: null };
  }
  // Operators copy annotations to what they make. Argo CD believes only one that names the object that bears it.
  const [, tracker, kind, name] =
    /^([^:]+):[^/]*\/([^:]+):[^/]*\/(.+)$/.exec(annotationOf(live, TRACKING_ID) ?? '') ?? [];
  if (kind === live.kind && name === live.metadata.name) {
    application = tracker;
    removal.annotations = { [TRACKING_ID]: null };
  }
  const wrote = fieldOwnersOf(live).some(
    ({ manager = '', subresource }) => ARGO_CD_MANAGERS.has(manager) && !subresource,
  );
  const title = application ? `Argo CD's Application ${application}` : 'Argo CD';
  return application !== undefined || wrote ? { title, removal } : undefined;
}

function isWrittenByUs(live: KubeObject, ...path: string[]): boolean {
  return fieldOwnersOf(live).some(
    ({ manager, fieldsV1 }) => manager === MANAGER && holds(fieldsV1, ['metadata', ...path]),
  );
}

/** Something other than `deploy` that manages a live object. */
export interface Manager {
  /** As a message names it. */
  readonly title: string;
  /** A merge patch of the object's metadata that removes its marks. */
  readonly removal: { annotations?: Record<string, null>; labels?: Record<string, null>; ownerReferences?: null };
}

/** Argo CD, a Helm release and the object's owner, as far as they manage it. `wanted` is its manifest in dist/. */
export function managersOf(live: KubeObject, stage: StageAssembly, wanted?: KubeObject): Manager[] {
  const argoCd = argoCdMarksOf(live, stage, wanted);
  const managers = argoCd ? [argoCd] : [];
  const release = annotationOf(live, HELM_RELEASE);
  if (release !== undefined && !isWrittenByUs(live, 'annotations', HELM_RELEASE)) {
    const removal = { annotations: { [HELM_RELEASE]: null, [HELM_NAMESPACE]: null } };
    managers.push({ title: `the Helm release ${release}`, removal });
  }
  // Operators adopt objects that we made, and would do so again after every take-over.
  const [owner] = isWrittenByUs(live, 'annotations', DEPLOYED_BY) ? [] : mapsIn(live.metadata.ownerReferences);
  if (owner)
    managers.push({ title: `the controller of ${owner.kind} ${owner.name}`, removal: { ownerReferences: null } });
  return managers;
}

/** The object that controls this one, unless dist/ said so. */
export function controllerOf(live: KubeObject): string | undefined {
  const owner = mapsIn(live.metadata.ownerReferences).find(({ controller }) => controller);
  return owner && !isWrittenByUs(live, 'ownerReferences') ? `${owner.kind} ${owner.name}` : undefined;
}

/** Whether a set of managed fields has this path of keys. */
export function holds(fields: Fields | undefined, path: readonly string[]): boolean {
  return (
    path.reduce<Fields | undefined>((parent, key) => getKey(parent, `f:${key}`) as Fields | undefined, fields) !==
    undefined
  );
}

/** Whether the fields are those of an earlier apply of the whole object: by kubectl, oc, Argo CD or ourselves. */
export function isApplier({ manager = '', operation, subresource, fieldsV1 }: FieldOwner): boolean {
  if (subresource) return false;
  if (manager === MANAGER || manager === 'kubectl-client-side-apply' || ARGO_CD_MANAGERS.has(manager)) return true;
  // `rollout undo` writes a whole pod template, and is the one command that does so under the program's bare name.
  if ((manager === 'kubectl' || manager === 'oc') && holds(fieldsV1, ['spec', 'template'])) return true;
  return operation === 'Apply' ? manager === 'kubectl' : holds(fieldsV1, ['metadata', 'annotations', LAST_APPLIED]);
}

/**
 * The `managedFields` that make the fields of earlier appliers ours, or none if they are already. Server-side apply
 * removes only its own fields, so without this a variable or port that has left dist/ would stay for ever.
 */
export function fieldsTakenOver(live: KubeObject): FieldOwner[] | undefined {
  const owners = fieldOwnersOf(live);
  const appliers = owners.filter(isApplier);
  if (appliers.every(({ manager, operation }) => manager === MANAGER && operation === 'Apply')) return undefined;
  const fieldsV1 = appliers.reduce((all: Fields, { fieldsV1 = {} }) => union(all, fieldsV1), {});
  const ours = { manager: MANAGER, operation: 'Apply', apiVersion: live.apiVersion, fieldsType: 'FieldsV1', fieldsV1 };
  return [ours, ...owners.filter((owner) => !appliers.includes(owner))];
}

function union(a: Fields, b: Fields): Fields {
  const both = { ...a };
  for (const [key, theirs] of Object.entries(b)) {
    const mine = getKey(a, key);
    if (!isPlainMap(mine) || !isPlainMap(theirs)) setKey(both, key, theirs);
    else {
      // An empty map means the field itself, which beside children is written as a dot.
      const empties = [mine, theirs].filter((side) => Object.keys(side).length === 0).length;
      setKey(both, key, { ...union(mine, theirs), ...(empties === 1 && { '.': {} }) });
    }
  }
  return both;
}
