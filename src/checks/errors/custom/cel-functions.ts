// The CEL library's functions, held to what the API server's do.
import type { CelEnv, CelFunc, CelValue } from '@bufbuild/cel';
import { celLibrary, celStrings } from './libraries';

type IsInexact = (target: CelValue | undefined, ...args: CelValue[]) => boolean;

const matches = (value: unknown, pattern: RegExp): boolean => typeof value === 'string' && pattern.test(value);
/** The library counts such a character as two. */
const hasAstral = (text: unknown): boolean => matches(text, /[\uD800-\uDBFF]/);
const isA = (value: CelValue | undefined, type: 'Duration' | 'Timestamp'): boolean =>
  value !== undefined && celLibrary().celType(value).name === `google.protobuf.${type}`;
const onTimestamp: IsInexact = (target) => isA(target, 'Timestamp');
const inSearch: IsInexact = (text, part, start = 0n) =>
  hasAstral(text) || part === '' || Number(start) < 0 || Number(start) >= Math.max(String(text).length, 1);

/** The calls whose result on the server differs from the library's, or depends on the server's version. */
const INEXACT: Readonly<Record<string, IsInexact>> = {
  charAt: hasAstral,
  substring: hasAstral,
  indexOf: inSearch,
  lastIndexOf: inSearch,
  split: (text, separator) => separator === '' && hasAstral(text),
  replace: (_, part, __, count = 0n) => part === '' || Number(count) < 0,
  format: () => true,
  string: (_, value) => typeof value === 'number' || isA(value, 'Duration') || isA(value, 'Timestamp'),
  int: (_, value) => isA(value, 'Duration'),
  double: (_, value) => matches(value, /inf|[x_]/i),
  duration: (_, value) => matches(value, /\u03BC|.{128}/),
  timestamp: (_, value) => typeof value === 'bigint' || matches(value, /,|T\d:|\.\d{10}|^0000|[-+]24:|:60$/),
  getMilliseconds: () => true,
  // The library goes through this machine's time zone, which may skip an hour.
  getDayOfYear: onTimestamp,
  getHours: onTimestamp,
  getMinutes: onTimestamp,
};

// CEL drops some errors, as in `error || false || error`, so an inexact call cannot be reported by one.
let inexactCalls = 0;

/** The result of an evaluation, if the server's is sure to be the same. */
export function ifExact<T>(evaluate: () => T): T | undefined {
  const before = inexactCalls;
  const result = evaluate();
  return inexactCalls === before ? result : undefined;
}

export function newEnvironment(): CelEnv {
  const { celEnv } = celLibrary();
  const { funcs } = celEnv({ funcs: [...celStrings(), splitWithLimit(), ...optionalMethods()] });
  return celEnv({ funcs: [...funcs].map(counted) });
}

function counted(func: CelFunc): CelFunc {
  const isInexact = INEXACT[func.name];
  if (!isInexact) return func;
  const call: CelFunc['call'] = (id, target, args) => {
    const result = func.call(id, target, args);
    if (result !== undefined && isInexact(target, ...args)) inexactCalls++;
    return result;
  };
  return Object.create(func, { call: { value: call } });
}

/** The library drops what follows the last part, and the server keeps it in that part. */
function splitWithLimit(): CelFunc {
  const { CelScalar, celMethod, listType } = celLibrary();
  const { INT, STRING } = CelScalar;
  return celMethod('split', STRING, [STRING, INT], listType(STRING), function (separator, limit) {
    const [parts, last] = [this.split(separator), Number(limit) - 1];
    if (limit === 0n) return [];
    return limit < 0n || parts.length <= last ? parts : [...parts.slice(0, last), parts.slice(last).join(separator)];
  });
}

/** The library has no optional values, so a list of one item or none stands for an optional `oldSelf`. */
function optionalMethods(): CelFunc[] {
  const { CelScalar, celMethod, listType } = celLibrary();
  const { BOOL, DYN } = CelScalar;
  return [
    celMethod('hasValue', listType(DYN), [], BOOL, function () {
      return this.size > 0;
    }),
    celMethod('orValue', listType(DYN), [DYN], DYN, function (fallback) {
      return this.get(0) ?? fallback;
    }),
    celMethod('value', listType(DYN), [], DYN, function () {
      if (this.size === 0) throw new Error('there is no value');
      return this.get(0)!;
    }),
  ];
}
