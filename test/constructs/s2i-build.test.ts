import { Chart, Testing } from 'cdk8s';
import { App, Config, EnvStage, S2IBuild, Stack, Task, WebApp, existingSecret, suppress } from '../../src/index';
import { waveOf } from '../../src/model/hooks';
import { manifestOf } from '../../src/testing';
import { writePins } from '../support/pins';
import { scratch } from '../support/project';

const COMMIT = '1'.repeat(40);
const URL = 'https://git.example.com/team/site.git';
const BASE = { builder: 'registry.example.com/s2i/nginx:1', source: { url: URL, ref: 'dev' } };

function site(props = {}, { pin = { ref: 'dev', commit: COMMIT }, name = 'ocp', stage = {}, ...appProps } = {}) {
  const pinsDir = scratch();
  writePins(pinsDir, name, { images: {}, builds: pin ? { 'site/site': pin } : {} });
  const app = new App({ pinsDir, ...appProps });
  const stack = new Stack(new EnvStage(app, name, { platform: 'openshift', ...stage }), 'site');
  const build = new S2IBuild(stack, 'site', { ...BASE, ...props });
  const findings = (check) => app.render().findings.filter((finding) => !check || finding.check === check);
  const spec = () => manifestOf(stack, 'BuildConfig', 'site').spec;
  return { app, stack, build, findings, spec, tag: build.image.split(':').at(-1) };
}

const withSource = (source) => ({ source: { ...BASE.source, ...source } });

test('a build imports its builder and builds the pinned commit into a stream with no tags of its own', () => {
  const { stack, build, spec, tag, findings } = site();
  expect(build.image).toBe(`image-registry.openshift-image-registry.svc:5000/site-ocp/site:${tag}`);
  expect(spec()).toEqual({
    source: { type: 'Git', git: { uri: URL, ref: COMMIT } },
    strategy: { type: 'Source', sourceStrategy: { from: { kind: 'ImageStreamTag', name: 'site-builder:latest' } } },
    output: { to: { kind: 'ImageStreamTag', name: `site:${tag}` } },
    runPolicy: 'Parallel',
    completionDeadlineSeconds: 1800,
    successfulBuildsHistoryLimit: 5,
    failedBuildsHistoryLimit: 5,
  });
  expect(manifestOf(stack, 'ImageStream', 'site')).not.toHaveProperty('spec');
  expect(manifestOf(stack, 'ImageStream', 'site-builder').spec.tags[0].from.name).toBe(BASE.builder);
  expect(findings('')).toEqual([]);
});

test('the build comes before a migration and a rollout, and what it reads comes before it', () => {
  const { stack } = site();
  const settings = new Config(stack, 'settings', { data: { MODE: 'a' } });
  const env = { MODE: settings.key('MODE') };
  const { image } = new S2IBuild(stack, 'api', { ...BASE, env });
  new WebApp(stack, 'web', { image, env, port: 8080, dependsOn: [new Task(stack, 'migrate', { image })] });
  const wave = (kind, name) => waveOf(manifestOf(stack, kind, name));
  const chain = [
    wave('BuildConfig', 'api'),
    wave('Job', 'api-build'),
    wave('Job', 'migrate'),
    wave('Deployment', 'web'),
  ];
  expect(chain).toEqual([-3, -2, -1, 0]);
  expect(wave('ConfigMap', 'settings')).toBeLessThanOrEqual(wave('Job', 'api-build'));
});

describe('the output tag', () => {
  test('is the same in every release, or an upgrade would rebuild and restart everything', () => {
    expect(site().tag).toBe('d059f33985d2');
    const builder = { imageStreamTag: 'nginx:1', namespace: 'openshift' };
    const spec = { source: { secrets: [{ secret: { name: 'npmrc' } }] } };
    expect(site({ builder, env: { A: 1 }, spec, ...withSource({ contextDir: 'www' }) }).tag).toBe('a14b16cbc9f8');
  });

  test.each([
    { builder: 'registry.example.com/s2i/nginx:2' },
    { builder: { imageStreamTag: 'nginx:1' } },
    withSource({ url: `${URL}2` }),
    withSource({ ref: '2'.repeat(40) }),
    withSource({ contextDir: 'www' }),
    { env: { A: '' } },
    { spec: { source: { configMaps: [{ configMap: { name: 'settings' } }] } } },
    { spec: { strategy: { sourceStrategy: { scripts: 'image:///s2i' } } } },
    { spec: { output: { imageLabels: [{ name: 'team', value: 'web' }] } } },
  ])('changes with %j', (props) => {
    const changed = site(props);
    expect(changed.tag).not.toBe(site().tag);
    expect(changed.findings('patched-build')).toEqual([]);
  });

  test.each([
    { resources: { limits: { memory: '1Gi' } } },
    { runPolicy: 'Serial' },
    { successfulBuildsHistoryLimit: 0 },
    { failedBuildsHistoryLimit: 0 },
    { timeoutSeconds: 60 },
    { labels: { team: 'web' } },
    { annotations: { note: 'x' } },
    withSource({ secret: existingSecret('git') }),
    { spec: { nodeSelector: { pool: 'builds' }, strategy: { sourceStrategy: { incremental: true } } } },
  ])('stays with %j, which does reach the BuildConfig', (props) => {
    const [changed, plain] = [site(props), site()];
    expect(changed.tag).toBe(plain.tag);
    expect(changed.build.buildConfig.toJson()).not.toEqual(plain.build.buildConfig.toJson());
  });

  test('is the same in another stage, and for the commit written in place of its pin', () => {
    expect(site({}, { name: 'prod' }).tag).toBe(site().tag);
    expect(site({ env: {}, ...withSource({ ref: COMMIT }) }, { pin: null }).tag).toBe(site().tag);
  });
});

test('a build that is stuck for its resources is not the one that the fixing commit adopts', () => {
  const version = (props) => site(props).build.buildConfig.toJson().metadata.labels['cdk8s-stages/version'];
  expect(version({ resources: { requests: { cpu: '400' } } })).not.toBe(
    version({ resources: { requests: { cpu: '4' } } }),
  );
});

describe('pins', () => {
  test.each([
    [{}, null, 'dev', '"dev" is not pinned'],
    [{}, { ref: 'old', commit: COMMIT }, 'dev', 'the pin is for "old", not "dev"'],
    [withSource({ ref: undefined }), null, undefined, 'the default branch is not pinned'],
  ])('%j with the pin %j builds its ref, and warns', (props, pin, ref, message) => {
    const { spec, findings } = site(props, { pin });
    expect(spec().source.git.ref).toBe(ref);
    expect(findings('unpinned-build')).toMatchObject([{ message: expect.stringMatching(`${message}.*pin ocp`) }]);
  });

  test('the default branch is pinned as HEAD', () => {
    const { spec } = site(withSource({ ref: undefined }), { pin: { ref: 'HEAD', commit: COMMIT } });
    expect(spec().source.git.ref).toBe(COMMIT);
  });

  test('a commit needs none, and the warning can be suppressed', () => {
    expect(site(withSource({ ref: COMMIT }), { pin: null }).findings('')).toEqual([]);
    const { build, findings } = site({}, { pin: null });
    suppress(build, 'unpinned-build', 'the tag never moves');
    expect(findings('')).toEqual([]);
  });
});

describe.each(['hook', 'triggers'])("with start: '%s', a patch", (start) => {
  test.each([
    ['the source', ({ spec }) => (spec.source.contextDir = 'www'), 'changes what it builds'],
    ['the output', ({ spec }) => (spec.output.to.name = 'site:mine'), 'changes its output'],
  ])('of %s is warned of', (_, edit, message) => {
    const { build, findings } = site({ start });
    build.buildConfig.patch(edit);
    expect(findings('patched-build')).toMatchObject([{ message: expect.stringContaining(message) }]);
  });

  test('that changes no input is not', () => {
    const { build, findings } = site({ start });
    build.buildConfig.patch(({ spec }) => (spec.nodeSelector = { pool: 'builds' }));
    expect(findings('')).toEqual([]);
  });
});

test("a transform of the builder's image is warned of", () => {
  const transforms = [({ spec }) => spec?.tags?.forEach(({ from }) => (from.name = 'mirror.example.com/nginx:2'))];
  expect(site({}, { transforms }).findings('patched-build')).toHaveLength(1);
});

test('with triggers, the branch is built into latest whatever is pinned, and a webhook names its Secret', () => {
  const { tag, spec, findings } = site({
    start: 'triggers',
    webhook: { type: 'gitlab', secret: existingSecret('hook') },
  });
  expect(tag).toBe('latest');
  expect(spec()).toMatchObject({ source: { git: { ref: 'dev' } }, runPolicy: 'Serial' });
  expect(spec().triggers).toEqual([
    { type: 'ConfigChange' },
    { type: 'ImageChange', imageChange: {} },
    { type: 'GitLab', gitlab: { secretReference: { name: 'hook' } } },
  ]);
  expect(findings('')).toEqual([]);
});

test.each([
  [
    { namespace: 'images' },
    ['Role site-ocp-site-build', 'RoleBinding site-ocp-site-build', 'RoleBinding site-ocp-site-pull'],
  ],
  [{ namespace: 'images', grantAccess: false }, []],
  [{ namespace: 'openshift' }, []],
  [{ namespace: 'site-ocp' }, []],
])('a builder with %j puts into other namespaces: %j', (where, expected) => {
  const { stack, build, findings } = site({ builder: { imageStreamTag: 'nginx:1', ...where } });
  const elsewhere = stack.toJson().filter(({ metadata }) => metadata.namespace !== 'site-ocp');
  expect(elsewhere.map(({ kind, metadata }) => `${kind} ${metadata.name}`).sort()).toEqual(expected);
  expect(build.builderStream).toBeUndefined();
  expect(findings('')).toEqual([]);
});

test("the hook names no user, follows the stage's settings, and has time to say why it ends", () => {
  const workloadDefaults = { nodeSelector: { pool: 'apps' }, imagePullSecrets: ['regcred'] };
  const { stack } = site({ timeoutSeconds: 60 }, { stage: { hookImages: { oc: 'mirror/cli:4' }, workloadDefaults } });
  const { spec } = manifestOf(stack, 'Job', 'site-build');
  expect(JSON.stringify(spec)).not.toMatch(/runAsUser|fsGroup|app\.kubernetes\.io/);
  expect(spec.activeDeadlineSeconds).toBeGreaterThan(60);
  expect(spec.template.spec).toMatchObject({
    nodeSelector: { pool: 'apps' },
    imagePullSecrets: [{ name: 'regcred' }],
    containers: [{ image: 'mirror/cli:4', env: expect.arrayContaining([{ name: 'TIMEOUT_SECONDS', value: '60' }]) }],
  });
});

test('two long names that differ at the end give valid names that differ', () => {
  const { stack, findings } = site();
  for (const end of 'ab') new S2IBuild(stack, `${'x'.repeat(62)}${end}`, { ...BASE, ...withSource({ ref: COMMIT }) });
  expect(findings('')).toEqual([]);
});

test.each([
  'https://deploy:s3cret@git.example.com/site.git',
  'https://s3cret@git.example.com/site.git',
  'https://deploy:s3/cret@s3cret@git.example.com/site.git',
  'https://deploy:s3 cret@git.example.com/site.git',
  'ssh://git:s3cret@git.example.com/site.git',
])('the credentials in %s are refused, and appear nowhere', (url) => {
  const { app, findings } = site(withSource({ url }));
  expect(findings('props')).toMatchObject([{ message: expect.stringContaining('://git.example.com/site.git') }]);
  expect(JSON.stringify([findings(''), app.render().objects.map(({ manifest }) => manifest)])).not.toMatch(/s3.?cret/);
});

test.each([
  'git@git.example.com:team/site.git',
  'ssh://git@git.example.com:2222/site.git',
  'https://git.example.com/@team/site',
  'https://git.example.com:8443/@team/site',
])('the URL %s holds none', (url) => expect(site(withSource({ url })).spec().source.git.uri).toBe(url));

test.each([
  [{ builder: `nginx~${URL}` }, 'after "~" as source.url'],
  [{ builder: undefined }, 'builder is missing'],
  [{ builder: { imageStreamTag: 'openshift/nginx:1' } }, 'write name:tag'],
  [{ builder: { imageStreamTag: 'nginx:1', namespace: 'A' } }, 'builder.namespace is "A"'],
  [{ source: undefined }, 'source.url is missing'],
  [withSource({ url: `${URL}#dev_1.0` }), `write url: "${URL}", ref: "dev_1.0"`],
  [withSource({ url: '--upload-pack=x' }), 'write a git URL'],
  [withSource({ ref: '--force' }), 'source.ref is "--force"'],
  [withSource({ ref: '' }), 'source.ref is ""'],
  [{ start: 'trigger' }, "write 'hook' or 'triggers'"],
  [{ webhook: { type: 'github', secret: 'hook' } }, "add start: 'triggers'"],
  [{ start: 'triggers', webhook: { type: 'constructor', secret: 'hook' } }, 'write one of github'],
  [{ timeoutSeconds: 0 }, 'timeoutSeconds is 0'],
  [{ name: 'x'.repeat(64) }, 'up to 63'],
])('%j is refused: %s', (props, message) => {
  const errors = site(props)
    .findings('')
    .filter(({ severity }) => severity === 'error');
  expect(errors).toMatchObject([{ check: 'props', message: expect.stringContaining(message) }]);
});

test('a build needs OpenShift and a Stack, and says so', () => {
  const { findings } = site({}, { stage: { platform: 'kubernetes' } });
  expect(findings('props')).toMatchObject([{ message: expect.stringContaining("platform: 'openshift'") }]);
  const chart = new Chart(Testing.app(), 'plain');
  new S2IBuild(chart, 'site', BASE);
  expect(() => Testing.synth(chart)).toThrow('put it in a Stack');
});

test("the node's architecture is an input of the tag, and an input image's credentials are not", () => {
  const from = { kind: 'DockerImage', name: 'registry.example.com/assets:1' };
  const tagOf = (image, nodeSelector?) =>
    site({ spec: { source: { images: [{ from, ...image }] }, nodeSelector } }).tag;
  expect(tagOf({ pullSecret: { name: 'pull' } }, { pool: 'builds' })).toBe(tagOf({}));
  expect(tagOf({}, { 'kubernetes.io/arch': 'arm64' })).not.toBe(tagOf({}));
});

test("resources in the spec are merged over the prop's", () => {
  const [limits, requests] = [{ memory: '1Gi' }, { cpu: '1' }];
  expect(site({ resources: { limits }, spec: { resources: { requests } } }).spec().resources).toEqual({
    limits,
    requests,
  });
});
