import * as fs from 'node:fs';
import * as https from 'node:https';
import * as path from 'node:path';
import { text } from 'node:stream/consumers';
import { CLUSTER, KUBECONFIG, kubectl } from './cluster';

const pki = (file) => fs.readFileSync(path.join(CLUSTER, 'pki', file));
const tls = { ca: pki('ca.crt'), cert: pki('admin.crt'), key: pki('admin.key') };
// The server closes a connection that is idle for 90 s, and would hang up on a request that met it.
export const agent = new https.Agent({ ...tls, keepAlive: true, timeout: 20_000 });
export const SERVER = /server: (\S+)/.exec(fs.readFileSync(KUBECONFIG, 'utf8'))[1];

/** One request as the administrator. It is far cheaper than a kubectl, which matters when polling. */
export function request(method: string, url: string, body?: object, headers = {}) {
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const answer = async (response) => {
    const content = await text(response);
    const isJson = response.headers['content-type']?.startsWith('application/json');
    return { status: response.statusCode, body: isJson ? JSON.parse(content) : content };
  };
  return new Promise<Awaited<ReturnType<typeof answer>>>((resolve, reject) => {
    https
      .request(SERVER + url, { agent, method, headers: { 'content-type': type, ...headers } })
      .on('response', (response) => resolve(answer(response)))
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

let resources;

async function urlOf(kind: string, namespace?: string) {
  const word = kind.toLowerCase();
  const find = async () =>
    (await resources)?.find(
      (each) => !each.group?.endsWith('.stand-in.test') && [each.name, each.kind.toLowerCase()].includes(word),
    );
  if (!(await find())) resources = kubectl.json(['api-resources']).then((answer) => answer.resources);
  const resource = await find();
  if (!resource) throw new Error(`The cluster has no kind ${kind}.`);
  const prefix = resource.group ? `/apis/${resource.group}/${resource.version}` : `/api/${resource.version}`;
  return `${prefix}${namespace && resource.namespaced ? `/namespaces/${namespace}` : ''}/${resource.name}`;
}

function bodyOf({ status, body }) {
  if (status >= 400) throw new Error(body.message ?? body);
  return body;
}

/** An object, by its kind or plural name, or undefined if there is none. */
export async function get(kind: string, name: string, namespace?: string) {
  const answer = await request('GET', `${await urlOf(kind, namespace)}/${name}`);
  return answer.status === 404 ? undefined : bodyOf(answer);
}

/** The objects of a kind, all or those that a label selector matches. */
export async function list(kind: string, namespace?: string, selector = '') {
  const url = `${await urlOf(kind, namespace)}?labelSelector=${encodeURIComponent(selector)}`;
  return bodyOf(await request('GET', url)).items;
}

/** Edits an object with a JSON merge patch. */
export const patch = async (kind: string, name: string, namespace: string | undefined, change: object) =>
  bodyOf(await request('PATCH', `${await urlOf(kind, namespace)}/${name}`, change));

/** Creates an object, in its own namespace or else the given one. */
export const create = async (manifest, namespace?: string) =>
  bodyOf(await request('POST', await urlOf(manifest.kind, manifest.metadata.namespace ?? namespace), manifest));

/** What a Service answers to a GET. */
export const fetchService = async (name: string, namespace: string, port: number | string = 80, url = '/') =>
  bodyOf(await request('GET', `/api/v1/namespaces/${namespace}/services/${name}:${port}/proxy${url}`));

/** The logs of the pods that a selector matches, such as `job-name=migrate`, oldest pod first. */
export async function logs(namespace: string, selector: string): Promise<string> {
  const pods = await list('Pod', namespace, selector);
  pods.sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp));
  const answers = await Promise.all(
    pods.map((pod) => request('GET', `/api/v1/namespaces/${namespace}/pods/${pod.metadata.name}/log`)),
  );
  return answers.map(({ status, body }) => (status === 200 ? body : '')).join('');
}

/** The newest Job of a hook, found as the manual says. */
export async function lastRun(namespace: string, hook: string) {
  const jobs = await list('Job', namespace, `cdk8s-stages/hook=${hook}`);
  return jobs.sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp)).at(-1);
}

export const hookLog = async (namespace: string, hook: string) =>
  logs(namespace, `job-name=${(await lastRun(namespace, hook))?.metadata.name ?? hook}`);
