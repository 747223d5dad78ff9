import { parseQuantity, sameQuantity } from '../../src/k8s/quantity';

test.each([
  ['250m', 0.25],
  ['1.5Gi', 1.5 * 2 ** 30],
  ['1G', 1e9],
  ['1E', 1e18],
  ['1E3', 1000],
  ['-.5', -0.5],
  ['+2.', 2],
  [0.1, 0.1],
  [1e-7, 1e-7],
  ['0.1n', 1e-9],
])('%j is %d', (value, amount) => {
  expect(parseQuantity(value)).toBe(amount);
});

test.each(['', 'Mi', '256MB', '1K', '1gi', '1 Gi', '1e', '0x10', '1,5', NaN, null, true, {}])(
  '%j is no quantity',
  (value) => {
    expect(parseQuantity(value)).toBeUndefined();
  },
);

test('equality is exact, beyond what a float holds', () => {
  expect(sameQuantity('1Gi', '1024Mi')).toBe(true);
  expect(sameQuantity(0.3, '300m')).toBe(true);
  expect(sameQuantity('9007199254740993', '9007199254740992')).toBe(false);
  expect(sameQuantity('lots', 'lots')).toBe(false);
});

test('a huge exponent is read without computing its power', () => {
  expect(parseQuantity('1e999999999')).toBeGreaterThan(2 ** 63);
});
