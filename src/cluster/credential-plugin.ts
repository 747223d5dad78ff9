import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { mapsIn } from '../base/data';
import { codeOf } from '../base/errors';
import type { Cluster, Plugin } from './kubeconfig-file';

interface Credential {
  readonly token?: string;
  readonly cert?: string;
  readonly key?: string;
}

/** Runs a plugin as kubectl does: it writes to our stderr, and may read from the terminal. */
export async function runPlugin(plugin: Plugin, cluster: Cluster, ca: Buffer | undefined): Promise<Credential> {
  const interactive = plugin.interactiveMode !== 'Never' && Boolean(process.stdin.isTTY);
  if (plugin.interactiveMode === 'Always' && !interactive) throw new Error('it needs a terminal');
  const spec = { interactive, cluster: plugin.provideClusterInfo ? clusterInfo(cluster, ca) : undefined };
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

function clusterInfo(cluster: Cluster, ca: Buffer | undefined): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'certificate-authority-data': ca?.toString('base64'),
    'proxy-url': cluster['proxy-url'],
    config: mapsIn(cluster.extensions).find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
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
  return { token, ...(cert && key && { cert, key }) };
}
