import { laterStacksOf, runStacks } from '../../src/deploy/schedule';
import { earlierStacksOf } from '../../src/model/stack-order';

async function orderBy(follows, stacks) {
  const after = follows({ stacks: stacks.map((stack) => ({ dependsOn: [], ...stack })) });
  const ran = [];
  const jobs = stacks.map(({ name }) => ({ name, after: after.get(name) ?? [], run: async () => ran.push(name) }));
  await runStacks({ reporter: { emit() {} } } as never, jobs);
  return ran;
}

test('a stack is deployed after the one whose kinds it uses, and destroyed before it', async () => {
  const stacks = [{ name: 'db', usesKindsOf: ['operator'] }, { name: 'operator' }, { name: 'shop', dependsOn: ['db'] }];
  expect(await orderBy(earlierStacksOf, stacks)).toEqual(['operator', 'db', 'shop']);
  expect(await orderBy(laterStacksOf, stacks)).toEqual(['shop', 'db', 'operator']);
});

test("two stacks that use each other's kinds run side by side", async () => {
  const stacks = [
    { name: 'a', usesKindsOf: ['b'] },
    { name: 'b', usesKindsOf: ['a'] },
  ];
  expect(await orderBy(earlierStacksOf, stacks)).toEqual(['a', 'b']);
  expect(await orderBy(laterStacksOf, stacks)).toEqual(['a', 'b']);
});
