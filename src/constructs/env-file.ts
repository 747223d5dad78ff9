export interface EnvFile {
  readonly values: Map<string, string>;
  /** Each begins with its line's number. None holds a value, which may be a secret. */
  readonly faults: string[];
}

const ASSIGNMENT = /[ \t]*(?:export[ \t]+)?([^\s=#]+)[ \t]*=([ \t]*)/y;
const MAX_FAULTS = 20;
const ESCAPES = new Map(Object.entries({ n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\', $: '$' }));

/**
 * Reads a .env file. The dotenv package would skip a line that it cannot read and cut `pass#word` at the `#`, both
 * silently.
 */
export function parseEnvFile(content: string): EnvFile {
  const text = content.replace(/\r\n?/g, '\n');
  const values = new Map<string, string>();
  const faults: string[] = [];
  let position = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position;
    const match = pattern.exec(text);
    if (match) position = pattern.lastIndex;
    return match;
  };
  const restOfLine = (): string => take(/([^\n]*)\n?/y)![1]!;

  for (let line = 1, start = 0; position < text.length; line += count(text.slice(start, position), '\n')) {
    start = position;
    const fail = (message: string): void => void faults.push(`${line}: ${message}`);
    if (faults.length === MAX_FAULTS) {
      fail(`reading stopped here, after ${MAX_FAULTS} errors; check that this is a .env file`);
      break;
    }
    const [, key, gap] = take(ASSIGNMENT) ?? [];
    if (key === undefined) {
      if (!/^\s*(?:#.*)?$/s.test(restOfLine())) fail('this is not NAME=value; write it so, or start it with #');
      continue;
    }

    const quote = text[position];
    const end = closingQuote(text, position);
    const quoted = end === undefined ? undefined : text.slice(position + 1, end);
    if (end !== undefined) position = end + 1;
    const rest = restOfLine();
    const value = quoted === undefined ? unquotedValue(`${gap}${rest}`) : quote === '"' ? unescaped(quoted) : quoted;
    if (!/^[\w.-]+$/.test(key)) {
      // It may be a line of a secret value that has lost its name.
      fail(
        'what stands before "=" is no name; use letters, digits, "_", "." and "-", or quote a value of several lines',
      );
    } else if (quoted === undefined ? /^["']/.test(rest) : !/^\s*(?:#.*)?$/.test(rest)) {
      fail(`the quotes of ${key} do not enclose its whole value; close them, or escape an inner one`);
    } else if (quoted === undefined && /^[\u201c\u2018].*[\u201d\u2019]$/.test(value)) {
      fail(`${key} is in typographic quotes; write plain ones`);
    } else if (values.has(key) && values.get(key) !== value) {
      fail(`${key} is set a second time, to another value; keep one`);
    } else values.set(key, value);
  }
  return { values, faults };
}

/** Where the quote that opens at `start` ends. A pattern would overflow the stack on a long value. */
function closingQuote(text: string, start: number): number | undefined {
  const quote = text[start];
  if (quote !== '"' && quote !== "'") return undefined;
  for (let at = start + 1; at < text.length; at++) {
    if (text[at] === quote) return at;
    if (text[at] === '\\' && quote === '"') at++;
  }
  return undefined;
}

function unescaped(text: string): string {
  return text.replace(/\\([^])/g, (escape, character: string) => ESCAPES.get(character) ?? escape);
}

function unquotedValue(text: string): string {
  // The lookbehind keeps a long run of spaces from being scanned again from each of them.
  return text.replace(/[ \t]#.*/s, '').replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, '');
}

function count(text: string, character: string): number {
  return text.split(character).length - 1;
}
