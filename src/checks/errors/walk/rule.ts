import { withoutSecrets } from '../../../k8s/secrets';
import type { Container, Manifest, PodSpec } from '../../../k8s/types';
import type { ModelStage } from '../../../model/stage-model';
import type { BuiltInCheck, CheckMessage } from '../../check';

export type PathSegment = string | number;

/** What is wrong with a value and the fix, to follow the value's path in a sentence. Anything falsy is no problem. */
export type Problem = string | false | undefined | null | void;

/** The place in a manifest at which a rule runs. */
export interface RuleContext {
  readonly manifest: Manifest;
  /** The manifest's `typeOf`. */
  readonly type: string;
  readonly stage: ModelStage;
  /** The minor number of the stage's `kubernetesVersion`; Infinity if it has none. */
  readonly minor: number;
  /** The steps from the manifest to the value. It changes as the walk goes on. */
  readonly path: readonly PathSegment[];
  /** Reports a problem, if there is one, with what lies at these steps below the value. */
  report(problem: Problem | CheckMessage, ...below: PathSegment[]): void;
}

/**
 * Returns or reports what is wrong with a value. It runs only if all of the value has the schema's fields and types,
 * so it can trust them, but for this: wherever a field is optional, it may be null.
 */
export type Rule<T = never> = (value: T, at: RuleContext) => Problem | CheckMessage;

/** Rules by what they run on: a struct of imports/ (`Probe`), or a field of one that is set and not `''` (`Probe.grpc`). */
export type Rules = Readonly<Record<string, Rule>>;

export const REQUIRED = 'is required; add it';

/** A check that reports as errors what its rules find. */
export function errorCheck(id: string, rules: Rules): BuiltInCheck {
  return { id, severity: 'error', rules };
}

/** One rule for several fields of a struct. */
export function onFields(struct: string, fields: readonly string[], rule: Rule): Rules {
  return Object.fromEntries(fields.map((field) => [`${struct}.${field}`, rule]));
}

/** One rule for several structs or fields. */
export function on(targets: readonly string[], rule: Rule): Rules {
  return Object.fromEntries(targets.map((target) => [target, rule]));
}

/** A rule for a list, from a rule for its items. */
export function each<T>(rule: Rule<T>): Rule<readonly T[]> {
  return (list, at) => list.forEach((item, index) => at.report(rule(item, at), index));
}

/** A rule for a struct of which exactly one of these fields must be set. */
export function exactlyOne(...fields: string[]): (struct: object) => Problem {
  return (struct) => {
    const set = fields.filter((field) => (struct as Record<string, unknown>)[field] != null);
    return set.length === 0 ? `needs one of ${fields.join(', ')}` : keepOne(set);
  };
}

/** The problem, if several of the fields that rule each other out are set. */
export function keepOne(set: readonly string[]): Problem {
  return set.length > 1 && `has ${set.join(' and ')}; keep one`;
}

/** Visits a pod's init containers and containers, each with its path below the pod. */
export function eachContainer(spec: PodSpec, visit: (container: Container, path: PathSegment[]) => void): void {
  spec.initContainers?.forEach((container, index) => visit(container, ['initContainers', index]));
  spec.containers.forEach((container, index) => visit(container, ['containers', index]));
}

/** A rule for a list in which no two items have the same value in a field. */
export function unique<K extends string>(field: K): Rule<readonly Partial<Record<K, unknown>>[]> {
  return (list, at) => {
    for (let index = 1; index < list.length; index++) {
      const value = list[index]![field];
      if (value && list.findIndex((item) => item[field] === value) < index) {
        at.report(`${show(value)} is there twice; change or remove one`, index, field);
      }
    }
  };
}

/** Reports each of these fields that is set, where the rest of the struct rules it out. */
export function forbid<T>(struct: T, fields: readonly (keyof T & string)[], reason: string, at: RuleContext): void {
  for (const field of fields) if (struct[field] != null) at.report(`${reason}; remove it`, field);
}

/** A value as a message quotes it. */
export function show(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'a list' : 'a map';
  if (typeof value !== 'string') return String(value);
  // Once the text is cut, a secret in it may no longer be recognised.
  const text = withoutSecrets(value);
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 77)}...` : text);
}
