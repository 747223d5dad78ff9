// A release's values, on their way to Helm and in what comes back.
import { HIDDEN } from '../k8s/secrets';

const MAY_BE_SECRET = /pass|pwd|secret|token|key$|credential|licen[cs]e/i;

/** Helm's message without the values that may be secrets, in each way that Helm or a template may quote one. */
export function withoutValues(message: string, values: object): string {
  const secretsIn = (value: unknown, isSecret: boolean): string[] => {
    if (typeof value !== 'object' || value === null)
      return isSecret && typeof value !== 'boolean' && value ? [`${value}`] : [];
    const isVariable = MAY_BE_SECRET.test(String((value as { name?: unknown }).name));
    return Object.entries(value).flatMap(([key, item]) =>
      secretsIn(item, isSecret || MAY_BE_SECRET.test(key) || (isVariable && key === 'value')),
    );
  };
  return secretsIn(values, false)
    .flatMap((text) => [
      text,
      JSON.stringify(text).slice(1, -1),
      ...text.split(/[\s'"\\]+/),
      Buffer.from(text).toString('base64'),
    ])
    .filter((text) => text.length >= 4)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, text) => rest.replaceAll(text, HIDDEN), message);
}

/** Helm reads this JSON as YAML, which refuses or folds some characters that JSON leaves as they are. */
export function valuesText(values: object): string {
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(values).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
}

/**
 * Helm reads a values file's numbers as floats, which a template prints as `1.048576e+06` from a million on. These are
 * the `--set` flags that give it integers for those which the output shows so. The rest stay floats, as charts expect.
 */
export function integerFlags(values: object, output: string): string[] {
  const large = largeIntegersIn(values, '');
  if (large.length === 0) return [];
  const printed = new Set(
    withDecodedBase64(output)
      .match(/\d(?:\.\d+)?e\+\d\d/g)
      ?.map(Number),
  );
  return large.flatMap(({ key, value }) => (printed.has(Math.abs(value)) ? `--set=${key.slice(1)}=${value}` : []));
}

/** Whether a template has formatted an integer as a float, which Go prints as `%!f(int64=1048576)`. */
export function hasMisprintedInteger(output: string): boolean {
  return /%![efg]\(int64=/i.test(withDecodedBase64(output));
}

function largeIntegersIn(value: unknown, key: string): { key: string; value: number }[] {
  if (typeof value === 'number') return Number.isSafeInteger(value) && Math.abs(value) >= 1e6 ? [{ key, value }] : [];
  if (Array.isArray(value)) return value.flatMap((item, at) => largeIntegersIn(item, `${key}[${at}]`));
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([name, item]) =>
    largeIntegersIn(item, `${key}.${name.replace(/[\\.,=[]/g, '\\$&')}`),
  );
}

/** A Secret's data is in base64. */
function withDecodedBase64(output: string): string {
  const decoded = output.match(/[A-Za-z\d+/]{7,}/g)?.map((word) => Buffer.from(word, 'base64').toString('latin1'));
  return [output, ...(decoded ?? [])].join('\n');
}
