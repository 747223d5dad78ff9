// The scripts of init's workflow. Stand-ins for npx and for GitHub's client record what they are asked.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { load } from 'js-yaml';
import { planMarkdown } from '../../src/cli/plan-markdown';
import { describeWithProgram } from '../support/optional';
import { ROOT, scratch } from '../support/project';

const template = fs.readFileSync(path.join(ROOT, 'src/project/template/github/workflows/plan.yaml.tmpl'), 'utf8');
const { jobs } = load(template.replace(/\{\{\w+\}\}/g, 'x')) as { jobs };
const [planStep, commentStep] = [jobs.plan.steps.at(-1), jobs.comment.steps[0]];

function plan(labels, script) {
  const dir = scratch();
  const file = (name) => path.join(dir, name);
  fs.writeFileSync(file('npx'), `#!/bin/sh\nprintf '%s\\n' "$@" > arguments\n${script}`, { mode: 0o755 });
  fs.writeFileSync(file('event'), JSON.stringify({ pull_request: { labels: labels.map((name) => ({ name })) } }));
  const files = {
    GITHUB_EVENT_PATH: 'event',
    GITHUB_OUTPUT: 'output',
    GITHUB_STEP_SUMMARY: 'summary',
    RUNNER_TEMP: '.',
  };
  const { status } = spawnSync('bash', ['-eo', 'pipefail', '-c', planStep.run], {
    cwd: dir,
    env: { PATH: `${dir}:${process.env.PATH}`, GITHUB_BASE_REF: 'main', ...files },
  });
  return { status, read: (name) => fs.readFileSync(file(name), 'utf8') };
}

describeWithProgram('bash')("the workflow's plan step", () => {
  test('gives plan each label as one argument, as it is written', () => {
    const odd = `a "b" $(echo c) * --format=json`;
    const { status, read } = plan(['bug', 'allow-delete:prod/shop', `allow-delete: ${odd}`], 'true');
    expect(status).toBe(0);
    expect(read('arguments').split('\n').slice(6, -1)).toEqual(['--allow-delete=prod/shop', `--allow-delete=${odd}`]);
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
    const { status, read } = plan([], `cat <<'END'\n${markdown}END\nexit 2`);
    expect(status).toBe(2);
    expect(read('summary')).toContain('add the label `allow-delete:STAGE/STACK`');
    expect(read('output')).toBe(`markdown=${Buffer.from(read('summary')).toString('base64')}\n`);
  });
});

test('the workflow adds one comment, and from then on edits that one', async () => {
  const script = eval(`async (github, context, process) => {${commentStep.with.script}}`);
  const comment = async (comments, text) => {
    const calls = [];
    const record = (action) => (fields) => calls.push({ action, ...fields });
    const github = {
      paginate: () => comments,
      rest: { issues: { createComment: record('add'), updateComment: record('edit') } },
    };
    await script(
      github,
      { repo: {}, issue: { number: 7 } },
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
});
