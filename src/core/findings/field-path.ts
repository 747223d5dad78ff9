// The path of a manifest's field.
import type { PathSegment } from '../../checks/errors/walk/rule';
import type { Manifest } from '../../k8s/types';

export type Path = readonly PathSegment[];

/** Where a workload has its pod template. */
export function templatePathOf({ kind }: Manifest): Path {
  return kind === 'CronJob' ? ['spec', 'jobTemplate', 'spec', 'template'] : ['spec', 'template'];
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
