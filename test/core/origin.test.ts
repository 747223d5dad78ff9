import * as path from 'node:path';
import { firstUserLine } from '../../src/core/origin';

const traceOf = (...files) => ['Error', ...files.map((file) => `    at make (${path.resolve(file)}:7:3)`)].join('\n');

test.each([
  [['node_modules/blog/index.js', 'stacks/app.ts'], 'stacks/app.ts:7'],
  [['../blog/lib/index.js', 'stacks/app.ts'], 'stacks/app.ts:7'],
  [['../stacks/shop.ts', 'stacks/app.ts'], '../stacks/shop.ts:7'],
  [['../main.js'], '../main.js:7'],
])('of the frames %j, the line of the user is %s', (files, line) => {
  expect(firstUserLine(traceOf(...files))).toBe(line);
});
