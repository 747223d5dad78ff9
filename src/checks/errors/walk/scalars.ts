import { nearest } from '../../../base/text';
import { isQuantity } from '../../../k8s/quantity';
import type { Scalar } from '../../../k8s/schema';
import { type Problem, show } from './rule';

const INT32 = 2 ** 31;
const INT64 = 2 ** 63;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:\d\d)$/;

/** What is wrong with a value that should be a scalar of this form. */
export function scalarProblem(form: Scalar, value: unknown): Problem {
  switch (form) {
    case 'any':
      return undefined;
    case 'string':
      return typeof value !== 'string' && notText(value);
    case 'boolean':
      return typeof value !== 'boolean' && `is ${show(value)}; write true or false, without quotes`;
    case 'number':
      return typeof value !== 'number' && notNumber(value, 'a number');
    case 'int32':
      return integerProblem(value, INT32);
    case 'int64':
      return integerProblem(value, INT64);
    case 'intOrString':
      if (typeof value === 'number') return integerProblem(value, INT32);
      return typeof value !== 'string' && `is ${show(value)}; write a whole number or a string`;
    case 'quantity':
      return !isQuantity(value) && notQuantity(value);
    case 'base64':
      // The value is not quoted, since it may be a secret.
      return !isBase64(value) && 'is not base64; encode it, or put plain text in data (in a Secret, stringData)';
    case 'time':
      return !(typeof value === 'string' && TIME.test(value)) && `is ${show(value)}; write a time in RFC 3339`;
  }
}

export function notOneOf(value: unknown, values: readonly string[]): string {
  const choices = values.filter(Boolean);
  const meant = typeof value === 'string' && value.length > 2 ? nearest(value, choices) : undefined;
  return `is ${show(value)}; write ${meant ? show(meant) : `one of ${choices.join(', ')}`}`;
}

function notText(value: unknown): string {
  if (typeof value === 'object') return `is ${show(value)}; write a string`;
  // The value is not quoted, since it may be a secret.
  return `is a ${typeof value}; write it in quotes, as a string`;
}

function notNumber(value: unknown, wanted: string): string {
  const isQuotedNumber = typeof value === 'string' && /^-?(?:0|[1-9]\d*)$/.test(value);
  return `is ${show(value)}; write ${isQuotedNumber ? `${value}, without quotes` : wanted}`;
}

function integerProblem(value: unknown, bound: number): Problem {
  if (typeof value !== 'number' || !Number.isInteger(value)) return notNumber(value, 'a whole number');
  return (value >= bound || value < -bound) && `is ${value}, which does not fit in ${Math.log2(bound) + 1} bits`;
}

function notQuantity(value: unknown): string {
  const [, amount, unit] = /^([\d.]+) *([kmgtp])(?:i?b|i)?$/i.exec(String(value)) ?? [];
  const isBytes = amount && !/\d *m$/.test(String(value));
  const fix = isBytes ? `"${amount}${unit!.toUpperCase()}i"` : 'one such as "250m", "2" or "512Mi"';
  return `${typeof value === 'string' ? `${show(value)} is` : `is ${show(value)}, and`} no quantity; write ${fix}`;
}

function isBase64(value: unknown): boolean {
  // Go also reads a list of numbers as bytes.
  if (Array.isArray(value)) return value.every((byte) => Number.isInteger(byte) && byte >= 0 && byte < 256);
  if (typeof value !== 'string') return false;
  const text = value.replace(/[\r\n]/g, '');
  return text.length % 4 === 0 && !/[^A-Za-z\d+/]/.test(text.replace(/={1,2}$/, ''));
}
