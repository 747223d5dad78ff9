import type * as JsYaml from 'js-yaml';
import { isPlainMap } from '../../base/data';
import { respell } from './dialect';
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

/** An alias is the same node as its anchor. */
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
export function parseSyntax(written: string, firstLine: number): Syntax {
  // js-yaml would drop a byte order mark too, and count positions without it.
  let text = written.replace(/^\uFEFF/, '');
  for (let attempt = 0; ; attempt++) {
    const { syntax, respelled, fault } = parseOnce(text, firstLine);
    if (syntax) return syntax;
    if (respelled === undefined || attempt * text.length > MAX_REPARSED_CHARACTERS) throw fault;
    text = respelled;
  }
}

const MAX_REPARSED_CHARACTERS = 20_000_000;

interface Attempt {
  readonly syntax?: Syntax;
  readonly fault?: LineError;
  /** The text to try next. */
  readonly respelled?: string;
}

/** Text that js-yaml takes for one word, and Go for two. */
class MissingSpace extends LineError {
  constructor(
    line: number,
    readonly position: number,
  ) {
    super(line, 'kubectl reads a word here as two; put a space after the "?" or the anchor, or quote the text');
  }
}

function parseOnce(text: string, firstLine: number): Attempt {
  try {
    return { syntax: loadSyntax(text, firstLine) };
  } catch (error) {
    if (error instanceof MissingSpace) {
      return { fault: error, respelled: `${text.slice(0, error.position)} ${text.slice(error.position)}` };
    }
    const { name, reason, mark } = error as JsYaml.YAMLException;
    if (name !== 'YAMLException') throw error;
    // The error's own message quotes the lines around the fault, which may hold a Secret's value.
    const lastLine = text.trimEnd().split('\n').length - 1;
    const fault = new LineError(
      firstLine + Math.min(mark?.line ?? 0, lastLine),
      explainYamlError(reason) + noBreakSpaceHint(text, firstLine),
    );
    return { fault, respelled: mark && respell(text, mark.position, reason) };
  }
}

function loadSyntax(text: string, firstLine: number): Syntax {
  const { load, schema } = (parser ??= loadParser());
  const keys: Scalar[] = [];
  const starts: number[] = [];
  let [size, lastQuestionMark] = [0, -1];

  const mappingOf = (map: object): Mapping => {
    const keyIndexes = Object.keys(map).map((token) => Number(token.slice(1)));
    const own = keyIndexes.map((place) => keys[place]);
    // Using the same few tokens again keeps V8's objects small and fast.
    if (own[0]) keys.length = keyIndexes[0]!;
    return new Mapping(own, Object.values(map) as Node[]);
  };

  const listener = (event: string, state: JsYaml.State): void => {
    if (event === 'open') return void starts.push(state.position);
    size++;
    const { result, tag, anchor, anchorMap, kind, input, position } = state as NodeState;
    const [start, line] = [starts.pop()!, firstLine + state.line];
    // For Go, an anchor's name ends at these, and in brackets a question mark always starts a key.
    const anchorEnd = anchor === null ? -1 : anchor.search(/(?<=^[\w-]+)[:?]/);
    if (anchorEnd > 0) throw new MissingSpace(line, input.indexOf(`&${anchor}`, start) + 1 + anchorEnd);
    const inBrackets = kind !== 'scalar' && (input[position - 1] === ']' || input[position - 1] === '}');
    if (inBrackets && lastQuestionMark > start) throw new MissingSpace(line, lastQuestionMark + 1);

    const tagged = tag !== null && tag !== PLAIN;
    if (typeof result === 'string' || (tagged && (result === null || result instanceof Scalar))) {
      const written = result instanceof Scalar ? result.text : (result ?? '');
      if (tag === PLAIN && input[start] === '?' && !/:\s*$/.test(input.slice(Math.max(start - 200, 0), start))) {
        lastQuestionMark = start;
      }
      state.result = new Scalar(tag === PLAIN ? plainAsInGo(written, state) : written, tag, line, keys);
    } else if (isPlainMap(result)) {
      if (kind !== 'mapping') throw new LineError(line, 'an alias is inside its own anchor; move it out');
      state.result = mappingOf(result);
    } else if (inBrackets && Array.isArray(result)) {
      // js-yaml reports no node for the map in `[name: a]`. The last one holds the newest tokens.
      for (let at = result.length - 1; at >= 0; at--) if (isPlainMap(result[at])) result[at] = mappingOf(result[at]);
    }
    if (anchor !== null) anchorMap[anchor] = state.result;
  };
  // The parser counts a level or two more than there are; `ValueBuilder` holds the exact limit.
  const options = { schema, listener, maxDepth: LIMITS.depth + 5 };
  const root = (load(text, options) ?? null) as Node;
  return { root, size };
}

/** Inside brackets, Go keeps a final colon in unquoted text. */
function plainAsInGo(text: string, state: JsYaml.State): string {
  const { input, position } = state;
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

/** Text that was copied from a web page often has one, and it looks like a space. */
function noBreakSpaceHint(text: string, firstLine: number): string {
  const at = text.split('\n').findIndex((line) => /^(?:[ -]*|[^:#]*:)\u00A0/.test(line));
  return at < 0 ? '' : `; line ${firstLine + at} has a no-break space (U+00A0), so type a plain one there`;
}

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
