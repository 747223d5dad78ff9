import { keepForeignFields, parseJqPath } from '../../src/deploy/foreign-fields';
import { argoCdMarksOf, fieldsTakenOver, ownersAfter } from '../../src/deploy/ownership';
import { ObjectIndex } from '../../src/model/object-index';

const deployment = (metadata = {}, spec = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', namespace: 'n', ...metadata },
  spec,
});
const stackWith = (more = {}) => ({
  name: 'shop',
  namespace: 'n',
  dependsOn: [],
  dependencies: [],
  manifests: [],
  ...more,
});
const stage = { name: 'dev', platform: 'kubernetes', production: false, cluster: {}, stacks: [stackWith()] } as const;

test.each([
  [{ annotations: { 'argocd.argoproj.io/tracking-id': 'app:apps/Deployment:n/web' } }, true],
  [{ annotations: { 'argocd.argoproj.io/tracking-id': 'app:example.test/Widget:n/web' } }, false],
  [{ labels: { 'argocd.argoproj.io/instance': 'app' } }, true],
  [{ labels: { 'app.kubernetes.io/instance': 'shop-dev' } }, true],
  [{ labels: { 'app.kubernetes.io/instance': 'redis' } }, false],
  [{ managedFields: [{ manager: 'argocd-controller', operation: 'Update' }] }, true],
  [{ managedFields: [{ manager: 'kubectl', operation: 'Apply' }] }, false],
])("an object with %j is Argo CD's: %s", (metadata, managed) => {
  expect(argoCdMarksOf(deployment(metadata), stage) !== undefined).toBe(managed);
});

test('a stack displaces the stacks of its own stage as owner, and no others', () => {
  const live = deployment({ annotations: { 'cdk8s-stages/deployed-by': 'dev/old,dev2/shop' } });
  expect(ownersAfter('dev/shop', live)).toBe('dev/shop,dev2/shop');
});

test("takes over the fields of earlier applies, and leaves a controller's", () => {
  const owner = (manager, operation, fieldsV1) => ({ manager, operation, fieldsV1 });
  const controller = owner('autoscaler', 'Update', { 'f:spec': { 'f:replicas': {} } });
  const ours = owner('cdk8s-stages', 'Apply', { 'f:spec': { 'f:a': {} } });
  const managedFields = [
    ours,
    owner('kubectl-client-side-apply', 'Update', { 'f:spec': { 'f:a': { 'f:b': {} }, 'f:c': {} } }),
    controller,
  ];
  expect(fieldsTakenOver(deployment({ managedFields }))).toEqual([
    expect.objectContaining(owner('cdk8s-stages', 'Apply', { 'f:spec': { 'f:a': { '.': {}, 'f:b': {} }, 'f:c': {} } })),
    controller,
  ]);
  expect(fieldsTakenOver(deployment({ managedFields: [ours, controller] }))).toBeUndefined();
});

describe('fields that others own', () => {
  const withImages = (images, metadata = {}) =>
    deployment(metadata, {
      replicas: images.length,
      template: { spec: { containers: images.map((image) => ({ name: image[0], image })) } },
    });
  const kept = (manifest, live, stack, warn = jest.fn()) => {
    keepForeignFields(manifest, live, { stack, model: new ObjectIndex([]) }, warn);
    return [manifest.spec.replicas, ...manifest.spec.template.spec.containers.map(({ image }) => image)];
  };
  const ignoring = (rule, syncOptions = ['RespectIgnoreDifferences=true']) =>
    stackWith({
      application: {
        spec: { syncPolicy: { syncOptions }, ignoreDifferences: [{ group: 'apps', kind: '*', ...rule }] },
      },
    });
  const live = withImages(['c:live', 'b:live', 'a:live']);

  test("a trigger's image is found by its container's name, wherever that stands", () => {
    const triggers = JSON.stringify([{ fieldPath: 'spec.template.spec.containers[?(@.name=="a")].image' }]);
    const manifest = withImages(['a:1', 'b:1'], { annotations: { 'image.openshift.io/triggers': triggers } });
    expect(kept(manifest, live, stackWith())).toEqual([2, 'a:live', 'b:1']);
  });

  test('ignoreDifferences counts only where Argo CD would respect it in a sync', () => {
    const rule = { jsonPointers: ['/spec/replicas'], jqPathExpressions: ['.spec.template.spec.containers[].image'] };
    expect(kept(withImages(['a:1', 'z:1']), live, ignoring(rule))).toEqual([3, 'a:live', 'z:1']);
    expect(kept(withImages(['a:1']), live, ignoring(rule, []))).toEqual([1, 'a:1']);
    expect(kept(withImages(['a:1']), live, ignoring({ ...rule, name: 'other' }))).toEqual([1, 'a:1']);
  });

  test('a jq expression that is more than a path is named in a warning', () => {
    const warn = jest.fn();
    expect(kept(withImages(['a:1']), live, ignoring({ jqPathExpressions: ['.spec | keys'] }), warn)).toEqual([
      1,
      'a:1',
    ]);
    expect(warn).toHaveBeenCalledWith(expect.stringContaining('".spec | keys"'));
    expect(parseJqPath('.metadata.labels["a.b/c"]')).toEqual(['metadata', 'labels', 'a.b/c']);
  });
});
