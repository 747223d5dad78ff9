import * as fs from 'node:fs';
import * as path from 'node:path';
import { Config, CronTask, NodeAgent, Stack, StatefulApp, Task, Worker } from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { scratch } from '../support/project';
import { errorsOf, image } from '../support/stacks';

function file(name, content, dir = scratch()) {
  fs.writeFileSync(path.join(dir, name), content);
  return path.join(dir, name);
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
  [() => ({ data: { a: { b: 1 } } }), 'data.a is not text'],
])('a source that cannot be held is an error (%#)', (props, message) => {
  expect(errorsOf(stackOf(props()))).toEqual([expect.stringContaining(message)]);
});
