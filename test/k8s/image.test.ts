import { isMovingTag, parseImage } from '../../src/k8s/image';

const digest = `sha256:${'ab'.repeat(32)}`;

test.each([
  ['nginx', { repository: 'nginx' }],
  ['nginx:5000', { repository: 'nginx', tag: '5000' }],
  ['localhost:5000/a__b/c--d', { repository: 'localhost:5000/a__b/c--d' }],
  ['Registry.Example.com/a:V1_x', { repository: 'Registry.Example.com/a', tag: 'V1_x' }],
  ['[::1]:5000/a:1', { repository: '[::1]:5000/a', tag: '1' }],
  [`a/b:1@${digest}`, { repository: 'a/b', tag: '1', digest }],
])('%s is read', (text, parts) => {
  expect(parseImage(text)).toStrictEqual(parts);
});

test.each([
  '',
  'Nginx',
  'a/B',
  'a:',
  'a:1+2',
  'a:1:2',
  'a//b',
  ' a',
  'https://a.test/b',
  'a@sha256:abc',
  `${'a-'.repeat(200)}!`,
])('%j is no image', (text) => {
  expect(parseImage(text)).toBeUndefined();
});

test('a tag moves if it is a word such as latest, and not if it holds a version', () => {
  expect(
    [undefined, 'latest', 'main', 'stable-alpine', '1.2-SNAPSHOT', '9-latest'].filter((tag) => !isMovingTag(tag)),
  ).toEqual([]);
  expect(['1.27', 'v2', 'main-4471e20', 'deadbeef', '7-alpine'].filter(isMovingTag)).toEqual([]);
});
