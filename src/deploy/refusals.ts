// What the API server's refusal of a write means.
import type { StageAssembly } from '../assembly/assembly';
import { messageOf } from '../base/errors';
import { UNFIT_FOR_SCHEMA, hasStatus } from '../cluster/api';
import type { KubeObject } from '../k8s/kube-object';
import { titleOf } from '../k8s/manifest';
import { structOfKind } from '../k8s/schema';
import { fieldsTakenOver } from './ownership';

const NO_ROUTE_RIGHT = /you do not have permission to set .* the route/;

/** Validation errors that depend on other objects, which an earlier wave or hook may add, change or delete. */
const DEPENDS_ON_OTHERS = [
  /admission webhook|AdmissionPolicy/,
  // A node port or an address that a pruned Service holds.
  /already allocated/,
  // A Route's Secret and the router's right to read it, and the right to an image in a project that is yet to come.
  /externalCertificate|spec\.tags\[[^\]]*\]\.from: Forbidden/,
  // A hook may migrate a CRD's objects first.
  /status\.storedVersions/,
];

/** Whether the server refused a write because only a new object can have these values. */
export function isImmutable(error: unknown): boolean {
  return (
    hasStatus(error, 422) &&
    /immutable|updates to .* are forbidden|cannot change roleRef|may not change/.test(error.message)
  );
}

/** Whether a dry run's refusal will stand whatever the deploy does before it comes to the object. */
export function isCertain(error: unknown, stage: StageAssembly, manifest: KubeObject, live?: KubeObject): boolean {
  if (!hasStatus(error, 400, 403, 422, 500)) return false;
  const { status, message } = error;
  if (isImmutable(error) || NO_ROUTE_RIGHT.test(message)) return true;
  if (/must support resize/.test(message))
    return !stage.stacks.some(({ manifests }) => manifests.some(({ kind }) => kind === 'StorageClass'));
  // The deploy may update a custom resource's CRD first, and it removes the fields of an earlier client-side apply.
  if (!structOfKind(manifest.apiVersion, manifest.kind) || (live && fieldsTakenOver(live))) return false;
  return (status === 422 || UNFIT_FOR_SCHEMA.test(message)) && !DEPENDS_ON_OTHERS.some((cause) => cause.test(message));
}

export function describeRefusal(manifest: KubeObject, error: unknown): string {
  const [title, message] = [titleOf(manifest), messageOf(error)];
  // The server quotes the whole new value, which for a Job is its pod template and for a Secret may be secret.
  const fields = [...message.matchAll(/(?:: \[?|, )([\w.[\]]+): (?:Invalid value|Forbidden)/g)];
  const what = [...new Set(fields.map(([, field]) => field))].join(', ') || 'a field';
  if (NO_ROUTE_RIGHT.test(message)) {
    const right = 'the right to create routes/custom-host and, to change a host, to update it';
    return `${title}: you may not set ${what}; ask an administrator for ${right}, or give a new host a Route of a new name`;
  }
  if (!isImmutable(error)) return `${title}: ${message}`;
  return `${title}: ${what} cannot change in this way; keep the old value, rename the object, or delete it first`;
}
