import { APP_IMAGE, get, patch, until } from '../support';
import { Scenario } from '../support/scenario';

test('a release keeps what an autoscaler has set, and git can stop the app and start it again', async () => {
  const shop = new Scenario('kubernetes', ({ Stack, Worker }, stage, { image, version, replicas }) => {
    const props = { image, replicas, env: { VERSION: version }, resources: { requests: { cpu: '10m' } } };
    new Worker(new Stack(stage, 'shop'), 'w', { ...props, autoscale: { max: 4 } });
  });
  const ns = shop.namespace('shop');
  const replicas = async () => (await get('Deployment', 'w', ns)).spec.replicas;
  /** The Application changes first, which is the order in which an ignore rule could keep an app stopped. */
  const push = async (values) => {
    const commit = await shop.commit(values);
    await shop.install();
    await shop.app('shop').refresh();
    await shop.app('shop').synced(commit);
  };

  await push({ image: APP_IMAGE, version: 1 });
  // The cluster has no metrics, so this stands for the autoscaler.
  await patch('Deployment', 'w', ns, { spec: { replicas: 3 } });
  await push({ version: 2 });
  expect((await get('Deployment', 'w', ns)).spec).toMatchObject({
    replicas: 3,
    template: { spec: { containers: [{ env: [{ value: '2' }] }] } },
  });
  await push({ replicas: 0 });
  expect(await replicas()).toBe(0);
  await push({ replicas: undefined });
  await until('the app to start again', async () => (await replicas()) === 1);
});
