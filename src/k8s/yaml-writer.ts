// The YAML libraries write some strings, such as `0o17` or text with U+0085, so that kubectl reads other values.
// This writer leaves a string bare only where every parser agrees, and is several times faster.

const WORD = /^(?:[A-Za-z/]|--?[A-Za-z])[\w./@=+:-]*(?: [\w./@=+-]+)*$/;
const QUANTITY = /^\d+(?:\.\d+)?(?:[mkMGT]|[KMGTP]i)$/;
const NOT_A_STRING = /^(?:y|n|yes|no|on|off|true|false|null|-?e[-+]?\d+)$|:$|: /i;
// eslint-disable-next-line no-control-regex
const UNFIT_FOR_BLOCK = /^\s|[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|\n[ \t]+(?:\n|$)|\n\n$/;
const UNFIT_FOR_QUOTES = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|\+(?=argocd:skip-file-rendering)/g;
// Argo CD ignores a whole file that holds these words, wherever they stand.
const SKIP_MARKER = '+argocd:skip-file-rendering';
// YAML's limit for a key without a question mark is 1,024.
const LONGEST_SIMPLE_KEY = 200;

/** One YAML document, without a separator, that kubectl reads as exactly this JSON data. */
export function toYaml(map: object): string {
  return mapLines(map, '', '') || '{}\n';
}

function mapLines(map: object, indent: string, firstIndent: string): string {
  let text = '';
  for (const key in map) {
    const value = (map as Record<string, unknown>)[key];
    if (value === undefined) continue;
    const name = key.length > LONGEST_SIMPLE_KEY ? `? ${quoted(key)}\n${indent}` : inline(key);
    text += `${text ? indent : firstIndent}${name}:${nested(value, `${indent}  `)}`;
  }
  return text;
}

function listLines(list: readonly unknown[], indent: string): string {
  let text = '';
  for (const item of list) {
    const isMap = typeof item === 'object' && item !== null && !Array.isArray(item);
    text += isMap
      ? mapLines(item, `${indent}  `, `${indent}- `) || `${indent}- {}\n`
      : `${indent}-${nested(item, `${indent}  `)}`;
  }
  return text;
}

/** What follows a key's colon or an item's dash. */
function nested(value: unknown, indent: string): string {
  if (typeof value === 'string') return ` ${value.includes('\n') ? multiline(value, indent) : inline(value)}\n`;
  if (typeof value !== 'object' || value === null) return ` ${String(value)}\n`;
  if (Array.isArray(value)) return value.length > 0 ? `\n${listLines(value, indent)}` : ' []\n';
  const lines = mapLines(value, indent, indent);
  return lines ? `\n${lines}` : ' {}\n';
}

// Most strings are field names, which every object repeats.
const spellings = new Map<string, string>();

function inline(text: string): string {
  let spelling = spellings.get(text);
  if (spelling === undefined) {
    const bare = text.length < 1000 && ((WORD.test(text) && !NOT_A_STRING.test(text)) || QUANTITY.test(text));
    spelling = bare && !text.includes(SKIP_MARKER) ? text : quoted(text);
    if (text.length < 100 && spellings.size < 20_000) spellings.set(text, spelling);
  }
  return spelling;
}

function multiline(text: string, indent: string): string {
  if (UNFIT_FOR_BLOCK.test(text) || text.includes(SKIP_MARKER)) return quoted(text);
  const closed = text.endsWith('\n');
  const body = `\n${closed ? text.slice(0, -1) : text}`.replace(/\n(?!\n)/g, `\n${indent}`);
  return `${closed ? '|' : '|-'}${body}`;
}

function quoted(text: string): string {
  return JSON.stringify(text).replace(
    UNFIT_FOR_QUOTES,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
