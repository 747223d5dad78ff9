import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { readManifests } from '../../../src/k8s/read/read';
import { describeWithProgram } from '../../support/optional';
import { Project } from '../../support/project';
import { documentWith } from './cases';

const read = (files, location = 'in') =>
  readManifests(new Project(files).path(location)).objects.map(({ manifest }) => manifest);

const TEXT = documentWith('|\n  größe 😀\n  two\n');
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');

test.each([
  ['a byte order mark', `\uFEFF${TEXT}`],
  ['CRLF', TEXT.replaceAll('\n', '\r\n')],
  ["PowerShell's UTF-16", utf16(TEXT.replaceAll('\n', '\r\n'))],
  ['big-endian UTF-16', utf16(TEXT).swap16()],
])('reads a file with %s', (_, content) => {
  expect(read({ in: content })[0].v).toBe('größe 😀\ntwo\n');
});

test('reads the manifests of a folder and its subfolders in order of name, and nothing hidden', () => {
  const files = {
    'in/b.yml': documentWith(2),
    'in/a.YAML': documentWith(1),
    'in/c/d.json': JSON.stringify({ apiVersion: 'v1', kind: 'Thing', metadata: { name: 'a' }, v: 3 }),
    'in/README.md': '# notes',
    'in/.github/ci.yml': 'on: push',
  };
  expect(read(files).map(({ v }) => v)).toEqual([1, 2, 3]);
});

test('follows a link to a folder once', () => {
  const project = new Project({ 'in/a.yaml': documentWith(1) });
  fs.symlinkSync(project.path('in'), project.path('in/loop'), 'junction');
  expect(readManifests(project.path('in')).objects).toHaveLength(1);
});

test.each(['in/self', 'in/self.yaml', 'in/kustomization.yaml'])('names the link %s that leads to itself', (link) => {
  const project = new Project({ 'in/a.yaml': documentWith(1) });
  fs.symlinkSync(project.path(link), project.path(link));
  expect(() => readManifests(project.path('in'))).toThrow(`${link} is a symbolic link that leads back to itself`);
});

describeWithProgram('mkfifo')('a named pipe', () => {
  test('with no writer is an error, and not a wait', () => {
    const project = new Project({ 'in/a.yaml': documentWith(1) });
    execFileSync('mkfifo', [project.path('in/b.yaml')]);
    expect(() => readManifests(project.path('in'))).toThrow('b.yaml is a pipe, and nothing was written to it');
  });
});

test.each([
  ['a missing path', {}, /in does not exist/],
  ['a folder with no manifest', { 'in/a.txt': '' }, /holds no .yaml, .yml or .json file/],
  ['Latin-1', { in: Buffer.from(documentWith('größe'), 'latin1') }, /in is not valid UTF-8 text/],
  ['UTF-16 without a mark', { in: Buffer.from(documentWith(1), 'utf16le') }, /NUL bytes/],
  [
    'a Helm chart',
    { 'in/Chart.yaml': 'name: a' },
    /helm template RELEASE \S+in -n NAMESPACE --include-crds --skip-tests > rendered.yaml/,
  ],
  ['a folder of overlays', { 'in/dev/kustomization.yaml': '' }, /dev is a kustomization inside a plain folder/],
])('refuses %s', (_, files, message) => {
  expect(() => read(files)).toThrow(message);
});

test('refuses more than 64 MiB before it parses any', () => {
  const project = new Project({ 'in/a.yaml': '[', 'in/b.yaml': '' });
  fs.truncateSync(project.path('in/b.yaml'), 64 * 2 ** 20);
  expect(() => readManifests(project.path('in'))).toThrow(/over 64 MiB/);
});

const KUSTOMIZATION = { 'in/kustomization.yml': 'namePrefix: dev-\nresources: [a.yaml]', 'in/a.yaml': documentWith(1) };

test('says what to install for a kustomization', () => {
  jest.replaceProperty(process, 'env', { ...process.env, PATH: '' });
  try {
    expect(() => read(KUSTOMIZATION)).toThrow(/neither kustomize nor kubectl is on PATH/);
  } finally {
    jest.restoreAllMocks();
  }
});

describeWithProgram('kubectl')('a kustomization', () => {
  test.each(['in', 'in/kustomization.yml'])('is built when given as %s', (location) => {
    expect(read(KUSTOMIZATION, location).map(({ metadata }) => metadata.name)).toEqual(['dev-a']);
  });

  test.each([
    ['helmCharts: [{ name: notes }]', '--enable-helm'],
    ['resources: [../a.yaml]', '--load-restrictor LoadRestrictionsNone'],
  ])('with %s gives the command to run', (text, flag) => {
    const files = { 'in/kustomization.yaml': text, 'a.yaml': documentWith(1) };
    expect(() => read(files)).toThrow(new RegExp(`give that file: .* ${flag} \\S+in > out.yaml$`));
  });

  test("fails with Kustomize's own message", () => {
    expect(() => read({ 'in/kustomization.yaml': 'resources: [gone.yaml]' })).toThrow(/failed: .*gone.yaml/);
  });
});
