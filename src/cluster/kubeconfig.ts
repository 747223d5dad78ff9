import * as fs from 'node:fs';
import type { Agent, RequestOptions } from 'node:https';
import * as os from 'node:os';
import * as path from 'node:path';
import { rootCertificates } from 'node:tls';
import type { Context, KubeConfig, User } from '@kubernetes/client-node' with { 'resolution-mode': 'import' };
import { isPlainMap, mapsIn } from '../base/data';
import { UserError, codeOf, messageOf } from '../base/errors';
import { parseFirstDocument } from '../k8s/read/parse';
import { LineError } from '../k8s/read/syntax';
import { decodeText } from '../k8s/read/text';
import { type Plugin, type PluginCluster, runPlugin } from './credential-plugin';
import { type Impersonation, impersonationHeaders } from './impersonation';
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
type FullUser = User & { tokenFile?: string; impersonation?: Record<string, string[]> };

type WrittenUser = Impersonation & { token?: string; tokenFile?: string };

/** The parts of a file that the client library drops. */
interface Written {
  readonly users?: { name: string; user?: WrittenUser }[];
  readonly clusters?: { name: string; cluster?: { extensions?: { name: string; extension?: unknown }[] } }[];
}

interface Entries {
  readonly clusters: PluginCluster[];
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

  // As with kubectl, plain HTTP (`kubectl proxy`) is allowed and is sent no credentials, but is told whom to act as.
  const plain = cluster.server.startsWith('http:');
  const identity = user && !plain ? user : { name: 'anonymous', impersonation: user?.impersonation };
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
    const raw = parseFirstDocument(decodeText(fs.readFileSync(file))) ?? {};
    if (!isPlainMap(raw)) throw new Error('it is not a kubeconfig');
    config.loadFromString(JSON.stringify(raw), { onInvalidEntry: 'filter' });
    const folder = path.resolve(path.dirname(file));
    config.makePathsAbsolute(folder);
    const written = raw as Written;
    const users = config.users.map((user) => fullUser(user, named(written.users, user.name)?.user ?? {}, folder));
    const clusters = config.clusters.map((cluster): PluginCluster => {
      const { extensions } = named(written.clusters, cluster.name)?.cluster ?? {};
      return { ...cluster, pluginConfig: named(extensions, 'client.authentication.k8s.io/exec')?.extension };
    });
    return { clusters, contexts: config.contexts, currentContext: config.currentContext, users };
  } catch (error) {
    const cause = error instanceof LineError ? `line ${error.line}: ${error.message}` : messageOf(error);
    const reason = codeOf(error) === 'ENOENT' ? 'there is no such file' : cause;
    throw new UserError(`the kubeconfig ${file} cannot be read (${reason}); fix it, or pass another with --kubeconfig`);
  }
}

function named<T extends { name: string }>(entries: readonly T[] | undefined, name: string): T | undefined {
  return mapsIn(entries).find((entry) => entry.name === name);
}

function fullUser(user: User, written: WrittenUser, folder: string): FullUser {
  // The library also takes a token from `token-file`, which kubectl ignores.
  const { token, tokenFile } = written;
  const hasCertificate = (user.certData || user.certFile) && (user.keyData || user.keyFile);
  // kubectl runs a plugin only for a user who has no other credentials.
  const usesPlugin = user.exec && !token && !tokenFile && !user.username && !hasCertificate;
  return {
    ...user,
    token,
    tokenFile: tokenFile && path.resolve(folder, tokenFile),
    exec: usesPlugin ? pluginIn(folder, user.exec) : undefined,
    impersonateUser: undefined,
    impersonation: impersonationHeaders(written),
  };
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

async function authenticate(config: KubeConfig, cluster: PluginCluster, user: FullUser): Promise<RequestOptions> {
  const options: RequestOptions = {};
  const headers: Record<string, string | string[]> = { ...user.impersonation };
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
  // The library's agent would make a TLS handshake for every request.
  (options.agent as Agent & { keepAlive: boolean }).keepAlive = true;
  return { ...options, headers: { ...options.headers, ...headers } };
}
