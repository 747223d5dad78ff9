import type { IConstruct } from 'constructs';
import { UserError, messageOf } from '../../base/errors';
import type { Manifest, PodSpec } from '../../k8s/types';
import { podsOf } from '../../kinds/pods';
import { kindsOf } from '../../model/stage-kinds';
import type { EnvStage } from '../env-stage';
import type { Problem } from '../problems';
import type { RenderedStage } from '../render';
import type { Stack } from '../stack';
import { copy } from '../values';

/** What a check of your own sees. */
export interface CheckContext {
  /** The stack's stage. */
  readonly stage: EnvStage;
  /** The stack that is being checked. */
  readonly stack: Stack;
  /** The stack's final objects. They are copies: to change objects, use `transforms`. */
  readonly manifests: readonly Manifest[];
  /** A copy of the stack's Application, if the App has `argoCd`. */
  readonly application: Manifest | undefined;
  /** The pod that one of `manifests` makes, whatever its kind, if it makes any. */
  podOf(manifest: Manifest): PodSpec | undefined;
  /** Says what is wrong with one of `manifests` or the `application`, and the fix. */
  report(manifest: Manifest, message: string): void;
}

/** A rule of your own, run once for each stack. */
export interface Check {
  /** What findings show and `suppress` takes, such as `acme/team-label`. */
  readonly id: string;
  /** An error fails the synth. */
  readonly severity: 'error' | 'warning';
  /**
   * Whether `suppress` can silence it.
   * @default true
   */
  readonly suppressible?: boolean;
  /** Looks at one stack, and reports what is wrong. It must not be async. */
  run(context: CheckContext): void;
}

/** @internal The App's checks, and the stage's. */
export function checksOf(stage: EnvStage): Check[] {
  return [...new Set([...(stage.app._props.checks ?? []), ...stage._checks])];
}

/** @internal */
export function runCustom(check: Check, stage: RenderedStage, sources: ReadonlyMap<Manifest, IConstruct>): Problem[] {
  const problems: Problem[] = [];
  const { id, severity, suppressible } = check;
  const podOf = (manifest: Manifest): PodSpec | undefined => podsOf(manifest, kindsOf(stage))?.spec;
  for (const { construct: stack, ...rendered } of stage.stacks) {
    const copies = new Map<Manifest, IConstruct>(rendered.manifests.map((one) => [copy(one), sources.get(one)!]));
    const [manifests, application] = [[...copies.keys()], copy(rendered.application)];
    if (application) copies.set(application, stack);
    const report = (manifest: Manifest, message: string): void => {
      const source = copies.get(manifest);
      const isBinding = suppressible === false;
      problems.push({ severity, check: id, source: source ?? stack, object: source && manifest, message, isBinding });
    };
    try {
      const result: unknown = check.run({ stage: stage.construct, stack, manifests, application, podOf, report });
      if (result instanceof Promise) throw new UserError('it is async, and synth does not wait for it');
    } catch (error) {
      const message = `the check "${id}" failed: ${messageOf(error)}`;
      problems.push({ severity: 'error', check: 'construct', source: stack, message, at: error as Error | undefined });
    }
  }
  return problems;
}
