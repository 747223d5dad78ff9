import { describeCheck, sample } from './cases';
import { errorsIn, errorsInStages, stageOf } from './verdict';

const long = (length) => 'a'.repeat(length);
const hook = { 'argocd.argoproj.io/hook': 'Sync' };

describeCheck('name', [
  ['Deployment', { 'metadata.name': 'myShop' }, 'such as "my-shop"'],
  ['Deployment', { 'metadata.name': undefined }, 'metadata.name is required'],
  ['Deployment', { 'metadata.namespace': 'a.b' }, 'metadata.namespace'],
  ['CronJob', { 'metadata.name': long(53) }, 'has 53 characters; shorten it to 52'],
  ['StatefulSet', { 'metadata.name': long(53) }, 'shorten it to 52'],
  ['Job', { 'metadata.name': long(64) }, 'shorten it to 63'],
  ['Service', { 'metadata.name': '2nd' }, 'starts with a digit'],
  ['BuildConfig', { 'metadata.name': long(254) }, 'shorten it to 253'],
  ['ImageStream', { 'metadata.name': 'Nginx' }, 'is not valid'],
  ['ConfigMap', { 'metadata.finalizers': ['keep'] }, 'needs a domain'],
  ['CronJob', { 'metadata.name': long(52) }],
  ['Deployment', { 'metadata.name': `${long(100)}.b` }],
  ['Role', { 'metadata.name': 'system:Reader' }],
  ['ImageStream', { 'metadata.name': 'my_app' }],
  ['Application', { 'metadata.finalizers': ['resources-finalizer.argocd.argoproj.io'] }],
]);

describeCheck('generate-name', [
  ['Job', { metadata: { generateName: 'migrate-' } }, 'make it an Argo CD hook'],
  ['Job', { metadata: { generateName: 'migrate-', annotations: hook } }],
]);

describeCheck('label', [
  ['Service', { 'metadata.labels.version': '1.0+build' }, 'metadata.labels.version "1.0+build" is no label value'],
  ['Deployment', { 'spec.template.metadata.labels.app': long(64) }, 'shorten it to 63'],
  ['Service', { 'metadata.annotations': { 'a/b/c': '' } }, 'metadata.annotations["a/b/c"] has a bad key'],
  ['PodDisruptionBudget', { 'spec.selector.matchExpressions': [{ key: 'a', operator: 'In' }] }, 'needs a value for In'],
  [
    'ConfigMap',
    {
      kind: 'Namespace',
      data: undefined,
      binaryData: undefined,
      'metadata.labels': { 'pod-security.kubernetes.io/enforce': 'strict' },
    },
    'write "restricted" or',
  ],
  [
    'Service',
    {
      'metadata.labels': { constructor: '', 'example.com/A_b': 'C.d' },
      'metadata.annotations': { 'Example.com/a': '!' },
    },
  ],
]);

describeCheck('selector', [
  [
    'Deployment',
    { 'spec.template.metadata.labels.app': 'cart' },
    'wants app=shop, and the template\'s pods have "cart"',
  ],
  ['DaemonSet', { 'spec.selector': {} }, 'is empty'],
  ['StatefulSet', { 'spec.selector.matchLabels': { constructor: 'a' } }, 'lack that label'],
  ['Deployment', { 'spec.selector.matchExpressions': [{ key: 'tier', operator: 'DoesNotExist' }] }, 'do not meet'],
  ['Deployment', { 'spec.selector': { matchExpressions: [{ key: 'tier', operator: 'NotIn', values: ['db'] }] } }],
]);

describeCheck('host', [
  ['Ingress', { 'spec.rules.0.host': 'https://Shop.example.com/' }, 'write "shop.example.com"'],
  ['Ingress', { 'spec.rules.0.host': '10.0.0.1' }, 'is an IP address'],
  ['Route', { 'spec.host': 'https://shop.example.test' }, 'write "shop.example.test"'],
  ['Route', { 'spec.host': `${long(64)}.example.test` }, 'shorten it to 63'],
  ['Route', { 'metadata.name': long(35), 'metadata.namespace': long(30) }, 'give a host'],
  ['Route', { 'metadata.name': long(35), 'metadata.namespace': long(30), 'spec.host': 'a.test' }],
  ['Route', { 'metadata.name': long(35), 'metadata.namespace': long(27) }],
  ['Ingress', { 'spec.rules.0.host': '*.example.com' }],
]);

describeCheck('too-large', [
  ['ConfigMap', { 'data.dashboard': 'é'.repeat(600 * 1024) }, 'its data take 1201 KiB, and the limit is 1024 KiB'],
  ['Service', { 'metadata.annotations.notes': long(256 * 1024) }, 'its annotations take'],
  ['Deployment', { 'api.args': [long(1600 * 1024)] }, 'the limit is 1536 KiB'],
  ['ConfigMap', { 'data.dashboard': long(300 * 1024) }],
  ['Secret', { 'data.file': long(1300 * 1024) }],
]);

describeCheck(
  'platform',
  [
    ['Route', {}, "set platform: 'openshift'"],
    ['Route', { apiVersion: 'serving.knative.dev/v1' }],
  ],
  { platform: 'kubernetes' },
);

describeCheck('project-request', [
  ['Role', { apiVersion: 'project.openshift.io/v1', kind: 'ProjectRequest' }, 'use the Project construct'],
  ['Role', { apiVersion: 'project.openshift.io/v1', kind: 'Project', rules: undefined }],
]);

describe('duplicate', () => {
  const inTwoStages = (a, b) =>
    errorsInStages([
      stageOf([sample('Service')], { cluster: a }),
      stageOf([sample('Service')], { name: 'prod', cluster: b }),
    ]);

  test('an object that a stage defines twice is refused, with the other place', () => {
    expect(errorsIn([sample('Service'), sample('Service')])).toMatchObject([
      { id: 'duplicate', message: 'it is also defined at dev/shop; rename or remove one' },
    ]);
  });

  test('namesakes of another kind, group or namespace are different objects', () => {
    const others = [{ apiVersion: 'serving.knative.dev/v1' }, { 'metadata.namespace': 'cart' }];
    expect(
      errorsIn([sample('Service'), sample('Deployment'), ...others.map((edits) => sample('Service', edits))]),
    ).toEqual([]);
  });

  test.each(['server', 'name', 'context'])('stages with the same cluster %s cannot both define an object', (field) => {
    expect(inTwoStages({ [field]: 'a' }, { [field]: 'a' })).toMatchObject([
      { message: expect.stringContaining('on the same cluster') },
    ]);
    expect(inTwoStages({ [field]: 'a' }, { [field]: 'b' })).toEqual([]);
  });

  test('stages that may each have their own Argo CD are not taken to share a cluster', () => {
    expect(inTwoStages({}, {})).toEqual([]);
    expect(inTwoStages({ name: 'in-cluster' }, { name: 'in-cluster' })).toEqual([]);
  });
});
