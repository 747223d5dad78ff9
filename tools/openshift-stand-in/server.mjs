// The HTTPS server. The real API server has authenticated and authorized each request that it passes on.
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { parse } from 'yaml';
import { review } from './admission.mjs';
import { pki } from './cluster.mjs';
import { DOCUMENTS } from './openapi.mjs';
import { discoveryOf, GROUPS } from './resources.mjs';
import { Status, statusOf } from './status.mjs';
import { takeRule } from './steering.mjs';

const PATH = /^\/apis\/([^/]+)\/v1(?:\/namespaces\/([^/]+))?(?:\/([^/]+)(?:\/([^/]+)(\/[^/]+)?)?)?$/;
const VERBS = { GET: 'get', POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' };

async function bodyOf(incoming) {
  const content = await text(incoming);
  if (!content) return undefined;
  return incoming.headers['content-type']?.includes('yaml') ? parse(content) : JSON.parse(content);
}

/** Resolves to the answer, or to undefined if the handler has written it. */
async function handle(incoming, response) {
  const { method, headers, headersDistinct } = incoming;
  const url = new URL(incoming.url, 'https://stand-in.test');
  const body = await bodyOf(incoming);
  if (url.pathname === '/admit') return review(body);
  if (!incoming.socket.authorized) throw new Status(401, 'Unauthorized', 'only the API server may ask');
  if (DOCUMENTS.has(url.pathname)) return DOCUMENTS.get(url.pathname);

  const [, group, namespace, plural, name, subresource = ''] = PATH.exec(decodeURIComponent(url.pathname)) ?? [];
  if (GROUPS[group] && !plural) return discoveryOf(group);
  const resource = GROUPS[group]?.find((each) => each.name === plural + subresource);
  if (!resource) throw new Status(404, 'NotFound', 'the server could not find the requested resource');
  const handler = resource.handlers[method === 'GET' && !name ? 'list' : VERBS[method]];
  if (!handler && method === 'GET')
    throw new Status(404, 'NotFound', 'the server could not find the requested resource');
  if (!handler)
    throw new Status(405, 'MethodNotAllowed', 'the server does not allow this method on the requested resource');

  const user = { username: headers['x-remote-user'], groups: headersDistinct['x-remote-group'] ?? [] };
  const request = { method, url, headers, body, user, namespace, name };
  const outage = takeRule(namespace, 'outages', (match) => new RegExp(match).test(`${method} ${url.pathname}`));
  if (!outage) return handler(request, response);
  if (outage.after) await handler(request, response);
  throw new Status(503, 'ServiceUnavailable', 'the server is currently unable to handle the request');
}

async function serve(incoming, response) {
  const reply = (code, body) => {
    if (response.headersSent) response.end();
    else response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  };
  try {
    const isCreation = incoming.method === 'POST' && incoming.url.startsWith('/apis/');
    reply(isCreation ? 201 : 200, await handle(incoming, response));
  } catch (error) {
    if (!error.code) console.error(incoming.method, incoming.url, error);
    reply(statusOf(error).code, statusOf(error));
  }
}

/** Resolves to the port. */
export async function listen() {
  // The API server shows its certificate when it passes a request on, and none when it calls the webhook.
  const clients = { ca: pki('front-ca.crt'), requestCert: true, rejectUnauthorized: false };
  const server = https.createServer({ cert: pki('server.crt'), key: pki('server.key'), ...clients }, serve);
  // The API server does not repeat a write that met a closing connection.
  server.keepAliveTimeout = 0;
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return server.address().port;
}
