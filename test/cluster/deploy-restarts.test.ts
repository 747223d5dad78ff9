import { withProxy } from './deploy/proxy';
import { GATE, Site, job } from './deploy/site';
import { list, until } from './support';

/** A Job whose container fails once and is restarted in its pod. Each run waits at a gate. */
const flaky = () =>
  new Site().synth((shop) =>
    job(
      shop,
      'flaky',
      `if [ -e /dev/shm/ran ]; then echo second; ${GATE}; else touch /dev/shm/ran; echo first; ${GATE}; exit 1; fi`,
      { hook: 'Sync' },
      { restartPolicy: 'OnFailure' },
    ),
  );

const untilContainer = (site, what, condition) =>
  until(what, async () => {
    const status = (await list('Pod', site.namespace))[0]?.status.containerStatuses?.[0];
    return status !== undefined && condition(status);
  });

const untilRunning = (site, run) =>
  untilContainer(site, `run ${run}`, ({ restartCount, state }) => restartCount === run && state.running);

/** Deploys with the first log request, made in the first run, held back until `meanwhile` has ended. */
async function withLateReader(site, meanwhile, afterwards) {
  const held = [];
  let holding = true;
  const handle = (request, _response, forward) =>
    holding && request.url.includes('/log?') ? held.push(forward) : forward();
  await withProxy(handle, async (kubeconfig) => {
    const run = Object.assign(site, { kubeconfig }).start('deploy');
    await until('a log request', () => held.length > 0);
    await meanwhile();
    holding = false;
    for (const forward of held) forward();
    await afterwards(run);
  });
}

/** Lets the second run end, and expects the lines of both with no warning. */
async function expectBothRuns(site, run) {
  await run.shows('| second');
  await site.openGate('flaky');
  await run.exits(0);
  expect([run.linesOf('shop/flaky'), run.stdout.match(/^warning.*/gm)]).toEqual([['first', 'second'], null]);
}

test.concurrent('follows a container through a restart', async () => {
  const site = flaky();
  const run = site.start('deploy');
  await run.shows('| first');
  await site.openGate('flaky');
  await expectBothRuns(site, run);
});

test.concurrent('shows the earlier run first when the node has moved on to the next', async () => {
  const site = flaky();
  const restart = async () => {
    await site.openGate('flaky');
    await untilRunning(site, 1);
  };
  await withLateReader(site, restart, (run) => expectBothRuns(site, run));
});

test.concurrent('warns when the node has already removed the earlier run', async () => {
  const site = flaky();
  const runToTheEnd = async () => {
    await site.openGate('flaky');
    await untilRunning(site, 1);
    await site.openGate('flaky');
    await untilContainer(site, 'its removal', ({ state, lastState }) => state.terminated && !lastState.terminated);
  };
  await withLateReader(site, runToTheEnd, async (run) => {
    await run.exits(0);
    expect([run.linesOf('shop/flaky'), run.stdout.match(/^warning.*/gm)]).toEqual([
      ['second'],
      [expect.stringContaining('part of the log of shop/flaky; lines may be missing')],
    ]);
  });
});
