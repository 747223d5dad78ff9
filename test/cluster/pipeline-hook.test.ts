// The build hook's real script, with the real oc and its own account's rights, but outside a pod and Argo CD.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { buildObjects, importedBuilder } from '../../src/builds/objects';
import { AWKWARD, runHook } from '../hooks/run-hook';
import { scratch } from '../support/project';
import {
  create,
  createNamespace,
  get,
  kubeconfigOf,
  list,
  namespace,
  oc,
  patch,
  request,
  run,
  steer,
  unique,
  until,
} from './support';
import { REGISTRY_CA, startTokenRegistry } from './support/token-registry';

const BUILDER = 'registry.example.com/s2i/nginx:1';
const settings = { platform: 'openshift', images: {}, pod: {} } as const;

function objectsFor(namespace, { from = undefined, ref = 'v1', start = 'hook', more = {}, ...options } = {}) {
  const spec = {
    source: { type: 'Git', git: { uri: 'https://git.example.com/site.git', ref } },
    strategy: { type: 'Source', sourceStrategy: { from: from ?? importedBuilder('site') } },
    ...(start === 'triggers' && { triggers: [{ type: 'ConfigChange' }, { type: 'ImageChange', imageChange: {} }] }),
    ...more,
  };
  const builderImage = from ? undefined : BUILDER;
  const defaults = { name: 'site', grantAccess: true, timeoutSeconds: 300, builderImage };
  return buildObjects({ ...defaults, namespace, spec, start, settings, ...options });
}

async function install(objects) {
  const { builderStream, imageStream, buildConfig, rights } = objects;
  for (const manifest of [...rights, builderStream ?? [], imageStream ?? [], buildConfig].flat()) {
    const { name, namespace } = manifest.metadata;
    if (await get(manifest.kind, name, namespace)) await patch(manifest.kind, name, namespace, manifest);
    else await create(manifest);
  }
  return objects;
}

/** Each hook sees no program but bash and oc. */
let programs;
beforeAll(async () => {
  programs = scratch();
  for (const name of ['bash', 'oc']) {
    fs.symlinkSync((await run('sh', ['-c', `command -v ${name}`])).stdout.trim(), path.join(programs, name));
  }
});

function start({ hook }, env = {}) {
  const { namespace, name } = hook.metadata;
  const KUBECONFIG = kubeconfigOf(`system:serviceaccount:${namespace}:${name}`);
  return runHook(hook, { env: { KUBECONFIG, PATH: programs, POLL_SECONDS: '1', ...env } });
}

async function prepare(steering, options = {}) {
  const name = unique('hook');
  await steer(name, steering);
  await createNamespace(name);
  return { ns: name, objects: await install(objectsFor(name, options)) };
}

const passes = async (hook) => {
  const result = await hook.ended;
  expect(result).toEqual({ status: 0, log: expect.any(String) });
  return result.log;
};
const failsWith = async (hook, text) =>
  expect(await hook.ended).toEqual({ status: 1, log: expect.stringContaining(text) });
const buildsIn = async (ns) => (await list('Build', ns)).map(({ metadata }) => metadata.name);
const imported = (ns, name = 'site-builder') =>
  until('the import', async () => (await get('ImageStream', name, ns)).status.tags[0].items[0]);

test.concurrent('a failed import is tried once more, which changes nothing that git holds', async () => {
  const { ns, objects } = await prepare({ imports: [{ fail: 'registry-down', times: 1 }] });
  expect(await passes(start(objects))).toMatch(/connection refused[^]*once more[^]*Built site:/);
  expect((await get('ImageStream', 'site-builder', ns)).spec).toMatchObject(objects.builderStream.spec);
});

test.concurrent('an import that fails twice fails the hook with its message, as text', async () => {
  const { ns, objects } = await prepare({ imports: [{ fail: AWKWARD }] });
  const hook = start(objects);
  await failsWith(hook, 'failed again');
  expect(hook.log()).toContain(AWKWARD);
  expect(hook.log().match(/once more/g)).toHaveLength(1);
  expect(fs.readdirSync(hook.home)).not.toContain('ran');
  expect(await buildsIn(ns)).toEqual([]);
});

test.concurrent('a log that drops is picked up where it stopped, and stays text', async () => {
  const log = ['one', 'two', ...AWKWARD.split('\n'), 'two', 'last'];
  const { objects } = await prepare({ builds: [{ log, dropLogAfter: 2, seconds: 8 }] });
  const lines = (await passes(start(objects))).split('\n');
  expect(lines.filter((line) => log.includes(line))).toEqual(log);
});

test.concurrent('a running build is adopted, also by a hook that replaces a stopped one', async () => {
  const { ns, objects } = await prepare({ builds: [{ result: 'hang' }] });
  const first = start(objects);
  await first.says('it is Running');
  first.stop();
  const second = start(objects);
  await second.says('Following build site-1');
  await steer(ns, {});
  await passes(second);
  await first.ended;
  expect(await buildsIn(ns)).toEqual(['site-1']);
});

test.concurrent('a request that fails after it took effect starts no second build', async () => {
  const outages = [
    { match: 'POST .*/instantiate', times: 1, after: true },
    { match: 'GET .*/builds/site-1$', times: 2 },
  ];
  const { ns, objects } = await prepare({ outages, builds: [{ seconds: 5 }] });
  await passes(start(objects));
  expect(await buildsIn(ns)).toEqual(['site-1']);
});

test.concurrent('an outage is not taken for a missing image', async () => {
  const { ns, objects } = await prepare({});
  await passes(start(objects));
  await steer(ns, { outages: [{ match: 'GET .*/imagestreams/site$', times: 2 }] });
  expect(await passes(start(objects))).toMatch(/Waiting for ImageStream site: [^]*nothing to build/);
  expect(await buildsIn(ns)).toEqual(['site-1']);
});

test.concurrent('a builder account that comes late is waited for', async () => {
  const { ns, objects } = await prepare({ builderAccountSeconds: 3600 });
  const hook = start(objects);
  await hook.says('serviceaccounts "builder" not found');
  await create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'builder' } }, ns);
  await passes(hook);
});

test.concurrent('a build that ends in an error fails the hook with its message, as text', async () => {
  const { objects } = await prepare({ builds: [{ result: 'Error', message: AWKWARD }] });
  const hook = start(objects);
  await failsWith(hook, 'error: build site-1 ended as Error');
  expect(hook.log()).toContain(AWKWARD);
  expect(fs.readdirSync(hook.home)).not.toContain('ran');
});

test.concurrent('a build that completes without an image does not pass', async () => {
  const { objects } = await prepare({ builds: [{ result: 'no-push' }] });
  const hook = start(objects);
  await hook.says('build site-1 is complete, but its image has not appeared');
  hook.stop();
  expect((await hook.ended).status).toBeGreaterThan(0);
});

test.concurrent('a build that is deleted fails the hook', async () => {
  const { ns, objects } = await prepare({ builds: [{ result: 'hang' }] });
  const hook = start(objects);
  await hook.says('it is Running');
  await request('DELETE', `/apis/build.openshift.io/v1/namespaces/${ns}/builds/site-1`);
  await failsWith(hook, 'build site-1 was deleted');
});

test.concurrent('a BuildConfig with another output is not built', async () => {
  const { ns, objects } = await prepare({});
  await patch('BuildConfig', 'site', ns, { spec: { output: { to: { name: 'site:other' } } } });
  await failsWith(start(objects), 'BuildConfig site builds site:other');
  expect(await buildsIn(ns)).toEqual([]);
});

test.concurrent('an import that never ends is named at the deadline', async () => {
  const { objects } = await prepare({ imports: [{ seconds: 3600 }] }, { timeoutSeconds: 2 });
  await failsWith(start(objects), 'timed out after 2s waiting for the builder site-builder:latest');
});

test.concurrent('a build that reaches the time limit between two looks is reported as timed out', async () => {
  const { ns, objects } = await prepare({ builds: [{ match: 'v2', pendingSeconds: 3600 }] });
  await passes(start(objects));
  const more = { completionDeadlineSeconds: 15 };
  const slow = await install(objectsFor(ns, { ref: 'v2', timeoutSeconds: 15, more }));
  await failsWith(start(slow, { POLL_SECONDS: '18' }), 'timed out after 15s waiting for build site-2: it is ');
});

test.concurrent('with triggers, the hook starts only the builds that they would not', async () => {
  const { ns, objects } = await prepare(
    { builds: [{ match: 'v2', result: 'Failed', times: 1 }] },
    { start: 'triggers' },
  );
  await passes(start(objects));
  expect(await passes(start(objects))).toContain('nothing to build');
  const edited = await install(objectsFor(ns, { start: 'triggers', ref: 'v2' }));
  await failsWith(start(edited), 'build site-2 ended as Failed');
  await passes(start(edited));
  await passes(start(await install(objects)));
  const refs = (await list('Build', ns)).map(({ spec }) => spec.source.git.ref);
  expect(refs).toEqual(['v1', 'v2', 'v2', 'v1']);
});

test.concurrent(
  'with triggers, an image of the old builder does not hide a failed build with the new one',
  async () => {
    const { ns, objects } = await prepare({}, { start: 'triggers' });
    await passes(start(objects));
    await steer(ns, { builds: [{ result: 'Failed' }] });
    const changed = await install(objectsFor(ns, { start: 'triggers', builderImage: `${BUILDER}.1` }));
    await until('the failure', async () => (await get('Build', 'site-2', ns)).status.phase === 'Failed');
    await failsWith(start(changed), 'ended as Failed');
  },
);

test.concurrent.each(['hook', 'triggers'])("with start: '%s' and no history, one good build is enough", async (how) => {
  const { ns, objects } = await prepare({}, { start: how, more: { successfulBuildsHistoryLimit: 0 } });
  await passes(start(objects));
  expect(await passes(start(objects))).toContain('nothing to build');
  expect((await get('BuildConfig', 'site', ns)).status.lastVersion).toBe(1);
});

test.concurrent('a pod that the quota refuses fails the hook with the reason, and its build is cancelled', async () => {
  const { ns, objects } = await prepare({});
  const spec = { hard: { 'limits.memory': '1Gi' } };
  await create({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'team' }, spec }, ns);
  await until('the quota', async () => (await get('ResourceQuota', 'team', ns)).status.used);
  await failsWith(start(objects), 'failed quota: team: must specify limits.memory');
  expect((await get('Build', 'site-1', ns)).status.phase).toBe('Cancelled');
});

test.concurrent(
  'a missing source Secret is named at once, may come late, and fails the hook if it does not',
  async () => {
    const source = { git: { uri: 'git@git.example.com:site.git' }, sourceSecret: { name: 'git' } };
    const { ns, objects } = await prepare({}, { more: { source } });
    await failsWith(start(objects, { GRACE_SECONDS: '0' }), 'secret "git" not found; create what it lacks');
    const hook = start(objects);
    await hook.says('secret "git" not found');
    await create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'git' } }, ns);
    await passes(hook);
  },
);

test.concurrent('a missing Secret of the source, for which no pod is made, fails the hook too', async () => {
  const source = { git: { uri: 'https://git.example.com/site.git' }, secrets: [{ secret: { name: 'npmrc' } }] };
  const { ns, objects } = await prepare({}, { more: { source } });
  await failsWith(
    start(objects, { GRACE_SECONDS: '0' }),
    'cannot start: These resources do not exist: Secrets [npmrc]',
  );
  expect((await get('Build', 'site-1', ns)).status.phase).toBe('Cancelled');
});

test.concurrent("a private builder needs the strategy's Secret, and the hook says so", async () => {
  const builderImage = 'private.example.com/nginx:1';
  const { ns, objects } = await prepare({}, { builderImage });
  const stringData = { '.dockerconfigjson': '{"auths": {"private.example.com": {}}}' };
  await create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'pull' }, stringData }, ns);
  await failsWith(start(objects), 'give the build a pullSecret');
  const strategy = { sourceStrategy: { from: importedBuilder('site'), pullSecret: { name: 'pull' } } };
  await passes(start(await install(objectsFor(ns, { builderImage, more: { strategy } }))));
});

test.concurrent('a registry that still refuses once the build has pushed is not waited for', async () => {
  const stop = await startTokenRegistry('127.0.0.1:5004');
  const CREDENTIALS = scratch();
  fs.mkdirSync(path.join(CREDENTIALS, 'push'));
  const auths = { '127.0.0.1:5004': { auth: btoa('pusher:right') } };
  fs.writeFileSync(path.join(CREDENTIALS, 'push', '.dockerconfigjson'), JSON.stringify({ auths }));
  const registry = { repository: '127.0.0.1:5004/team/site', secrets: ['push'], insecure: false };
  const { objects } = await prepare({ builds: [{ result: 'no-push' }] }, { registry });
  const hook = start(objects, { CREDENTIALS, SSL_CERT_FILE: REGISTRY_CA });
  await failsWith(hook, 'build site-1 is complete, but the registry refuses to show').finally(stop);
});

test.concurrent("a Dockerfile's build waits for the image that it copies from, and gets it by digest", async () => {
  const { ns, objects } = await prepare({});
  const images = [{ from: { kind: 'ImageStreamTag', name: `site:${objects.tag}` }, as: ['site'] }];
  const more = { source: { dockerfile: 'FROM site', images }, strategy: { dockerStrategy: {} } };
  const chained = start(await install(objectsFor(ns, { name: 'app', builderImage: undefined, more })));
  await chained.says('Waiting for the input site:');
  await passes(start(objects));
  await passes(chained);
  const { image } = await imported(ns, 'site');
  expect((await get('Build', 'app-1', ns)).spec.source.images[0].from.name).toContain(image);
});

async function sharedBuilder(steering) {
  const [home, there] = [await namespace('hook'), unique('builders')];
  await steer(there, steering);
  await createNamespace(there);
  const tags = [
    { name: '1', from: { kind: 'DockerImage', name: BUILDER } },
    { name: '2', from: { kind: 'DockerImage', name: 'registry.example.com/s2i/nginx:2' } },
  ];
  await create(
    { apiVersion: 'image.openshift.io/v1', kind: 'ImageStream', metadata: { name: 'nginx' }, spec: { tags } },
    there,
  );
  return { home, there, from: (tag) => ({ kind: 'ImageStreamTag', name: `nginx:${tag}`, namespace: there }) };
}

test.concurrent(
  "a builder in another namespace is used, and its failed import is not the hook's to repeat",
  async () => {
    const { home, there, from } = await sharedBuilder({ imports: [{ match: 'nginx:2', fail: 'unknown-tag' }] });
    await passes(start(await install(objectsFor(home, { from: from('1') }))));
    const as = `--as=system:serviceaccount:${home}:builder`;
    const pull = ['auth', 'can-i', 'get', 'imagestreams.image.openshift.io', '--subresource=layers', '-n', there, as];
    expect(await oc(pull)).toBe('yes\n');

    const hook = start(await install(objectsFor(home, { from: from('2') })));
    await failsWith(hook, `the import of the builder ${there}/nginx:2 failed`);
    expect(hook.log()).not.toContain('once more');
  },
);

describe('every right is needed', () => {
  const rolesOf = (objects) => objects.rights.filter(({ kind }) => kind === 'Role');
  // The test of a refused pod needs the other two.
  const rights = rolesOf(objectsFor('any'))[0]
    .rules.filter(({ resources, verbs }) => resources[0] !== 'events' && verbs[0] !== 'update')
    .flatMap(({ resources: [resource], verbs, resourceNames = [''] }) =>
      verbs.flatMap((verb) => resourceNames.map((name) => [verb, resource, name])),
    );
  const steering = { imports: [{ fail: 'registry-down', times: 1 }], builds: [{ log: ['a line of the log'] }] };

  test.concurrent.each(rights)('without %s %s %s, the hook is refused', async (verb, resource, name) => {
    const ns = unique('rights');
    await steer(ns, steering);
    await createNamespace(ns);
    const objects = objectsFor(ns);
    const [role] = rolesOf(objects);
    role.rules = role.rules.flatMap((rule) => {
      if (rule.resources[0] !== resource || !rule.verbs.includes(verb)) return rule;
      const field = rule.verbs.length > 1 || !name ? 'verbs' : 'resourceNames';
      const rest = rule[field].filter((word) => word !== verb && word !== name);
      return rest.length > 0 ? { ...rule, [field]: rest } : [];
    });
    const hook = start(await install(objects));
    await hook.says(`cannot ${verb} resource "${resource}"`);
    hook.stop();
    const { status, log } = await hook.ended;
    expect(resource === 'builds/log' ? !log.includes('a line of the log') : status > 0).toBe(true);
  });

  test.concurrent('with all of them, the same scenario passes', async () => {
    const { objects } = await prepare(steering);
    expect(await passes(start(objects))).toContain('a line of the log');
  });

  test.concurrent("without the Role in the builder's namespace, the hook is refused", async () => {
    const { home, there, from } = await sharedBuilder({});
    await imported(there, 'nginx');
    const hook = start(await install(objectsFor(home, { from: from('1'), grantAccess: false })));
    await hook.says(`cannot get resource "imagestreams" in API group "image.openshift.io" in the namespace "${there}"`);
    hook.stop();
    expect((await hook.ended).status).toBeGreaterThan(0);
  });
});
