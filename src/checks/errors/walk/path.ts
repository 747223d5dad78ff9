import type { Manifest } from '../../../k8s/types';
import type { Step } from './rule';

const CONTAINER_LISTS = new Map<Step, string>([
  ['containers', 'container'],
  ['initContainers', 'init container'],
]);

function dotted(path: readonly Step[]): string {
  const text = path.map((step) => (/^[a-zA-Z][\w-]*$/.test(String(step)) ? `.${step}` : `[${JSON.stringify(step)}]`));
  return text.join('').replace(/^\./, '');
}

/** A path as the subject of a message, such as `spec.replicas`, or `container api: memory limit` where that is plainer. */
export function describePath(manifest: Manifest, path: readonly Step[]): string {
  let owner = '';
  let rest = path;
  const list = path.findIndex((step) => CONTAINER_LISTS.has(step));
  if (list >= 0 && path.length > list + 1) {
    const name: unknown = path.slice(0, list + 2).reduce((value, step) => value?.[step], manifest)?.name;
    const isAboutName = path[list + 2] === 'name';
    if (typeof name === 'string' && /^[\w.-]+$/.test(name) && !isAboutName) {
      owner = `${CONTAINER_LISTS.get(path[list]!)} ${name}`;
      rest = path.slice(list + 2);
    }
  }
  const [resources, bound, resource] = rest.slice(-3);
  if (owner && rest.length === 3 && resources === 'resources' && (bound === 'limits' || bound === 'requests')) {
    return `${owner}: ${resource} ${bound.slice(0, -1)}`;
  }
  return [owner, dotted(rest)].filter(Boolean).join(': ') || 'it';
}
