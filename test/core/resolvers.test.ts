import { Lazy } from 'cdk8s';
import { App, EnvStage, Stack, Worker } from '../../src';
import { image } from '../support/stacks';

const replacing = (from, to) => (context) => context.value === from && context.replaceValue(to);

function appWith(resolve, props = {}) {
  const app = new App({
    argoCd: { repoUrl: 'https://git.example.com/a/infra.git' },
    resolvers: [{ resolve }],
    ...props,
  });
  const stage = new EnvStage(app, 'dev', { labels: { team: 'TEAM' } });
  const db = new Stack(stage, 'db');
  const shop = new Stack(stage, 'shop', { dependsOn: [db] });
  for (const stack of [db, shop]) new Worker(stack, 'app', { image });
  return { app, shop };
}
const applicationOf = (app) => app.render().objects.find(({ file }) => /^app.*shop/.test(file)).manifest;

test('resolvers see Applications and hooks, and leave the tree as it was', () => {
  const { app } = appWith(replacing('TEAM', 'pay'));
  const before = app.node.findAll().length;
  const { objects, findings } = app.render();
  expect(objects.map(({ manifest }) => manifest.kind)).toEqual(expect.arrayContaining(['Application', 'Job']));
  expect(new Set(objects.map(({ manifest }) => manifest.metadata.labels.team))).toEqual(new Set(['pay']));
  expect(findings).toEqual([]);
  expect(app.node.findAll()).toHaveLength(before);
});

test("a resolver finds an Application's stack, and a patch may hold a Lazy", () => {
  const { app, shop } = appWith(
    (context) => context.value === 'STACK' && context.replaceValue(Stack.of(context.obj).name),
  );
  shop.patchApplication(({ metadata }) => void (metadata.annotations = { a: Lazy.any({ produce: () => 'STACK' }) }));
  expect(applicationOf(app).metadata.annotations).toEqual({ a: 'shop' });
});

describe('a resolver that would rename an Application', () => {
  const rename = (context) => context.key.join() === 'metadata,name' && replacing('shop-dev', 'store')(context);

  test('is a warning, and renames nothing', () => {
    const { app } = appWith(rename);
    expect(applicationOf(app).metadata.name).toBe('shop-dev');
    expect(app.render().findings).toMatchObject([
      { check: 'unresolved', message: expect.stringContaining('metadata.name') },
    ]);
  });

  test.each([
    ['skips it', (context) => context.obj.kind !== 'Application' && rename(context), []],
    [
      'follows a transform',
      rename,
      [({ metadata }) => void (metadata.name === 'shop-dev' && (metadata.name = 'store'))],
    ],
  ])('is no warning if it %s', (_, resolve, transforms) => {
    expect(appWith(resolve, { transforms }).app.render().findings).toEqual([]);
  });
});

test('a resolver that throws on an Application does not fail the synth', () => {
  const { app } = appWith(({ obj }) => obj.kind === 'Application' && JSON.parse(''));
  expect(new Set(app.render().findings.map(({ check }) => check))).toEqual(new Set(['unresolved']));
});
