import { namesOf } from '../../../k8s/diff';
import { valueAt } from '../../../k8s/manifest';
import type { Manifest } from '../../../k8s/types';
import type { PathSegment } from './rule';

const CONTAINER_LISTS = new Map<PathSegment, string>([
  ['containers', 'container'],
  ['initContainers', 'init container'],
]);

/** Constructs make these lists from maps and add defaults, so an index would match nothing that the user wrote. */
const NAMED_LISTS = ['env', 'ports', 'volumes', 'volumeMounts', 'volumeClaimTemplates'];

/** One step of a path. An item of a named list goes by its name, unless the name is what is wrong. */
function stepText(manifest: Manifest, path: readonly PathSegment[], index: number): string {
  const step = path[index]!;
  if (typeof step === 'string') return /^[a-zA-Z][\w-]*$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
  const field = String(path[index - 1]);
  const list: unknown = valueAt(manifest, path.slice(0, index));
  const name = NAMED_LISTS.includes(field) && Array.isArray(list) ? namesOf(list, field)?.[step] : undefined;
  const isUsable = name && /^[a-zA-Z_/][\w./-]{0,62}$/.test(name) && (valueAt(manifest, path) as unknown) !== name;
  return `[${isUsable ? name : step}]`;
}

/** A path as the subject of a message, such as `spec.replicas`, or `container api: memory limit` where that is plainer. */
export function describePath(manifest: Manifest, path: readonly PathSegment[]): string {
  let owner = '';
  let start = 0;
  const list = path.findIndex((step) => CONTAINER_LISTS.has(step));
  if (list >= 0 && path.length > list + 1) {
    const name: unknown = valueAt(manifest, path.slice(0, list + 2))?.name;
    const isAboutName = path[list + 2] === 'name';
    if (typeof name === 'string' && /^[\w.-]+$/.test(name) && !isAboutName) {
      owner = `${CONTAINER_LISTS.get(path[list]!)} ${name}`;
      start = list + 2;
    }
  }
  const [resources, bound, resource, ...more] = path.slice(start);
  if (owner && resource && !more.length && resources === 'resources' && (bound === 'limits' || bound === 'requests')) {
    return `${owner}: ${resource} ${bound.slice(0, -1)}`;
  }
  const steps = path.map((_, index) => stepText(manifest, path, index)).slice(start);
  return [owner, steps.join('').replace(/^\./, '')].filter(Boolean).join(': ') || 'it';
}
