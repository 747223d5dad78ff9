import { changesIn, plannedVerdict } from './changes';

test.each(changesIn('shop'))('$title: $verdict', (change) => {
  expect(plannedVerdict(change)).toBe(change.verdict);
});
