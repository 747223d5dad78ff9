// The path of a manifest's field: read from a message, and followed into an object.
import type { PathSegment } from '../../checks/errors/walk/rule';
import { namesOf } from '../../k8s/diff';
import { valueAt } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';

export type Path = readonly PathSegment[];

const STEP = String.raw`\.?([a-zA-Z][\w-]*)|\[("(?:[^"\\]|\\.)*"|[\w./-]+)\]`;
const STEPS = String.raw`(?:\.[a-zA-Z][\w-]*|\[(?:"(?:[^"\\]|\\.)*"|[\w./-]+)\])*`;

/** A path as `describePath` writes it: a message's subject, or a field of `spec` further on. */
export const PATH_IN_TEXT = new RegExp(
  String.raw`(?:^(?:(?:init )?container [\w.-]+: [a-zA-Z]+|metadata|spec|subjects|data|binaryData)|(?<= )spec(?=\.))${STEPS}(?= |;|,|$)`,
  'g',
);

/** Where a workload has its pod template. */
export function templatePathOf({ kind }: Manifest): Path {
  return kind === 'CronJob' ? ['spec', 'jobTemplate', 'spec', 'template'] : ['spec', 'template'];
}

/** The reverse of `describePath`. There is no path if the manifest has no list item of a name in the text. */
export function parsePath(text: string, manifest: Manifest): Path | undefined {
  const [owner = '', init, container] = /^(init )?container ([\w.-]+): /.exec(text) ?? [];
  const path: PathSegment[] = [];
  const enter = (name: string): void => {
    const list: unknown = valueAt(manifest, path);
    path.push(Array.isArray(list) ? (namesOf(list, String(path.at(-1)))?.indexOf(name) ?? -1) : -1);
  };
  if (container) {
    path.push(...templatePathOf(manifest), 'spec', init ? 'initContainers' : 'containers');
    enter(container);
  }
  for (const [, field, item = ''] of text.slice(owner.length).matchAll(new RegExp(STEP, 'g'))) {
    if (field) path.push(field);
    else if (/^"|^\d+$/.test(item)) path.push(JSON.parse(item));
    else enter(item);
  }
  return path.includes(-1) ? undefined : path;
}

/** The steps after a prefix such as `spec.rules.*.host`, in which a star is any step. None if the path lacks it. */
export function below(path: Path, prefix: string): Path | undefined {
  const steps = prefix ? prefix.split('.') : [];
  const matches = steps.length <= path.length && steps.every((step, at) => step === '*' || step === String(path[at]));
  return matches ? path.slice(steps.length) : undefined;
}

/** Steps as code writes them, as in `.limits['example.com/gpu']`. */
export function accessorOf(path: Path): string {
  return path
    .map((step) => (typeof step === 'number' ? `[${step}]` : /^[a-zA-Z_]\w*$/.test(step) ? `.${step}` : `['${step}']`))
    .join('');
}
