import type * as JsYaml from 'js-yaml';
import { isPlainMap } from '../../base/data';
import { LIMITS } from './limits';

/** A fault at a line of the text being read, counted from 1. */
export class LineError extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

/** The tag of an unquoted scalar. */
export const PLAIN = '?';

/** A scalar as it was written. */
export class Scalar {
  constructor(
    readonly text: string,
    readonly tag: string | null,
    readonly line: number,
    private readonly keys: Scalar[],
  ) {}

  // js-yaml calls `toString` on a key, unless the key looks like a plain object. Returning a unique token keeps every
  // entry in order, so that `ValueBuilder` can handle duplicate keys and merges as kubectl does.
  get [Symbol.toStringTag](): string {
    return 'Scalar';
  }

  toString(): string {
    return `#${this.keys.push(this) - 1}`;
  }
}

export class Mapping {
  constructor(
    /** Undefined where a key is no scalar. */
    readonly keys: readonly (Scalar | undefined)[],
    readonly values: readonly Node[],
  ) {}
}

/** An alias is the same node as its anchor. An alias inside its own anchor is a raw object, which is refused later. */
export type Node = Scalar | Mapping | Node[] | null;

export interface Syntax {
  readonly root: Node;
  /** How many nodes are written out. */
  readonly size: number;
}

let parser: { load: typeof JsYaml.load; schema: JsYaml.Schema } | undefined;

function loadParser(): NonNullable<typeof parser> {
  // Loaded at first use, so that a synth that reads no YAML does not pay for it.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { load, Schema, Type } = require('js-yaml') as typeof JsYaml;
  const anyTag = (['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true }));
  return { load, schema: new Schema({ explicit: anyTag }) };
}

/** The structure of one YAML document, with no scalar interpreted. */
export function parseSyntax(text: string, firstLine: number): Syntax {
  for (let attempt = 0; ; attempt++) {
    try {
      return parseOnce(text, firstLine);
    } catch (error) {
      const { name, reason, mark } = error as JsYaml.YAMLException;
      if (name !== 'YAMLException') throw error;
      // Go reads \' in double quotes as a quote. js-yaml reports one at a time, so remove that backslash and retry.
      const at = mark?.position ?? 0;
      if (reason.includes('unknown escape') && text[at] === "'" && attempt * text.length < MAX_REPARSED_CHARACTERS) {
        text = text.slice(0, at - 1) + text.slice(at);
        continue;
      }
      // The error's own message quotes the lines around the fault, which may hold a Secret's value.
      const lastLine = text.trimEnd().split('\n').length - 1;
      throw new LineError(firstLine + Math.min(mark?.line ?? 0, lastLine), explainYamlError(reason));
    }
  }
}

const MAX_REPARSED_CHARACTERS = 4_000_000;

function parseOnce(text: string, firstLine: number): Syntax {
  const { load, schema } = (parser ??= loadParser());
  const keys: Scalar[] = [];
  let size = 0;
  const listener = (event: string, state: JsYaml.State): void => {
    if (event === 'open') return;
    size++;
    const { result, tag, anchor, anchorMap } = state as NodeState;
    const tagged = tag !== null && tag !== PLAIN;
    if (typeof result === 'string' || (tagged && (result === null || result instanceof Scalar))) {
      const written = result instanceof Scalar ? result.text : (result ?? '');
      const line = firstLine + state.line;
      state.result = new Scalar(tag === PLAIN ? plainAsInGo(written, state, line) : written, tag, line, keys);
    } else if (state.kind === 'mapping' && isPlainMap(result)) {
      const keyIndexes = Object.keys(result).map((token) => Number(token.slice(1)));
      const own = keyIndexes.map((place) => keys[place]);
      state.result = new Mapping(own, Object.values(result) as Node[]);
      // Using the same few tokens again keeps V8's objects small and fast.
      if (own[0]) keys.length = keyIndexes[0]!;
    } else {
      return;
    }
    if (anchor !== null) anchorMap[anchor] = state.result;
  };
  // The parser counts a level or two more than there are; `ValueBuilder` holds the exact limit.
  const options = { schema, listener, maxDepth: LIMITS.depth + 5 };
  const root = (load(text, options) ?? null) as Node;
  return { root, size };
}

/** Inside brackets, Go and YAML 1.2 disagree on unquoted text that ends in a colon or starts with a question mark. */
function plainAsInGo(text: string, state: JsYaml.State, line: number): string {
  const { input, position } = state;
  if (text[0] === '?' && /[[{,]\s*$/.test(input.slice(0, input.lastIndexOf(text, position)).slice(-200))) {
    throw new LineError(line, 'text in brackets starts with "?", which kubectl takes for a key; quote it');
  }
  if (input[position] !== ':' || !',]}'.includes(input[position + 1] ?? ' ')) return text;
  let start = position;
  while (input[start - 1] === ' ') start--;
  return text + input.slice(start, ++state.position);
}

type NodeState = Omit<JsYaml.State, 'result'> & {
  result: unknown;
  tag: string | null;
  anchor: string | null;
  anchorMap: Record<string, unknown>;
};

export const TOO_DEEP = `maps and lists are nested more than ${LIMITS.depth} deep, which is the limit`;

function explainYamlError(reason: string): string {
  if (reason.includes('maxDepth')) return TOO_DEEP;
  if (reason.includes('single document')) return 'a second document starts without "---" before it';
  if (reason.includes('unidentified alias'))
    return 'an alias has no anchor in its document; quote text that starts with *';
  if (reason.includes('end of the stream or')) {
    return 'this line or one above it is no YAML; look for a wrong indent, a missing ": ", or stray text';
  }
  if (reason.includes('flow collection')) return `${reason}; look for an unclosed [ or { here or above`;
  return reason;
}
