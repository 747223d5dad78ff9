// Where a plain server-side apply would leave the cluster unlike dist/, or take other objects along.
import { Resource, Stack, suppress } from '../../src';
import { Site, configMap, job, task, web } from './deploy/site';
import { APP_IMAGE, deleteAfterAll, get, kubectl, patch, unique } from './support';

const raw = (shop, kind, name, body, annotations = undefined) =>
  new Resource(shop, name, { apiVersion: 'v1', kind, metadata: { name, annotations }, ...body });

test.concurrent('a definition that is a hook keeps its objects through a second deploy', async () => {
  const group = `${unique('g')}.example.test`;
  deleteAfterAll(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.${group}`);
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
  const site = new Site().synth((shop) => {
    const spec = { group, scope: 'Namespaced', names: { kind: 'Gadget', plural: 'gadgets' }, versions };
    const body = { apiVersion: 'apiextensions.k8s.io/v1', spec };
    raw(shop, 'CustomResourceDefinition', `gadgets.${group}`, body, { 'helm.sh/hook': 'pre-install' });
  });
  const uid = async () => (await get('CustomResourceDefinition', `gadgets.${group}`)).metadata.uid;
  await site.deploy();
  const first = await uid();
  await site.deploy();
  expect(await uid()).toBe(first);
});

test.concurrent(
  "a Secret loses the keys that leave dist/, and Helm's keep outlives a prune and a destroy",
  async () => {
    const site = new Site();
    const keep = { 'helm.sh/resource-policy': 'keep' };
    const secret = (shop, stringData) =>
      suppress(raw(shop, 'Secret', 'db', { stringData }, keep), 'secret-value', 'a test');
    await site.synth((shop) => [secret(shop, { a: 'é', b: '2' }), configMap(shop, 'old', {}, keep)]).deploy();
    await site.synth((shop) => secret(shop, { a: 'é' })).deploy();
    await site.destroy('--yes');
    expect((await get('Secret', 'db', site.namespace)).data).toEqual({ a: Buffer.from('é').toString('base64') });
    expect(await get('ConfigMap', 'old', site.namespace)).toBeDefined();
  },
);

test.concurrent('a stack that was only deployed by name is pruned when it leaves dist/', async () => {
  const site = new Site();
  const alone = (shop) => configMap(shop, 'a');
  await site.synth(alone).deploy();
  await site.synth((shop, stage) => [alone(shop), configMap(new Stack(stage, 'extra'), 'b')]).deploy('extra');
  await site.synth(alone).deploy('--yes');
  expect(await get('ConfigMap', 'b', site.namespaceOf('extra'))).toBeUndefined();
});

test.concurrent('restores dist/ after a rollout undo, and says when a pause holds a change back', async () => {
  const site = new Site();
  const define = (props) => (shop) => web(shop, 'web', { replicas: 0, ...props });
  const podSpec = async () => (await get('Deployment', 'web', site.namespace)).spec.template.spec;
  await site.synth(define({ env: { OLD: 1 }, readinessProbe: '/', sidecars: { old: { image: APP_IMAGE } } })).deploy();
  await site.synth(define({ readinessProbe: { tcpSocket: { port: 8080 } } })).deploy();
  const wanted = await podSpec();
  await kubectl(['rollout', 'undo', 'deployment/web', '-n', site.namespace]);
  expect((await podSpec()).containers).toHaveLength(2);
  await site.deploy('--dry-run');
  await site.deploy();
  expect(await podSpec()).toEqual(wanted);

  await patch('Deployment', 'web', site.namespace, { spec: { paused: true } });
  expect((await site.deploy()).stdout).toContain('warning  Deployment web has spec.paused on the cluster');
});

test.concurrent.each([
  ['Deployment', 'strategy', 'Recreate'],
  ['StatefulSet', 'updateStrategy', 'OnDelete'],
])("a %s goes from the server's default %s to %s", async (kind, field, type) => {
  const site = new Site();
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: APP_IMAGE }] } };
  const define = (more) => (shop) =>
    raw(shop, kind, 'web', {
      apiVersion: 'apps/v1',
      spec: { replicas: 0, selector: { matchLabels: labels }, template, ...more },
    });
  await site.synth(define({})).deploy();
  await site.synth(define({ [field]: { type } })).deploy('--dry-run');
  await site.deploy();
  expect((await get(kind, 'web', site.namespace)).spec[field]).toEqual({ type });
  expect((await site.deploy()).stdout).toContain('1 unchanged');
});

test.concurrent(
  'refuses before any change to give a headless Service an address, or to drop an immutable key',
  async () => {
    const site = new Site();
    const define = (clusterIP, data) => (shop) => {
      web(shop, 'web', { replicas: 0, service: { clusterIP } });
      raw(shop, 'ConfigMap', 'frozen', { immutable: true, data });
    };
    await site.synth(define('None', { a: '1', b: '2' })).deploy();
    site.synth(define(undefined, { a: '1' }));
    for (const flags of [['--dry-run'], []]) {
      expect((await site.start('deploy', ...flags).exits(1)).stderr).toMatch(
        /ConfigMap frozen: data cannot change[^]*Service web: spec.clusterIP cannot change[^]*(refused|Nothing was changed)/,
      );
    }
  },
);

test.concurrent('a fixed Task replaces one of which only the sidecar could start', async () => {
  const site = new Site();
  const sidecars = { proxy: { image: APP_IMAGE, command: ['sleep', '3600'] } };
  const define = (image) => (shop) => task(shop, 'migrate', 'echo done', { image, imagePullPolicy: 'Never', sidecars });
  const broken = site.synth(define('example.test/absent:1')).start('deploy');
  await broken.shows('cannot be pulled');
  broken.child.kill('SIGINT');
  await broken.done;
  expect((await site.synth(define(APP_IMAGE)).deploy('--timeout=3m')).linesOf('shop/migrate')).toEqual(['done']);
});

test.concurrent(
  'a failed Job runs again: an edited hook whatever its policy, and a Task as the dry run says',
  async () => {
    const site = new Site();
    const define = (script) => (shop) => {
      job(shop, 'hook', script, { hook: 'Sync', 'hook-delete-policy': 'HookSucceeded' });
      task(shop, 'seed', 'false', { run: 'on-change' });
    };
    await site.synth(define('false')).start('deploy').exits(1);
    expect((await site.synth(define('echo fixed')).deploy('--dry-run')).stdout).toMatch(/run Job seed-/);
    expect((await site.start('deploy').exits(1)).linesOf('shop/hook')).toEqual(['fixed']);
  },
);
