import { brokenTransitions, transitionsOf } from '../../../src/checks/errors/custom/transitions';
import { DISK_SCHEMA, DISK_SPEC, diskCrd, rules } from './custom-samples';
import { RULE_CASES, TRANSITION_CASES } from './custom-rule-cases';
import { errorsIn } from './verdict';

const disk = (spec, version = 'v1') => ({
  apiVersion: `store.example.org/${version}`,
  kind: 'Disk',
  metadata: { name: 'a' },
  spec,
});
const errors = (...manifests) => errorsIn(manifests).map(({ id, message }) => `${message} [${id}]`);
const text = { type: 'string' };
const map = (properties, more = {}) => ({ type: 'object', properties, ...more });
const set = { type: 'array', items: text, 'x-kubernetes-list-type': 'set' };

test('a version that its CRD does not serve is an error that names one that it does', () => {
  const crd = diskCrd(map({}));
  crd.spec.versions.push({ ...crd.spec.versions[0], name: 'v1beta1', served: false, storage: false });
  expect(errors(crd, disk({}, 'v1beta1'))).toEqual([
    'its CRD does not serve "store.example.org/v1beta1"; write apiVersion "store.example.org/v1" [api-version]',
  ]);
});

test('all broken patterns and bounds come at once', () => {
  const crd = diskCrd(map({ every: { ...text, pattern: '^[0-9]+(s|m|h)$' }, tries: { type: 'integer', minimum: 1 } }));
  expect(errors(crd, disk({ every: '30 seconds', tries: 0 }))).toEqual([
    `spec.every is "30 seconds"; write text that matches its CRD's pattern ^[0-9]+(s|m|h)$ [crd-value]`,
    'spec.tries is 0; write 1 or more [crd-value]',
  ]);
});

test('list keys count with their defaults, and transition rules wait for an update', () => {
  expect(errors(diskCrd(DISK_SCHEMA), disk(DISK_SPEC))).toEqual([]);
  expect(errors(diskCrd(DISK_SCHEMA), disk({ mounts: [{ name: 'a' }, { name: 'a', node: 'any' }] }))).toEqual([
    'spec.mounts[1] repeats name "a" and node "any"; change or remove one [crd-value]',
  ]);
});

const either = map({ a: text, b: text }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] });

test.each([
  ["a pattern in Go's syntax", { ...text, pattern: '(?i)^[[:alpha:]]+\\z' }, 'Ab', 'a1', 'matches'],
  ['an exclusive bound', { type: 'number', maximum: 1, exclusiveMaximum: true }, 0.5, 1, 'write less than 1'],
  [
    'a length in characters',
    { ...text, maxLength: 2 },
    '😀😀',
    'abc',
    'has 3 characters, and its CRD allows at most 2',
  ],
  ['a format', { ...text, format: 'ipv4' }, '10.0.0.01', '10.0.0', 'write an IPv4 address'],
  ['a choice of fields', either, { a: 'x' }, { a: 'x', b: 'y' }, 'needs exactly one of a, b'],
  ['a set', set, ['a', 'b'], ['a', 'a'], 'spec.it[1] repeats "a"'],
  ['a rule on a default', map({ a: { ...text, default: 'x' } }, rules("self.a == 'x'")), {}, { a: 'y' }, '[crd-rule]'],
  ['a rule on a missing field', map({ a: text }, rules("self.a != ''")), { a: 'x' }, {}, '[crd-rule]'],
  ['an escaped field', map({ 'a-b': text }, rules('has(self.a__dash__b)')), { 'a-b': 'x' }, {}, '[crd-rule]'],
  ['a split with a limit', { ...text, ...rules("self.split('/', 2)[1] == 'b/c'") }, 'a/b/c', 'a/b', '[crd-rule]'],
  ['durations', { ...text, format: 'duration', ...rules("self < duration('1h')") }, '9m', '100m', '[crd-rule]'],
  [
    'sets in any order',
    map({ a: set, b: set }, rules('self.a == self.b')),
    { a: ['x', 'y'], b: ['y', 'x'] },
    { a: ['x'], b: [] },
    '[crd-rule]',
  ],
  [
    "a rule's own message and field",
    map({ a: text }, rules({ rule: "self.a == 'x'", messageExpression: "'not ' + self.a", fieldPath: '.a' })),
    { a: 'x' },
    { a: 'y' },
    `spec.it.a breaks its CRD's rule "not y"`,
  ],
])('%s', (_, it, good, bad, message) => {
  expect(errors(diskCrd(map({ it })), disk({ it: good }))).toEqual([]);
  expect(errors(diskCrd(map({ it })), disk({ it: bad }))).toEqual([expect.stringContaining(message)]);
});

test.each([
  rules('isQuantity(self.a)'),
  rules('self.?b.orValue(1) == 2'),
  rules('[].all(index, item, self.b == item)'),
  rules("self.b == 'x' || self.a.size('no such overload') == 1"),
  rules('((('),
  { oneOf: [{ properties: { a: { format: 'uuid' } } }, { properties: { a: { format: 'email' } } }] },
  { properties: { a: { ...text, pattern: '(' } } },
])('what we cannot evaluate passes: %j', (more) => {
  expect(errors(diskCrd(map({ a: text, b: text }, more)), disk({ a: 'x' }))).toEqual([]);
});

test.each(RULE_CASES)('the rule $rule passes what the server accepts, and only that', ({ schema, good, bad }) => {
  const idsFor = (it) => errorsIn([diskCrd(map({ it: schema })), disk({ it })]).map(({ id }) => id);
  expect([good.flatMap(idsFor), bad.map(idsFor)]).toEqual([[], bad.map(() => ['crd-rule'])]);
});

test.each(TRANSITION_CASES)('the rule $rule judges a value that is new or changed', ({ schema, changes }) => {
  const { v1 } = transitionsOf(diskCrd(map({ it: schema })));
  for (const [old, it, isAccepted] of changes) {
    for (const before of old === undefined ? [undefined, disk({})] : [disk({ it: old })]) {
      expect([old, it, brokenTransitions(before, disk({ it }), v1).length === 0]).toEqual([old, it, isAccepted]);
    }
  }
});

test('a rule on the name waits for the server only if the server makes up the name', () => {
  const crd = diskCrd(map({}));
  Object.assign(
    crd.spec.versions[0].schema.openAPIV3Schema,
    rules("has(self.metadata.name) && self.metadata.name != 'a'"),
  );
  const broken = (metadata) => errorsIn([crd, { ...disk({}), metadata }]).filter(({ id }) => id === 'crd-rule');
  expect([broken({ name: 'a' }).length, broken({ generateName: 'a' }).length]).toEqual([1, 0]);
});
