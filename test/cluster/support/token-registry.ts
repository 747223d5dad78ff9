import { spawn } from 'node:child_process';
import { X509Certificate, createHash, randomUUID, sign } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as https from 'node:https';
import * as path from 'node:path';
import { scratch } from '../../support/project';
import { CLUSTER, command, run } from './cluster';
import { until } from './until';

const pki = (name: string) => path.join(CLUSTER, 'pki', name);
/** For `SSL_CERT_FILE`: what makes a client trust the registry. */
export const REGISTRY_CA = pki('ca.crt');

/** The user `team` may push and pull, `pusher` may only push, and the password of both is `right`. */
const ACTIONS = { [btoa('team:right')]: ['pull', 'push'], [btoa('pusher:right')]: ['push'] };

function tokenFor(scopes: string[], actions: string[]) {
  const encode = (data) => Buffer.from(JSON.stringify(data)).toString('base64url');
  const x5c = [new X509Certificate(fs.readFileSync(pki('server.crt'))).raw.toString('base64')];
  const now = Math.floor(Date.now() / 1000);
  const access = scopes.map((scope) => ({ type: 'repository', name: scope.split(':')[1], actions }));
  const claims = { iss: 'test', aud: 'test', nbf: now - 60, exp: now + 600, jti: randomUUID(), access };
  const signed = `${encode({ typ: 'JWT', alg: 'ES256', x5c })}.${encode(claims)}`;
  const key = { key: fs.readFileSync(pki('server.key')), dsaEncoding: 'ieee-p1363' } as const;
  return `${signed}.${sign('sha256', Buffer.from(signed), key).toString('base64url')}`;
}

/** Pushes an image with no layers, and gives its digest. */
export async function pushEmptyImage(address: string, repository: string, tag: string) {
  const login = `authorization: Bearer ${tokenFor([`repository:${repository}`], ['pull', 'push'])}`;
  const send = (method, url, type, input) => {
    const args = ['-fsSi', '--cacert', REGISTRY_CA, '-H', login, '-H', `content-type: ${type}`, '--data-binary', '@-'];
    return command('curl')([...args, '-X', method, url], { input });
  };
  const digestOf = (text) => `sha256:${createHash('sha256').update(text).digest('hex')}`;
  const [root, bytes] = [`https://${address}/v2/${repository}`, 'application/octet-stream'];
  const blob = '{"os": "linux", "architecture": "amd64"}';
  const [, upload] = /^location: (\S+)/im.exec(await send('POST', `${root}/blobs/uploads/`, bytes, ''));
  await send('PUT', `${upload}&digest=${digestOf(blob)}`, bytes, blob);
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const config = { mediaType: 'application/vnd.oci.image.config.v1+json', digest: digestOf(blob), size: blob.length };
  const manifest = JSON.stringify({ schemaVersion: 2, mediaType, config, layers: [] });
  await send('PUT', `${root}/manifests/${tag}`, mediaType, manifest);
  return digestOf(manifest);
}

/** Starts a Distribution registry with TLS, and its token service. As on public ones, no login gives a token without rights. */
export async function startTokenRegistry(address: string) {
  const tls = { cert: fs.readFileSync(pki('server.crt')), key: fs.readFileSync(pki('server.key')) };
  const tokens = https.createServer(tls, ({ url, headers: { authorization } }, response) => {
    const actions = authorization ? ACTIONS[authorization.replace('Basic ', '')] : [];
    const scopes = new URL(url, 'https://tokens.test').searchParams.getAll('scope');
    if (actions) response.end(JSON.stringify({ token: tokenFor(scopes, actions) }));
    else response.writeHead(401).end('{"details": "incorrect username or password"}');
  });
  await once(tokens.listen(0, '127.0.0.1'), 'listening');
  const folder = scratch();
  const realm = `https://127.0.0.1:${tokens.address().port}/token`;
  const config = {
    version: '0.1',
    storage: { filesystem: { rootdirectory: folder } },
    http: { addr: address, tls: { certificate: pki('server.crt'), key: pki('server.key') } },
    auth: { token: { realm, service: 'test', issuer: 'test', rootcertbundle: REGISTRY_CA } },
  };
  fs.writeFileSync(path.join(folder, 'config.yml'), JSON.stringify(config));
  const registry = spawn('docker-registry', ['serve', path.join(folder, 'config.yml')], { stdio: 'ignore' });
  const probe = ['--cacert', REGISTRY_CA, `https://${address}/v2/`];
  await until('the registry', async () => (await run('curl', probe)).status === 0);
  return () => {
    registry.kill();
    tokens.close();
  };
}
