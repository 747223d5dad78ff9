import { DockerBuild, S2IBuild, Stack, existingSecret } from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { errorsOf, findingsOf, wavesOf } from '../support/stacks';

const source = { url: 'https://git.example.com/site.git', ref: '1'.repeat(40) };
const output = { repository: 'registry.example.com/team/site', pushSecret: existingSecret('push') };

function docker(props = {}) {
  const stack = testStack({ platform: 'openshift' });
  const build = new DockerBuild(stack, 'base', { source, ...props });
  const spec = (name = 'base') => manifestOf(stack, 'BuildConfig', name).spec;
  return { stack, build, spec, tag: build.image.split(':').at(-1) };
}

test('a Dockerfile is built as the server stores it, and without `from` nothing is imported', () => {
  const { stack, spec } = docker({ dockerfile: './docker/Dockerfile', buildArgs: { A: 1, B: '', C: null } });
  expect(spec().strategy).toEqual({
    type: 'Docker',
    dockerStrategy: { dockerfilePath: 'docker/Dockerfile', buildArgs: [{ name: 'A', value: '1' }, { name: 'B' }] },
  });
  expect(Object.keys(wavesOf(stack))).not.toContain('ImageStream base-builder');
  expect(findingsOf(stack)).toEqual([]);
  expect(docker({ start: 'triggers' }).spec().triggers).toEqual([{ type: 'ConfigChange' }]);
});

test('the tag follows what is built, and not credentials, caching or where it goes', () => {
  const inputs = [
    { dockerfile: 'a' },
    { buildArgs: { A: 1 } },
    { from: 'ubi:9' },
    { from: 'ubi:10' },
    { env: { A: 1 } },
  ];
  expect(new Set([{}, ...inputs].map((props) => docker(props).tag)).size).toBe(inputs.length + 1);
  const dockerStrategy = { noCache: true, pullSecret: { name: 'pull' } };
  expect(docker({ output, spec: { strategy: { dockerStrategy } } }).tag).toBe(docker().tag);
});

test('with output, the image is pushed to the registry, and the hook gets its Secret in place of a stream', () => {
  const { stack, build, spec, tag } = docker({ output });
  expect(build.image).toBe(`${output.repository}:${tag}`);
  expect(spec().output).toEqual({ to: { kind: 'DockerImage', name: build.image }, pushSecret: { name: 'push' } });
  expect(stack.toJson().filter(({ kind }) => kind === 'ImageStream')).toEqual([]);
  const { volumes } = manifestOf(stack, 'Job', 'base-build').spec.template.spec;
  expect(volumes).toContainEqual({ name: 'registry-0', secret: { secretName: 'push', optional: true } });
  expect(findingsOf(stack)).toEqual([]);
});

describe.each([
  ['builder', (stack, image) => new S2IBuild(stack, 'app', { source, builder: image })],
  ['from', (stack, image) => new DockerBuild(stack, 'app', { source, from: image })],
  ['input', (stack, image) => new DockerBuild(stack, 'app', { source, inputs: [{ image, paths: { '/a/.': 'a' } }] })],
])("a build with another's image as its %s", (_, chain) => {
  test.each([{}, { output }])('comes after it, and is built again when that is, with %j', (props) => {
    const images = [1, 2].map((version) => {
      const { stack, build } = docker({ ...props, buildArgs: { version } });
      const { image } = chain(stack, build.image);
      const waves = wavesOf(stack);
      expect(waves['Job app-build']).toBeGreaterThan(waves['Job base-build']);
      expect(waves['ImageStream app-builder'] ?? 0).toBeGreaterThan(waves['Job base-build']);
      expect(findingsOf(stack)).toEqual([]);
      return image;
    });
    expect(images[0]).not.toBe(images[1]);
  });

  test('may pull it from another stack, which it waits for', () => {
    const { stack, build } = docker();
    const other = new Stack(stack.stage, 'other');
    chain(other, build.image);
    expect(manifestOf(stack, 'RoleBinding', 'other-pulls-test').subjects).toMatchObject([{ name: 'builder' }]);
    expect(wavesOf(other)).toHaveProperty(['Job other-after-test']);
    expect(findingsOf(stack)).toEqual([]);
  });

  test('needs triggers to follow one that has them', () => {
    const { stack, build } = docker({ start: 'triggers' });
    chain(stack, build.image);
    expect(errorsOf(stack)).toEqual([expect.stringContaining('give both the same start')]);
  });
});

test("with triggers, an input's new image starts a build", () => {
  const { stack, build, spec } = docker({ start: 'triggers' });
  new DockerBuild(stack, 'app', { source, start: 'triggers', inputs: [{ image: build.image, as: 'base' }] });
  const from = { kind: 'ImageStreamTag', name: 'base:latest' };
  expect(spec('app').triggers).toEqual([{ type: 'ConfigChange' }, { type: 'ImageChange', imageChange: { from } }]);
});

test("one S2IBuild builds on another's stream, and imports nothing", () => {
  const stack = testStack({ platform: 'openshift' });
  const { image } = new S2IBuild(stack, 'base', { source, builder: 'ubi:9' });
  new S2IBuild(stack, 'app', { source, builder: image });
  const { from } = manifestOf(stack, 'BuildConfig', 'app').spec.strategy.sourceStrategy;
  expect(from).toEqual({ kind: 'ImageStreamTag', name: image.split('/').at(-1) });
  expect(stack.toJson().map(({ metadata }) => metadata.name)).not.toContain('app-builder');
});

describe('a private image', () => {
  const [image, paths] = ['registry.example.com/tools:1', { '/bin/tool': 'bin' }];
  const [own, other] = [{ name: 'own' }, { name: 'other' }];

  test('is pulled with the Secret of the build or of the input, and neither changes the tag', () => {
    const { spec, tag } = docker({ from: image, pullSecret: 'own', inputs: [{ image, paths, pullSecret: 'other' }] });
    expect([spec().strategy.dockerStrategy.pullSecret, spec().source.images[0].pullSecret]).toEqual([own, other]);
    expect(tag).toBe(docker({ from: image, inputs: [{ image, paths }] }).tag);
    const stack = testStack({ platform: 'openshift' });
    new S2IBuild(stack, 'app', { source, builder: image, pullSecret: existingSecret('own') });
    expect(manifestOf(stack, 'BuildConfig', 'app').spec.strategy.sourceStrategy.pullSecret).toEqual(own);
    expect(findingsOf(stack)).toEqual([]);
  });

  test("that has `as` gives its Secret to the strategy, unless the builder needs the account's login", () => {
    expect(docker({ inputs: [{ image, as: 'a', pullSecret: 'other' }] }).spec().strategy).toMatchObject({
      dockerStrategy: { pullSecret: other },
    });
    const { stack, build, spec } = docker({ output });
    const inputs = [{ image: build.image, as: 'base' }];
    new DockerBuild(stack, 'a', { source, inputs, from: image });
    new DockerBuild(stack, 'b', { source, inputs, from: { imageStreamTag: 'ubi:9', namespace: 'openshift' } });
    expect(['a', 'b'].map((name) => spec(name).strategy.dockerStrategy.pullSecret)).toEqual([
      { name: 'push' },
      undefined,
    ]);
  });
});

test.each([
  ['app', { '/dist/.': 'app/static' }, undefined],
  ['./app/', { '/out/app': '.' }, undefined],
  ['apps/web', { '/out/.': 'apps' }, undefined],
  ['app', { '/dist/.': 'static' }, 'write "app/static"'],
  ['app', { '/dist/.': 'application' }, 'write "app/application"'],
  ['apps/web', { '/bin/tool': '.' }, 'write "apps/web"'],
])('with contextDir %s, the paths %j must be within it', (contextDir, paths, fix) => {
  const { stack } = docker({ source: { ...source, contextDir }, inputs: [{ image: 'ubi:9', paths }] });
  expect(errorsOf(stack)).toEqual(fix ? [expect.stringContaining(fix)] : []);
});

test.each([
  [{ pullSecret: 'a', inputs: [{ image: 'ubi:9', as: 'ubi', pullSecret: 'b' }] }, 'share one Secret'],
  [{ dockerfile: 'FROM ubi9\nRUN true' }, 'spec.source.dockerfile'],
  [{ buildArgs: { TOKEN: existingSecret('a').key('b') } }, 'which OpenShift would ignore'],
  [{ buildArgs: [{ name: 'A' }] }, 'write a map'],
  [{ from: 'a b' }, 'from is "a b"'],
  [{ inputs: [{ image: 'ubi:9' }] }, 'paths or as'],
  [{ output: 'quay.io/team/site' }, 'write a map, as in { repository: … }'],
  [{ output: { repository: 'team/site' } }, 'write a registry and a path'],
  [{ output: { repository: 'quay.io/team/site:1' } }, 'write "quay.io/team/site"'],
  [{ output, start: 'triggers' }, 'remove one of the two'],
])('%j is refused: %s', (props, message) => {
  expect(errorsOf(docker(props).stack)).toEqual([expect.stringContaining(message)]);
});
