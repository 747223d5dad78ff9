// The stand-in's own client of the real API server, as the administrator.
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Status } from './status.mjs';

export const clusterDir = process.argv[2];
export const pki = (name) => readFileSync(`${clusterDir}/pki/${name}`);
const server = /server: (\S+)/.exec(readFileSync(`${clusterDir}/kubeconfig`, 'utf8'))[1];
const agent = new https.Agent({ ca: pki('ca.crt'), cert: pki('admin.crt'), key: pki('admin.key'), keepAlive: true });

/** Resolves to the response as a stream. */
export const send = (method, path, body, headers) =>
  new Promise((resolve, reject) => {
    https
      .request(server + path, { agent, method, headers }, resolve)
      .on('error', reject)
      .end(body);
  });

/** Resolves to the answer, or throws the server's Status. */
export async function api(method, path, body) {
  const type = method === 'PATCH' ? 'application/strategic-merge-patch+json' : 'application/json';
  const response = await send(method, path, body && JSON.stringify(body), { 'content-type': type });
  const content = await text(response);
  if (response.statusCode < 400) return JSON.parse(content);
  const { reason, message = content, details } = content.startsWith('{') ? JSON.parse(content) : {};
  throw new Status(response.statusCode, reason, message, details);
}

/** For `catch`: an answer with this code becomes undefined. */
export const ignore = (code) => (error) => {
  if (error.code !== code) throw error;
};

export const find = (path) => api('GET', path).catch(ignore(404));
export const ensure = (path, object) => api('POST', path, object).catch(ignore(409));

/** Retries while something that was just registered is not served yet. Whoever started us has the deadline. */
export async function eventually(action) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await action();
    } catch (error) {
      if (attempt % 50 === 0) console.error(`still waiting: ${error.message}`);
      await sleep(100);
    }
  }
}

/** Asks the real authorizer. */
export async function may({ username, groups }, resourceAttributes) {
  const review = { spec: { user: username, groups, resourceAttributes } };
  return (await api('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', review)).status.allowed;
}

export const now = () => new Date().toISOString().replace(/\.\d+/, '');
