/** The fields of a kubeconfig's user that say whom to act as. */
export interface Impersonation {
  readonly as?: string;
  readonly 'as-uid'?: string;
  readonly 'as-groups'?: readonly string[] | null;
  readonly 'as-user-extra'?: Readonly<Record<string, readonly string[] | null>> | null;
}

export function impersonationHeaders(user: Impersonation): Record<string, string[]> {
  const extras = Object.entries(user['as-user-extra'] ?? {});
  const headers: [name: string, values: readonly string[] | null | undefined][] = [
    ['User', user.as ? [user.as] : []],
    ['Uid', user['as-uid'] ? [user['as-uid']] : []],
    ['Group', user['as-groups']],
    ...extras.map(([key, values]): (typeof headers)[number] => [`Extra-${escaped(key)}`, values]),
  ];
  return Object.fromEntries(
    headers.flatMap(([name, values]) => (values?.length ? [[`Impersonate-${name}`, values.map(asBytes)]] : [])),
  );
}

/** A header's name may not hold the parentheses that `encodeURIComponent` leaves. */
function escaped(key: string): string {
  return encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');
}

/** Node sends a header as Latin-1, and the server reads it as UTF-8. */
function asBytes(value: string): string {
  return Buffer.from(String(value)).toString('latin1');
}
