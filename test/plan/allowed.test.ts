import { withoutAllowed } from '../../src/plan/allowed';
import type { Plan } from '../../src/plan/report';

const known = ['dev', 'prod'].map((name) => ({ name, stacks: [{ name: 'shop' }, { name: 'blog' }] }));
const DANGERS = [
  'refused prod/shop web',
  'stalled prod/shop web',
  'orphaned prod/shop web',
  'outage prod/shop web',
  'outage prod/shop api',
  'deleted prod/shop web',
  'deleted prod/blog posts',
  'deleted dev/shop web',
];
const plan = {
  stacks: [{ stage: 'prod', stack: 'appproject.team' }],
  dangers: DANGERS.map((text) => {
    const [type, stage, stack, name] = text.split(/[ /]/);
    return { type, stage, stack, name, kind: 'Deployment', message: text };
  }),
} as unknown as Plan;
const allow = (...scopes) => withoutAllowed(plan, { allowDelete: scopes }, known as never);

test.each([
  [['prod/shop'], ['outage prod/shop web', 'deleted prod/shop web']],
  [['prod'], ['outage prod/shop web', 'deleted prod/shop web', 'deleted prod/blog posts']],
  [
    ['prod/blog', 'dev'],
    ['deleted prod/blog posts', 'deleted dev/shop web'],
  ],
  [['dev/blog', 'prod/appproject.team'], []],
])('%j clears the deletions there and their outages, and nothing else', (scopes, cleared) => {
  const { allowed, dangers } = allow(...scopes);
  expect(allowed.map(({ message }) => message)).toEqual(cleared);
  expect(dangers.map(({ message }) => message)).toEqual(DANGERS.filter((text) => !cleared.includes(text)));
});

test.each([
  ['prd', 'did you mean "prod"?'],
  ['prod/shp', 'did you mean "shop"?'],
  ['prod/shop/web', 'takes STAGE or STAGE/STACK'],
  ['', 'takes STAGE or STAGE/STACK'],
])('"%s" is a mistake', (scope, message) => expect(() => allow(scope)).toThrow(message));

test('--allow-outage clears the outages there, and no deletion', () => {
  const { allowed } = withoutAllowed(plan, { allowOutage: ['prod/shop'] }, known as never);
  expect(allowed.map(({ message }) => message)).toEqual(['outage prod/shop web', 'outage prod/shop api']);
  expect(() => withoutAllowed(plan, { allowOutage: ['a/b/c'] }, known as never)).toThrow('--allow-outage takes');
});
