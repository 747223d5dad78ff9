import { ApiObject, JsonPatch, Lazy } from 'cdk8s';
import { App, EnvStage, Resource, Stack, WebApp } from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { findingsOf, image } from '../support/stacks';

const widget = (fields) => ({ apiVersion: 'example.com/v1', kind: 'Widget', ...fields });

test("it is named by its id, gains the stack's namespace and labels, and keeps empty values and nulls", () => {
  const stack = testStack({ labels: { team: 'pay', tier: 'a' } });
  const spec = { podSelector: {}, allow: [{}], deny: [], class: '', zero: 0, no: false, flag: null };
  new Resource(stack, 'a', widget({ metadata: { labels: { tier: 'b', constructor: 'c' } }, spec }));
  expect(manifestOf(stack, 'Widget', 'a')).toEqual(
    widget({
      metadata: { name: 'a', namespace: 'test-test', labels: { team: 'pay', tier: 'b', constructor: 'c' } },
      spec,
    }),
  );
});

test('a cluster-wide object has no namespace, and one with generateName no name, whoever made it', () => {
  const stack = testStack();
  new Resource(stack, 'ours', { apiVersion: 'v1', kind: 'Namespace' });
  new ApiObject(stack, 'theirs', { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' });
  new Resource(stack, 'job', widget({ metadata: { generateName: 'run-' } }));
  expect(stack.toJson().map(({ metadata: { annotations, ...metadata } }) => metadata)).toEqual([
    { name: 'ours' },
    { name: 'theirs' },
    { namespace: 'test-test', generateName: 'run-' },
  ]);
});

test('edits run from patchPod to transforms, whatever their order in the code, and as written', () => {
  const append = (pod, word) => (pod.spec.containers[0].args ??= []).push(word);
  const app = new App({
    transforms: [(manifest) => void (manifest.kind === 'Deployment' && append(manifest.spec.template, 'transform'))],
  });
  const stack = new Stack(new EnvStage(app, 'dev'), 'shop');
  const web = new WebApp(stack, 'web', { image, port: 80, args: ['props'] });
  ApiObject.of(web).addJsonPatch(
    JsonPatch.add('/spec/template/spec/containers/0/args/-', 'json'),
    JsonPatch.add('/spec/template/spec/containers/0/resources', { limits: { memory: '1Gi' } }),
  );
  web.deployment.patch(({ spec }) => void append(spec.template, 'patch'));
  web.patchPod((pod) => void append(pod, 'pod'));
  stack.toJson();
  const { metadata, spec } = manifestOf(stack, 'Deployment', 'web').spec.template;
  expect(spec.containers[0]).toMatchObject({
    args: ['props', 'pod', 'patch', 'json', 'transform'],
    resources: { limits: { memory: '1Gi' } },
  });
  expect(metadata).toEqual({ labels: { 'app.kubernetes.io/name': 'web' } });
});

test("no patch reaches the user's objects, nor another construct that was given them", () => {
  const stack = testStack();
  const [resources, tolerations] = [{ limits: { cpu: 1 } }, [{ operator: 'Exists' }]];
  const [first] = ['a', 'b'].map((id) => new WebApp(stack, id, { image, port: 80, resources }));
  first.patchPod((pod) => void (pod.spec.tolerations = tolerations));
  first.patchPod((pod) => {
    pod.spec.containers[0].resources.limits.cpu = 2;
    pod.spec.tolerations.push({ key: 'more' });
  });
  expect(manifestOf(stack, 'Deployment', 'b').spec.template.spec.containers[0].resources).toEqual({
    limits: { cpu: 1 },
  });
  expect([resources, tolerations]).toEqual([{ limits: { cpu: 1 } }, [{ operator: 'Exists' }]]);
});

test("cdk8s's metadata, lazy values and resolvers work", () => {
  const resolver = { resolve: (context) => context.value === 'TOKEN' && context.replaceValue(context.key.join('.')) };
  const stack = new Stack(new EnvStage(new App({ resolvers: [resolver] }), 'dev'), 'shop');
  const resource = new Resource(
    stack,
    'a',
    widget({ spec: { list: ['TOKEN'], late: Lazy.any({ produce: () => ({ n: 1 }) }) } }),
  );
  resource.metadata.addLabel('a', 'b');
  resource.metadata.addAnnotation('c', '');
  resource.metadata.addFinalizers('example.com/hold');
  expect(manifestOf(stack, 'Widget', 'a')).toMatchObject({
    metadata: { labels: { a: 'b' }, annotations: { c: '' }, finalizers: ['example.com/hold'] },
    spec: { list: ['spec.list.0'], late: { n: 1 } },
  });
});

test.each([
  [(web) => web.deployment.patch((object) => ({ ...object, spec: {} })), ['returns a new object']],
  [(web) => web.patchPod(async () => {}), ['is async']],
  [(web) => web.patchPod((pod) => ({ ...pod })), ['returns a new object']],
  [(web) => web.deployment.patch(({ spec }) => (spec.template = { ...spec.template })), []],
])('an edit whose changes would be lost is an error (%#)', (edit, messages) => {
  const stack = testStack();
  edit(new WebApp(stack, 'web', { image, port: 80 }));
  expect(findingsOf(stack).map(({ message }) => message)).toEqual(
    messages.map((text) => expect.stringContaining(text)),
  );
});

const loop = {};
Object.assign(loop, { a: loop, b: loop });

test.each([
  [{ spec: { size: NaN } }, 'spec.size is NaN'],
  [{ spec: { sizes: [1, Infinity] } }, 'spec.sizes[1] is Infinity'],
  [{ spec: { args: ['a', undefined] } }, 'spec.args[1] is undefined'],
  [{ metadata: { name: undefined } }, 'metadata.name is undefined'],
  [{ spec: { image: `web:${undefined}` } }, 'spec.image is "web:undefined"'],
  [{ spec: { url: `http://${{}}/` } }, 'spec.url holds "[object Object]"'],
  [{ spec: { url: `postgres://${undefined}:5432/db` } }, 'spec.url is a URL with "undefined"'],
  [{ spec: { env: [{ value: `${undefined}` }] } }, 'spec.env[0].value is "undefined"'],
  [{ spec: { when: new Date(0) } }, 'spec.when is a Date'],
  [{ spec: { text: '\u{1f600}'.slice(0, 1) } }, 'spec.text holds half of a character'],
  [{ spec: loop }, 'a value contains itself'],
  [{ kind: undefined }, 'needs an apiVersion and a kind'],
])('what JavaScript lets through is an error (%#)', (fields, message) => {
  const stack = Stack.of(new Resource(testStack(), 'a', widget(fields)));
  expect(findingsOf(stack)).toMatchObject([
    { severity: 'error', path: 'test/test/a', message: expect.stringContaining(message) },
  ]);
});

test('instanceof tells our classes and their subclasses from their bases', () => {
  class Shop extends Stack {}
  const stack = testStack();
  expect([stack instanceof Stack, stack instanceof Shop, new Shop(stack.stage, 'shop') instanceof Shop]).toEqual([
    true,
    false,
    true,
  ]);
  expect(new ApiObject(stack, 'a', widget({})) instanceof Resource).toBe(false);
});
