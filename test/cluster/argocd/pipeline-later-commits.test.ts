// Renames, failed and overtaken stacks, and other stacks' CRDs on the real Argo CD, with running pods and Traefik.
import { Scenario, addWaitImages } from '../support/scenario';
import { APP_IMAGE, deleteAfterAll, get, lastRun } from '../support';
import { INGRESS_CLASS, served } from '../support/traefik';

beforeAll(addWaitImages);

test.concurrent('a renamed app serves through a failed migration, and goes once its successor is ready', async () => {
  const shop = new Scenario(
    'kubernetes',
    ({ Stack, Config, Task, WebApp }, stage, { image, name, script, ingressClassName }) => {
      const stack = new Stack(stage, 'shop');
      const envFrom = [new Config(stack, `${name}-settings`, { data: { NAME: name } })];
      const migrate = new Task(stack, 'migrate', { image, envFrom, command: ['./migrate'], env: { SCRIPT: script } });
      const expose = { host: `${stage.name}.example.com`, ingressClassName };
      const readinessProbe = { path: '/', periodSeconds: 1 };
      const web = new WebApp(stack, name, { image, port: 8080, envFrom, expose, readinessProbe, dependsOn: [migrate] });
      new Task(stack, 'smoke', { image, command: ['wget', '-qO-', web.url], run: 'post-sync' });
    },
  );
  const [ns, host] = [shop.namespace('shop'), `${shop.stage}.example.com`];
  const first = await shop.commit({ image: APP_IMAGE, name: 'web', script: 'true', ingressClassName: INGRESS_CLASS });
  await shop.install();
  await shop.succeeds('shop', first);
  expect((await lastRun(ns, 'smoke')).status.succeeded).toBe(1);
  const [pod] = await shop.pods('shop', 'web');

  await shop.fails('shop', await shop.commit({ name: 'front', script: 'false' }), 'migrate');
  expect((await shop.pods('shop', 'web')).map(({ metadata }) => metadata.uid)).toEqual([pod.metadata.uid]);
  expect(await get('ConfigMap', 'web-settings', ns)).toBeDefined();
  await served(host);

  await shop.succeeds('shop', await shop.commit({ script: 'true' }));
  for (const kind of ['Deployment', 'Service', 'Ingress']) expect(await get(kind, 'web', ns)).toBeUndefined();
  await served(host);
});

test.concurrent('a stack that waits for a failed commit of another gets through soon after the fix does', async () => {
  const pair = new Scenario('kubernetes', ({ Stack, Config, Task }, stage, { image, script }) => {
    const api = new Stack(stage, 'api');
    new Task(api, 'migrate', { image, command: ['sh', '-c', script], backoffLimit: 0 });
    new Config(new Stack(stage, 'shop', { dependsOn: [api], argoCd: { retries: 1 } }), 'settings', {
      data: { script },
    });
  });
  const broken = await pair.commit({ image: APP_IMAGE, script: 'false' });
  await pair.install();
  await pair.fails('api', broken, 'migrate');
  await pair.says('shop', 'shop-after-api', 'its sync of this commit is running, or has failed');

  const fix = await pair.commit({ script: 'true' });
  await pair.succeeds('api', fix);
  // The hook that waits for the broken commit would otherwise run for half an hour.
  await pair.succeeds('shop', fix);
  expect((await get('ConfigMap', 'settings', pair.namespace('shop'))).data.script).toBe('true');
});

test.concurrent("a stack waits for another's CRD and webhook, and for nothing else of it", async () => {
  const site = new Scenario(
    'kubernetes',
    ({ Stack, Config, Resource, WebApp }, stage, { image, replicas, dashboard }) => {
      const group = `${stage.name}.example.com`;
      const crd = (stack, kind, plural) =>
        new Resource(stack, `${plural}.${group}`, {
          apiVersion: 'apiextensions.k8s.io/v1',
          kind: 'CustomResourceDefinition',
          spec: {
            group,
            scope: 'Namespaced',
            names: { kind, plural },
            versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
          },
        });
      const [monitoring, shop] = [new Stack(stage, 'monitoring'), new Stack(stage, 'shop')];
      crd(monitoring, 'Monitor', 'monitors');
      new Config(monitoring, 'dashboard', { data: { dashboard } });
      new WebApp(monitoring, 'webhook', { image, port: 8080, replicas });
      new Resource(monitoring, group, {
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: 'ValidatingWebhookConfiguration',
        webhooks: [
          {
            name: `monitors.${group}`,
            clientConfig: { service: { namespace: monitoring.namespace, name: 'webhook', port: 80 } },
            rules: [{ apiGroups: [group], apiVersions: ['v1'], resources: ['monitors'], operations: ['CREATE'] }],
            // The pod speaks no TLS, so the API server must not really ask it.
            objectSelector: { matchLabels: { checked: 'true' } },
            admissionReviewVersions: ['v1'],
            sideEffects: 'None',
          },
        ],
      });
      new Resource(shop, 'web', { apiVersion: `${group}/v1`, kind: 'Monitor' });
      new Config(shop, 'settings', { data: { replicas: String(replicas) } });
      // Each stack uses a kind of the other.
      crd(shop, 'Cart', 'carts');
      new Resource(monitoring, 'sample', { apiVersion: `${group}/v1`, kind: 'Cart' });
    },
  );
  const group = `${site.stage}.example.com`;
  deleteAfterAll(`/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/${group}`);
  const first = await site.commit({ image: APP_IMAGE, replicas: 0, dashboard: 'a' });
  await site.install();
  await site.succeeds('monitoring', first);
  await site.says('shop', 'shop-wait-crds', 'Waiting for the webhook');

  const second = await site.commit({ replicas: 1 });
  await Promise.all([site.succeeds('monitoring', second), site.succeeds('shop', second)]);
  const hook = (await lastRun(site.namespace('shop'), 'shop-wait-crds')).metadata.uid;
  const third = await site.commit({ dashboard: 'b' });
  await Promise.all([site.succeeds('monitoring', third), site.app('shop').synced(third)]);
  expect((await lastRun(site.namespace('shop'), 'shop-wait-crds')).metadata.uid).toBe(hook);

  // The webhook is down, and the Monitor is there already.
  const fourth = await site.commit({ replicas: 0 });
  await site.succeeds('monitoring', fourth);
  await site.succeeds('shop', fourth);
});
