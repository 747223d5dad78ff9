import { cached, canonicalJson, isPlainMap } from '../base/data';
import type { Path } from './construct-spec';
import { type Names, camelCase } from './identifiers';
import { Expression } from './print';

const LABEL_FIELDS = new Set(['labels', 'podLabels', 'selector', 'matchLabels']);
const MIN_USES = 3;

/** Images and sets of labels that a stack repeats, to be written once. */
export class Constants {
  /** By their variables' names. */
  readonly values = new Map<string, unknown>();
  readonly #uses = new Map<string, number>();
  readonly #expressions = new Map<string, Expression>();

  constructor(private readonly variables: Names) {}

  /** Counts what one construct's props hold. */
  count(props: unknown, field = ''): void {
    const identity = identityOf(props, field);
    if (identity) this.#uses.set(identity, (this.#uses.get(identity) ?? 0) + 1);
    else if (Array.isArray(props)) for (const item of props) this.count(item);
    else if (isPlainMap(props)) for (const [key, item] of Object.entries(props)) this.count(item, key);
  }

  /** The variable for a value that is the same in every stage, if it is repeated enough to have one. */
  use(values: readonly unknown[], path: Path): Expression | undefined {
    const [identity, ...others] = values.map((value) => identityOf(value, String(path.at(-1))));
    if (!identity || others.some((other) => other !== identity) || !(this.#uses.get(identity)! >= MIN_USES)) {
      return undefined;
    }
    return cached(this.#expressions, identity, () => {
      const name = this.variables.take(...namesFor(values[0] as string | Record<string, string>));
      this.values.set(name, values[0]);
      return new Expression(() => name);
    });
  }
}

function identityOf(value: unknown, field: string): string | undefined {
  if (field === 'image' && typeof value === 'string') return /^[\w.-]+[/:@]\S+$/.test(value) ? value : undefined;
  if (!LABEL_FIELDS.has(field) || !isPlainMap(value)) return undefined;
  const texts = Object.values(value);
  return texts.length > 1 && texts.every((text) => typeof text === 'string') ? canonicalJson(value) : undefined;
}

function namesFor(value: string | Record<string, string>): string[] {
  if (typeof value === 'string') return [camelCase(/([^/:@]*)(:[^/]*|@.*)?$/.exec(value)![1]!.slice(0, 40), 'image')];
  const app = (value['app.kubernetes.io/name'] ?? value.app ?? 'shared').slice(0, 40);
  const part = (value['app.kubernetes.io/component'] ?? value.component ?? '').slice(0, 30);
  const isSelector = !Object.keys(value).some((key) => /version|chart|managed-by/.test(key));
  return [
    camelCase(app, 'labels'),
    camelCase(app, part, 'labels'),
    camelCase(app, part, isSelector ? 'selector' : 'labels'),
  ];
}
