import { mapsIn } from '../base/data';
import type { Container, PodSpec } from './types';

/** A pod's init containers and containers, in the order in which they start. */
export function containersOf(spec: PodSpec): Container[] {
  const containers = mapsIn(spec.containers);
  return spec.initContainers ? [...mapsIn(spec.initContainers), ...containers] : containers;
}

/** A pod's native sidecars: the init containers that go on running. */
export function sidecarsOf(spec: PodSpec): Container[] {
  return mapsIn(spec.initContainers).filter(({ restartPolicy }) => restartPolicy === 'Always');
}

/** Text for a container's `command`, `args` or `env` that must arrive as it is, although Kubernetes expands those. */
export function escapeExpansion(text: string): string {
  return text.replace(/\$+(?=\()|\$\$+/g, (dollars) => dollars + dollars);
}

export function accountNameOf(spec: PodSpec): string {
  return spec.serviceAccountName || spec.serviceAccount || 'default';
}

export interface ExpandedText {
  readonly where: string;
  readonly text: string;
  /** How many variables of `env` it can see. */
  readonly position: number;
}

/** The texts of a container that Kubernetes expands, and that hold `mark`. */
export function expandedTexts(container: Container, mark: string): ExpandedText[] {
  const texts: ExpandedText[] = [];
  mapsIn(container.env).forEach(({ name, value: text }, position) => {
    if (typeof text === 'string' && text.includes(mark)) texts.push({ where: `variable ${name}`, text, position });
  });
  for (const where of ['command', 'args'] as const) {
    for (const text of Array.isArray(container[where]) ? container[where] : []) {
      if (typeof text === 'string' && text.includes(mark)) texts.push({ where, text, position: Infinity });
    }
  }
  return texts;
}

/** The seconds that a container sleeps before it is told to stop. NaN if it has no such hook. */
export function drainOf({ lifecycle }: Container): number {
  const { sleep, exec } = lifecycle?.preStop ?? {};
  const script = Array.isArray(exec?.command) ? exec.command.join(' ') : '';
  return sleep?.seconds ?? Number(/\bsleep (\d+)s?(?![\w.])/.exec(script)?.[1]);
}
