import fc from 'fast-check';
import { canonicalJson } from '../../src/base/data';
import { diffManifests } from '../../src/k8s/diff';
import { HIDDEN } from '../../src/k8s/secrets';

const object = (content, kind = 'Thing') => ({ apiVersion: 'v1', kind, metadata: { name: 'x' }, ...content });
const diff = (before, after, kind?) => diffManifests(object(before, kind), object(after, kind));
const named = (...names) => names.map((name) => ({ name }));

test('items are matched by name, so an insertion is one change', () => {
  expect(diff({ env: named('A', 'B') }, { env: named('NEW', 'A', 'B') })).toEqual([
    { path: 'env[NEW]', after: { name: 'NEW' } },
  ]);
  expect(diff({}, { env: named('A') })).toEqual([{ path: 'env[A]', after: { name: 'A' } }]);
});

test('mounts go by path, and ports without a name by number', () => {
  const side = (readOnly, targetPort) => ({
    volumeMounts: [
      { name: 'v', mountPath: '/a' },
      { name: 'v', mountPath: '/b', readOnly },
    ],
    ports: [
      { port: 53, protocol: 'UDP' },
      { port: 53, targetPort },
    ],
  });
  expect(diff(side(true, 1), side(false, 2)).map(({ path }) => path)).toEqual([
    'volumeMounts[/b].readOnly',
    'ports[53/TCP].targetPort',
  ]);
});

test("another order is a change, but not among a Service's ports", () => {
  const [before, after] = [{ spec: { ports: named('a', 'b') } }, { spec: { ports: named('b', 'a') } }];
  expect(diff(before, after)).toEqual([{ path: 'spec.ports[*]', before: ['a', 'b'], after: ['b', 'a'] }]);
  expect(diff(before, after, 'Service')).toEqual([]);
});

test('a name that is there twice hides no change', () => {
  const env = (value) => ({
    env: [
      { name: 'A', value: '1' },
      { name: 'A', value },
    ],
  });
  expect(diff(env('2'), env('3'))).toEqual([{ path: 'env[1].value', before: '2', after: '3' }]);
});

test('keys are data', () => {
  const data = JSON.parse('{"__proto__": "a", "constructor": "b", "x.y/z": "c"}');
  expect(diff({}, { data }).map(({ path }) => path)).toEqual(['data.__proto__', 'data.constructor', 'data["x.y/z"]']);
});

test.each([
  ['its data', (value) => ({ data: { key: value } }), 'Secret'],
  ['its stringData', (value) => ({ stringData: { key: value } }), 'Secret'],
  ['data that is no map', (value) => ({ data: [value] }), 'Secret'],
  [
    'the last applied state',
    (value) => ({ metadata: { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': value } } }),
    'Secret',
  ],
  ['a Secret within another object', (value) => ({ objects: [{ kind: 'Secret', data: { key: value } }] }), 'Template'],
  ["a Route's private key", (value) => ({ spec: { tls: { key: value } } }), 'Route'],
])('a secret in %s is compared, and never shown', (_, content, kind) => {
  const [old, fresh] = [content('hunter2'), content('hunter3')];
  for (const changes of [diff(old, fresh, kind), diff({}, fresh, kind), diff(old, {}, kind)]) {
    expect(JSON.stringify(changes)).toContain(HIDDEN);
    expect(JSON.stringify(changes)).not.toContain('hunter');
  }
  expect(diff(old, content('hunter2'), kind)).toEqual([]);
});

test('there are changes exactly if the objects differ', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 'a', 'b', 0),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('name', 'data'), tie('value')),
    ),
  }));
  const property = fc.property(value, value, (a, b) => {
    expect(diff({ data: a }, { data: b }).length > 0).toBe(canonicalJson(a) !== canonicalJson(b));
    expect(diff({ data: a }, {})).not.toEqual([]);
    expect(diff({ data: a }, { data: JSON.parse(JSON.stringify(a)) })).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
