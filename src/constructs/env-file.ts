export interface EnvFile {
  readonly values: Map<string, string>;
  /** Each begins with its line's number. None holds a value, which may be a secret. */
  readonly faults: string[];
}

const ASSIGNMENT = /[ \t]*(?:export[ \t]+)?([^\s=#]+)[ \t]*=([ \t]*)/y;
const QUOTED = /"((?:[^"\\]|\\[^])*)"|'([^']*)'/y;
const ESCAPES = new Map(Object.entries({ n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\', $: '$' }));

/**
 * Reads a .env file. The dotenv package would skip a line that it cannot read and cut `pass#word` at the `#`, both
 * without a word.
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
    const [, key, gap] = take(ASSIGNMENT) ?? [];
    if (key === undefined) {
      if (!/^\s*(?:#.*)?$/s.test(restOfLine())) fail('this is not NAME=value; write it so, or start it with #');
      continue;
    }

    const quoted = take(QUOTED);
    const rest = restOfLine();
    const value = quoted
      ? (quoted[2] ?? quoted[1]!.replace(/\\([^])/g, (escape, character: string) => ESCAPES.get(character) ?? escape))
      : `${gap}${rest}`.replace(/[ \t]#.*/s, '').replace(/^[ \t]+|[ \t]+$/g, '');
    if (quoted ? !/^\s*(?:#.*)?$/.test(rest) : /^["']/.test(rest)) {
      fail(`the quotes of ${key} do not enclose its whole value; close them, or escape an inner one`);
    } else if (!quoted && /^[\u201c\u2018].*[\u201d\u2019]$/.test(value)) {
      fail(`${key} is in typographic quotes; write plain ones`);
    } else if (!/^[\w.-]+$/.test(key)) {
      fail(`${JSON.stringify(key)} is no name; use letters, digits, "_", "." and "-"`);
    } else if (values.has(key) && values.get(key) !== value) {
      fail(`${key} is set a second time, to another value; keep one`);
    } else values.set(key, value);
  }
  return { values, faults };
}

function count(text: string, character: string): number {
  return text.split(character).length - 1;
}
