// Parts of messages that several checks use.
import { nearest } from '../base/text';
import { nameOf, titleOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { CRD } from '../kinds/extensions';
import type { Kind } from '../kinds/kind';
import { isFromChart } from '../model/helm';
import { isHook } from '../model/hooks';
import type { Reference } from '../model/object-index';
import type { ModelStack } from '../model/stage-model';
import type { SyncTask } from '../model/steps';
import type { CheckMessage } from './check';

/** The part of a message that names the other objects with the same mistake, which get no finding of their own. */
export function likewise(others: readonly Manifest[]): string {
  if (others.length === 0) return '';
  const named = others.slice(0, 3).map(titleOf).join(', ');
  return ` (likewise ${named}${others.length > 3 ? ` and ${others.length - 3} more` : ''})`;
}

/** How to apply a fix to an object that the reader did not write, as words that end the fix. */
export const viaChart = (manifest: Manifest): string =>
  isFromChart(manifest) ? ", with the chart's values or a patch" : '';

const NAMED_BY_API = new Set([CRD, 'APIService.apiregistration.k8s.io', 'CSIDriver.storage.k8s.io']);

/** The fix for an object that two stages bring to one cluster, if its name is not theirs to choose. */
export function installOnce(manifest: Manifest): string | undefined {
  const type = typeOf(manifest);
  const isSingleton = type.endsWith('.openshift.io') && !manifest.metadata.namespace && nameOf(manifest) === 'cluster';
  if (!NAMED_BY_API.has(type) && !isSingleton) return undefined;
  const list = type === CRD ? ", and list it in the App's `crds`" : '';
  return `it cannot be renamed, so install it once, in a stage of its own${list}`;
}

export function selectsNoPod(labels: Record<string, string>): string {
  return `selects no pod of the stage with ${formatLabels(labels)}; give it the labels of a pod template`;
}

export function formatLabels(labels: Record<string, string>): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}

/** A task as a message names it, as in `Job migrate (PreSync hook, wave -1)`. */
export function describeTask(task: SyncTask): string {
  return `${titleOf(task.manifest)} (${timeOf(task)})`;
}

export function timeOf({ manifest, phase, wave }: SyncTask, hook = isHook(manifest)): string {
  if (!hook) return `wave ${wave}`;
  return wave === 0 && phase !== 'Sync' ? `${phase} hook` : `${phase} hook, wave ${wave}`;
}

/** Why Argo CD may wait in vain for an object of a kind that goes last. */
export function whyUnhealthy(kind: Kind): string {
  return kind.unhealthyBecause ?? 'is not healthy before what it points at is there';
}

const DECLARATIONS = new Map([
  ['Secret', 'existingSecret'],
  ['ConfigMap', 'existingConfig'],
]);

/** The problem and the fix for a reference to an object that the stage lacks, as words that follow a verb. */
export function notDefined({ kind, namespace, name }: Reference, stack: ModelStack, user?: Manifest): string {
  // The bound keeps the search linear when one stack has thousands of objects.
  const names = stack.manifests.slice(0, 200).flatMap((other) => (other.kind === kind ? nameOf(other) : []));
  const meant = names.includes(name) ? undefined : nearest(name, names);
  const declare =
    DECLARATIONS.has(kind) && !(user && isFromChart(user)) ? `use ${DECLARATIONS.get(kind)}('${name}') or ` : '';
  return (
    `${kind} ${name}, which the stage does not define in namespace ${namespace}${meant ? ` (is it "${meant}"?)` : ''}; ` +
    `define it or, if it exists already, ${declare}add '${kind}/${name}' to the stack's \`existing\``
  );
}

/** A problem whose fix is one thing in a manifest, and another in a construct's props. */
export function withFixes(problem: string, inManifest: string, inProps: string): CheckMessage {
  return { problem: `${problem}; ${inManifest}`, inProps: `${problem}; ${inProps}` };
}
