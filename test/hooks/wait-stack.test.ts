// The wait for another stack, with a client that plays back what its two ConfigMaps hold.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { stackWait } from '../../src/hooks/stack-wait';
import { inputOf } from '../../src/model/waits';
import { scratch } from '../support/project';
import { runHook } from './run-hook';

const settings = { platform: 'kubernetes', images: {}, pod: {} } as const;

/** Each state is `<started> <synced>`, and the last one stays. The hook waits for `b`. */
function wait(states, idleSeconds) {
  const dir = scratch();
  const answers = states.map((state) => state.replace(/(\w+) (\w+)/, 'api-started=$1;api-digest=$2;'));
  fs.writeFileSync(path.join(dir, 'states'), `${answers.join('\n')}\n`);
  const client = path.join(dir, 'client');
  const script = `cd '${dir}'; head -n 1 states; [ "$(wc -l <states)" -eq 1 ] || { tail -n +2 states >rest; mv rest states; }`;
  fs.writeFileSync(client, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const [stack, other] = ['shop', 'api'].map((name) => ({ name, namespace: name }));
  const [, job] = stackWait({ stack, other, digest: 'b', retries: 3, settings }).own;
  return runHook(job, { env: { CLIENT: client, KUBECONFIG: 'none', IDLE_SECONDS: idleSeconds, POLL_SECONDS: '0.01' } })
    .ended;
}

test.concurrent.each([
  ['passes once the other stack has synced this commit', ['', 'a a', 'b a', 'b b'], '100', 0, 'Done waiting'],
  [
    'outlasts its sync of an earlier commit',
    ['a z', 'a z', 'b a', 'b b'],
    '100',
    0,
    'its sync of another commit is running',
  ],
  ['gives up when it goes on to a newer commit', ['b a', 'c a'], '100', 1, 'it has moved on to a newer commit'],
  ['gives up when it rests at another commit', ['c c'], '1', 1, 'has probably overtaken this one'],
  ['gives up when it no longer tells', [''], '1', 1, 'it has not begun to sync this commit'],
])('%s', async (_, states, idleSeconds, status, text) => {
  expect(await wait(states, idleSeconds)).toEqual({ status, log: expect.stringContaining(text) });
});

test.each([
  [{ retries: 3 }, '50'],
  [{ retries: -1 }, '30'],
  [{ retries: 1 }, '100'],
  [{ retries: 0 }, '200'],
  [{ retries: 3, startsLate: true }, '120'],
  [{ retries: 0, startsLate: true }, '480'],
  [{ retries: undefined }, '1800'],
])('with %j, one try waits %s seconds for a stack that is in no sync', (options, seconds) => {
  const [stack, other] = ['shop', 'api'].map((name) => ({ name, namespace: name }));
  const { own } = stackWait({ stack, other, digest: 'a', settings, ...options });
  expect(inputOf(own[1], 'IDLE_SECONDS')).toBe(seconds);
});
