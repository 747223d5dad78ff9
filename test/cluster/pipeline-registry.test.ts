// How a hook asks a registry: the real script and oc, and a real registry behind a proxy that wants a password.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as http from 'node:http';
import * as path from 'node:path';
import { promotionObjects } from '../../src/builds/promotion';
import { runHook } from '../hooks/run-hook';
import { scratch } from '../support/project';
import { CLUSTER, run, until } from './support';

const OPEN = '127.0.0.1:5001';
const LOGINS = { good: btoa('team:right'), bad: btoa('team:wrong') };

let registry;
let locked;
const proxy = http.createServer((request, response) => {
  if (request.headers.authorization === `Basic ${LOGINS.good}`) {
    const { method, headers } = request;
    const forward = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    request.pipe(http.request(`http://${OPEN}${request.url}`, { method, headers }, forward));
  } else {
    response.writeHead(401, { 'www-authenticate': 'Basic realm="test"', 'content-type': 'application/json' });
    response.end('{"errors": [{"code": "UNAUTHORIZED", "message": "authentication required"}]}');
  }
});

beforeAll(async () => {
  registry = spawn('crane', ['registry', 'serve', '--address', OPEN], { stdio: 'ignore' });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  locked = `127.0.0.1:${proxy.address().port}`;
  await until('the registry', async () => (await fetch(`http://${OPEN}/v2/`)).ok);
  await run('crane', ['append', '-f', path.join(CLUSTER, 'base-layer.tar'), '-t', `${OPEN}/team/site:built`]);
});
afterAll(() => {
  registry.kill();
  proxy.close();
});

test.concurrent.each([
  [{ secrets: ['absent', 'bad', 'good'] }, 0, 'Found'],
  [{ secrets: ['good'], tag: 'other' }, 1, 'was never built'],
  [{ secrets: ['good'], name: 'team/other' }, 1, 'was never built'],
  [{ secrets: ['bad'] }, 1, 'refuses each login'],
  [
    { secrets: ['absent'] },
    0,
    'is not checked, since its registry wants a login and this namespace has no Secret absent',
  ],
  [{ secrets: ['good'], insecure: false }, 1, 'set output.insecure'],
])('with %j, a promotion ends with %i and says "%s"', async (given, status, text) => {
  const { secrets, tag = 'built', name = 'team/site', insecure = true } = given;
  const CREDENTIALS = scratch();
  for (const [secret, auth] of Object.entries(LOGINS)) {
    fs.mkdirSync(path.join(CREDENTIALS, secret));
    fs.writeFileSync(
      path.join(CREDENTIALS, secret, '.dockerconfigjson'),
      JSON.stringify({ auths: { [locked]: { auth } } }),
    );
  }
  const { hook } = promotionObjects({
    ...{ name: 'site', namespace: 'prod', source: 'dev', tag, timeoutSeconds: 200 },
    registry: { repository: `${locked}/${name}`, secrets, insecure },
    settings: { platform: 'kubernetes', images: {}, pod: {} },
  });
  expect(await runHook(hook, { env: { CREDENTIALS } }).ended).toEqual({ status, log: expect.stringContaining(text) });
});
