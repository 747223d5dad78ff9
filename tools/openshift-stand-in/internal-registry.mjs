// The internal registry, from which the node pulls. It wants an account's token, even within one namespace.
import { createReadStream, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { api, clusterDir, may } from './cluster.mjs';
import { digestOf } from './imports.mjs';
import { streams } from './storage.mjs';

/** local-cluster has the node ask here. */
const PORT = 5002;
const OCI = 'application/vnd.oci.image';
const fileOf = (digest) => `${clusterDir}/blob-${digest}`;

/** Stores an image of these tar files, and gives its digest. */
export function storeImage(tarFiles) {
  const store = (type, content) => {
    const digest = digestOf(content);
    // A pull may be reading a layer that images share.
    if (!existsSync(fileOf(digest))) writeFileSync(fileOf(digest), content);
    return { mediaType: `${OCI}.${type}`, digest, size: content.length };
  };
  const layers = tarFiles.map((file) => store('layer.v1.tar', readFileSync(file)));
  const config = store(
    'config.v1+json',
    JSON.stringify({
      os: 'linux',
      architecture: process.arch.replace('x64', 'amd64'),
      created: new Date(),
      config: { User: '1001', Env: ['PATH=/bin', 'HOME=/tmp'], WorkingDir: '/app', Cmd: ['/app/start'] },
      rootfs: { type: 'layers', diff_ids: layers.map(({ digest }) => digest) },
    }),
  );
  const manifest = { schemaVersion: 2, mediaType: `${OCI}.manifest.v1+json`, config, layers };
  return store('manifest.v1+json', JSON.stringify(manifest)).digest;
}

export const mayPull = (user, namespace, name) =>
  may(user, {
    namespace,
    name,
    verb: 'get',
    group: 'image.openshift.io',
    resource: 'imagestreams',
    subresource: 'layers',
  });

async function userOf({ authorization = '' }) {
  const [, token] = atob(authorization.replace('Basic ', '')).split(':');
  if (!token) return undefined;
  const { status } = await api('POST', '/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token } });
  return status.authenticated ? status.user : undefined;
}

async function imageAt(namespace, name, version) {
  const tags = (await streams.live(namespace, name))?.status.tags ?? [];
  const byDigest = tags.flatMap(({ items }) => items ?? []).find(({ image }) => image === version);
  return (byDigest ?? tags.find(({ tag }) => tag === version)?.items?.[0])?.image;
}

async function serve({ url, headers }, response) {
  const [, namespace, name, kind, version] = /^\/v2\/([^/]+)\/([^/]+)\/(manifests|blobs)\/([\w.:-]+)/.exec(url) ?? [];
  const user = await userOf(headers);
  if (!user || !kind || !(await mayPull(user, namespace, name)))
    return response.writeHead(401, { 'www-authenticate': 'Basic realm="openshift"' }).end();
  const digest = kind === 'blobs' ? version : await imageAt(namespace, name, version);
  const size = statSync(fileOf(digest), { throwIfNoEntry: false })?.size;
  if (!size) return response.writeHead(404).end();
  const type = kind === 'blobs' ? 'application/octet-stream' : `${OCI}.manifest.v1+json`;
  response.writeHead(200, { 'content-type': type, 'content-length': size, 'docker-content-digest': digest });
  return createReadStream(fileOf(digest)).pipe(response);
}

export function startRegistry() {
  const server = http.createServer((request, response) =>
    serve(request, response).catch((error) => response.writeHead(500).end(error.message)),
  );
  return new Promise((resolve) => server.listen(PORT, '127.0.0.1', resolve));
}
