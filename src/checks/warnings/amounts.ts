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
