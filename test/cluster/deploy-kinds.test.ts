import { Resource } from '../../src';
import { Site, configMap } from './deploy/site';
import { deleteAfterAll, get, patch, unique } from './support';

test.concurrent("waits for the condition that the App's kinds name, at the object's current generation", async () => {
  const group = `${unique('g')}.example.test`;
  const [kind, plural] = ['Queue', unique('queues')];
  deleteAfterAll(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${plural}.${group}`);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const site = new Site({}, { kinds: [{ type: `${kind}.${group}`, readyWhen: 'Serving' }] });
  const define = (size) => (shop) => {
    new Resource(shop, 'crd', {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}` },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind, plural },
        versions: [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }],
      },
    });
    new Resource(shop, 'queue', { apiVersion: `${group}/v1`, kind, metadata: { name: 'jobs' }, spec: { size } });
    configMap(shop, 'later', { size }, { 'argocd.argoproj.io/sync-wave': '1' });
  };
  const report = async (status, observedGeneration, message?) => {
    const conditions = [{ type: 'Serving', status, observedGeneration, message }];
    await patch(plural, 'jobs/status', site.namespace, { status: { conditions } });
  };
  const later = async () => (await get('ConfigMap', 'later', site.namespace))?.data.size;

  const first = site.synth(define('1')).start('deploy');
  await first.shows('Queue jobs waiting');
  await report('False', 1, 'electing a leader');
  await first.shows('Queue jobs waiting (electing a leader)');
  expect(await later()).toBeUndefined();
  await report('True', 1);
  await first.exits(0);

  const second = site.synth(define('2')).start('deploy');
  await second.shows('Queue jobs waiting (not yet seen by its controller)');
  expect(await later()).toBe('1');
  await report('True', 2);
  await second.exits(0);
  expect(await later()).toBe('2');
});

test.concurrent('recreates an object with Force=true,Replace=false if its Application has Replace=true', async () => {
  const site = new Site({}, { argoCd: { repoUrl: 'https://git.example.test/infra.git' } });
  const define = (value) => (shop) => {
    shop.patchApplication((application) => void application.spec.syncPolicy.syncOptions.push('Replace=true'));
    configMap(shop, 'forced', { value }, { 'argocd.argoproj.io/sync-options': 'Force=true,Replace=false' });
    configMap(shop, 'replaced', { value });
  };
  const read = () => Promise.all(['forced', 'replaced'].map((name) => get('ConfigMap', name, site.namespace)));
  await site.synth(define('1')).deploy();
  const before = await read();
  expect((await site.synth(define('2')).deploy('--dry-run')).stdout).toContain('recreate ConfigMap forced');
  await site.deploy();
  const after = (await read()).map(({ data, metadata }, at) => [data.value, metadata.uid === before[at].metadata.uid]);
  expect(after).toEqual([
    ['2', false],
    ['2', true],
  ]);
});
