import { neverFires, parseCron } from '../../src/k8s/cron';

test('a schedule gives the values of each field', () => {
  const { schedule } = parseCron('*/20 22/1,3 ? jan-MAR/2 Mon-Fri') as never;
  expect(schedule).toMatchObject({
    minutes: new Set([0, 20, 40]),
    hours: new Set([22, 23, 3]),
    months: new Set([1, 3]),
    weekdays: new Set([1, 2, 3, 4, 5]),
    eitherDay: false,
  });
});

test('a shorthand is the schedule that it stands for, and @every is an interval', () => {
  expect(parseCron('@weekly')).toEqual(parseCron('0 0 * * SUN'));
  expect(parseCron('@every 1h30m')).toEqual({ every: '1h30m' });
});

test.each([
  ['TZ=Europe/Oslo 15 4 * * *', 'write "15 4 * * *" and timeZone: "Europe/Oslo"'],
  ['CRON_TZ=UTC 0 0 * * *', 'timeZone: "UTC"'],
  ['0 9 * * 7', 'write Sunday as 0 or SUN'],
  ['0 0 9 * * *', 'write "0 9 * * *"'],
  ['0 0 L * *', 'Kubernetes has no L, W, H or #'],
  ['0 22-2 * * *', 'write "22-23,0-2"'],
  ['60 * * * *', 'outside 0-59'],
  ['*/0 * * * *', 'at least 1'],
  ['@reboot', '@hourly'],
  ['@every 1d', 'a duration'],
  ['', 'has 0'],
])('%j is refused, with the fix', (text, fix) => {
  expect(parseCron(text)).toEqual({ problem: expect.stringContaining(fix) });
});

test.each([
  ['0 0 30 2 *', true],
  ['0 0 31 4,6,9,11 *', true],
  ['0 0 31 2 */1', true],
  [', * * * *', true],
  ['0 0 29 2 *', false],
  ['0 0 31 2 MON', false],
  ['0 0 31 2 */2', false],
  ['@every 1h', false],
  ['nonsense', false],
])('whether %j never fires is %s', (text, never) => {
  expect(neverFires(text)).toBe(never);
});
