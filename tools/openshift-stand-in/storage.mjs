// OpenShift's objects are kept as custom resources of hidden groups, so that the real API server does the watches,
// patches, server-side apply and dry runs. Clients reach them through `forward`, which renames the group.
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { api, send } from './cluster.mjs';
import { Collection } from './collection.mjs';
import { strategicMerge } from './strategic-merge.mjs';

/** The group of every forwarded request's user. It tells admission a client's write from a controller's. */
export const CLIENTS = 'stand-in:clients';

export const hidden = (group) => `${group}.stand-in.test`;
export const unhide = (content) => content.replace(/\b(build|image|route)\.stand-in\.test/g, '$1.openshift.io');

function stored(group, kind, shortNames) {
  const collection = new Collection(`/apis/${hidden(group)}/v1`, `${kind.toLowerCase()}s`);
  return Object.assign(collection, { group, kind, shortNames, apiVersion: `${hidden(group)}/v1` });
}

export const streams = stored('image', 'ImageStream', ['is']);
export const configs = stored('build', 'BuildConfig', ['bc']);
export const builds = stored('build', 'Build');
export const routes = stored('route', 'Route');
export const STORED = [streams, configs, builds, routes];

/**
 * A stored object as clients see it. It keeps its generation at the top level: a custom resource's own cannot be
 * set, and an import must raise it together with the spec and the status, in one write.
 */
export function reveal(object) {
  const { generation, ...rest } = JSON.parse(unhide(JSON.stringify(object)));
  if (generation) rest.metadata.generation = generation;
  if (rest.items) rest.items = rest.items.map(reveal);
  if (rest.object) rest.object = reveal(rest.object);
  return rest;
}

function conceal(object, apiVersion) {
  if (object.apiVersion && object.kind !== 'DeleteOptions') object.apiVersion = apiVersion;
  for (const entry of object.metadata?.managedFields ?? []) entry.apiVersion = apiVersion;
  return object;
}

export async function forward(collection, { method, namespace, name, url, headers, body, user }, response) {
  const path = collection.path(namespace, name);
  const accept = headers.accept?.split(',').filter((type) => type.trim().startsWith('application/json'));
  const type = headers['content-type'] ?? 'application/json';
  const isStrategic = type.includes('strategic');
  let upstream;
  do {
    const content = isStrategic ? strategicMerge(await api('GET', path), body) : body;
    const payload = content && JSON.stringify(conceal(content, collection.apiVersion));
    upstream?.resume();
    upstream = await send(isStrategic ? 'PUT' : method, path + url.search, payload, {
      accept: accept?.join(',') || 'application/json',
      'content-type': isStrategic ? 'application/json' : type,
      'content-length': Buffer.byteLength(payload ?? ''),
      'user-agent': headers['user-agent'] ?? 'unknown',
      'impersonate-user': user.username,
      'impersonate-group': [...user.groups, CLIENTS],
    });
  } while (isStrategic && upstream.statusCode === 409 && !body.metadata?.resourceVersion);

  const { warning = [] } = upstream.headersDistinct;
  const translate = (line) => `${JSON.stringify(reveal(JSON.parse(line)))}\n`;
  if (upstream.statusCode === 200 && ['true', '1'].includes(url.searchParams.get('watch'))) {
    response.writeHead(200, { 'content-type': 'application/json' }).flushHeaders();
    response.on('close', () => upstream.destroy());
    for await (const line of createInterface({ input: upstream })) response.write(translate(line));
    response.end();
  } else {
    const answer = translate((await text(upstream)).replace(/admission webhook \S+ denied the request: /, ''));
    response.writeHead(upstream.statusCode, { 'content-type': 'application/json', warning }).end(answer);
  }
}
