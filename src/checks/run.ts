import { typeOf } from '../k8s/manifest';
import { podsOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { messageOf } from '../k8s/user-error';
import type { AppScope, BuiltInCheck, CheckedStage } from './check';
import { ERROR_CHECKS } from './errors';
import { SYNC_CHECKS } from './sync';
import { WARNING_CHECKS } from './warnings';

export const BUILT_IN_CHECKS: readonly BuiltInCheck[] = [...ERROR_CHECKS, ...SYNC_CHECKS, ...WARNING_CHECKS];

export interface Verdict {
  readonly check: BuiltInCheck;
  /** None where the check itself failed on a whole stage. */
  readonly manifest?: Manifest;
  readonly message: string;
  /** The check threw, which is our fault and no reason to refuse the user's objects. */
  readonly broke?: boolean;
}

export function runChecks(stages: readonly CheckedStage[], placeOf: AppScope['placeOf']): Verdict[] {
  const verdicts: Verdict[] = [];
  let check: BuiltInCheck;
  const report = (manifest: Manifest, message: string): void => void verdicts.push({ check, manifest, message });
  const each = (checks: readonly BuiltInCheck[], run: (check: BuiltInCheck) => void, manifest?: Manifest): void => {
    for (check of checks) {
      try {
        run(check);
      } catch (error) {
        verdicts.push({ check, manifest, message: `could not be checked (${messageOf(error)})`, broke: true });
      }
    }
  };

  const [forWorkloads, forStacks] = [having('workload'), having('stack')];
  const app = { stages, report, placeOf };
  for (const stage of stages) {
    for (const stack of stage.stacks) {
      const scope = { ...app, stage, stack };
      for (const manifest of stack.application ? [...stack.manifests, stack.application] : stack.manifests) {
        each(checksFor(typeOf(manifest)), (next) => next.object!(manifest, scope), manifest);
        const pods = podsOf(manifest);
        if (pods) each(forWorkloads, (next) => next.workload!(manifest, pods, scope), manifest);
      }
      each(forStacks, (next) => next.stack!(scope), stack.manifests[0]);
    }
    each(having('stage'), (next) => next.stage!({ ...app, stage }));
  }
  each(having('app'), (next) => next.app!(app));
  return verdicts;
}

function having(level: 'object' | 'workload' | 'stack' | 'stage' | 'app'): BuiltInCheck[] {
  return BUILT_IN_CHECKS.filter((check) => check[level]);
}

const checksByType = new Map<string, BuiltInCheck[]>();

function checksFor(type: string): BuiltInCheck[] {
  let checks = checksByType.get(type);
  if (!checks) checksByType.set(type, (checks = having('object').filter(({ types }) => types?.includes(type) ?? true)));
  return checks;
}
