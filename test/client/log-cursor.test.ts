import fc from 'fast-check';
import { LogCursor, MAX_LINE_BYTES } from '../../src/cluster/log-cursor';

const stamp = (milliseconds) => new Date(Date.UTC(2031, 0, 1) + milliseconds).toISOString().replace('Z', '000000Z');

/** What a kubelet answers: the entries from a whole second on. */
const serve = (entries, since?) =>
  Buffer.from(
    entries
      .filter(([time]) => !since || Date.parse(time) >= Date.parse(since))
      .map(([time, text]) => `${time} ${text}\n`)
      .join(''),
  );

function resume(cursor) {
  cursor.resume();
  return cursor.sinceTime;
}

test('gives each line once, wherever streams are cut and however times repeat or go back', () => {
  const entry = fc.tuple(
    fc.constantFrom(0, 0, 0, 1, 400, 1500),
    fc.constantFrom(0, 0, 1, 300),
    fc.constantFrom('', 'same', 'é 😀'),
  );
  const cuts = fc.array(fc.tuple(fc.nat(), fc.integer({ min: 1, max: 90 })), { maxLength: 8 });
  fc.assert(
    fc.property(fc.array(entry, { maxLength: 40 }), cuts, (steps, cuts) => {
      let clock = 1000;
      const entries = steps.map(([ahead, back, text]) => [stamp((clock += ahead) - back), text]);
      const cursor = new LogCursor();
      const lines = [];
      for (const [cut, size] of [...cuts, [-1, 64], [-1, 64]]) {
        const whole = serve(entries, resume(cursor));
        const data = cut < 0 ? whole : whole.subarray(0, cut % (whole.length + 1));
        for (let at = 0; at < data.length; at += size) lines.push(...cursor.push(data.subarray(at, at + size)));
        expect(cursor.gap).toBe(false);
      }
      expect(lines).toEqual(entries.map(([, text]) => text));
    }),
    { seed: 7, numRuns: 500 },
  );
});

test('cuts a very long line between characters, and resumes in the middle of it', () => {
  const text = '€'.repeat(MAX_LINE_BYTES);
  const entries = [[stamp(0), text]];
  const cursor = new LogCursor();
  const pieces = cursor.push(serve(entries).subarray(0, MAX_LINE_BYTES * 1.5));
  expect(pieces).toHaveLength(1);
  pieces.push(...cursor.push(serve(entries, resume(cursor))));
  expect(pieces.join('') === text).toBe(true);
});

test('skips no new line after a rotation, and knows that there may be a gap', () => {
  const cursor = new LogCursor();
  cursor.push(
    serve([
      [stamp(10), 'a'],
      [stamp(20), 'b'],
    ]),
  );
  expect(
    cursor.push(
      serve(
        [
          [stamp(30), 'c'],
          [stamp(25), 'd'],
        ],
        resume(cursor),
      ),
    ),
  ).toEqual(['c', 'd']);
  expect(cursor.gap).toBe(true);
});

test('reads times with a zone or trimmed zeros, and passes over text with no time', () => {
  const cursor = new LogCursor();
  const first = '2031-01-01T08:00:05.5+08:00 a\n';
  expect(cursor.push(Buffer.from(first))).toEqual(['a']);
  expect(resume(cursor)).toBe('2031-01-01T00:00:04Z');
  expect(
    cursor.push(Buffer.from(`end of a line\n${first}2031-01-01T00:00:05.51Z b\nunable to retrieve container logs`)),
  ).toEqual(['b']);
  expect(cursor.finish()).toEqual([]);
});

test('gives a last line that has no line break once', () => {
  const cursor = new LogCursor();
  const read = () => [resume(cursor), ...cursor.push(Buffer.from(`${stamp(0)} end`)), ...cursor.finish()].slice(1);
  expect([read(), read()]).toEqual([['end'], []]);
});
