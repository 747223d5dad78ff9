import { once } from 'node:events';
import * as http from 'node:http';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { ApiError } from '../../src/cluster/api';
import { ContainerLog } from '../../src/cluster/container-log';

beforeEach(() => jest.useFakeTimers({ doNotFake: ['nextTick'] }));
afterEach(() => jest.useRealTimers());

/** A kubelet with one container that it restarts, as test/cluster/deploy-restarts.test.ts finds the real one. */
class Node {
  status;
  readonly #runs = [];
  readonly #steps;
  #followers = [];
  #clock = Date.UTC(2031, 0, 1);

  /** Each run is the lines that it writes. */
  constructor(
    runs: string[][],
    readonly keepsPrevious: boolean,
  ) {
    this.#steps = runs.flatMap((lines, restartCount) => [
      () => {
        this.#runs.push([]);
        this.status = { restartCount, state: { running: {} } };
      },
      ...lines.map((text) => () => {
        const line = `${new Date((this.#clock += 400)).toISOString()} ${text}`;
        this.#runs.at(-1).push(line);
        for (const follower of this.#followers) follower.write(line);
      }),
      () => {
        this.status = { restartCount, state: { terminated: {} } };
        for (const follower of this.#followers.splice(0)) follower.end();
      },
    ]);
    this.advance(1);
  }

  get ended() {
    return this.#steps.length === 0;
  }

  advance(count) {
    for (const step of this.#steps.splice(0, count)) step();
  }

  serve({ previous, follow, sinceTime }, cut?: number) {
    const { running } = this.status.state;
    const run = this.#runs.at(previous ? -2 : -1);
    if (!run) throw new ApiError(400, 'previous terminated container not found');
    const body =
      previous && !running && !this.keepsPrevious
        ? 'unable to retrieve container logs for containerd://0'
        : run.filter((line) => !sinceTime || Date.parse(line.split(' ')[0]) >= Date.parse(sinceTime)).join('');
    const response = new PassThrough().on('error', () => {});
    response.write(cut === undefined ? body : body.slice(0, cut));
    if (cut !== undefined) setTimeout(() => response.destroy(new Error('cut')), 1);
    else if (follow && running) this.#followers.push(response);
    else response.end();
    return response;
  }
}

/** At each request, and while the reader waits, the node takes the next move: it goes on, reports or cuts. */
async function read(node, moves) {
  const [lines, warnings] = [[], new Set()];
  const next = () => {
    const { steps, report, cut } = moves.shift() ?? {};
    node.advance(steps ?? 0);
    if (report) log.update(node.status);
    return cut;
  };
  const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  const stream = (_path, query) => pause(1).then(() => node.serve(query, next()));
  const reporter = { emit: (event) => lines.push(...event.lines), room: async () => {} };
  const client = { api: { stream, pause }, reporter, warn: (message) => warnings.add(message) };
  const log = new ContainerLog(client, { path: '', origin: { source: 'job' }, restarts: true }, node.status);
  while (!node.ended) {
    await jest.advanceTimersByTimeAsync(200);
    if (moves.length === 0) moves.push({ steps: 1, report: true });
    next();
  }
  log.update(node.status);
  log.finish();
  let done = false;
  void log.done.then(() => (done = true));
  while (!done) await jest.advanceTimersByTimeAsync(1000);
  return { lines, warnings: [...warnings] };
}

const LOSS = 'the node rotated or removed part of the log of job; lines may be missing';

/** Up to `most` runs of numbered lines, of which a run's last may lack its line break. */
const runsOf = (most) =>
  fc
    .array(fc.tuple(fc.integer({ min: 1, max: 4 }), fc.boolean()), { minLength: 1, maxLength: most })
    .map((runs) =>
      runs.map(([length, open], run) =>
        Array.from({ length }, (_, line) => `${run}.${line}${open && line === length - 1 ? '' : '\n'}`),
      ),
    );
const moves = fc.array(
  fc.record({
    steps: fc.constantFrom(0, 0, 1, 1, 2, 7),
    report: fc.boolean(),
    cut: fc.option(fc.nat(100), { freq: 2, nil: undefined }),
  }),
  { maxLength: 8 },
);
const written = (runs) => runs.flat().map((line) => line.trim());

test('gives every line once and in order while the node has it, however far the node is ahead', () =>
  fc.assert(
    fc.asyncProperty(runsOf(2), moves, async (runs, moves) => {
      expect(await read(new Node(runs, true), [...moves])).toEqual({ lines: written(runs), warnings: [] });
    }),
    { seed: 1, numRuns: 300 },
  ));

test('loses no line of a removed run without a warning, and doubles none', async () => {
  let losses = 0;
  await fc.assert(
    fc.asyncProperty(runsOf(4), moves, async (runs, moves) => {
      const { lines, warnings } = await read(new Node(runs, false), [...moves]);
      expect(lines).toEqual(written(runs).filter((line) => lines.includes(line)));
      expect(lines).toEqual(expect.arrayContaining(written(runs.slice(-1))));
      if (lines.length === written(runs).length) return;
      losses++;
      expect(warnings).toEqual([LOSS]);
    }),
    { seed: 1, numRuns: 300 },
  );
  expect(losses).toBeGreaterThan(30);
});

test('a reader that keeps up gets no warning, also for runs that write nothing', async () => {
  const runs = [[], ['a\n'], [], [], ['b\n', 'c']];
  expect(await read(new Node(runs, false), [])).toEqual({ lines: ['a', 'b', 'c'], warnings: [] });
});

test('a last run that writes nothing does not hide the loss of the one before', async () => {
  const late = [{ steps: 7, report: true }];
  expect(await read(new Node([['a\n'], []], false), late)).toEqual({ lines: [], warnings: [LOSS] });
});

// On a real connection, since Node's response, unlike other streams, can be closed unread and give no error.
test('a response that we close unread is not taken for a run that wrote nothing', async () => {
  jest.useRealTimers();
  const server = http.createServer((_request, response) => response.end('2031-01-01T00:00:00Z second\n'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stream = async (_path, { previous }) => {
    const [response] = await once(http.get(`http://127.0.0.1:${server.address()['port']}`), 'response');
    if (!previous) return response;
    await once(response.resume(), 'end');
    throw new ApiError(400, 'previous terminated container not found');
  };
  const [lines, warnings] = [[], new Set()];
  const reporter = { emit: (event) => lines.push(...event.lines), room: async () => {} };
  const client = { api: { stream }, reporter, warn: (message) => warnings.add(message) };
  const source = { path: '', origin: { source: 'job' }, restarts: true };
  const log = new ContainerLog(client, source, { restartCount: 0, state: { running: {} } });
  log.update({ restartCount: 1, state: { terminated: {} } });
  log.finish();
  await log.done;
  server.close();
  server.closeAllConnections();
  expect([lines, [...warnings]]).toEqual([['second'], [LOSS]]);
});
