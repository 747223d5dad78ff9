// `expose` through a Gateway, on the real Argo CD and Traefik.
import { Scenario } from '../support/scenario';
import { APP_IMAGE, GATEWAY, fetchHost, served } from '../support';

test('a request reaches a WebApp by its HTTPRoute, which stays Synced under server-side apply', async () => {
  const shop = new Scenario('kubernetes', ({ Stack, WebApp }, stage, { image, gateway, host }) => {
    const annotations = { 'argocd.argoproj.io/sync-options': 'ServerSideApply=true' };
    const expose = [
      { host, gateway, annotations, path: '/', pathType: 'Exact' },
      { host, gateway, annotations, path: '/api' },
    ];
    new WebApp(new Stack(stage, 'shop'), 'web', { image, port: 8080, expose });
  });
  const host = `${shop.stage}.test`;
  const commit = await shop.commit({ image: APP_IMAGE, gateway: GATEWAY, host });
  await shop.install();
  await shop.succeeds('shop', commit);

  await served(host);
  expect(await fetchHost(host, '/other')).toEqual({ status: 404, body: '404 page not found\n' });
  await shop.app('shop').until('Healthy', ({ status }) => status.health.status === 'Healthy');
});
