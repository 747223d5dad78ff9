import { addTo, cached, canonicalJson } from '../base/data';
import { Names } from './identifiers';
import { Expression, ObjectLiteral } from './print';

/** A prop of the Stack class. */
export interface StackProp {
  /** Names for it, the best first. */
  readonly candidates: readonly string[];
  /** Its value in each stage, by the stage's index. */
  readonly values: ReadonlyMap<number, unknown>;
  readonly type: string;
  /** For a prop that turns part of the stack on: what differs within that part. */
  readonly inner?: PropsScope;
  /** The name of a prop that several constructs use. */
  readonly sharedName?: string;
  shared?: boolean;
  name?: string;
}

/** The test that only some stages pass, and the scope for the code behind it. */
interface Condition {
  readonly test: Expression;
  readonly scope: PropsScope;
}

/** The props of the Stack class, or those of a part that only some stages have. */
export class PropsScope {
  readonly #props: StackProp[] = [];
  readonly #shareable = new Map<string, StackProp>();
  readonly #conditions = new Map<string, Condition>();

  constructor(
    readonly stages: readonly number[],
    private readonly holder = new Expression(() => 'props'),
  ) {}

  get isEmpty(): boolean {
    return this.#props.length === 0;
  }

  /** The expression that reads a prop. Two with the same `sharedName`, type and values are one. */
  use(prop: StackProp): Expression {
    const identity = prop.sharedName && canonicalJson([prop.sharedName, prop.type, [...prop.values]]);
    const known = identity ? this.#shareable.get(identity) : undefined;
    if (known) known.shared = true;
    else this.#props.push(prop);
    if (identity && !known) this.#shareable.set(identity, prop);
    return new Expression(() => `${this.holder.text()}.${(known ?? prop).name}`);
  }

  /** With `isLocal`, a prop that holds values is read from a local constant, so that callbacks see it narrowed. */
  only(stages: readonly number[], candidates: readonly string[], isLocal = false): Condition {
    return cached(this.#conditions, `${stages}/${candidates[0]}`, () => {
      const test: Expression = new Expression(() =>
        isLocal && !scope.isEmpty ? read.text().replace(/^.*\./, '') : read.text(),
      );
      const scope: PropsScope = new PropsScope(stages, test);
      const values = new Map(stages.map((at) => [at, true]));
      const read: Expression = this.use({ candidates, values, type: 'boolean', inner: scope });
      return { test, scope };
    });
  }

  /** Gives each prop its first candidate that no other prop has too, or else its last with a number. */
  assignNames(): void {
    const candidatesOf = (prop: StackProp): readonly string[] =>
      prop.shared ? [prop.sharedName!, ...prop.candidates] : prop.candidates;
    const propsByName = new Map<string, StackProp[]>();
    for (const prop of this.#props) for (const name of new Set(candidatesOf(prop))) addTo(propsByName, name, prop);
    const names = new Names(Object.getOwnPropertyNames(Object.prototype));
    for (const prop of this.#props) {
      prop.name = names.take(
        ...candidatesOf(prop).filter((name) => propsByName.get(name)!.length === 1),
        candidatesOf(prop).at(-1)!,
      );
      prop.inner?.assignNames();
    }
  }

  /** The members of the props' interface. */
  declarations(): string {
    const members = this.#props.map(({ name, values, type, inner }) => {
      const optional = this.stages.some((at) => values.get(at) === undefined);
      return `readonly ${name}${optional ? '?' : ''}: ${!inner || inner.isEmpty ? type : `{\n${inner.declarations()}}`};`;
    });
    return members.join('\n');
  }

  valuesFor(stage: number): ObjectLiteral {
    return new ObjectLiteral(
      this.#props
        .filter(({ values }) => values.get(stage) !== undefined)
        .map(({ name, values, inner }) => [name, inner && !inner.isEmpty ? inner.valuesFor(stage) : values.get(stage)]),
    );
  }
}
