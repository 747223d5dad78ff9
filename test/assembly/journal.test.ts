import * as path from 'node:path';
import { applyEdits } from '../../src/assembly/journal';
import { recover, refuseHalfWritten, withLock } from '../../src/assembly/lock';
import { filesIn, scratch } from '../support/project';

// The module itself, since its functions are replaced below.
const fs = jest.requireActual('node:fs');

// Node keeps the functions that it finds at the first recursive removal, which must not be those of a test.
fs.rmSync(scratch(), { recursive: true });

const OLD = { 'dist/a/changed.yaml': 'old', 'dist/stale/gone.yaml': 'old', 'pins/dev.json': 'old' };
const NEW = { 'dist/a/changed.yaml': 'new', 'dist/b/added.yaml': 'new', 'pins/dev.json': 'new', 'pins/qa.json': 'new' };

function treeOf(files) {
  const root = scratch();
  for (const [file, text] of Object.entries(files)) {
    // A claim of a process id that no system gives out is that of a killed process.
    const target = path.join(root, file.replace(`-${process.pid}-`, '-99999999-'));
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, text);
  }
  return root;
}

function update(root) {
  const edits = new Map(Object.keys({ ...OLD, ...NEW }).map((file) => [path.join(root, file), NEW[file]]));
  withLock(path.join(root, 'dist'), (claim) => applyEdits(claim, edits));
}

/** Runs `work`, and calls `before` ahead of each change to a file. */
function watching(before, work) {
  const spies = ['writeFileSync', 'renameSync', 'unlinkSync', 'rmSync'].map((name) => {
    const real = fs[name];
    return jest.spyOn(fs, name).mockImplementation((...args) => (before(name), real(...args)));
  });
  try {
    work();
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}

/** What a kill would leave at each moment of `work`. */
function moments(root, work) {
  const states = [];
  watching(
    () => states.push(filesIn(root)),
    () => work(root),
  );
  return states;
}

const visible = (files) => Object.fromEntries(Object.entries(files).filter(([file]) => !/\.synth|\.tmp$/.test(file)));
const next = (root) => withLock(path.join(root, 'dist'), () => {});
const isTorn = (files) => new Set(Object.values(visible(files))).size > 1;

test('after a kill at any moment, and another during the recovery, all files are old or all are new', () => {
  const first = moments(treeOf(OLD), update);
  expect(first.some(isTorn)).toBe(true);
  const outcomes = [...first, ...first.flatMap((files) => moments(treeOf(files), next))].map((files) => {
    const root = treeOf(files);
    next(root);
    return filesIn(root);
  });
  for (const outcome of outcomes) expect([OLD, NEW]).toContainEqual(outcome);
  expect(outcomes).toEqual(expect.arrayContaining([OLD, NEW]));
});

test('a write, a rename or a removal that fails changes nothing', () => {
  let failures = 0;
  for (let done = false; !done;) {
    const root = treeOf(OLD);
    let left = failures;
    const fail = (name) => {
      // Once the last file is in place, only the claim is left to remove.
      if (name !== 'rmSync' && !fs.existsSync(path.join(root, 'pins/qa.json')) && left-- === 0)
        throw new Error('EACCES');
    };
    try {
      watching(fail, () => update(root));
      done = true;
    } catch {
      failures++;
    }
    expect(filesIn(root)).toEqual(done ? NEW : OLD);
  }
  expect(failures).toBeGreaterThan(10);
});

test('a half-written dist/ is refused to readers until it is recovered', () => {
  const root = treeOf(moments(treeOf(OLD), update).find(isTorn));
  const dist = path.join(root, 'dist');
  expect(() => refuseHalfWritten(dist)).toThrow('half written');
  recover(dist);
  expect(filesIn(root)).toEqual(OLD);
  expect(() => refuseHalfWritten(dist)).not.toThrow();
});

test('recovery leaves the files alone once the user has edited one', () => {
  const files = { ...moments(treeOf(OLD), update).find(isTorn), 'pins/dev.json': 'mine' };
  const root = treeOf(files);
  next(root);
  expect(filesIn(root)).toEqual(visible(files));
});
