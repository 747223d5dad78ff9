import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, EnvStage, Resource, Stack, Worker } from '../../src';
import { scratch } from '../support/project';
import { errorsOf, findingsOf, image } from '../support/stacks';

const crd = (scope = 'Cluster', size = {}) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'cacti.garden.example.org' },
  spec: {
    group: 'garden.example.org',
    scope,
    names: { kind: 'Cactus', plural: 'cacti' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: { spec: { type: 'object', properties: { size: { type: 'integer', ...size } } } },
          },
        },
      },
    ],
  },
});

function fileOf(...objects) {
  const file = path.join(scratch(), 'crds.yaml');
  fs.writeFileSync(file, objects.map((object) => JSON.stringify(object)).join('\n---\n'));
  return file;
}

function stackWith(crds, spec = {}, props = {}) {
  const stack = new Stack(new EnvStage(new App({ crds, ...props }), 'dev'), 'shop');
  new Resource(stack, 'spike', { apiVersion: 'garden.example.org/v1', kind: 'Cactus', spec });
  return stack;
}

describe('crds', () => {
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'operator' } };

  test('give a kind its scope, are not emitted, and bring no hook', () => {
    const stack = stackWith([path.dirname(fileOf(account, crd()))]);
    expect(errorsOf(stack)).toEqual([]);
    expect(stack.toJson().map(({ kind, metadata }) => [kind, metadata.namespace])).toEqual([['Cactus', undefined]]);
  });

  test("give way to the stage's own CRD", () => {
    const stack = stackWith([fileOf(crd())]);
    new Resource(stack, 'crd', crd('Namespaced'));
    expect(stack.toJson().find(({ kind }) => kind === 'Cactus').metadata.namespace).toBe(stack.namespace);
  });

  test.each([
    ['a missing file', () => ['nowhere.yaml'], 'crds: nowhere.yaml does not exist'],
    ['what is no path', () => [crd()], 'crds: an entry is no path'],
    ['a file with no CRD', () => [fileOf(account)], 'holds no CustomResourceDefinition'],
    ['half a CRD', () => [fileOf({ ...crd(), spec: {} })], 'lacks its group, kind or versions'],
    ['two CRDs of one kind', () => [fileOf(crd()), fileOf(crd('Namespaced'))], 'two different CRDs of Cactus'],
  ])('refuse %s', (_, crds, message) => {
    expect(errorsOf(stackWith(crds()))).toEqual([expect.stringContaining(message)]);
  });
});

describe('the word "undefined"', () => {
  const slips = (repository, name, props = {}) => {
    const app = new App({ argoCd: { repoUrl: `https://git.example.com/${repository}` } });
    const stack = new Stack(new EnvStage(app, 'dev'), name);
    new Worker(stack, name, { image, ...props });
    return findingsOf(stack, 'interpolation').map(({ message }) => message);
  };

  test.each([
    ['acme/undefined-behavior.git', 'undefined-behavior', {}],
    ['acme/Not-Undefined', 'shop', {}],
    ['acme/undefined.git', 'shop', {}],
    ['undefined-labs/infra.git', 'undefined-labs-site', {}],
    ['acme/infra.git', 'shop', { image: 'registry.example.com:5000/undefined-labs/not-undefined:1' }],
  ])("is no slip in a repository's name: %s %s %j", (repository, name, props) => {
    expect(slips(repository, name, props)).toEqual([]);
  });

  test.each([
    ['undefined/infra.git', 'shop', {}],
    ['acme/undefined-behavior.git', 'shop-undefined', {}],
    ...['shop:undefined', 'shop:1-undefined', 'undefined/shop:1', 'example.com/undefined:1', 'shop@undefined'].map(
      (image) => ['acme/infra.git', 'shop', { image }],
    ),
  ])('is a slip elsewhere: %s %s %j', (repository, name, props) => {
    expect(slips(repository, name, props)).toContainEqual(
      expect.stringContaining('set the variable that was undefined'),
    );
  });
});

test('a CRD in two stages of one cluster is to be installed once, since it cannot be renamed', () => {
  const app = new App();
  const stacks = ['dev', 'prod'].map((name) => new Stack(new EnvStage(app, name, { cluster: { name: 'eu' } }), 'crds'));
  for (const stack of stacks) new Resource(stack, 'cacti', crd());
  expect(errorsOf(stacks[0]!)).toEqual([expect.stringMatching(/install it once, in a stage of its own.*`crds`/)]);
});
