import { hookPhasesOf, isHook, waveOf } from '../../assembly/annotations';
import { idFor, idOf, titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import type { CheckedStack } from '../check';

/** The phases of a sync that succeeds, in order. */
export const SYNC_PHASES: readonly string[] = ['PreSync', 'Sync', 'PostSync'];
export const HOOK_PHASES: readonly string[] = [...SYNC_PHASES, 'SyncFail', 'Skip', 'PreDelete', 'PostDelete'];

/** One turn that Argo CD gives an object. A hook of several phases has several. */
export interface Step {
  readonly manifest: Manifest;
  readonly phase: string;
  readonly wave: number;
  readonly hook: boolean;
}

/** When Argo CD applies each object of a stack, as its annotations say. */
export class Schedule {
  static readonly #known = new WeakMap<CheckedStack, Schedule | undefined>();

  /** The stack's schedule; none if all goes in one wave with no hook, where nothing waits for anything. */
  static of(stack: CheckedStack): Schedule | undefined {
    if (!this.#known.has(stack)) {
      const ordered = stack.manifests.some((manifest) => waveOf(manifest) !== 0 || isHook(manifest));
      this.#known.set(stack, ordered ? new Schedule(stack.manifests) : undefined);
    }
    return this.#known.get(stack);
  }

  /** In the order of a sync; the phases outside it come last. */
  readonly steps: readonly Step[];
  readonly #byId = new Map<string, Step[]>();

  private constructor(manifests: readonly Manifest[]) {
    for (const manifest of manifests) this.#byId.set(idOf(manifest), stepsOf(manifest));
    this.steps = [...this.#byId.values()].flat().sort(compareSteps);
  }

  /** The turns of an object, earliest first. None if the stack does not apply it. */
  find(type: string, namespace: string | undefined, name: string): readonly Step[] {
    return this.#byId.get(idFor(type, namespace, name)) ?? [];
  }
}

function stepsOf(manifest: Manifest): Step[] {
  const phases = hookPhasesOf(manifest);
  const wave = waveOf(manifest);
  if (phases.length === 0) return [{ manifest, phase: 'Sync', wave, hook: false }];
  if (phases.includes('Skip')) return [];
  return HOOK_PHASES.filter((phase) => phases.includes(phase)).map((phase) => ({ manifest, phase, wave, hook: true }));
}

export function compareSteps(a: Step, b: Step): number {
  return HOOK_PHASES.indexOf(a.phase) - HOOK_PHASES.indexOf(b.phase) || a.wave - b.wave;
}

/** A step as a message names it, as in `Job migrate (PreSync hook, wave -1)`. */
export function describeStep(step: Step): string {
  return `${titleOf(step.manifest)} (${timeOf(step)})`;
}

export function timeOf({ phase, wave, hook }: Step): string {
  if (!hook) return `wave ${wave}`;
  return wave === 0 && phase !== 'Sync' ? `${phase} hook` : `${phase} hook, wave ${wave}`;
}

/** Finds, for a step of the Sync phase, a step of that phase that cannot start or end until the first is healthy. */
export function waitersIn({ steps }: Schedule): (step: Step) => Step | undefined {
  const sync = steps.filter(({ phase }) => phase === 'Sync');
  const last = sync.at(-1);
  // Argo CD does not await the last wave, unless that holds a hook.
  const lastHook = sync.findLast(({ hook, wave }) => hook && wave === last?.wave);
  return (step) => (last && last.wave > step.wave ? (lastHook ?? last) : lastHook === step ? undefined : lastHook);
}
