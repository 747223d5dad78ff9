import { keyLiteral, numberLiteral, stringLiteral } from './literals';

/** An expression that is written as it is. Its text may be settled late, once every name is known. */
export class Code {
  constructor(readonly text: () => string) {}
}

/** An object literal. An entry without a key is spread into it. */
export class Fields {
  constructor(readonly entries: readonly (readonly [key: string | undefined, value: unknown])[]) {}
}

const WIDTH = 120;

/**
 * `before`, the value and `after`, laid out as Prettier would at 120 columns.
 * The value is JSON data that may hold `Code` and `Fields`.
 */
export function printValue(indent: string, before: string, value: unknown, after: string, key = ''): string {
  const start = indent + before;
  const flat = printFlat(value, WIDTH - start.length - after.length, key);
  if (flat !== undefined) return start + flat + after;
  const inner = `${indent}  `;
  if (Array.isArray(value) && value.length > 0) {
    const numbers = value.every((item) => typeof item === 'number');
    const items = numbers ? fill(inner, value) : value.map((item) => printValue(inner, '', item, ','));
    return `${start}[\n${items.join('\n')}\n${indent}]${after}`;
  }
  const entries = entriesOf(value);
  if (entries?.length) {
    const lines = entries.map(([name, item]) => printValue(inner, labelOf(name), item, ',', name));
    return `${start}{\n${lines.join('\n')}\n${indent}}${after}`;
  }
  const text = Array.isArray(value) ? '[]' : entries ? '{}' : printLeaf(value, key);
  // Prettier moves a long string below its key, unless the key is so short that this gains nothing.
  const below = /^['"]/.test(text) && /[:=] $/.test(before) && before.length > 'name: '.length;
  return below ? `${start.trimEnd()}\n${inner}${text}${after}` : start + text + after;
}

/** The value on one line, if it fits and Prettier would leave it there. */
function printFlat(value: unknown, room: number, key: string): string | undefined {
  const entries = Array.isArray(value) ? undefined : entriesOf(value);
  if (!Array.isArray(value) && !entries) {
    const text = typeof value === 'string' && value.length > room ? undefined : printLeaf(value, key);
    return text !== undefined && text.length <= room && !text.includes('\n') ? text : undefined;
  }
  if (Array.isArray(value) && isTable(value)) return undefined;
  const parts: string[] = [];
  let left = room - (entries?.length ? 2 : 0);
  for (const [name, item] of entries ?? (value as unknown[]).map((item) => ['', item] as const)) {
    const label = entries ? labelOf(name) : '';
    const text = left > 0 ? printFlat(item, left - label.length - 2, name ?? '') : undefined;
    if (text === undefined) return undefined;
    parts.push(label + text);
    left -= label.length + text.length + 2;
  }
  if (room < 2) return undefined;
  return !entries ? `[${parts.join(', ')}]` : parts.length > 0 ? `{ ${parts.join(', ')} }` : '{}';
}

function isTable(list: unknown[]): boolean {
  const isRow = (item: unknown): boolean => Array.isArray(item) && item.length > 1;
  return list.length > 1 && (list.every(isRow) || list.every((item) => (entriesOf(item)?.length ?? 0) > 1));
}

function fill(indent: string, numbers: number[]): string[] {
  const lines: string[] = [];
  for (const number of numbers) {
    const text = `${numberLiteral(number, '')},`;
    if (lines.length > 0 && lines.at(-1)!.length + 1 + text.length <= WIDTH) lines[lines.length - 1] += ` ${text}`;
    else lines.push(indent + text);
  }
  return lines;
}

function entriesOf(value: unknown): Fields['entries'] | undefined {
  if (value instanceof Fields) return value.entries;
  if (typeof value !== 'object' || value === null || value instanceof Code || Array.isArray(value)) return undefined;
  return Object.entries(value).filter(([, item]) => item !== undefined);
}

function labelOf(key: string | undefined): string {
  return key === undefined ? '...' : `${keyLiteral(key)}: `;
}

function printLeaf(value: unknown, key: string): string {
  if (value instanceof Code) return value.text();
  if (typeof value === 'string') return stringLiteral(value);
  return typeof value === 'number' ? numberLiteral(value, key) : String(value);
}
