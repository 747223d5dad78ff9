import { compareStage } from '../../src/convert/compare';
import { configMap, object } from './support';

const OPTIONS = 'argocd.argoproj.io/sync-options';
const WAVE = 'argocd.argoproj.io/sync-wave';
const annotated = (annotations) => object('v1', 'ConfigMap', 'a', {}, { annotations });
const kinds = (input, output) => compareStage(input, output).map(({ kind }) => kind);

test.each([
  [undefined, { [WAVE]: '-1', [OPTIONS]: 'Prune=false,Delete=false' }],
  [{}, { [WAVE]: '-1' }],
  [{ [OPTIONS]: 'Replace=true' }, { [OPTIONS]: 'Replace=true,Prune=false' }],
])('the annotations %j may become %j', (before, after) => {
  expect(kinds([annotated(before)], [annotated(after)])).toEqual([]);
});

test.each([
  [undefined, { note: 'x' }],
  [undefined, {}],
  [undefined, { [OPTIONS]: 'Replace=true' }],
  [{ [WAVE]: '1' }, { [WAVE]: '2' }],
  [{ [OPTIONS]: 'Replace=true' }, { [OPTIONS]: 'Prune=false' }],
  [{ note: null }, {}],
])('the annotations %j may not become %j', (before, after) => {
  expect(kinds([annotated(before)], [annotated(after)])).toEqual(['changed']);
});

test('an object in another namespace is another object', () => {
  expect(kinds([configMap('a', {})], [object('v1', 'ConfigMap', 'a', { data: {} }, { namespace: 'b' })])).toEqual([
    'missing',
    'added',
  ]);
});
