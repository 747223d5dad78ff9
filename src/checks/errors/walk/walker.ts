import { nearest } from '../../../base/text';
import { typeOf, valueAt } from '../../../k8s/manifest';
import { type Shape, type Struct, schemaRelease, structNamed } from '../../../k8s/schema';
import { HIDDEN, isSecretField } from '../../../k8s/secrets';
import type { Manifest } from '../../../k8s/types';
import { minorOf } from '../../../k8s/versions';
import type { ModelStage } from '../../../model/stage-model';
import type { BuiltInCheck, CheckMessage } from '../../check';
import { type PathSegment, type Problem, REQUIRED, type Rule, type RuleContext, show } from './rule';
import { notOneOf, scalarProblem } from './scalars';

/** Refuses a field that the schema lacks, with the nearest one that it has. */
export const UNKNOWN_FIELD = 'unknown-field';
/** Refuses a required field that is absent or empty. A null counts as absent. */
export const MISSING_FIELD = 'missing-field';
/** Refuses a value of the wrong type, or not among a field's choices. */
export const WRONG_TYPE = 'wrong-type';
/** Refuses an invalid (`256MB`) or negative quantity; a wrong unit (`256m`); a request above its limit. */
export const QUANTITY = 'quantity';

export interface FieldFinding extends CheckMessage {
  readonly id: string;
  readonly path: readonly PathSegment[];
}

interface BoundRule {
  readonly id: string;
  readonly rule: Rule<unknown>;
}

/** The rules of each struct, by field. Those of the whole struct are under `''`. */
export type RuleBook = ReadonlyMap<Struct, ReadonlyMap<string, readonly BoundRule[]>>;

export function ruleBookOf(checks: readonly BuiltInCheck[]): RuleBook {
  const book = new Map<Struct, Map<string, BoundRule[]>>();
  for (const { id, rules = {} } of checks) {
    for (const [target, rule] of Object.entries(rules)) {
      const [name = '', field = ''] = target.split('.');
      const struct = structNamed(name);
      if (field && !struct.fields.has(field)) throw new Error(`The schemas have no ${target}`);
      const byField = book.get(struct) ?? new Map<string, BoundRule[]>();
      book.set(struct, byField.set(field, [...(byField.get(field) ?? []), { id, rule: rule as Rule<unknown> }]));
    }
  }
  return book;
}

/** What Go makes of a null in a list. */
const ZERO_VALUES: Partial<Record<Shape['form'], unknown>> = { struct: {}, enum: '' };

/** Holds one manifest to its schema, and runs the rules on each part that fits it. */
export class Walker implements RuleContext {
  readonly type: string;
  readonly minor: number;
  readonly path: PathSegment[] = [];
  readonly findings: FieldFinding[] = [];
  readonly #book: RuleBook;
  /** Go reads an empty string in a built-in kind as no value. In a custom resource it is one. */
  readonly #emptyIsAbsent: boolean;
  #id = '';
  #reported: Set<string> | undefined;

  constructor(
    readonly manifest: Manifest,
    readonly stage: ModelStage,
    book: RuleBook,
    isCustom: boolean,
  ) {
    this.type = typeOf(manifest);
    this.minor = minorOf(stage.kubernetesVersion) ?? Infinity;
    this.#book = book;
    this.#emptyIsAbsent = !isCustom;
  }

  report(found: Problem | CheckMessage, ...below: PathSegment[]): void {
    if (!found) return;
    const { problem, inProps }: CheckMessage = typeof found === 'string' ? { problem: found } : found;
    const path = [...this.path, ...below];
    // One mistake gives one finding, and the renderer has already reported any "[object Object]".
    const key = JSON.stringify(path);
    if ((this.#reported ??= new Set()).has(key) || problem.includes('[object Object]')) return;
    this.#reported.add(key);
    const value: unknown = valueAt(this.manifest, path);
    const text = isSecretField(String(path.at(-1)), value) ? problem.replace(show(value), HIDDEN) : problem;
    this.findings.push({ id: this.#id, path, problem: text, inProps });
  }

  /** Runs one check's rule on the value at `path`. */
  run<T>(id: string, rule: Rule<T>, value: T): void {
    this.#id = id;
    const found = rule(value, this);
    if (found) this.report(found);
  }

  /** Returns whether all of the value fits its shape. */
  walk(value: unknown, shape: Shape): boolean {
    // The renderer has reported it.
    if (typeof value === 'number' && !Number.isFinite(value)) return false;
    switch (shape.form) {
      case 'struct':
      case 'map':
        if (typeof value !== 'object' || Array.isArray(value)) {
          return this.#mismatch(WRONG_TYPE, `is ${showMisplaced(value)}; write a map`);
        }
        if (shape.form === 'struct') return this.#walkStruct(value as Record<string, unknown>, shape);
        return this.#walkMap(value as Record<string, unknown>, shape.item);
      case 'list':
        if (Array.isArray(value)) return this.#walkList(value, shape.item);
        return this.#mismatch(WRONG_TYPE, `is ${showMisplaced(value)}; write a list, in [ ]`);
      case 'enum':
        if (shape.values.includes(value as string)) return true;
        // The rules do not know such a value, so they must not run on it.
        if (this.#emptyIsAbsent && this.#isNewerCluster() && isNewWord(value, shape.values)) return false;
        return this.#mismatch(WRONG_TYPE, notOneOf(value, shape.values));
      default: {
        const problem = scalarProblem(shape.form, value);
        return !problem || this.#mismatch(shape.form === 'quantity' ? QUANTITY : WRONG_TYPE, problem);
      }
    }
  }

  #walkStruct(value: Record<string, unknown>, struct: Struct): boolean {
    const rules = this.#book.get(struct);
    let fits = true;
    let meant: (string | undefined)[] | undefined;
    for (const field in value) {
      const child = value[field];
      if (child === undefined) continue;
      const shape = struct.fields.get(field);
      this.path.push(field);
      if (!shape) {
        if (!struct.open) {
          (meant ??= []).push(this.#unknownField(field, value, struct));
          fits = false;
        }
      } else if (child !== null && !this.#isEmpty(child, shape)) {
        // Most values are strings, which need no call.
        if (!(shape.form === 'string' && typeof child === 'string') && !this.walk(child, shape)) fits = false;
        else if (rules) this.#run(rules.get(field), child);
      }
      this.path.pop();
    }
    for (const field of struct.required) {
      const child = Object.hasOwn(value, field) ? value[field] : undefined;
      if (child != null && (child !== '' || !this.#isEmpty(child, struct.fields.get(field)!))) continue;
      if (!meant?.includes(field)) this.#mismatch(MISSING_FIELD, REQUIRED, field);
      fits = false;
    }
    if (fits && rules) this.#run(rules.get(''), value);
    return fits;
  }

  #walkMap(map: Record<string, unknown>, item: Shape): boolean {
    let fits = true;
    for (const key in map) {
      if (map[key] == null) continue;
      this.path.push(key);
      if (!this.walk(map[key], item)) fits = false;
      this.path.pop();
    }
    return fits;
  }

  #walkList(list: readonly unknown[], item: Shape): boolean {
    let fits = true;
    for (let index = 0; index < list.length; index++) {
      const value = list[index] === null && this.#emptyIsAbsent ? ZERO_VALUES[item.form] : list[index];
      this.path.push(index);
      if (value == null || !this.walk(value, item) || list[index] === null) fits = false;
      this.path.pop();
    }
    return fits;
  }

  #isEmpty(value: unknown, { form }: Shape): boolean {
    return value === '' && this.#emptyIsAbsent && (form === 'string' || form === 'enum');
  }

  /** Reports the field, and returns the one that it most likely stands for. */
  #unknownField(field: string, value: Record<string, unknown>, struct: Struct): string | undefined {
    const meant = nearest(
      field,
      [...struct.fields.keys()].filter((known) => value[known] === undefined),
    );
    if (!meant && this.#isNewerCluster() && struct.name) return undefined;
    const fix = meant ? `did you mean ${meant}?` : (nestingAdvice(field, struct) ?? 'remove it');
    this.#mismatch(UNKNOWN_FIELD, `is not a field${struct.name && ` of ${struct.name}`}; ${fix}`);
    return meant;
  }

  /** A cluster that is newer than the schemas has fields and values that they lack. */
  #isNewerCluster(): boolean {
    return this.minor !== Infinity && this.minor > minorOf(schemaRelease())!;
  }

  #mismatch(id: string, problem: string, ...below: PathSegment[]): false {
    this.#id = id;
    this.report(problem, ...below);
    return false;
  }

  #run(rules: readonly BoundRule[] | undefined, value: unknown): void {
    if (rules) for (const { id, rule } of rules) this.run(id, rule, value);
  }
}

/** A value that stands where a map or a list belongs. Text there may be all of a Secret's data, or a command line. */
const showMisplaced = (value: unknown): string => (typeof value === 'object' ? show(value) : `a ${typeof value}`);

/** Whether a value could be a choice that a later release adds, as opposed to a typo. */
function isNewWord(value: unknown, known: readonly string[]): boolean {
  return typeof value === 'string' && /^[A-Z]/.test(value) && !nearest(value, known);
}

/** Advice for a field that was written one level too high. */
function nestingAdvice(field: string, struct: Struct): string | undefined {
  const parents = [...struct.fields].filter(([, shape]) => {
    const inner = shape.form === 'list' ? shape.item : shape;
    return inner.form === 'struct' && inner.fields.has(field);
  });
  return parents.length > 0 && parents.length <= 3 ? `did you mean it under ${parents[0]![0]}?` : undefined;
}
