// What a request needs from a kubeconfig's cluster and user.
import * as fs from 'node:fs';
import type { RequestOptions } from 'node:https';
import { rootCertificates } from 'node:tls';
import { UserError, messageOf } from '../base/errors';
import { runPlugin } from './credential-plugin';
import { impersonationHeaders } from './impersonation';
import type { Cluster, Named, User } from './kubeconfig-file';
import { providerToken } from './oidc';

/** Reads the files and runs the plugin each time, since what they give expires. */
export async function credentialsOf(cluster: Cluster, user: Named<User>): Promise<RequestOptions> {
  const { username, password = '', tokenFile, 'auth-provider': provider } = user;
  const hasCertificate =
    (user['client-certificate'] || user['client-certificate-data']) && (user['client-key'] || user['client-key-data']);
  // kubectl runs a plugin only for a user who has no other credentials.
  const plugin = user.token || tokenFile || username || hasCertificate ? undefined : user.exec;
  try {
    const headers = impersonationHeaders(user);
    // As with kubectl, plain HTTP (`kubectl proxy`) is sent no credentials, but is told whom to act as.
    if (cluster.server.startsWith('http:')) return { headers };
    const ca = contentOf(cluster['certificate-authority'], cluster['certificate-authority-data']);
    const given = plugin && (await runPlugin(plugin, cluster, ca));
    const stored = tokenFile ? fs.readFileSync(tokenFile, 'utf8').trim() : user.token;
    const token = given?.token || stored || (provider && (await providerToken(provider)));
    return {
      ca: ca ?? defaultAuthorities(),
      cert: given?.cert ?? contentOf(user['client-certificate'], user['client-certificate-data']),
      key: given?.key ?? contentOf(user['client-key'], user['client-key-data']),
      ...(cluster['insecure-skip-tls-verify'] === true && { rejectUnauthorized: false }),
      ...(cluster['tls-server-name'] && { servername: cluster['tls-server-name'] }),
      ...(username && { auth: `${username}:${password}` }),
      headers: { ...headers, ...(token && { Authorization: `Bearer ${token}` }) },
    };
  } catch (error) {
    const source = plugin ? `the credential plugin ${plugin.command} failed` : 'its credentials cannot be read';
    const cause = messageOf(error).trim() || 'it gave no reason';
    throw new UserError(`kubeconfig user "${user.name}": ${source} (${cause}); log in again`);
  }
}

function contentOf(file: string | undefined, base64: string | undefined): Buffer | undefined {
  if (file) return fs.readFileSync(file);
  return base64 ? Buffer.from(String(base64), 'base64') : undefined;
}

/** With no authority in the kubeconfig, kubectl trusts those of SSL_CERT_FILE beside the system's. */
function defaultAuthorities(): string | undefined {
  const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = process.env;
  if (!SSL_CERT_FILE) return undefined;
  const files = [SSL_CERT_FILE, NODE_EXTRA_CA_CERTS ?? ''].filter(fs.existsSync);
  return [...files.map((file) => fs.readFileSync(file, 'utf8')), ...rootCertificates].join('\n');
}
