import { UserError } from '../base/errors';
import { hasStatus, ignoring } from '../cluster/api';
import { MANAGER, type ObjectRef } from '../cluster/objects';
import type { KubeObject } from '../k8s/kube-object';
import { annotationOf } from '../k8s/manifest';
import { isNamespace } from '../kinds/core';
import { untilGone } from './apply';
import type { Session } from './session';

export const PROJECT_API = 'project.openshift.io/v1';
const PROJECT_REQUESTS = { apiVersion: PROJECT_API, kind: 'ProjectRequest' };
const NAMESPACES = { apiVersion: 'v1', kind: 'Namespace' };

/** To an ordinary user, a namespace that is missing and one that is someone else's look alike: `hidden`. */
export type NamespaceState = 'present' | 'missing' | 'hidden';

export const namespaceRef = (name: string): ObjectRef => ({ ...NAMESPACES, name });

/** The namespace that an object is in or, for a Namespace, that it is. */
export const namespaceOf = (object: KubeObject): string | undefined =>
  isNamespace(object) ? object.metadata.name : object.metadata.namespace;

export async function stateOf({ objects }: Session, name: string): Promise<NamespaceState> {
  try {
    const live = await objects.get(namespaceRef(name));
    return live && !live.metadata.deletionTimestamp ? 'present' : 'missing';
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    // A Role can give rights within a namespace and none to read the namespace itself.
    return (await objects.may('get', { apiVersion: 'v1', kind: 'ConfigMap', namespace: name })) ? 'present' : 'hidden';
  }
}

/** Why a namespace cannot be made, if that is so. `mayCreate` is whether dist/ allows it. */
export async function obstacleTo(
  { objects }: Session,
  name: string,
  state: NamespaceState,
  mayCreate: boolean,
): Promise<string | undefined> {
  const fault = state === 'hidden' ? 'does not exist, or you have no rights in it' : 'does not exist';
  const why = 'its Application lacks CreateNamespace=true, as with argoCd.createNamespace: false';
  if (!mayCreate) return `namespace ${name} ${fault}; create it first: deploy does not, since ${why}`;
  if (await objects.may('create', NAMESPACES)) return undefined;
  const openShift = await objects.served(PROJECT_REQUESTS);
  if (openShift && (await objects.may('create', PROJECT_REQUESTS))) return undefined;
  const right = await objects.describeRight(['create'], openShift ? PROJECT_REQUESTS : NAMESPACES);
  return `namespace ${name} ${fault}; to make it needs ${right}, so ask an administrator for the namespace`;
}

/** Makes a namespace, or on OpenShift requests the project if that is all the user may do. */
export async function createNamespace(
  session: Session,
  stack: string,
  name: string,
  manifest?: KubeObject,
): Promise<void> {
  const { api, objects } = session;
  const ending = await objects.get(namespaceRef(name)).catch(ignoring(403));
  if (ending?.metadata.deletionTimestamp) await untilGone(session, stack, ending).catch(ignoring(403));

  const direct = await objects.may('create', NAMESPACES);
  const said = (key: string): string | undefined => manifest && annotationOf(manifest, `openshift.io/${key}`);
  // A Namespace of dist/ has its labels from the start, in case a policy demands them.
  const body = direct
    ? {
        ...NAMESPACES,
        metadata: { name, labels: manifest?.metadata.labels, annotations: manifest?.metadata.annotations },
      }
    : { ...PROJECT_REQUESTS, metadata: { name }, displayName: said('display-name'), description: said('description') };
  const path = await objects.pathOf(direct ? NAMESPACES : PROJECT_REQUESTS);
  const created = await api.json(path, { method: 'POST', body, query: { fieldManager: MANAGER } }).catch(ignoring(409));

  // A 409 may be the answer to our own repeated request, and a new project's rights take a moment to count.
  for (let attempt = 0; ; attempt++) {
    objects.forgetRights();
    if ((await stateOf(session, name)) === 'present') break;
    if (attempt >= (created ? 120 : 12)) {
      const fault = created
        ? 'was made, but you have no rights in it'
        : 'belongs to someone else, or is still being deleted';
      throw new UserError(
        `${direct ? 'namespace' : 'project'} ${name} ${fault}; ask its owner for the admin role, or give the stack another namespace`,
      );
    }
    await api.pause(250);
  }
  if (created)
    session.say({ stack, object: namespaceRef(name) }, 'created', direct ? undefined : 'by a ProjectRequest');
}
