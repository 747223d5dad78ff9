import * as babel from 'prettier/plugins/babel';
import * as estree from 'prettier/plugins/estree';
import { format } from 'prettier/standalone';
import { keyLiteral, numberLiteral, stringLiteral } from './literals';

/** An expression that is written as it is. Its text may be settled late, once every name is known. */
export class Expression {
  constructor(readonly text: () => string) {}
}

/** An object literal. An entry without a key is spread into it. */
export class ObjectLiteral {
  constructor(readonly entries: readonly (readonly [key: string | undefined, value: unknown])[]) {}
}

/** Code, with no layout, for JSON data that may hold an `Expression` or `ObjectLiteral`. `key` is its field. */
export function printValue(value: unknown, key = ''): string {
  if (value instanceof Expression) return value.text();
  if (typeof value === 'string') return stringLiteral(value);
  if (typeof value === 'number') return numberLiteral(value, key);
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map((item) => printValue(item)).join(', ')}]`;
  const entries =
    value instanceof ObjectLiteral ? value.entries : Object.entries(value).filter(([, item]) => item !== undefined);
  const label = (name: string | undefined): string => (name === undefined ? '...' : `${keyLiteral(name)}: `);
  return `{ ${entries.map(([name, item]) => label(name) + printValue(item, name)).join(', ')} }`;
}

/** Lays code out in the style that `init` sets up. */
export function formatCode(code: string): Promise<string> {
  return format(code, { parser: 'babel-ts', plugins: [babel, estree], singleQuote: true, printWidth: 120 });
}
