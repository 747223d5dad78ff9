const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
// Far beyond the 64 bits that Kubernetes keeps, and small enough that `1e999999999` costs nothing.
const MAX_EXPONENT = 100;

export function isQuantity(value: unknown): boolean {
  return (typeof value === 'string' || typeof value === 'number') && QUANTITY.test(String(value).trim());
}

/** A quantity in billionths, which is the precision of Kubernetes: it rounds anything finer up. */
export function nanosOf(value: unknown): bigint | undefined {
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  const match = QUANTITY.exec(String(value).trim());
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', binary, decimal, exponent] = match;

  let digits = BigInt(whole + fraction);
  if (binary) digits *= 1024n ** BigInt('KMGTPE'.indexOf(binary) + 1);
  const power = decimal ? POWERS_OF_TEN[decimal]! : Number(exponent ?? 0);
  const shift = Math.max(-MAX_EXPONENT, Math.min(MAX_EXPONENT, power)) + 9 - fraction.length;
  const scale = 10n ** BigInt(Math.abs(shift));
  const nanos = shift >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return sign === '-' ? -nanos : nanos;
}

/** A quantity such as `'250m'`, `'1Gi'` or `2` in its base unit; undefined if it is no quantity. */
export function parseQuantity(value: unknown): number | undefined {
  const nanos = nanosOf(value);
  return nanos === undefined ? undefined : Number(`${nanos}e-9`);
}

/** Whether both are quantities of exactly the same amount, as `'1Gi'` and `'1024Mi'` are. */
export function sameQuantity(a: unknown, b: unknown): boolean {
  const nanos = nanosOf(a);
  return nanos !== undefined && nanos === nanosOf(b);
}

const BINARY = ['Ti', 'Gi', 'Mi', 'Ki'];

export function isBytes(resource: string): boolean {
  return /memory$|storage$|hugepages-/.test(resource);
}

/** An amount of a resource as people write it, as in `1500m` or `2Gi`. */
export function formatAmount(resource: string, amount: number): string {
  if (!isBytes(resource))
    return Math.round(amount * 1000) % 1000 ? `${Math.round(amount * 1000)}m` : `${Math.round(amount)}`;
  const sizeOf = (unit: string): number => 1024 ** (BINARY.length - BINARY.indexOf(unit));
  const unit = amount > 0 ? BINARY.find((candidate) => amount % sizeOf(candidate) === 0) : undefined;
  if (unit) return `${amount / sizeOf(unit)}${unit}`;
  return amount >= 1e6 ? `${Number((amount / 1e6).toFixed(1))}M` : `${amount}`;
}
