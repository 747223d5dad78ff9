import { Resource } from '../../src';
import { statusOf, withProxy } from './deploy/proxy';
import { Site, configMap } from './deploy/site';
import { APP_IMAGE, addVolume, createNamespace, get, until } from './support';

const early = (shop, value) => configMap(shop, 'early', { value }, { 'argocd.argoproj.io/sync-wave': '-1' });
const raw = (shop, apiVersion, kind, name, spec) =>
  new Resource(shop, name, { apiVersion, kind, metadata: { name }, spec });

test.concurrent(
  'finds a removed immutable field, a claim that cannot grow and an invalid new object at once',
  async () => {
    const site = new Site();
    const define = (changed) => (shop) => {
      early(shop, String(changed));
      const labels = { app: 'db' };
      raw(shop, 'apps/v1', 'StatefulSet', 'db', {
        replicas: 0,
        serviceName: 'db',
        podManagementPolicy: changed ? undefined : 'Parallel',
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: 'db', image: APP_IMAGE }] } },
      });
      const resources = { requests: { storage: changed ? '2Mi' : '1Mi' } };
      raw(shop, 'v1', 'PersistentVolumeClaim', 'data', {
        accessModes: ['ReadWriteOnce'],
        storageClassName: '',
        resources,
      });
      // Only the server knows the range of its Services' addresses.
      if (changed) raw(shop, 'v1', 'Service', 'fixed', { clusterIP: '192.0.2.1', ports: [{ port: 80 }] });
    };
    await site.synth(define(false)).deploy();
    await addVolume('data', site.namespace);
    await until(
      'the claim to bind',
      async () => (await get('PersistentVolumeClaim', 'data', site.namespace)).status.phase === 'Bound',
    );

    const { stderr } = await site.synth(define(true)).start('deploy').exits(1);
    expect(stderr).toMatch(
      /PersistentVolumeClaim data: .*resize[^]*Service fixed: .*range[^]*StatefulSet db: spec\S* cannot change/,
    );
    expect((await get('ConfigMap', 'early', site.namespace)).data.value).toBe('false');
  },
);

test.concurrent(
  'goes on at once past a dry run that a webhook or a policy fails, since a wave may change those',
  async () => {
    const site = new Site().synth((shop) => [configMap(shop, 'down'), configMap(shop, 'denied')]);
    const refusals = {
      down: statusOf(
        500,
        'Internal error occurred: failed calling webhook "check.example.test": no endpoints available',
      ),
      denied: statusOf(
        422,
        `configmaps "denied" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request`,
      ),
    };
    const tried = [];
    const refuseDryRuns = (request, response, forward) => {
      const name = /configmaps\/(\w+)\?.*dryRun/.exec(request.url)?.[1];
      if (!name) return forward();
      tried.push(name);
      response.writeHead(refusals[name].code).end(JSON.stringify(refusals[name]));
    };
    await withProxy(refuseDryRuns, (kubeconfig) => Object.assign(site, { kubeconfig }).deploy());
    expect(tried.sort()).toEqual(['denied', 'down']);
    expect(await get('ConfigMap', 'denied', site.namespace)).toBeDefined();
  },
);

test.concurrent('makes no namespace for an Application that would not, and says that it is missing', async () => {
  const site = new Site(
    { argoCd: { createNamespace: false } },
    { argoCd: { repoUrl: 'https://git.example.test/infra.git' } },
  );
  site.synth((shop) => configMap(shop, 'a'));
  for (const args of [[], ['--dry-run']]) {
    const { stdout, stderr } = await site.start('deploy', ...args).exits(1);
    expect(stderr).toContain(`namespace ${site.namespace} does not exist; create it first`);
    expect(stdout).not.toContain('create Namespace');
  }
  expect(await get('Namespace', site.namespace)).toBeUndefined();
  await createNamespace(site.namespace);
  await site.deploy();
  expect(await get('ConfigMap', 'a', site.namespace)).toBeDefined();
});
