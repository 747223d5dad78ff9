import { execFileSync } from 'node:child_process';
import * as os from 'node:os';
import fc from 'fast-check';
import { parseManifests } from '../../../src/k8s/read/parse';
import { describeWithProgram } from '../../support/optional';
import { Project } from '../../support/project';
import { VALUES, documentWith } from './cases';

const parse = (text) => parseManifests(text, 'in.yaml').objects.map(({ manifest }) => manifest);
const valueOf = (yaml) => parse(documentWith(yaml))[0].v;
const object = (kind, name, apiVersion = 'v1') => ({ apiVersion, kind, metadata: { name } });
const json = JSON.stringify;

test.each(VALUES)('reads %j as Go does', (yaml, expected) => {
  expect(json(valueOf(yaml))).toBe(json(expected));
});

describeWithProgram('kubectl')('beside kubectl', () => {
  test('every case, and 2,000 random number-like words, give the same value', () => {
    const unit = fc.constantFrom(...'0011789_.+-eExXoObBfF:');
    const words = fc.sample(fc.string({ unit, minLength: 2, maxLength: 6 }), { seed: 5, numRuns: 2000 });
    const plain = words.filter((word) => !word.endsWith(':')).map((word) => `\n- ${word}\n- ${word}: 1`);
    const values = [...VALUES.map(([yaml]) => yaml), plain.join('')];
    const files = Object.fromEntries(values.map((yaml, at) => [`in/${1000 + at}.yaml`, documentWith(yaml, `n${at}`)]));
    const args = ['patch', '--local', '-f', new Project(files).path('in'), '--type', 'merge', '-p', '{}', '-o', 'json'];
    const printed = execFileSync('kubectl', args, {
      env: { ...process.env, KUBECONFIG: os.devNull },
      encoding: 'utf8',
    });
    const theirs = printed.split(/^(?=\{)/m).map((text) => JSON.parse(text).v);
    expect(JSON.parse(json(values.map(valueOf)))).toEqual(theirs);
  });
});

test('skips blank documents, and says where each object starts', () => {
  const text = `# licence\n---\n---\n${documentWith(1)}\n--- # next\n\n${documentWith(2, 'b')}\n---\n`;
  expect(parseManifests(text, 'in.yaml').objects.map(({ place }) => place)).toEqual(['in.yaml:4', 'in.yaml:10']);
});

test('finds the documents of a file whose lines end in CR', () => {
  expect(parse(`${documentWith(1)}\n---\n${documentWith(2)}`.replaceAll('\n', '\r'))).toHaveLength(2);
});

test('flattens Lists, also nested ones and those whose items have no type', () => {
  const roles = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'RoleList', items: [{ metadata: { name: 'r' } }] };
  const empty = { apiVersion: 'v1', kind: 'List', items: null };
  const list = { apiVersion: 'v1', kind: 'List', items: [object('Service', 'a'), roles, empty] };
  expect(parse(json(list))).toEqual([object('Service', 'a'), object('Role', 'r', roles.apiVersion)]);
});

test('keeps a custom kind whose name ends in List', () => {
  expect(parse(json(object('AllowList', 'a', 'example.com/v1')))).toHaveLength(1);
});

test('reads JSON with tabs, and several JSON objects in a row', () => {
  const objects = [{ ...object('ConfigMap', 'a'), data: { text: '}"\u0085{\\' } }, object('Service', 'b')];
  expect(parse(objects.map((item) => json(item, null, '\t')).join('\r\n'))).toEqual(objects);
});

test('reads JSON whose colons start a line', () => {
  expect(parse(json(object('Service', 'a')).replaceAll(':', '\r\n\r\n:'))).toEqual([object('Service', 'a')]);
});

test('reads files with byte order marks that were joined into one', () => {
  const text = `${documentWith(1)}\n---\n\uFEFF${documentWith('[-]')}`;
  expect(parse(text).map(({ v }) => v)).toEqual([1, ['-']]);
});

test('invents no name for an object that has only a prefix', () => {
  expect(parse('apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: a-}')[0].metadata).toEqual({
    generateName: 'a-',
  });
});

test('an alias is a copy', () => {
  const [first, second, third] = valueOf('[&l {tier: {a: 1}}, *l, {<<: *l}]');
  first.tier.a = 2;
  expect([second, third]).toEqual([{ tier: { a: 1 } }, { tier: { a: 1 } }]);
});

test('warns of a repeated key, but not of one that overrides a merge', () => {
  expect(parseManifests(documentWith('\n  <<: {a: 0}\n  a: 1\n  b: 1\n  b: 2'), 'in.yaml').warnings).toEqual([
    'in.yaml:8: the key "b" is there twice; the last one counts, as in kubectl',
  ]);
});

test("a schema's bound may be any 64-bit integer", () => {
  expect(valueOf('{maximum: 9223372036854775807}').maximum).toBe(2 ** 63);
});

test.each([
  [`${documentWith(1)}\n---\n${documentWith('[a, b')}\n`, /^in.yaml:9: .*unclosed \[/],
  [documentWith('\n\ta: 1'), /^in.yaml:5: tab/],
  [documentWith('*nowhere'), /^in.yaml:4: an alias has no anchor/],
  [documentWith('.inf'), /^in.yaml:4: JSON has no infinity/],
  [documentWith('9007199254740993'), /^in.yaml:4: the integer is beyond 2\^53/],
  [documentWith('{~: 1}'), /a key must be text/],
  [documentWith('["a"\n"b"]'), /^in.yaml:5: missed comma/],
  [documentWith('1\n|\n  text'), /^in.yaml:5: this line/],
  [documentWith('1\n%YAML 1.1\nw: 2'), /^in.yaml:5: this line/],
  [`${documentWith(1)}\n...\n${documentWith(2)}`, /a second document starts without "---"/],
  [documentWith('{<<: 1}'), /merges a map/],
  [documentWith('"a \u2028"'), /^in.yaml:4: U\+2028/],
  [`${documentWith(1)}\n--- {}`, /^in.yaml:5: only a comment/],
  ['```yaml\nkind: Service', /^in.yaml:1: this line or one above it is no YAML/],
  ['a: 1\nkind:\u00A0Service\nb: 2', /; line 2 has a no-break space/],
  ['replicas: 3', /^in.yaml:1: the object has no apiVersion and no kind/],
  ['- a', /^in.yaml:1: this is no Kubernetes object/],
  ['apiVersion: v1\nkind: Service', /the Service has no metadata.name/],
  [documentWith(1, '2024'), /metadata.name is no text; quote it/],
  [documentWith('{{ .Values.v }}'), /^in.yaml:4: .*helm template RELEASE CHART/],
  [json(object('Template', 'a', 'template.openshift.io/v1')), /oc process --local -f in.yaml -o yaml/],
])('refuses %j', (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test('a syntax error does not quote the file, which may hold a secret', () => {
  expect(() => parse(documentWith('\n  password: hunter2: x'))).toThrow(/^in.yaml:5: (?![^]*hunter2)/);
});

describe('limits', () => {
  const bomb = (levels, seed) =>
    Array.from({ length: levels }, (_, n) => `\n- &a${n} ${n ? `[${Array(10).fill(`*a${n - 1}`)}]` : seed}`).join('');

  test.each([
    ['deep nesting', documentWith('['.repeat(100_000)), /nested more than 200 deep/],
    ['an alias inside its anchor', documentWith('&a [*a]'), /nested more than 200 deep/],
    ['a merge of itself', documentWith('&a {<<: *a}'), /inside its own anchor/],
    ['a map in its own list', documentWith('&a {b: 1, c: [*a]}'), /inside its own anchor/],
    ['aliases of aliases', documentWith(bomb(12, 'x')), /more than 1,000,000 values/],
    ['aliases of long text', documentWith(bomb(5, 'x'.repeat(100_000))), /more than 64 MiB of text/],
    ['many small expansions', `${documentWith(bomb(6, 'x'))}\n---\n`.repeat(20), /more than 1,000,000 values/],
  ])('refuses %s', (_, text, message) => {
    expect(() => parse(text)).toThrow(message);
  });

  test('takes nesting up to the limit', () => {
    expect(valueOf('['.repeat(199) + ']'.repeat(199)).flat(Infinity)).toEqual([]);
  });
});
