import { Writable } from 'node:stream';
import fc from 'fast-check';
import { Board } from '../../../src/cli/progress/board';
import { parseDuration } from '../../../src/cli/deploy/options';
import { JsonView, PlainView } from '../../../src/cli/progress/views';
import { duration } from '../../../src/cli/progress/wording';

/** A reader that takes nothing while it is stalled. */
class Reader extends Writable {
  text = '';
  stalled = false;
  next?: () => void;

  override _write(chunk, _encoding, done) {
    this.text += chunk;
    if (this.stalled) this.next = done;
    else process.nextTick(done);
  }
}

const object = { apiVersion: 'batch/v1', kind: 'Job', namespace: 'n', name: 'migrate' };
const log = (...lines) =>
  ({ type: 'log', stack: 'shop', object, pod: 'p', container: 'c', source: 'shop/migrate', lines }) as const;
const LIMITS = { queueBytes: 4000, patienceMs: 10, flushMs: 60_000 };

test('a reader that falls behind loses only log lines, and is told how many', async () => {
  const reader = Object.assign(new Reader(), { stalled: true });
  const view = new JsonView(reader, LIMITS);
  for (let line = 0; line < 1000; line++) view.emit(log(`${line}`));
  await view.room();
  view.emit({ type: 'warning', message: 'still here' });
  reader.stalled = false;
  reader.next();
  expect(await view.sink.flush()).toBe(0);

  const events = reader.text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const shown = events.length - 2;
  expect(reader.text.length).toBeLessThan(5000);
  expect(events.slice(-3)).toMatchObject([
    { line: `${shown - 1}` },
    { type: 'dropped', lines: 1000 - shown },
    { message: 'still here' },
  ]);
});

test('a reader that has gone is no error', async () => {
  const view = new PlainView(new Writable({ write: (_chunk, _encoding, done) => done(new Error('EPIPE')) }), LIMITS);
  view.emit(log('a'));
  await view.sink.flush();
  view.emit(log('b'));
  expect(await view.sink.flush()).toBe(0);
});

test('no text from the cluster reaches the screen as a control character, and JSON keeps it as it was', async () => {
  const unit = fc.constantFrom(...'a[2J]0;\x1b\x07\b\r\x00\x7f\x85\x9b\u2028\u202e"\\');
  await fc.assert(
    fc.asyncProperty(fc.string({ unit }), async (text) => {
      const [plain, json] = [new Reader(), new Reader()];
      for (const view of [new PlainView(plain), new JsonView(json)]) {
        view.emit(log(text));
        view.emit({ type: 'problem', stack: 'shop', object, reason: 'exit', message: text, lastLines: [text] });
        view.emit({ type: 'object', stack: 'shop', object, status: 'failed', message: text });
        view.emit({ type: 'warning', message: text });
        await view.sink.flush();
      }
      expect(plain.text + json.text).toMatch(/^[\n -~]*$/);
      expect(JSON.parse(json.text.split('\n')[0]).line).toBe(text);
    }),
    { seed: 7 },
  );
});

describe('the board', () => {
  const waves = [-2, -1, 0].map((wave) => ({ phase: 'Sync', wave }) as const);
  function boardOf(names) {
    const board = new Board((_style, text) => text);
    const stacks = names.map((name) => ({ name, waves }));
    board.note({ type: 'start', command: 'deploy', stage: 'dev', context: 'c', server: 's', dryRun: false, stacks }, 0);
    board.note({ type: 'wave', stack: 'shop', ...waves[0], status: 'succeeded', seconds: 75 }, 75_000);
    board.note({ type: 'wave', stack: 'shop', ...waves[1], status: 'started', seconds: 0 }, 75_000);
    board.note({ type: 'object', stack: 'shop', object, status: 'created' }, 75_000);
    board.note(
      { type: 'object', stack: 'shop', object, status: 'waiting', message: 'running, and for a long time' },
      76_000,
    );
    return board;
  }

  test('shows each wave with its time, within the width', () => {
    expect(boardOf(['shop']).render(80_000, 40, 20)).toEqual([
      'shop',
      '  ✓ wave -2                        1m15s',
      '  > wave -1  1 created                5s',
      '      Job migrate: running, and …     4s',
      '  · wave 0',
    ]);
  });

  test('shows only what is at work when the terminal is too low', () => {
    const lines = boardOf(['a', 'b', 'shop']).render(80_000, 40, 6);
    expect(lines).toEqual([
      'shop',
      expect.stringContaining('wave -1'),
      expect.stringContaining('migrate'),
      '0 of 3 stacks done',
    ]);
  });
});

test('times are read and written in the same units', () => {
  expect(['90', '59s', '10m', '1h30m'].map((text) => duration(parseDuration(text)))).toEqual([
    '1m30s',
    '59s',
    '10m00s',
    '1h30m',
  ]);
  for (const text of ['', '0', '-1', '1.5m', 'soon', '99999h'])
    expect(() => parseDuration(text)).toThrow('such as 90s');
});
