// The scripts of init's workflow. Stand-ins for npx and for GitHub's client record what they are asked.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { load } from 'js-yaml';
import { formatIndex } from '../../src/assembly/assembly';
import { planMarkdown } from '../../src/cli/plan-markdown';
import { describeWithProgram } from '../support/optional';
import { CLI, Project, ROOT, scratch } from '../support/project';

const template = fs.readFileSync(path.join(ROOT, 'src/project/template/github/workflows/plan.yaml.tmpl'), 'utf8');
const { jobs } = load(template.replace(/\{\{\w+\}\}/g, 'x')) as { jobs };
const [planStep, commentStep] = [jobs.plan.steps.at(-1), jobs.comment.steps[0]];

const scriptOf = (step) => eval(`async (github, context, process) => {${step.with.script}}`);

/** What the first step makes of an event, where pull request 7 has these labels. */
function flagsOf(payload, labels) {
  const get = ({ pull_number }) => ({ data: { labels: pull_number === 7 ? labels.map((name) => ({ name })) : [] } });
  return scriptOf(jobs.plan.steps[0])({ rest: { pulls: { get } } }, { repo: {}, payload });
}

function plan(env, script, dir = scratch()) {
  const file = (name) => path.join(dir, name);
  fs.writeFileSync(file('npx'), `#!/bin/sh\nprintf '%s\\n' "$@" > arguments\n${script}`, { mode: 0o755 });
  const files = {
    GITHUB_OUTPUT: 'output',
    GITHUB_STEP_SUMMARY: 'summary',
    RUNNER_TEMP: '.',
  };
  const { status } = spawnSync('bash', ['-eo', 'pipefail', '-c', planStep.run], {
    cwd: dir,
    env: { PATH: `${dir}:${process.env.PATH}`, FLAGS: '', QUEUE_BASE: '', ...files, ...env },
  });
  return { status, read: (name) => fs.readFileSync(file(name), 'utf8') };
}

describeWithProgram('bash')("the workflow's plan step", () => {
  test.each([
    { pull_request: { number: 7, labels: [] } },
    { merge_group: { head_ref: 'refs/heads/gh-readonly-queue/team/pr-1-fix/pr-7-0a1b2c' } },
  ])('gives plan each label as one argument, as it is written, for %j', async (event) => {
    const odd = `a "b" $(echo c) * --format=json`;
    const FLAGS = await flagsOf(event, ['bug', 'allow-outage:prod/shop', `allow-delete: ${odd}`]);
    const { status, read } = plan({ FLAGS }, 'true');
    expect(status).toBe(0);
    expect(read('arguments').split('\n').slice(6, -1)).toEqual(['--allow-outage=prod/shop', `--allow-delete=${odd}`]);
  });

  test('shows only what was merged, although the base branch has moved on', () => {
    const stacks = [{ name: 'shop', namespace: 'shop', dependsOn: [], dependencies: [] }];
    const project = new Project({
      'dist/index.json': formatIndex([{ name: 'dev', platform: 'kubernetes', production: false, cluster: {}, stacks }]),
    });
    const add = (name) => {
      const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace: 'shop' } };
      project.write({ [`dist/manifests/dev/shop/serviceaccount.${name}.yaml`]: JSON.stringify(account) });
      return project.commit();
    };
    const base = add('old');
    project.git('checkout', '-q', '-b', 'change');
    add('first');
    add('second');
    project.git('checkout', '-q', 'main');
    project.git('update-ref', 'refs/remotes/origin/main', add('theirs'));
    const named = (env) => {
      const { status, read } = plan(env, `shift; exec '${process.execPath}' '${CLI}' "$@"`, project.dir);
      const found = ['old', 'first', 'second', 'theirs'].filter((name) => read('plan.md').includes(name));
      return { status, found };
    };

    project.git('checkout', '-q', base);
    project.git('merge', '-q', '--no-ff', 'change');
    expect(named({ GITHUB_BASE_REF: 'main' })).toEqual({ status: 0, found: ['first', 'second'] });
    // A queue that rebases has no merge commit.
    project.git('checkout', '-q', 'change');
    expect(named({ QUEUE_BASE: base })).toEqual({ status: 0, found: ['first', 'second'] });
  });

  test('fails with the plan, which it still passes on, and offers the label', () => {
    const danger = {
      type: 'deleted',
      stage: 'prod',
      stack: 'shop',
      kind: 'Service',
      name: 'web',
      message: '',
      fix: '',
    };
    const markdown = planMarkdown({ base: {}, dangers: [danger], stacks: [], notes: [] } as never);
    const { status, read } = plan({}, `cat <<'END'\n${markdown}END\nexit 2`);
    expect(status).toBe(2);
    expect(read('summary')).toContain('add the label `allow-delete:STAGE/STACK`');
    expect(read('output')).toBe(`markdown=${Buffer.from(read('summary')).toString('base64')}\n`);
  });
});

test('the workflow adds one comment for its project, and from then on edits that one', async () => {
  const script = scriptOf(commentStep);
  const comment = async (comments, text, workflow = 'plan') => {
    const calls = [];
    const record = (action) => (fields) => calls.push({ action, ...fields });
    const github = {
      paginate: () => comments,
      rest: { issues: { createComment: record('add'), updateComment: record('edit') } },
    };
    await script(
      github,
      { repo: {}, issue: { number: 7 }, workflow },
      { env: { MARKDOWN: Buffer.from(text).toString('base64') } },
    );
    return calls;
  };
  const [first] = await comment([], 'a plan');
  expect(first).toEqual({ action: 'add', issue_number: 7, body: expect.stringMatching(/\na plan$/) });
  const bot = { login: 'github-actions[bot]' };
  const comments = [
    { id: 1, user: { login: 'someone' }, body: first.body },
    { id: 2, user: bot, body: 'coverage' },
    { id: 3, user: bot, body: first.body },
  ];
  expect(await comment(comments, '')).toEqual([
    { action: 'edit', comment_id: 3, body: expect.stringContaining('no plan') },
  ]);
  expect(await comment(comments, 'a plan', 'plan ops')).toEqual([
    { action: 'add', issue_number: 7, body: expect.stringContaining('**plan ops**') },
  ]);
});
