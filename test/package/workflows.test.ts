// The workflows that init writes. Their shell steps run as they are; GitHub's own steps and its client have stand-ins.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { load } from 'js-yaml';
import { describeWithProgram } from '../support/optional';
import { CLI, MODULES, Project, scratch, withOrigin } from '../support/project';

const home = new Project();
const project = new Project();
fs.rmSync(project.dir, { recursive: true });
home.cli('init', project.dir, '--repo-url', 'https://git.example.com/team.git');
const { jobs } = load(project.read('.github/workflows/preview.yaml')) as { jobs };

describeWithProgram('actionlint')('actionlint', () => {
  test('finds nothing in either workflow', () => {
    const files = fs.readdirSync(project.path('.github/workflows')).map((name) => `.github/workflows/${name}`);
    expect(files).toHaveLength(2);
    expect(project.run('actionlint', files)).toMatchObject({ status: 0, stdout: '' });
  });
});

/** The jobs that start for an event of pull request 7. */
function startedBy(
  event_name,
  action,
  { labels = ['preview'], label = undefined, from = 'team', state = 'open' } = {},
) {
  const pull_request = { state, labels, head: { repo: { full_name: from } } };
  const github = { event_name, repository: 'team', event: { action, label: { name: label }, pull_request } };
  const holds = (condition) =>
    new Function('github', 'contains', `return ${condition.replaceAll('.*.name', '')}`)(github, (list, one) =>
      list.includes(one),
    );
  return ['up', 'down'].filter((job) => holds(jobs[job].if));
}

test.each([
  ['pull_request', 'synchronize', {}, ['up']],
  ['pull_request', 'synchronize', { labels: [] }, []],
  ['pull_request', 'labeled', { state: 'closed' }, []],
  ['pull_request', 'labeled', { from: 'fork' }, []],
  ['pull_request_target', 'closed', { from: 'fork' }, []],
  ['pull_request_target', 'closed', { state: 'closed' }, ['down']],
  ['pull_request_target', 'unlabeled', { labels: [], label: 'preview' }, ['down']],
  ['pull_request_target', 'unlabeled', { label: 'bug' }, []],
])('%s %s with %j starts %j', (event, action, facts, started) => {
  expect(startedBy(event, action, facts)).toEqual(started);
});

test('the steps start a preview from a shallow clone with no identity, comment its host, and remove it', async () => {
  fs.symlinkSync(MODULES, project.path('node_modules'));
  project.write({ '.git/info/exclude': 'node_modules\n' });
  expect(project.cli('synth')).toMatchObject({ status: 0 });
  const origin = withOrigin(project);
  const run = (job) => {
    const [clone, tools] = [new Project(), scratch()];
    fs.rmSync(clone.dir, { recursive: true });
    home.git('clone', '-q', '--depth=1', `file://${origin.dir}`, clone.dir);
    const scripts = { npm: `ln -s '${MODULES}' node_modules`, npx: `shift; exec '${process.execPath}' '${CLI}' "$@"` };
    for (const [name, text] of Object.entries(scripts))
      fs.writeFileSync(path.join(tools, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
    const env = {
      ID: '7',
      HOME: tools,
      PATH: `${tools}:${process.env.PATH}`,
      GITHUB_OUTPUT: path.join(tools, 'output'),
    };
    for (const step of jobs[job].steps.filter((one) => one.run))
      expect(clone.run('bash', ['-eo', 'pipefail', '-c', step.run], env)).toMatchObject({ status: 0 });
    return env.GITHUB_OUTPUT;
  };

  const HOSTS = /^hosts=(.*)/.exec(fs.readFileSync(run('up'), 'utf8'))[1];
  expect(origin.git('ls-tree', '--name-only', 'previews:dist/pr')).toBe('bootstrap\npr-7');
  const createComment = jest.fn();
  const comment = eval(`async (github, context, process) => {${jobs.comment.steps[0].with.script}}`);
  await comment(
    { paginate: () => [], rest: { issues: { createComment } } },
    { issue: { number: 7 } },
    { env: { UP: 'success', HOSTS } },
  );
  expect(createComment.mock.calls[0][0].body).toMatch(/\n- https:\/\/hello-pr-7.example.com$/);
  run('down');
  expect(origin.git('ls-tree', '--name-only', 'previews:dist/pr')).toBe('bootstrap');
});
