import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import fc from 'fast-check';
import { formatManifest } from '../../src/assembly/files';
import { parseGenerated } from '../../src/assembly/directory';
import { toYaml } from '../../src/k8s/yaml-writer';
import { describeWithProgram } from '../support/optional';
import { scratch } from '../support/project';

// prettier-ignore
const AWKWARD = [
  'NO', 'off', 'y', 'on', 'True', 'null', '~', '', ' ', '4471e20', '08123456', '0o17', '0O17', '-0o7', '0X1F', '0B101',
  '1e1_0', '1_000', '12:30', '2031-04-05', '.', '.inf', '-.inf', '.nan', 'e5', '-e5', '1E', '5e', '1.5Gi', '<<', '=', '-', '--',
  '---', '...', '- a', 'a: b', 'a:', 'a #b', '#a', '!tag', '&a', '*a', '%a', '@a', '`a`', '{a}', '[a]', '|', '>', '"', "'", '?',
  'constructor', '__proto__', ' \n', '\n', 'a\n', 'a\n\n', '\na', '\ta\nb', 'a\n\tb\n', 'a \nb \n', 'a\n \nb', ' a\nb',
  'a\r\n \r\nb\r\n', 'a\n---\nb\n...\n', 'a\n\n\nb', 'a\u0085b\n', 'a\u2028b\nc', '\u2029', '\u007f', '\uffff', '\ufeffa\nb',
  '\u0000', '\u001b[31m', 'a\u00a0\n\u00a0\nb', '\u{1f600}\n\u{1f600}', `${'word '.repeat(60)}\nend\n`, 'k'.repeat(1100),
  '# +argocd:skip-file-rendering\nb\n', 'a+argocd:skip-file-rendering',
];

const piece = fc.oneof(
  fc.constantFrom(...AWKWARD.filter((text) => text.length < 30)),
  fc.string({ unit: 'binary', maxLength: 2 }),
);
const text = fc.array(piece, { maxLength: 4 }).map((parts) => parts.join(''));
const { data } = fc.letrec((tie) => ({
  data: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.constantFrom(0, -1, 1.5, 1e21, 1e-7, true, false),
    fc.array(tie('data'), { maxLength: 3 }),
    fc.array(fc.tuple(text, tie('data')), { maxLength: 3 }).map(Object.fromEntries),
  ),
}));

const manifest = {
  apiVersion: 'example.com/v1',
  kind: 'Sample',
  metadata: { name: 'sample' },
  values: AWKWARD,
  keys: Object.fromEntries(AWKWARD.map((key) => [key, key])),
  empty: [{}, [], [{}], [[]], { a: {} }, null],
  random: fc.sample(data, { seed: 1, numRuns: 3000 }),
};
const asJson = (value) => JSON.parse(JSON.stringify(value));

test('our reader gets back what was written', () => {
  expect(asJson(parseGenerated(formatManifest(manifest), 'sample'))).toEqual(asJson(manifest));
});

describeWithProgram('kubectl')('kubectl', () => {
  test('reads every string and key byte for byte', () => {
    const file = path.join(scratch(), 'sample.yaml');
    fs.writeFileSync(file, formatManifest(manifest));
    const args = ['patch', '--local', '-f', file, '--type', 'json', '-p', '[]', '-o', 'json'];
    const output = execFileSync('kubectl', args, { env: { ...process.env, KUBECONFIG: os.devNull }, encoding: 'utf8' });
    expect(JSON.parse(output)).toEqual(asJson(manifest));
  });
});

test('a file keeps its lines, however long', () => {
  const line = 'x '.repeat(150).trim();
  expect(toYaml({ file: `a:\n  ${line}\n` })).toBe(`file: |\n  a:\n    ${line}\n`);
});

test('no text can make Argo CD skip the file', () => {
  expect(formatManifest(manifest)).not.toContain('+argocd:skip-file-rendering');
});
