import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as http from 'node:http';
import * as net from 'node:net';
import * as path from 'node:path';
import { commandFor } from '../../src/hooks/script';
import { waitObjects } from '../../src/hooks/wait';
import { describeWithProgram } from '../support/optional';
import { ROOT, scratch } from '../support/project';
import { runHook } from './run-hook';

const SCRIPTS = path.join(ROOT, 'src/hooks/scripts');
const BASICS = ['sh', 'date', 'sleep', 'timeout', 'sed'];
const settings = { platform: 'kubernetes', images: {}, pod: {} } as const;
const waitFor = (target, timeoutSeconds = 100) =>
  waitObjects({ name: 'up', namespace: 'shop', target, timeoutSeconds, settings }).hook;

async function listen(server, port = 0) {
  await once(server.listen(port, '127.0.0.1').unref(), 'listening');
  return server.address().port;
}

/** A PATH with only these programs of the machine, or with BusyBox in the place of each. */
function pathOf(programs, implementation = undefined) {
  const dir = scratch();
  for (const name of programs) {
    const found = spawnSync('sh', ['-c', 'command -v "$0"', implementation ?? name], { encoding: 'utf8' });
    fs.symlinkSync(found.stdout.trim(), path.join(dir, name));
  }
  return dir;
}

test('a command holds the files that its script sources, and none of their comments', () => {
  const [shell, flag, code] = commandFor('build');
  expect([shell, flag]).toEqual(['bash', '-c']);
  for (const definition of ['not_yet()', 'ask()', 'await_tag()', 'await_build()']) expect(code).toContain(definition);
  expect(code).not.toMatch(/^\s*(#|\. )/m);
  expect(commandFor('wait-value')[0]).toBe('sh');
});

test('an image without the client fails at once, and names the prop', async () => {
  const object = { apiVersion: 'v1', kind: 'Pod', name: 'db', namespace: 'shop' };
  const hook = runHook(waitFor({ type: 'condition', object, condition: 'Ready' }), { env: { PATH: pathOf(BASICS) } });
  expect(await hook.ended).toEqual({
    status: 1,
    log: "error: this image has no kubectl; see to the stage's hookImages\n",
  });
});

describeWithProgram('shellcheck')('the scripts', () => {
  test('pass shellcheck', () => {
    const files = fs.readdirSync(SCRIPTS).map((file) => path.join(SCRIPTS, file));
    expect(spawnSync('shellcheck', files, { encoding: 'utf8' })).toMatchObject({ status: 0, stdout: '' });
  });
});

describe.each([
  ['curl', 'curl', () => pathOf([...BASICS, 'curl'])],
  ['curl and bash', 'curl', () => pathOf([...BASICS, 'curl', 'bash'])],
  ['BusyBox alone', 'busybox', () => pathOf([...BASICS, 'wget', 'nc', 'true'], 'busybox')],
])('in an image with %s', (_, program, makePath) => {
  describeWithProgram(program)('a wait', () => {
    const run = (job) => runHook(job, { env: { PATH: makePath() } });

    test.concurrent('for a URL holds through a 503, follows a redirect, and asks for the URL as written', async () => {
      const url = "/ready?a=$(id)&b=`id`&c='$$'&d=[1-3]{x,y}";
      const asked = [];
      let status = 503;
      const server = http.createServer((request, response) => {
        asked.push(request.url);
        response.writeHead(request.url === '/moved' ? 200 : status, { location: '/moved' }).end();
      });
      const hook = run(waitFor({ type: 'http', url: `http://127.0.0.1:${await listen(server)}${url}` }));
      await hook.says('503');
      status = 302;
      expect(await hook.ended).toMatchObject({ status: 0, log: expect.stringContaining('Done waiting') });
      expect([...new Set(asked)]).toEqual([url, '/moved']);
    });

    test.concurrent('for a URL that keeps failing names it at the deadline, and repeats no line', async () => {
      const url = `http://127.0.0.1:${await listen(http.createServer((_, response) => response.writeHead(404).end()))}/`;
      const { status, log } = await run(waitFor({ type: 'http', url }, 2)).ended;
      expect(status).toBe(1);
      expect(log.trim().split('\n').length).toBeLessThanOrEqual(2);
      expect(log).toMatch(new RegExp(`error: timed out after 2s waiting for ${url}: .*404`));
    });

    test.concurrent(
      'for a port ends once it is open, although the server says nothing and never hangs up',
      async () => {
        const server = net.createServer({ allowHalfOpen: true }, (socket) => socket.unref().on('error', () => {}));
        const port = await listen(server);
        await once(server.close(), 'close');
        const hook = run(waitFor({ type: 'tcp', host: '127.0.0.1', port }));
        await hook.says(`Waiting for 127.0.0.1:${port} to accept connections`);
        await listen(server, port);
        expect((await hook.ended).status).toBe(0);
      },
    );

    test.concurrent('that is stopped says what it was waiting for', async () => {
      const url = `http://127.0.0.1:${await listen(http.createServer((_, response) => response.writeHead(500).end()))}/`;
      const hook = run(waitFor({ type: 'http', url }));
      await hook.says('Waiting');
      hook.stop();
      expect(await hook.ended).toMatchObject({ status: 1, log: expect.stringContaining(`last waited for ${url}`) });
    });
  });
});
