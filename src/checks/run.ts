import { partOf } from '../assembly/annotations';
import { cached } from '../base/data';
import { messageOf } from '../base/errors';
import { typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { podsOf } from '../kinds/pods';
import { isSkipped } from '../model/hooks';
import { type ModelStage, StageModel } from '../model/stage-model';
import type { AppScope, BuiltInCheck, CheckMessage, Report } from './check';
import { ERROR_CHECKS } from './errors';
import { describePath } from './errors/walk/path';
import { SCHEMA_CHECKS, walk } from './errors/walk/schema-checks';
import { type RuleBook, ruleBookOf } from './errors/walk/walker';
import * as faultChecks from './faults';
import * as syncChecks from './sync';
import * as warningChecks from './warnings';

export const BUILT_IN_CHECKS: readonly BuiltInCheck[] = [
  ...ERROR_CHECKS,
  ...Object.values(syncChecks),
  ...Object.values(faultChecks),
  ...Object.values(warningChecks),
];

/** What is never applied, such as a chart's test, can do no harm on a cluster. It is in dist/ all the same. */
const SEE_SKIPPED = new Set([...ERROR_CHECKS, ...Object.values(syncChecks), faultChecks.secretValue]);

export interface CheckResult extends CheckMessage {
  readonly check: BuiltInCheck;
  /** None where the check itself failed on a whole stage. */
  readonly manifest?: Manifest;
  /** Set where it is milder than the check's. */
  readonly severity?: 'warning';
}

/** A result as a sentence about its object's fields. */
export function sentenceOf({ manifest, path, problem }: CheckResult): string {
  return manifest && path ? `${describePath(manifest, path)} ${problem}` : problem;
}

let book: RuleBook | undefined;

export function runChecks(stages: readonly ModelStage[], placeOf: AppScope['placeOf']): CheckResult[] {
  const results: CheckResult[] = [];
  let check: BuiltInCheck;
  const report: Report = (manifest, message, severity) => {
    if (!SEE_SKIPPED.has(check) && isSkipped(manifest)) return;
    results.push({ check, manifest, severity, ...(typeof message === 'string' ? { problem: message } : message) });
  };
  const each = (checks: readonly BuiltInCheck[], run: (check: BuiltInCheck) => void, manifest?: Manifest): void => {
    for (check of checks) {
      try {
        run(check);
      } catch (error) {
        // That is our fault, and no reason to refuse the user's objects.
        results.push({ check, manifest, problem: `could not be checked (${messageOf(error)})`, severity: 'warning' });
      }
    }
  };
  const runRules = (manifest: Manifest, model: StageModel): void => {
    for (const { id, ...message } of walk(manifest, model, (book ??= ruleBookOf(BUILT_IN_CHECKS)))) {
      results.push({ check: BUILT_IN_CHECKS.find((known) => known.id === id)!, manifest, ...message });
    }
  };

  const [forWorkloads, forStacks, forRules] = [having('workload'), having('stack'), SCHEMA_CHECKS.slice(0, 1)];
  const models = stages.map((stage) => new StageModel(stage));
  for (const model of models) {
    const { stage } = model;
    for (const stack of stage.stacks) {
      const scope = { models, report, placeOf, model, stage, stack };
      for (const manifest of stack.application ? [...stack.manifests, stack.application] : stack.manifests) {
        // What is wrong with a copy is said of its Config.
        if (partOf(manifest) === 'copy') continue;
        each(checksFor(typeOf(manifest)), (next) => next.object!(manifest, scope), manifest);
        each(forRules, () => runRules(manifest, model), manifest);
        const pods = podsOf(manifest, model);
        if (pods) each(forWorkloads, (next) => next.workload!(manifest, pods, scope), manifest);
      }
      each(forStacks, (next) => next.stack!(scope), stack.manifests[0]);
    }
    each(having('stage'), (next) => next.stage!({ models, report, placeOf, model, stage }));
  }
  each(having('app'), (next) => next.app!({ models, report, placeOf }));
  return results;
}

function having(level: 'object' | 'workload' | 'stack' | 'stage' | 'app'): BuiltInCheck[] {
  return BUILT_IN_CHECKS.filter((check) => check[level]);
}

const checksByType = new Map<string, BuiltInCheck[]>();

function checksFor(type: string): BuiltInCheck[] {
  return cached(checksByType, type, () => having('object').filter(({ types }) => types?.includes(type) ?? true));
}
