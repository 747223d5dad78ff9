import fc from 'fast-check';
import { changesIn, plannedVerdict } from './changes';

test.each(changesIn('shop'))('$title: $verdict', (change) => {
  expect(plannedVerdict(change)).toBe(change.verdict);
});

test('an object that lacks a field, or has the wrong type there, still gets a plan', () => {
  const pathsIn = (value, path = []) =>
    value && typeof value === 'object' && path.length < 3
      ? Object.keys(value).flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])])
      : [];
  const faulty = (manifest, path, value) => {
    const copy = JSON.parse(JSON.stringify(manifest));
    path.slice(0, -1).reduce((parent, key) => parent[key], copy)[path.at(-1)] = value;
    return JSON.parse(JSON.stringify(copy));
  };
  const property = fc.property(
    fc.constantFrom(...changesIn('shop')),
    fc.constantFrom('before', 'after'),
    fc.nat(),
    fc.constantFrom(undefined, null, 5, 'text', [], {}),
    (change, side, at, value) => {
      // The readers refuse an object without these.
      const paths = pathsIn(change[side]).filter(([field]) => !['apiVersion', 'kind', 'metadata'].includes(field));
      expect(() =>
        plannedVerdict({ ...change, [side]: faulty(change[side], paths[at % paths.length], value) }),
      ).not.toThrow();
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});
