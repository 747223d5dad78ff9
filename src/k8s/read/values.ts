import { setKey } from '../../base/data';
import { type AliasBudget, LIMITS } from './limits';
import { type ScalarValue, keyText, resolvePlain } from './scalars';
import { LineError, Mapping, type Node, PLAIN, Scalar, TOO_DEEP } from './syntax';

const CORE = 'tag:yaml.org,2002:';
const TAG_TYPES = new Map([
  [`${CORE}int`, ['bigint']],
  [`${CORE}float`, ['bigint', 'number']],
  [`${CORE}bool`, ['boolean']],
  [`${CORE}null`, ['object']],
]);

/** Turns a document's syntax into the JSON data that kubectl would send. No two places share a map or a list. */
export class ValueBuilder {
  /** The line of each map that has a `kind` or an `apiVersion`. */
  readonly lines = new Map<unknown, number>();
  /** Keys that a map has twice. As in kubectl, the last one counts. */
  readonly duplicates: { line: number; key: string }[] = [];

  constructor(
    private readonly budget: AliasBudget,
    private line: number,
  ) {}

  build(node: Node, depth = 0, key = ''): unknown {
    if (--this.budget.values < 0) {
      this.#fail(`aliases add more than ${LIMITS.aliasedValues.toLocaleString('en')} values, which is the limit`);
    }
    if (node === null) return null;
    if (node instanceof Scalar) return this.#jsonValue(this.#resolve(node), key);
    if (depth >= LIMITS.depth) this.#fail(TOO_DEEP);
    return Array.isArray(node) ? node.map((item) => this.build(item, depth + 1)) : this.#map(node, depth + 1);
  }

  #map({ keys, values }: Mapping, depth: number): Record<string, unknown> {
    const map: Record<string, unknown> = {};
    let merged: Set<string> | undefined;
    for (let at = 0; at < keys.length; at++) {
      const written = keys[at];
      const resolved = written ? this.#resolve(written) : null;
      if (resolved === null) this.#fail('a key must be text, and this one is null, a map or a list');
      if (resolved === '<<' && (written!.tag === PLAIN || written!.tag === `${CORE}merge`)) {
        this.#merge(map, values[at]!, depth, (merged ??= new Set()));
        continue;
      }
      const key = keyText(resolved);
      if (Object.hasOwn(map, key) && !merged?.delete(key)) this.duplicates.push({ line: this.line, key });
      if ((key === 'kind' || key === 'apiVersion') && !this.lines.has(map)) this.lines.set(map, this.line);
      setKey(map, key, this.build(values[at]!, depth, key));
    }
    return map;
  }

  // Go lets a merge overwrite the keys above it, although the YAML specification does not.
  #merge(map: Record<string, unknown>, node: Node, depth: number, merged: Set<string>): void {
    for (const source of Array.isArray(node) ? node.toReversed() : [node]) {
      if (source === null || source instanceof Scalar || Array.isArray(source)) {
        this.#fail('"<<" merges a map or a list of maps; quote it if it is a key');
      }
      for (const [key, value] of Object.entries(this.build(source, depth) as object)) {
        setKey(map, key, value);
        merged.add(key);
      }
    }
  }

  #resolve({ text, tag, line }: Scalar): ScalarValue {
    this.line = line;
    if ((this.budget.text -= text.length) < 0) {
      this.#fail(`aliases add more than ${LIMITS.aliasedText / 2 ** 20} MiB of text, which is the limit`);
    }
    if (tag === PLAIN) return resolvePlain(text);
    if (tag === `${CORE}binary`) return Buffer.from(text, 'base64').toString();
    const types = tag === null ? undefined : TAG_TYPES.get(tag);
    if (!types) return text;
    const value = resolvePlain(text);
    if (!types.includes(typeof value)) this.#fail(`the value is no !!${tag!.slice(CORE.length)}`);
    return value;
  }

  #jsonValue(value: ScalarValue, key: string): unknown {
    if (typeof value === 'number' && !Number.isFinite(value))
      this.#fail('JSON has no infinity or NaN; quote the value');
    if (typeof value !== 'bigint') return value === 0 ? 0 : value;
    // The server holds a schema's bounds as floats, so rounding those loses nothing.
    if (String(Number(value)) !== String(value) && key !== 'maximum' && key !== 'minimum') {
      this.#fail('the integer is beyond 2^53, so JavaScript would round it; quote it if the field takes text');
    }
    return Number(value);
  }

  #fail(message: string): never {
    throw new LineError(this.line, message);
  }
}
