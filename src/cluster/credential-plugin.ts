// The client library runs plugins too, but keeps the terminal from them, so that a login prompt looks like a hang.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { text } from 'node:stream/consumers';
import type { Cluster, User } from '@kubernetes/client-node' with { 'resolution-mode': 'import' };
import { mapsIn } from '../base/data';
import { codeOf } from '../base/errors';

/** A kubeconfig user's `exec`. */
export interface Plugin {
  readonly apiVersion?: string;
  readonly command: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { name: string; value: string }[] | null;
  readonly installHint?: string;
  readonly interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
  readonly provideClusterInfo?: boolean;
}

export interface PluginCluster extends Cluster {
  /** What the cluster's entry in the kubeconfig holds for plugins. */
  readonly pluginConfig?: unknown;
}

type Credential = Pick<User, 'token' | 'certData' | 'keyData'>;

const base64 = (pem: string): string => Buffer.from(pem).toString('base64');

/** Runs a plugin as kubectl does: it writes to our stderr, and may read from the terminal. */
export async function runPlugin(plugin: Plugin, cluster: PluginCluster): Promise<Credential> {
  const interactive = plugin.interactiveMode !== 'Never' && Boolean(process.stdin.isTTY);
  if (plugin.interactiveMode === 'Always' && !interactive) throw new Error('it needs a terminal');
  const spec = { interactive, cluster: plugin.provideClusterInfo ? clusterInfo(cluster) : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries(mapsIn(plugin.env).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec }),
  };
  const child = spawn(plugin.command, plugin.args ?? [], {
    env,
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  // Left alive, it would go on reading the terminal after a timeout.
  const stop = (): void => void child.kill();
  process.once('exit', stop);
  try {
    const [output, [code, signal]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    if (code !== 0) throw new Error(signal ?? `exit code ${code}`);
    return credentialIn(output);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
    throw new Error(['it is not installed', plugin.installHint].filter(Boolean).join(': '));
  } finally {
    process.off('exit', stop);
  }
}

function clusterInfo(cluster: PluginCluster): object {
  const { server, tlsServerName, skipTLSVerify, caData, caFile, proxyUrl, pluginConfig } = cluster;
  return {
    server,
    'tls-server-name': tlsServerName,
    'insecure-skip-tls-verify': skipTLSVerify,
    'certificate-authority-data': caFile ? fs.readFileSync(caFile, 'base64') : caData,
    'proxy-url': proxyUrl,
    config: pluginConfig,
  };
}

function credentialIn(output: string): Credential {
  let status: Partial<Record<'token' | 'clientCertificateData' | 'clientKeyData', string>> | undefined;
  try {
    status = JSON.parse(output).status;
  } catch {
    // The parser's message would quote the output, which may hold a token.
  }
  const { token, clientCertificateData: cert, clientKeyData: key } = status ?? {};
  if (!token && !(cert && key)) throw new Error('it printed no ExecCredential with a token or a certificate');
  return { token, ...(cert && key && { certData: base64(cert), keyData: base64(key) }) };
}
