// A project made by release 1.1's `init` upgrades by the changelog alone. This needs a clone that is not shallow.
// In place of `npm install`, its node_modules links to the packages that are here.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { RELEASE_1_1, loadRelease } from '../cluster/support/releases';
import { MODULES, Project, scratch } from '../support/project';

/** A node_modules with release 1.1, installed as from a git URL so that `init` has nothing to pack. */
function installRelease() {
  const home = scratch();
  const modules = path.join(home, 'node_modules');
  const built = path.join(loadRelease(RELEASE_1_1).cli, '../../../..');
  for (const name of ['lib', 'package.json']) {
    fs.cpSync(path.join(built, name), path.join(modules, 'cdk8s-stages', name), { recursive: true });
  }
  for (const name of fs.readdirSync(MODULES).filter((name) => name !== 'cdk8s-stages' && name !== '.cache')) {
    fs.symlinkSync(path.join(MODULES, name), path.join(modules, name), 'junction');
  }
  const dependencies = { 'cdk8s-stages': 'git+https://git.example.com/cdk8s-stages.git' };
  fs.writeFileSync(path.join(home, 'package.json'), JSON.stringify({ dependencies }));
  return modules;
}

test("a project made by 1.1's init passes its tests, synth and plan after the upgrade, with no edit", () => {
  const project = new Project();
  const install = (modules) => {
    fs.unlinkSync(project.path('node_modules'));
    fs.symlinkSync(modules, project.path('node_modules'), 'junction');
  };
  const old = installRelease();
  const cli = path.join(old, 'cdk8s-stages/lib/src/cli/main.js');
  const oldCli = (...args) => execFileSync(process.execPath, [cli, ...args], { cwd: project.dir, stdio: 'pipe' });

  for (const file of ['cdk8s.yaml', '.gitignore']) fs.rmSync(project.path(file));
  install(old);
  oldCli('init', '--repo-url', 'https://git.example.com/team/infra.git');
  project.write({ '.git/info/exclude': 'node_modules\n' });
  oldCli('synth');
  project.commit();

  install(MODULES);
  expect(project.cli('synth', '--strict')).toMatchObject({ status: 0 });
  expect(project.run(process.execPath, ['node_modules/jest/bin/jest.js'])).toMatchObject({ status: 0 });

  const plan = project.cli('plan', '--format', 'json');
  expect(plan).toMatchObject({ status: 0 });
  const { stacks, notes } = JSON.parse(plan.stdout);
  // Every object keeps its name, the pods roll once, and the only step by hand is the changelog's first.
  expect(stacks).toHaveLength(2);
  for (const { objects, effects } of stacks) {
    expect(objects.filter(({ action }) => action !== 'change')).toEqual([]);
    expect(effects).toMatchObject([{ type: 'restart', kind: 'Deployment', name: 'web' }]);
  }
  expect(notes).toEqual(
    ['dev', 'prod'].map((stage) => expect.stringContaining(`kubectl apply -f dist/bootstrap/${stage}.yaml`)),
  );
  expect(project.git('status', '--porcelain', '--', '.', ':!dist')).toBe('');
});
