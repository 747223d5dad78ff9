import * as fs from 'node:fs';
import type { Agent, RequestOptions } from 'node:https';
import * as os from 'node:os';
import * as path from 'node:path';
import { rootCertificates } from 'node:tls';
import type { Cluster, Context, KubeConfig, User } from '@kubernetes/client-node' with { 'resolution-mode': 'import' };
import { load, YAMLException } from 'js-yaml';
import { isPlainMap, mapsIn } from '../base/data';
import { UserError, codeOf, messageOf } from '../base/errors';
import { decodeText } from '../k8s/read/text';
import { type Plugin, runPlugin } from './credential-plugin';
import { proxyFor } from './proxy';

/** Where a cluster is, and how to prove to it who we are. */
export interface Connection {
  readonly context: string;
  readonly server: string;
  /** The proxy's host and port, if there is one. */
  readonly proxy?: string;
  /** Reads the credentials anew, which may run the user's credential plugin. */
  authenticate(): Promise<RequestOptions>;
}

/** A user, with the fields that kubectl knows and the client library does not. */
type FullUser = User & { tokenFile?: string; groups?: string[] };

interface Entries {
  readonly clusters: Cluster[];
  readonly users: FullUser[];
  readonly contexts: Context[];
  readonly currentContext: string;
}

/** Finds the kubeconfig as kubectl does. Unlike kubectl and the library, it never falls back on localhost. */
export async function connect(options: { kubeconfig?: string; context?: string }): Promise<Connection> {
  const files = options.kubeconfig === undefined ? defaultFiles() : [options.kubeconfig];
  const inPod = !process.env.KUBECONFIG && process.env.KUBERNETES_SERVICE_HOST;
  if (files.length === 0 && !inPod) {
    const looked = process.env.KUBECONFIG ? `KUBECONFIG (${process.env.KUBECONFIG})` : '~/.kube/config';
    throw new UserError(`there is no kubeconfig at ${looked}; log in to the cluster, or pass --kubeconfig`);
  }
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  if (files.length === 0) config.loadFromCluster();
  // The library's own merge lets the last file choose the context, where kubectl lets the first: another cluster.
  const all: Entries[] = files.length === 0 ? [config] : files.map((file) => readFile(file, new KubeConfig()));
  const where = files.join(path.delimiter) || "the pod's service account";

  const contexts = all.flatMap((entries) => entries.contexts);
  const name = options.context ?? all.find((entries) => entries.currentContext)?.currentContext;
  const context = contexts.find((candidate) => candidate.name === name);
  if (!context) {
    if (contexts.length === 0)
      throw new UserError(`${where} has no contexts; log in to the cluster, or pass another file with --kubeconfig`);
    const known = contexts.map((candidate) => candidate.name).join(', ');
    const fault = name === undefined ? 'has no current context' : `has no context "${name}"`;
    throw new UserError(`${where} ${fault}; pass --context with one of its contexts (${known})`);
  }
  const cluster = all.flatMap((entries) => entries.clusters).find((candidate) => candidate.name === context.cluster);
  const user = all.flatMap((entries) => entries.users).find((candidate) => candidate.name === context.user);
  const lacks = (what: string): UserError =>
    new UserError(`${where}: context "${context.name}" names ${what}; fix the file, or log in again`);
  if (!cluster) throw lacks(`the cluster "${context.cluster}", which is not there`);
  if (context.user && !user) throw lacks(`the user "${context.user}", who is not there`);
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw lacks(`the server "${cluster.server}", which is no https:// URL`);
  }

  // As with kubectl, plain HTTP (`kubectl proxy`) is allowed and is sent no credentials.
  const plain = cluster.server.startsWith('http:');
  const identity = user && !plain ? user : { name: 'anonymous' };
  const proxy = proxyFor(cluster.server, cluster.proxyUrl);
  const reached = { ...cluster, proxyUrl: proxy?.href, skipTLSVerify: plain || cluster.skipTLSVerify };
  return {
    context: context.name,
    server: cluster.server,
    proxy: proxy?.host,
    authenticate: () => authenticate(config, reached, identity),
  };
}

function defaultFiles(): string[] {
  const listed = process.env.KUBECONFIG?.split(path.delimiter).filter(Boolean) ?? [];
  return (listed.length > 0 ? listed : [path.join(os.homedir(), '.kube', 'config')]).filter(fs.existsSync);
}

function readFile(file: string, config: KubeConfig): Entries {
  try {
    const raw = load(decodeText(fs.readFileSync(file)), { json: true }) ?? {};
    if (!isPlainMap(raw)) throw new Error('it is not a kubeconfig');
    config.loadFromString(JSON.stringify(raw), { onInvalidEntry: 'filter' });
    const folder = path.resolve(path.dirname(file));
    config.makePathsAbsolute(folder);
    const written = mapsIn(raw.users as { name: string; user?: { tokenFile?: string; 'as-groups'?: string[] } }[]);
    const users = config.users.map((user): FullUser => {
      const { tokenFile, 'as-groups': groups } = written.find(({ name }) => name === user.name)?.user ?? {};
      const exec = user.exec ? pluginIn(folder, user.exec) : undefined;
      return { ...user, exec, groups, tokenFile: tokenFile && path.resolve(folder, tokenFile) };
    });
    return { clusters: config.clusters, contexts: config.contexts, currentContext: config.currentContext, users };
  } catch (error) {
    // A YAML error's message quotes the lines around it, which may hold a token.
    const cause = error instanceof YAMLException ? `${error.reason}, line ${error.mark?.line + 1}` : messageOf(error);
    const reason = codeOf(error) === 'ENOENT' ? 'there is no such file' : cause;
    throw new UserError(`the kubeconfig ${file} cannot be read (${reason}); fix it, or pass another with --kubeconfig`);
  }
}

/** A command with a slash is found from the kubeconfig's folder. */
function pluginIn(folder: string, plugin: Plugin): Plugin {
  return /[\\/]/.test(plugin.command ?? '') ? { ...plugin, command: path.resolve(folder, plugin.command) } : plugin;
}

/** With no authority in the kubeconfig, kubectl trusts those of SSL_CERT_FILE beside the system's. */
function defaultAuthorities(): string | undefined {
  const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = process.env;
  if (!SSL_CERT_FILE) return undefined;
  const files = [SSL_CERT_FILE, NODE_EXTRA_CA_CERTS ?? ''].filter(fs.existsSync);
  const authorities = [...files.map((file) => fs.readFileSync(file, 'utf8')), ...rootCertificates];
  return Buffer.from(authorities.join('\n')).toString('base64');
}

async function authenticate(config: KubeConfig, cluster: Cluster, user: FullUser): Promise<RequestOptions> {
  const options: RequestOptions = {};
  const headers: Record<string, string | string[]> = {};
  try {
    const credential = user.exec && (await runPlugin(user.exec, cluster));
    const caData = cluster.caData || (cluster.caFile ? undefined : defaultAuthorities());
    config.loadFromClusterAndUser({ ...cluster, caData }, { ...user, exec: undefined, ...credential });
    await config.applyToHTTPSOptions(options);
    if (user.tokenFile) headers.Authorization = `Bearer ${fs.readFileSync(user.tokenFile, 'utf8').trim()}`;
  } catch (error) {
    const source = user.exec ? `the credential plugin ${user.exec.command} failed` : 'its credentials cannot be read';
    const cause = messageOf(error).trim() || 'it gave no reason';
    throw new UserError(`kubeconfig user "${user.name}": ${source} (${cause}); log in again`);
  }
  if (user.groups?.length) headers['Impersonate-Group'] = user.groups;
  // The library's agent would make a TLS handshake for every request.
  (options.agent as Agent & { keepAlive: boolean }).keepAlive = true;
  return { ...options, headers: { ...options.headers, ...headers } };
}
