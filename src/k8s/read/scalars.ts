// How kubectl's parser, go-yaml 2, reads unquoted text. It is neither YAML 1.1 nor 1.2.

export type ScalarValue = string | number | bigint | boolean | null;

const words = (list: string, value: ScalarValue): [string, ScalarValue][] =>
  list.split(' ').map((word) => [word, value]);

const WORDS = new Map([
  ...words('y Y yes Yes YES on On ON true True TRUE', true),
  ...words('n N no No NO off Off OFF false False FALSE', false),
  ...words(' ~ null Null NULL', null),
  ...words('.nan .NaN .NAN', NaN),
  ...words('.inf .Inf .INF +.inf +.Inf +.INF', Infinity),
  ...words('-.inf -.Inf -.INF', -Infinity),
]);

const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const FRACTION = /^\.\d+(_\d+)*(e[-+]?\d+(_\d+)*)?$/i;

/** The value of an unquoted scalar. An integer is a bigint, so that callers can tell whether a number holds it. */
export function resolvePlain(text: string): ScalarValue {
  const word = text.length <= 5 ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(text)) return text;
  const digits = text.replaceAll('_', '');
  if (text.startsWith('.')) return FRACTION.test(text) ? finiteOr(digits, text) : text;
  return integerOf(digits) ?? (FLOAT.test(digits) ? finiteOr(digits, text) : text);
}

function finiteOr(digits: string, text: string): number | string {
  const value = Number(digits);
  return Number.isFinite(value) ? value : text;
}

function integerOf(digits: string): bigint | undefined {
  const [, sign, body] = INTEGER.exec(digits.replace(/^0b([-+])(?=[01])/, '$10b')) ?? [];
  // No 64-bit integer has that many digits, and BigInt is slow on millions of them.
  if (!body || body.replace(/^0[box]?0*/i, '').length > 64) return undefined;
  const size = BigInt(body.replace(/^0(?=\d)/, '0o'));
  if (sign === '-') return size <= 2n ** 63n ? -size : undefined;
  return size < 2n ** (sign ? 63n : 64n) ? size : undefined;
}

/** A map key as JSON has it. Go prints a float key at 32 bits. */
export function keyText(key: Exclude<ScalarValue, null>): string {
  if (typeof key !== 'number') return String(key);
  const single = Math.fround(key);
  if (!Number.isFinite(single)) return Number.isNaN(single) ? '.nan' : single > 0 ? '.inf' : '-.inf';
  let precision = 1;
  while (Math.fround(Number(single.toPrecision(precision))) !== single) precision++;
  const [mantissa, power] = single.toExponential(precision - 1).split('e') as [string, string];
  if (Number(power) >= -4 && Number(power) < 6)
    return Object.is(key, -0) ? '-0' : String(Number(`${mantissa}e${power}`));
  return `${mantissa}e${power[0]}${power.slice(1).padStart(2, '0')}`;
}
