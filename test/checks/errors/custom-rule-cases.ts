// CEL rules with the API server's verdicts. test/cluster/custom-verdicts.test.ts holds each to the real one.
import { rules } from './custom-samples';

const text = { type: 'string', maxLength: 40 };
const [whole, float] = [{ type: 'integer' }, { type: 'number' }];
const list = { type: 'array', maxItems: 5, items: text };
const labels = { type: 'object', maxProperties: 5, additionalProperties: { ...text, nullable: true } };
const object = (properties) => ({ type: 'object', properties });

const on = (type, rule: string, good: unknown[], bad: unknown[] = []) => ({
  rule,
  schema: { ...type, ...rules(rule) },
  good,
  bad,
});

/** The server accepts each `good` value, and refuses each `bad` one. */
export const RULE_CASES = [
  on(text, "self.substring(1) == 'b'", ['😀b', 'éb'], ['ac', '']),
  on(text, "self.charAt(1) == 'b'", ['😀b'], ['ac']),
  on(text, "self.indexOf('b') == 1 && self.lastIndexOf('b') == 1", ['😀b'], ['ba']),
  on(text, "self.indexOf('', 1) == 1", ['a']),
  on(text, "self.split('').size() == 2", ['😀b'], ['abc']),
  on(text, "self.split('', 2)[1] == 'bc'", ['😀bc'], ['ab']),
  on(text, "self.split('/')[1] == 'b'", ['😀/b'], ['😀/c', 'a']),
  on(text, "self.replace('', '-') == '-a-b-'", ['ab']),
  on(text, "self.replace('a', 'b', -1) == 'bb'", ['aa']),
  on(text, "self.replace('a', 'b') == 'bb'", ['aa'], ['ac']),
  on(text, 'duration(self).getMilliseconds() >= 1000', ['2s']),
  on(text, 'duration(self).getHours() < 2', ['90m', '5\u03BCs'], ['120m', '1d']),
  on(text, "string(duration(self)) == '1.5s'", ['1500ms']),
  on(text, "timestamp(self) > timestamp('2030-01-01T00:00:00Z')", ['2031-01-01T00:00:00.0123456789Z'], ['soon']),
  on(text, 'int(self) > 0', ['+5'], ['five', '9223372036854775808']),
  on(text, 'double(self) > 1.0', ['inf', '2'], ['0.5']),
  on(float, "string(self) == '1e+06'", [1e6]),
  on(whole, "string(self) == '1000000'", [1e6], [1]),
  on(whole, 'timestamp(self).getFullYear() == 2033', [2e9]),
  on(whole, '10 / self > 1 && 10 % self == 0', [5], [0]),
  on(whole, 'self * self * self > 0', [2], [2e9]),
  on(list, "self[1] == 'b'", [['a', 'b']], [['a']]),
  on(list, 'self.all(each, int(each) > 0)', [['1']], [['1', 'x', 'y']]),
  on(labels, "has(self.c) && 'c' in self", [{ c: null }], [{ d: 'x' }]),
  on(labels, "self.a__dash__b == 'x'", [{ a__dash__b: 'x' }], [{ 'a-b': 'x' }]),
  on(labels, '!has(self.__in__)', [{ in: 'x' }], [{ __in__: 'x' }]),
  on(object({ a: { ...text, nullable: true } }), '!has(self.a)', [{ a: null }], [{ a: 'x' }]),
  on(object({ namespace: text }), 'self.__namespace__ == self.namespace', [{ namespace: 'x' }], [{}]),
  on(object({ name: text }), "self.name != ''", [{ name: 'x' }], [{}]),
  on(object({ a: text, b: text }), "self.a == 'x' || self.b.charAt(1) == 'b' || self.a == 'y'", [{ b: '😀b' }], [{}]),
];

const optional = (type, rule: string, ...changes: [old: unknown, value: unknown, isAccepted: boolean][]) => ({
  rule,
  schema: { ...type, ...rules({ rule, optionalOldSelf: true }) },
  changes,
});

/** With no `old`, the verdict is that of a new object, and that of an update which adds the field. */
export const TRANSITION_CASES = [
  optional(
    whole,
    'oldSelf.hasValue() ? self >= oldSelf.value() : self == 1',
    [undefined, 1, true],
    [undefined, 2, false],
    [1, 2, true],
    [1, 0, false],
  ),
  optional(
    whole,
    'self <= oldSelf.orValue(0) + 1',
    [undefined, 1, true],
    [undefined, 2, false],
    [1, 2, true],
    [1, 3, false],
  ),
  optional(
    object({ 'a-b': text }),
    '!has(self.a__dash__b) || oldSelf.hasValue() && !has(oldSelf.value().a__dash__b)',
    [undefined, { 'a-b': 'x' }, false],
    [{}, { 'a-b': 'x' }, true],
  ),
  optional(object({ a: text }), "!oldSelf.hasValue() || oldSelf.a.orValue('') == self.a", [
    { a: 'x' },
    { a: 'x' },
    true,
  ]),
];
