// One kubeconfig, with the names that its fields have in the file.
import * as fs from 'node:fs';
import { isIPv6 } from 'node:net';
import * as path from 'node:path';
import { isPlainMap, mapsIn } from '../base/data';
import { UserError, codeOf, messageOf } from '../base/errors';
import { parseFirstDocument } from '../k8s/read/parse';
import { LineError } from '../k8s/read/syntax';
import { decodeText } from '../k8s/read/text';
import type { Impersonation } from './impersonation';

export interface Cluster {
  readonly server: string;
  readonly 'certificate-authority'?: string;
  readonly 'certificate-authority-data'?: string;
  readonly 'insecure-skip-tls-verify'?: boolean;
  readonly 'tls-server-name'?: string;
  readonly 'proxy-url'?: string;
  readonly extensions?: readonly { name: string; extension?: unknown }[];
}

export interface User extends Impersonation {
  readonly token?: string;
  readonly tokenFile?: string;
  readonly username?: string;
  readonly password?: string;
  readonly 'client-certificate'?: string;
  readonly 'client-certificate-data'?: string;
  readonly 'client-key'?: string;
  readonly 'client-key-data'?: string;
  readonly exec?: Plugin;
  readonly 'auth-provider'?: { readonly name?: string; readonly config?: Record<string, string | undefined> };
}

export interface Plugin {
  readonly apiVersion?: string;
  readonly command: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { name: string; value: string }[] | null;
  readonly installHint?: string;
  readonly interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
  readonly provideClusterInfo?: boolean;
}

interface Context {
  readonly cluster: string;
  readonly user?: string;
}

export type Named<T> = T & { readonly name: string };

/** Its paths are absolute. */
export interface Kubeconfig {
  readonly clusters: readonly Named<Cluster>[];
  readonly users: readonly Named<User>[];
  readonly contexts: readonly Named<Context>[];
  readonly currentContext?: string;
}

const PATH_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];
const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** An entry that cannot be used is left out, so that it stops only the contexts that name it. */
export function readKubeconfig(file: string): Kubeconfig {
  try {
    const raw = parseFirstDocument(decodeText(fs.readFileSync(file))) ?? {};
    if (!isPlainMap(raw)) throw new Error('it is not a kubeconfig');
    const entriesOf = <T>(key: string): Named<T>[] =>
      mapsIn(raw[`${key}s`] as Record<string, unknown>[]).flatMap(({ name, [key]: fields }) =>
        name ? ({ ...(isPlainMap(fields) && withPathsFrom(path.dirname(file), fields)), name } as Named<T>) : [],
      );
    return {
      clusters: entriesOf<Cluster>('cluster').filter(({ server }) => server && typeof server === 'string'),
      users: entriesOf<User>('user'),
      contexts: entriesOf<Context>('context').filter(({ cluster }) => cluster),
      currentContext: raw['current-context'] as string | undefined,
    };
  } catch (error) {
    const cause = error instanceof LineError ? `line ${error.line}: ${error.message}` : messageOf(error);
    const reason = codeOf(error) === 'ENOENT' ? 'there is no such file' : cause;
    throw new UserError(`the kubeconfig ${file} cannot be read (${reason}); fix it, or pass another with --kubeconfig`);
  }
}

function withPathsFrom(folder: string, fields: Record<string, unknown>): object {
  const resolved = { ...fields };
  for (const key of PATH_FIELDS) if (fields[key]) resolved[key] = path.resolve(folder, String(fields[key]));
  // A command with no slash is looked for on PATH.
  const { exec } = fields as User;
  if (exec && /[\\/]/.test(exec.command)) resolved.exec = { ...exec, command: path.resolve(folder, exec.command) };
  return resolved;
}

/** What a pod has in place of a file. */
export function kubeconfigOfPod(host: string, port = '443'): Kubeconfig {
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    clusters: [{ name: 'inCluster', server, 'certificate-authority': `${SERVICE_ACCOUNT}/ca.crt` }],
    users: [{ name: 'inClusterUser', tokenFile: `${SERVICE_ACCOUNT}/token` }],
    contexts: [{ name: 'inClusterContext', cluster: 'inCluster', user: 'inClusterUser' }],
    currentContext: 'inClusterContext',
  };
}
