import { LineError } from './syntax';

export interface DocumentText {
  readonly text: string;
  /** The line of the file on which it starts. */
  readonly line: number;
}

/** Cuts a file into documents where kubectl does, which is before any YAML is parsed. */
export function splitDocuments(text: string): DocumentText[] {
  return (/^\s*\{/.test(text) ? splitJson(text) : undefined) ?? splitYaml(text.replace(/\r\n?/g, '\n'));
}

/** JSON objects one after another, as `jq` prints them; undefined if the text is anything else. */
function splitJson(text: string): DocumentText[] | undefined {
  const documents: DocumentText[] = [];
  let [depth, start, line, quoted] = [0, 0, 1, false];
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (quoted && char === '\\') at++;
    else if (char === '"') quoted = !quoted;
    else if (!quoted && char === '{') depth++;
    else if (!quoted && char === '}' && --depth === 0) {
      const json = text.slice(start, at + 1);
      if (!isJson(json)) return undefined;
      // In JSON a raw tab is always white space, but YAML refuses it in some places.
      documents.push({ text: json.replaceAll('\t', ' '), line });
      line += linesIn(json);
      start = at + 1;
    }
  }
  return text.slice(start).trim() === '' ? documents : undefined;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function splitYaml(text: string): DocumentText[] {
  // Go takes these two for line breaks and drops the spaces around them, in ways that no other parser does.
  const separator = text.search(/[ \t\n][\u2028\u2029]|[\u2028\u2029][ \t\n]/);
  if (separator >= 0) {
    const fix = 'write it as \\L or \\P in double quotes';
    const line = 1 + linesIn(text.slice(0, separator + 1));
    throw new LineError(line, `U+2028 or U+2029 stands beside white space; ${fix}`);
  }
  const documents: DocumentText[] = [];
  let [start, line] = [0, 1];
  const add = (end: number): void => {
    const part = text.slice(start, end);
    // kubectl adds a missing final newline, which changes the value of a block scalar.
    documents.push({ text: part.replaceAll('\u0085', '\n') + (part.endsWith('\n') ? '' : '\n'), line });
    line += linesIn(part);
  };
  for (const { 0: whole, 1: rest, index } of text.matchAll(/(?<=^|\n)---([^\n]*)\n?/g)) {
    add(index);
    if (!/^\s*(#|$)/.test(rest!)) throw new LineError(line, 'only a comment may follow "---" on its line');
    start = index + whole.length;
    line++;
  }
  add(text.length);
  return documents;
}

function linesIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}
