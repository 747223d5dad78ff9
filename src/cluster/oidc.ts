import type { User } from './kubeconfig-file';

/** The token of a user's `auth-provider`. A renewed one is kept in `config`, and is not written to the kubeconfig. */
export async function providerToken({ name, config }: NonNullable<User['auth-provider']>): Promise<string | undefined> {
  if (name !== 'oidc') {
    throw new Error(`kubectl has no auth-provider "${name}" any more; use your cloud's credential plugin`);
  }
  const { 'id-token': token, 'refresh-token': refresh, 'idp-issuer-url': issuer, 'client-id': id } = config ?? {};
  if (!config || !refresh || !issuer || !id || (token && expiryOf(token) > Date.now())) return token;
  const { discovery, refreshTokenGrant } = await import('openid-client');
  const renewed = await refreshTokenGrant(
    await discovery(new URL(issuer), id, config['client-secret'] || undefined),
    refresh,
  );
  config['refresh-token'] = renewed.refresh_token ?? refresh;
  return (config['id-token'] = renewed.id_token);
}

function expiryOf(token: string): number {
  try {
    return JSON.parse(Buffer.from(token.split('.')[1]!, 'base64url').toString()).exp * 1000;
  } catch {
    return 0;
  }
}
