import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { Config, CronTask, NodeAgent, Stack, StatefulApp, Task, Worker } from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { describeWithProgram } from '../support/optional';
import { scratch } from '../support/project';
import { errorsOf, findingsOf, image } from '../support/stacks';

function file(name, content, dir = scratch()) {
  fs.writeFileSync(path.join(dir, name), content);
  return path.join(dir, name);
}
function huge() {
  const big = file('big', '');
  fs.truncateSync(big, 500 * 2 ** 20);
  return big;
}
function loop() {
  const link = path.join(scratch(), 'self');
  fs.symlinkSync(link, link);
  return link;
}
const stackOf = (props) => Stack.of(new Config(testStack(), 'c', props));
const configMap = (props) => manifestOf(stackOf(props), 'ConfigMap', 'c');

test('a change restarts exactly the pods that read that value', () => {
  const templates = (data, edit = (config) => config) => {
    const stack = testStack();
    const config = new Config(stack, 'c', { data });
    edit(config.configMap);
    new Worker(stack, 'all', { image, envFrom: [config] });
    new Worker(stack, 'only-a', { image, env: { A: config.key('a') } });
    new Worker(stack, 'none', { image });
    new StatefulApp(stack, 'folder', { image, mounts: { '/c': config } });
    new NodeAgent(stack, 'file-b', { image, mounts: { '/b': config.key('b') } });
    new Task(stack, 'task', { image, run: 'on-change', envFrom: [config] });
    new CronTask(stack, 'cron', { image, schedule: '@daily', envFrom: [config] });
    return stack.toJson().filter(({ spec }) => spec?.template ?? spec?.jobTemplate);
  };
  const before = templates({ a: 1, b: 2 }).map((object) => JSON.stringify(object));
  const changed = (...args) =>
    templates(...args).flatMap((object, index) =>
      JSON.stringify(object) === before[index] ? [] : object.metadata.labels['app.kubernetes.io/name'],
    );
  expect(changed({ b: 2, a: 1 })).toEqual([]);
  expect(changed({ a: 9, b: 2 })).toEqual(['all', 'only-a', 'folder', 'task']);
  expect(changed({ a: 1, b: 2 }, (resource) => resource.patch(({ data }) => (data.b = '9')))).toEqual([
    'all',
    'folder',
    'file-b',
    'task',
  ]);
});

test('files are held byte for byte, and those that are not text as binary data', () => {
  const dir = scratch();
  file('a.conf', '\ufeffa \r\n', dir);
  file('logo.png', Buffer.from([0x89, 0x50, 0]), dir);
  file('.DS_Store', '', dir);
  expect(configMap({ files: [dir] })).toMatchObject({
    data: { 'a.conf': '\ufeffa \r\n' },
    binaryData: { 'logo.png': 'iVAA' },
  });
  expect(configMap({ files: { renamed: path.join(dir, 'a.conf') } }).data).toEqual({ renamed: '\ufeffa \r\n' });
});

const ENV = [
  '# comment',
  '',
  'export PLAIN=a b  ',
  '  SPACED = x # note',
  'HASH=pass#word',
  'COLOR=#fff',
  'EMPTY=',
  'NOTE= # nothing',
  'URL=a=b&c=$HOME',
  'PATH_ON_WINDOWS=C:\\new\\table',
  "SINGLE='a \\n # b'",
  'DOUBLE="a\\n\\"b\\"" # note',
  'LINES="one',
  'two"',
  'COLOR=#fff',
];

test.each([
  ['plain', Buffer.from(ENV.join('\n'))],
  ['with a BOM and CRLF', Buffer.from(`\ufeff${ENV.join('\r\n')}\r\n`)],
  ['in UTF-16', Buffer.from(`\ufeff${ENV.join('\r\n')}`, 'utf16le')],
])('a .env file is read %s, and data wins over it', (_, bytes) => {
  expect(
    configMap({ envFile: file('.env', bytes), data: { EMPTY: 0, URL: undefined, SINGLE_NOT: null } }).data,
  ).toEqual({
    PLAIN: 'a b',
    SPACED: 'x',
    HASH: 'pass#word',
    COLOR: '#fff',
    EMPTY: '0',
    NOTE: '',
    URL: 'a=b&c=$HOME',
    PATH_ON_WINDOWS: 'C:\\new\\table',
    SINGLE: 'a \\n # b',
    DOUBLE: 'a\n"b"',
    LINES: 'one\ntwo',
  });
});

test('each line of a .env file that cannot be read is an error, which holds no value', () => {
  const envFile = file('.env', 'A="x\ny"\nB: hunter2\nA=hunter2\nC=\u201chunter2\u201d\nD="hunter2"x\nE=\'hunter2');
  const errors = errorsOf(stackOf({ envFile }));
  expect(errors.map((message) => message.slice(envFile.length, envFile.length + 22))).toEqual([
    ':3: this is not NAME=v',
    ':4: A is set a second ',
    ':5: C is in typographi',
    ':6: the quotes of D do',
    ':7: the quotes of E do',
  ]);
  expect(errors.join()).not.toContain('hunter2');
});

test.each([
  [() => ({ files: ['missing.conf'] }), "missing.conf is not there; give its path from the project's folder"],
  [() => ({ files: [file('a', '1'), file('a', '2')] }), 'the key "a" of'],
  [() => ({ files: [huge()] }), 'big does not fit, since a ConfigMap holds at most 1 MiB'],
  [() => ({ envFile: huge() }), 'big does not fit'],
  [() => ({ files: [path.dirname(loop())] }), 'self is a symbolic link that leads back to itself'],
  [() => ({ files: [undefined] }), 'files holds undefined; give a path'],
  [() => ({ files: 'a.conf' }), 'files is "a.conf"; put it in [ ]'],
  [() => ({ data: { a: { b: 1 } } }), 'data.a is not text'],
])('a source that cannot be held is an error (%#)', (props, message) => {
  expect(errorsOf(stackOf(props()))).toEqual([expect.stringContaining(message)]);
});

test('a .env value keeps a long run of spaces inside it', () => {
  const value = `a${' '.repeat(500_000)}b`;
  expect(configMap({ envFile: file('.env', `A=${value}  `) }).data.A === value).toBe(true);
});

test('a file that is no .env file gives a screen of errors, and no more', () => {
  const errors = errorsOf(stackOf({ envFile: file('.env', 'text\n'.repeat(1000)) }));
  expect(errors).toHaveLength(21);
  expect(errors[20]).toContain(':21: reading stopped here');
});

describe('CRLF', () => {
  const warningsOf = (source) => findingsOf(stackOf({ files: [source] }), 'line-endings').map(({ message }) => message);

  test.each([
    ['start', '#!/bin/sh\r\nexec app\r\n', 1],
    ['start.sh', 'exec app\r\n', 1],
    ['start.sh', 'exec app\n', 0],
    ['start.bat', 'app\r\n', 0],
  ])('in %s, %j, gives %i warnings', (name, content, count) => {
    expect(warningsOf(file(name, content))).toEqual(
      Array(count).fill(expect.stringContaining('is a script with CRLF')),
    );
  });

  describeWithProgram('git')('in a repository', () => {
    test.each([
      ['* text=auto eol=lf', 'false', 'new', true],
      ['', 'true', 'new', true],
      ['', 'input', 'new', true],
      ['* text', 'false', 'added with CRLF', true],
      ['* text=auto eol=lf\na.ini eol=crlf', 'false', 'new', false],
      ['* -text', 'true', 'new', false],
      ['', 'false', 'new', false],
      ['* text=auto eol=lf', 'true', 'added with CRLF', false],
    ])('with attributes %j and autocrlf %s, a file that is %s warns: %s', (attributes, autocrlf, state, warns) => {
      const dir = scratch();
      const git = (...args) => execFileSync('git', args, { cwd: dir, stdio: 'pipe' });
      const source = file('a.ini', 'a = 1\r\n', dir);
      git('init');
      if (state !== 'new') git('-c', 'core.autocrlf=false', 'add', 'a.ini');
      git('config', 'core.autocrlf', autocrlf);
      file('.gitattributes', attributes, dir);
      expect(warningsOf(source)).toEqual(warns ? [expect.stringContaining('here and LF in git')] : []);
    });
  });
});
