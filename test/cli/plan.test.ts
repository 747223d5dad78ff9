import { describeChange } from '../../src/cli/field-change';
import { planMarkdown } from '../../src/cli/plan-markdown';
import { planText } from '../../src/cli/plan-text';
import type { Plan } from '../../src/plan/report';
import { Project } from '../support/project';

describe('the command', () => {
  const secret = (password) =>
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'db' },
      stringData: { password, [password.length]: password },
    });
  const project = new Project({
    'dist/index.json': JSON.stringify({
      stages: [
        { name: 'prod', production: true, stacks: [{ name: 'shop', namespace: 'shop' }] },
        { name: 'dev', stacks: [] },
      ],
    }),
    'dist/manifests/prod/shop/secret.yaml': secret('hunter2'),
    'dist/manifests/prod/shop/web.yaml': JSON.stringify({
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'web' },
    }),
  });
  let commit;
  beforeAll(() => {
    commit = project.commit();
    project.write({ 'dist/manifests/prod/shop/secret.yaml': secret('hunter22') });
  });

  test.each(['text', 'markdown', 'json'])("a harmless change exits 0, and %s shows no Secret's value", (format) => {
    const { status, stdout, stderr } = project.cli('plan', '--format', format);
    expect([status, stderr]).toEqual([0, '']);
    expect(stdout).toContain('data.password');
    expect(stdout).not.toMatch(/hunter|aHVudGVy/);
  });

  test('a danger comes first and exits 2, and the JSON has its documented shape', () => {
    project.git('checkout', '--', 'dist');
    project.git('rm', '-q', 'dist/manifests/prod/shop/web.yaml');
    expect(project.cli('plan')).toMatchObject({
      status: 2,
      stdout: expect.stringMatching(/^1 danger\n {2}deleted {2}prod\/shop: Service web/),
    });
    const service = { apiVersion: 'v1', kind: 'Service', namespace: 'shop', name: 'web' };
    expect(JSON.parse(project.cli('plan', '--format', 'json').stdout)).toEqual({
      formatVersion: 1,
      base: { revision: 'HEAD', commit },
      dangers: [
        { type: 'deleted', stage: 'prod', stack: 'shop', ...service, message: 'it is pruned', fix: expect.any(String) },
      ],
      stacks: [
        {
          stage: 'prod',
          stack: 'shop',
          production: true,
          objects: [{ action: 'prune', ...service, fields: [] }],
          effects: [],
          notes: [],
        },
      ],
      notes: [],
    });
  });

  test.each(['text', 'markdown'])('a deletion that is meant exits 0, and %s still lists it', (format) => {
    const flags = ['--allow-delete', 'prod/shop', '--allow-delete', 'prod'];
    expect(project.cli('plan', '--format', format, ...flags)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/Allowed[^]*deleted.*prod\/shop: Service web/),
    });
  });

  test.each(['text', 'markdown', 'json'])(
    '%s shows the stages that are asked for, and says what that leaves out',
    (format) => {
      const plan = (...args) => project.cli('plan', '--format', format, ...args);
      const other = plan('dev');
      expect(other.status).toBe(0);
      expect(other.stdout).toContain(
        'this shows only dev, and leaves out 1 danger in prod, and 1 changed stack in prod',
      );
      expect(other.stdout).not.toContain('Service');
      expect(plan('dev', 'prod/shop')).toEqual(plan());
      expect(plan('--allow-delete', 'prod/shop', 'prod', '--long')).toMatchObject({
        status: 0,
        stdout: expect.stringContaining('Service'),
      });
    },
  );

  test('an unknown stage is an error', () => {
    expect(project.cli('plan', 'prd')).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('dist/ has no stage "prd"; did you mean "prod"?'),
    });
  });

  test('a failure exits 1 and prints no plan', () => {
    expect(project.cli('plan', '--base', 'nope')).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('nope'),
    });
  });
});

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const planOf = (stacks, dangers = []): Plan => ({
  formatVersion: 1,
  base: { revision: 'HEAD', commit: 'a'.repeat(40) },
  dangers,
  stacks,
  notes: [],
});
const changed = (name, fields) => ({ action: 'change', apiVersion: 'v1', kind: 'ConfigMap', name, fields });
const stackOf = (stack, objects, production = false) => ({
  stage: 'dev',
  stack,
  production,
  objects,
  effects: [],
  notes: [],
});

describe('Markdown', () => {
  const fields = times(20, (at) => ({ path: `data.k${at}`, before: '界'.repeat(900), after: 'b' }));

  test('fits a comment however much changes, and says what it left out', () => {
    const danger = (at) => ({
      type: 'deleted',
      stage: 'dev',
      stack: `s${at}`,
      kind: 'Service',
      name: 'web',
      message: 'it is pruned',
      fix: 'put it back',
    });
    const stacks = times(1000, (at) => stackOf(`s${at}`, [changed('c', fields)], at === 999));
    const text = planMarkdown(
      { ...planOf(stacks, times(1000, danger)), notes: times(3000, (at) => `note ${at}`) },
      true,
    );
    expect(Buffer.byteLength(text)).toBeLessThan(65_536);
    for (const noun of ['dangers', 'notes', 'stacks'])
      expect(text).toMatch(new RegExp(`\\d+ more ${noun}\\*\\* did not fit`));
    expect(text).toContain('dev/s999 (production)');
    expect(text.match(/<details/g)).toHaveLength(text.match(/<\/details>/g).length);
  });

  test('one huge stack does not crowd out the next', () => {
    const text = planMarkdown(
      planOf([
        stackOf(
          'huge',
          times(3000, (at) => changed(`c${at}`, fields.slice(0, 1))),
        ),
        stackOf('small', [changed('last', [])]),
      ]),
      true,
    );
    expect(Buffer.byteLength(text)).toBeLessThan(65_536);
    expect(text).toMatch(/lines left out[^]*ConfigMap last/);
  });

  test("users' text cannot close a fence, add markup or mention anyone", () => {
    const name = '</code>@team *a* `b`';
    const danger = {
      type: 'deleted',
      stage: 'dev',
      stack: 's',
      kind: 'Role',
      name,
      message: `renamed to ${name}`,
      fix: '',
    };
    const text = planMarkdown(
      planOf([stackOf(name, [changed('c', [{ path: 'data.md', before: 'a\n', after: 'a\n````\n' }])])], [danger]),
    );
    expect(text).toContain(
      '`` dev/s: Role </code>@team *a* `b` ``: renamed to \\</code\\>@<!---->team \\*a\\* \\`b\\`',
    );
    expect(text).toContain('<code>dev/&#60;/code&#62;&#64;team');
    expect(text).toMatch(/\n`{5}diff\n[^]*\n`{5}\n/);
  });
});

test('a long list of places counts those that it leaves out', () => {
  const objects = times(500, (at) => changed(`app${at}`, [{ path: 'data.k', before: 'a', after: 'b' }]));
  const [, names, more] = /^500 in dev: all \(([^)]*)\) and (\d+) more\n/.exec(
    planText(planOf([stackOf('all', objects)]), {}),
  );
  expect(names.split(',').length + Number(more)).toBe(500);
});

test('nothing in a manifest drives the terminal', () => {
  const text = planText(
    planOf([stackOf('s', [changed('\x1b[2J', [{ path: 'data.k', before: 'a\n', after: '\x9b2J\r\n' }])])]),
    {},
  );
  expect(text).not.toMatch(/[^\n -~]/);
});

test('a text of many lines shows the lines that differ, with their neighbours', () => {
  const before = times(20, String);
  const after = before.with(3, 'three').toSpliced(15, 0, 'new');
  const lines = describeChange({ path: 'data.conf', before: before.join('\n'), after: after.join('\n') });
  expect(lines.map((line) => line.replace(/ +/, ''))).toEqual([
    '~data.conf:',
    '1',
    '2',
    '-3',
    '+three',
    '4',
    '5',
    '...',
    '13',
    '14',
    '+new',
    '15',
    '16',
  ]);
});
