import * as fs from 'node:fs';
import type { RequestOptions } from 'node:https';
import * as os from 'node:os';
import * as path from 'node:path';
import { UserError } from '../base/errors';
import { credentialsOf } from './credentials';
import { kubeconfigOfPod, readKubeconfig } from './kubeconfig-file';
import { agentFor, proxyFor } from './proxy';

/** Where a cluster is, and how to prove to it who we are. */
export interface Connection {
  readonly context: string;
  readonly server: string;
  /** The proxy's host and port, if there is one. */
  readonly proxy?: string;
  /** Reads the credentials anew, which may run the user's credential plugin. */
  authenticate(): Promise<RequestOptions>;
}

/** Finds the kubeconfig as kubectl does. Unlike kubectl, it never falls back on localhost. */
export async function connect(options: { kubeconfig?: string; context?: string }): Promise<Connection> {
  const files = options.kubeconfig === undefined ? defaultFiles() : [options.kubeconfig];
  const inPod = !process.env.KUBECONFIG && process.env.KUBERNETES_SERVICE_HOST;
  if (files.length === 0 && !inPod) {
    const looked = process.env.KUBECONFIG ? `KUBECONFIG (${process.env.KUBECONFIG})` : '~/.kube/config';
    throw new UserError(`there is no kubeconfig at ${looked}; log in to the cluster, or pass --kubeconfig`);
  }
  const all =
    inPod && files.length === 0
      ? [kubeconfigOfPod(inPod, process.env.KUBERNETES_SERVICE_PORT)]
      : files.map(readKubeconfig);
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

  const server = cluster.server.replace(/\/$/, '');
  const proxy = proxyFor(server, cluster['proxy-url']);
  const agent = await agentFor(server, proxy, cluster['tls-server-name']);
  const reached = { ...cluster, server, 'proxy-url': proxy?.href };
  return {
    context: context.name,
    server,
    proxy: proxy?.host,
    authenticate: async () => ({ ...(await credentialsOf(reached, user ?? { name: 'anonymous' })), agent }),
  };
}

function defaultFiles(): string[] {
  const listed = process.env.KUBECONFIG?.split(path.delimiter).filter(Boolean) ?? [];
  return (listed.length > 0 ? listed : [path.join(os.homedir(), '.kube', 'config')]).filter(fs.existsSync);
}
