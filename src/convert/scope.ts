import { addTo, canonicalJson } from '../k8s/data';
import { Names } from './identifiers';
import { Code, Fields } from './print';

/** A prop of the Stack class. */
export interface Param {
  /** Names for it, the best first. */
  readonly candidates: readonly string[];
  /** Its value in each stage, by the stage's index. */
  readonly values: ReadonlyMap<number, unknown>;
  readonly type: string;
  /** For a prop that turns part of the stack on: what differs within that part. */
  readonly inner?: Scope;
  /** The name of a prop that several constructs use. */
  readonly sharedName?: string;
  shared?: boolean;
  name?: string;
}

/** The props of the Stack class, or those of a part that only some stages have. */
export class Scope {
  readonly #params: Param[] = [];
  readonly #shareable = new Map<string, Param>();
  readonly #conditions = new Map<string, { test: Code; scope: Scope }>();

  constructor(
    readonly stages: readonly number[],
    private readonly holder = new Code(() => 'props'),
  ) {}

  get isEmpty(): boolean {
    return this.#params.length === 0;
  }

  /** The expression that reads a prop. Two with the same `sharedName`, type and values are one. */
  use(param: Param): Code {
    const identity = param.sharedName && canonicalJson([param.sharedName, param.type, [...param.values]]);
    const known = identity ? this.#shareable.get(identity) : undefined;
    if (known) known.shared = true;
    else this.#params.push(param);
    if (identity && !known) this.#shareable.set(identity, param);
    return new Code(() => `${this.holder.text()}.${(known ?? param).name}`);
  }

  /**
   * The test that only these stages pass, and the scope for the code behind it.
   * With `isLocal`, a prop that holds values is read from a constant of its name, so that callbacks see it narrowed.
   */
  only(stages: readonly number[], candidates: readonly string[], isLocal = false): { test: Code; scope: Scope } {
    const key = `${stages}/${candidates[0]}`;
    let condition = this.#conditions.get(key);
    if (!condition) {
      const test: Code = new Code(() => (isLocal && !scope.isEmpty ? read.text().replace(/^.*\./, '') : read.text()));
      const scope: Scope = new Scope(stages, test);
      const read: Code = this.use({
        candidates,
        values: new Map(stages.map((at) => [at, true])),
        type: 'boolean',
        inner: scope,
      });
      this.#conditions.set(key, (condition = { test, scope }));
    }
    return condition;
  }

  /** Gives each prop the best name that no other wants as much. */
  settleNames(): void {
    const wishes = (param: Param): readonly string[] =>
      param.shared ? [param.sharedName!, ...param.candidates] : param.candidates;
    const rivals = new Map<string, Param[]>();
    for (const param of this.#params) for (const name of new Set(wishes(param))) addTo(rivals, name, param);
    const names = new Names(Object.getOwnPropertyNames(Object.prototype));
    for (const param of this.#params) {
      param.name = names.take(...wishes(param).filter((name) => rivals.get(name)!.length === 1), wishes(param).at(-1)!);
      param.inner?.settleNames();
    }
  }

  /** The members of the props' interface. */
  declarations(indent: string): string[] {
    return this.#params.flatMap(({ name, values, type, inner }) => {
      const optional = this.stages.some((at) => values.get(at) === undefined);
      const start = `${indent}readonly ${name}${optional ? '?' : ''}: `;
      if (!inner || inner.isEmpty) return [`${start}${type.replaceAll('\n', `\n${indent}`)};`];
      return [`${start}{`, ...inner.declarations(`${indent}  `), `${indent}};`];
    });
  }

  valuesFor(stage: number): Fields {
    return new Fields(
      this.#params
        .filter(({ values }) => values.get(stage) !== undefined)
        .map(({ name, values, inner }) => [name, inner && !inner.isEmpty ? inner.valuesFor(stage) : values.get(stage)]),
    );
  }
}
