// Two commits that each bump one image must merge, with git, into the dist/ that a synth of both gives.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, Config, CronTask, EnvStage, S2IBuild, Stack, Task, WebApp, Worker } from '../../src';
import { formatPins } from '../../src/assembly/pins';
import { inputOf } from '../../src/model/waits';
import { testStack } from '../../src/testing';
import { scratch } from '../support/project';

const IMAGES = ['api', 'seed', 'sidecar', 'web', 'worker'];
const BUILDS = ['back/one', 'back/two'];

function synth(dir, bumped) {
  const images = Object.fromEntries(IMAGES.map((name) => [name, bumped.includes(name) ? '2' : '1']));
  const builds = Object.fromEntries(
    BUILDS.map((key) => [key, { ref: 'main', commit: (bumped.includes(key) ? 'b' : 'a').repeat(40) }]),
  );
  fs.writeFileSync(path.join(dir, 'dev.json'), formatPins({ images, builds }));
  const app = new App({ outdir: path.join(dir, 'dist'), pinsDir: dir, argoCd: { repoUrl: 'https://git.test/a.git' } });
  const stage = new EnvStage(app, 'dev', { platform: 'openshift' });
  const of = (name) => ({ image: stage.image(name), labels: { version: images[name] } });
  const sidecars = { log: { image: stage.image('sidecar') } };
  const back = new Stack(stage, 'back');
  const envFrom = [new Config(back, 'settings', { data: { a: 1 } })];
  const tasks = ['api', 'worker'].map((name) => new Task(back, `migrate-${name}`, { ...of(name), envFrom }));
  const once = ['api', 'seed'].map((name) => new Task(back, `seed-${name}`, { ...of(name), run: 'on-change' }));
  new WebApp(back, 'api', { ...of('api'), port: 8080, sidecars, envFrom, dependsOn: [...tasks, ...once] });
  new Worker(back, 'worker', { ...of('worker'), sidecars });
  new CronTask(back, 'report', { ...of('api'), schedule: '@daily' });
  for (const key of BUILDS) {
    const name = path.basename(key);
    const source = { url: `https://git.test/${name}.git`, ref: 'main' };
    new Worker(back, `runs-${name}`, { image: new S2IBuild(back, name, { source, builder: 'builder:1' }).image });
  }
  const front = new Stack(stage, 'front', { dependsOn: [back] });
  new WebApp(front, 'web', { ...of('web'), port: 8080, sidecars });
  new Task(new Stack(stage, 'last', { dependsOn: [front] }), 'check', of('web'));
  app.synth();
}

test('any two bumps merge into what a synth gives, and so does the revert of the older one', () => {
  const dir = scratch();
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], {
      cwd: dir,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  const commit = (bumped, ...parents) => {
    synth(dir, bumped);
    git('add', '--all');
    return git('commit-tree', git('write-tree'), '-m', 'x', ...parents.flatMap((parent) => ['-p', parent]));
  };
  const treeOf = (id) => git('rev-parse', `${id}^{tree}`);
  const merge = (a, b) => {
    try {
      return git('merge-tree', '--write-tree', '--name-only', a, b);
    } catch (error) {
      return error.stdout;
    }
  };
  git('init');
  const base = commit([]);
  const names = [...IMAGES, ...BUILDS];
  const alone = names.map((name) => commit([name], base));
  expect(new Set([base, ...alone].map(treeOf)).size).toBe(names.length + 1);
  for (const [at, older] of names.entries()) {
    for (const [other, newer] of [...names.entries()].slice(at + 1)) {
      const both = commit([older, newer], alone[at]);
      expect([older, newer, merge(alone[at], alone[other])]).toEqual([older, newer, treeOf(both)]);
      const revert = git('commit-tree', treeOf(base), '-m', 'x', '-p', alone[at]);
      expect([older, newer, merge(both, revert)]).toEqual([older, newer, treeOf(alone[other])]);
    }
  }
});

test('a hook gets one hash for a stack of very many workloads, and that still follows each of them', () => {
  const awaited = (tag) => {
    const stack = testStack();
    for (let at = 0; at < 310; at++) new Worker(stack, `w${at}`, { image: `w:${at === 200 ? tag : 1}` });
    const later = new Stack(stack.stage, 'later', { dependsOn: [stack] });
    return inputOf(
      later.toJson().find(({ kind }) => kind === 'Job'),
      'VALUE',
    );
  };
  expect(awaited(1)).toMatch(/^test\n[\da-f]{12}$/);
  expect(awaited(1)).not.toBe(awaited(2));
});
