import { annotationOf, listOf } from '../assembly/annotations';
import type { StageAssembly } from '../assembly/assembly';
import { getKey, isPlainMap, mapsIn, setKey } from '../k8s/data';
import type { FieldOwner, KubeObject } from './kube-object';
import { MANAGER } from './objects';

/** On every object that `deploy` applied: `<stage>/<stack>`, once for each stage that did. */
export const DEPLOYED_BY = 'cdk8s-stages/deployed-by';
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
const ARGO_CD_LABEL = 'argocd.argoproj.io/instance';
const INSTANCE_LABEL = 'app.kubernetes.io/instance';
const ARGO_CD_MANAGERS = new Set(['argocd-controller', 'argocd-application-controller']);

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

/** What marks a live object as Argo CD's. */
export interface ArgoCdMarks {
  readonly application?: string;
  /** A merge patch of its metadata that removes the marks. */
  readonly removal: { annotations?: Record<string, null>; labels?: Record<string, null> };
}

export function argoCdMarksOf(live: KubeObject, stage: StageAssembly, wanted?: KubeObject): ArgoCdMarks | undefined {
  const removal: ArgoCdMarks['removal'] = {};
  let application: string | undefined;
  for (const key of [INSTANCE_LABEL, ARGO_CD_LABEL]) {
    const value = getKey(live.metadata.labels, key);
    if (value === undefined || getKey(wanted?.metadata.labels, key) === value) continue;
    // Helm charts set the instance label too, so it counts only if it names one of our Applications.
    const isOurs = stage.stacks.some(
      (stack) => value === (stack.application?.metadata.name ?? `${stack.name}-${stage.name}`),
    );
    const writtenByUs = fieldOwnersOf(live).some(
      ({ manager, fieldsV1 }) => manager === MANAGER && holds(fieldsV1, ['metadata', 'labels', key]),
    );
    if (writtenByUs || (key === INSTANCE_LABEL && !isOurs)) continue;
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
  return application !== undefined || wrote ? { application, removal } : undefined;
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
