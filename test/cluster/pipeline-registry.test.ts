// How a hook asks a registry: the real script and oc, a real registry with TLS and tokens, and one behind a proxy that
// wants a password over plain HTTP.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as http from 'node:http';
import * as path from 'node:path';
import { promotionObjects } from '../../src/builds/promotion';
import { runHook } from '../hooks/run-hook';
import { scratch } from '../support/project';
import { CLUSTER, command, until } from './support';
import { REGISTRY_CA, pushEmptyImage, startTokenRegistry } from './support/token-registry';

const OPEN = '127.0.0.1:5001';
const TOKENS = '127.0.0.1:5003';
const LOGINS = { good: btoa('team:right'), bad: btoa('team:wrong'), pushOnly: btoa('pusher:right') };
const errors = (code, message) => JSON.stringify({ errors: [{ code, message }] });
/** What the proxy answers for a repository of each name. The specification allows any body. */
const ANSWERS = {
  empty: [404, ''],
  html: [404, '<html>\nNothing here</html>'],
  own: [404, errors('NO_ARTIFACT', 'we have no such thing')],
  denied: [403, errors('DENIED', 'your plan has ended')],
  hidden: [403, errors('POLICY', 'repository not found')],
};

const CREDENTIALS = scratch();
let registry, stopTokenRegistry, locked, built;
const proxy = http.createServer((request, response) => {
  const [status, body] = ANSWERS[request.url.split('/')[2]] ?? [];
  if (request.headers.authorization !== `Basic ${LOGINS.good}`) {
    response.writeHead(401, { 'www-authenticate': 'Basic realm="test"', 'content-type': 'application/json' });
    response.end(errors('UNAUTHORIZED', 'authentication required'));
  } else if (status) {
    response.writeHead(status, { 'content-type': body.startsWith('{') ? 'application/json' : 'text/html' }).end(body);
  } else {
    const { method, headers } = request;
    const forward = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    request.pipe(http.request(`http://${OPEN}${request.url}`, { method, headers }, forward));
  }
});

beforeAll(async () => {
  registry = spawn('crane', ['registry', 'serve', '--address', OPEN], { stdio: 'ignore' });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  locked = `127.0.0.1:${proxy.address().port}`;
  stopTokenRegistry = await startTokenRegistry(TOKENS);
  await until('the registry', async () => (await fetch(`http://${OPEN}/v2/`)).ok);
  const configs = Object.entries(LOGINS).map(([name, auth]) => [name, { [locked]: { auth }, [TOKENS]: { auth } }]);
  for (const [name, auths] of [...configs, ['otherHost', { 'registry.example.com': { auth: LOGINS.good } }]]) {
    fs.mkdirSync(path.join(CREDENTIALS, name));
    fs.writeFileSync(path.join(CREDENTIALS, name, '.dockerconfigjson'), JSON.stringify({ auths }));
  }
  await command('crane')(['append', '-f', path.join(CLUSTER, 'base-layer.tar'), '-t', `${OPEN}/team/site:built`]);
  built = await pushEmptyImage(TOKENS, 'team/site', 'built');
});
afterAll(() => {
  registry.kill();
  proxy.close();
  stopTokenRegistry();
});

function promote(host, { secrets = ['good'], tag = 'built', name = 'team/site', insecure = false, digest, env }) {
  const { hook } = promotionObjects({
    ...{ name: 'site', namespace: 'prod', source: 'dev', tag, digest, timeoutSeconds: 30 },
    registry: { repository: `${host}/${name}`, secrets, insecure },
    settings: { platform: 'kubernetes', images: {}, pod: {} },
  });
  return runHook(hook, { env: { CREDENTIALS, SSL_CERT_FILE: REGISTRY_CA, ...env } }).ended;
}

test.concurrent.each([
  [{ secrets: ['absent', 'bad', 'good'] }, 0, 'Found'],
  [{ tag: 'other' }, 1, 'was never built'],
  [{ name: 'empty' }, 1, 'was never built'],
  [{ name: 'html' }, 1, 'was never built'],
  [{ name: 'own' }, 1, 'was never built'],
  [{ name: 'denied' }, 1, 'refuses each login'],
  [{ name: 'hidden' }, 1, 'refuses each login'],
  [{ secrets: ['bad'] }, 1, 'refuses each login'],
  [{ secrets: ['absent'] }, 0, 'its registry wants a login and this namespace has no Secret absent'],
  [{ insecure: false }, 1, 'set output.insecure'],
])('with a password and %j, a promotion ends with %i and says "%s"', async (given, status, text) => {
  expect(await promote(locked, { insecure: true, ...given })).toEqual({ status, log: expect.stringContaining(text) });
});

test.concurrent.each([
  [{ secrets: ['otherHost', 'pushOnly', 'bad', 'good'] }, 0, 'Found'],
  [{ tag: 'other' }, 1, 'was never built'],
  [{ name: 'team/other' }, 1, 'was never built'],
  [{ secrets: ['otherHost'] }, 1, 'refuses each login'],
  [{ secrets: ['bad'] }, 1, 'refuses each login'],
  [{ secrets: [] }, 0, 'is not checked'],
  [{ digest: `sha256:${'0'.repeat(64)}` }, 1, 'which dev ran, is no longer in its registry'],
  [{ env: { SSL_CERT_FILE: '' } }, 1, 'is not trusted'],
])('with tokens and %j, a promotion ends with %i and says "%s"', async (given, status, text) => {
  expect(await promote(TOKENS, given)).toEqual({ status, log: expect.stringContaining(text) });
});

test.concurrent('a verified image is found by its digest, wherever its tag has gone', async () => {
  expect(await promote(TOKENS, { tag: 'gone', digest: built })).toEqual({
    status: 0,
    log: expect.stringContaining(`, ${built}.`),
  });
});
