import { batchesOf, stepsOf } from '../../src/model/steps';

const object = (kind, name, { wave = undefined, hook = undefined, ...rest } = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: {
    name,
    namespace: ['Namespace', 'CustomResourceDefinition'].includes(kind) ? undefined : 'shop',
    annotations: { 'argocd.argoproj.io/sync-wave': wave?.toString(), 'argocd.argoproj.io/hook': hook },
  },
  ...rest,
});
const outline = (manifests) =>
  stepsOf(manifests, ['PreSync', 'Sync', 'PostSync']).map(({ phase, wave, manifests }) =>
    [
      phase,
      wave,
      ...batchesOf(manifests)
        .flat()
        .map(({ metadata }) => metadata.name),
    ].join(' '),
  );

test('orders by phase, then wave as a number, then kind', () => {
  const manifests = [
    object('Job', 'both', { hook: 'PostSync, PreSync', wave: 5 }),
    object('Job', 'skipped', { hook: 'Skip' }),
    object('Deployment', 'web'),
    object('Secret', 'key'),
    object('Job', 'second', { wave: -2 }),
    object('Job', 'first', { wave: -10 }),
  ];
  expect(outline(manifests)).toEqual([
    'PreSync 5 both',
    'Sync -10 first',
    'Sync -2 second',
    'Sync 0 key web',
    'PostSync 5 both',
  ]);
});

test('a namespace and a definition move up to their first user', () => {
  const spec = { group: 'example.test', names: { kind: 'Widget' } };
  const manifests = [
    object('Namespace', 'shop'),
    object('CustomResourceDefinition', 'widgets', { apiVersion: 'apiextensions.k8s.io/v1', spec }),
    object('Widget', 'one', { apiVersion: 'example.test/v1', wave: -1 }),
    object('Job', 'early', { hook: 'PreSync' }),
  ];
  expect(outline(manifests)).toEqual(['PreSync 0 shop early', 'Sync -1 widgets one']);
});
