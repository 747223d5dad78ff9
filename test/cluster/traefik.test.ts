// What other tests count on in the cluster's Traefik.
import { APP_IMAGE, GATEWAY, INGRESS_CLASS, TRAEFIK_ADDRESS } from './support';
import { create, fetchHost, get, namespace, served, until } from './support';

test('Traefik serves an HTTPRoute and an Ingress of its class, and no other Ingress', async () => {
  const ns = await namespace('traefik');
  const add = (apiVersion, kind, name, spec) =>
    create({ apiVersion, kind, metadata: { name, labels: { app: 'web' } }, spec }, ns);
  const ingress = (name, ingressClassName) => {
    const paths = [{ path: '/', pathType: 'Prefix', backend: { service: { name: 'web', port: { number: 8080 } } } }];
    const rules = [{ host: `${name}.${ns}.test`, http: { paths } }];
    return add('networking.k8s.io/v1', 'Ingress', name, { ingressClassName, rules });
  };
  await add('v1', 'Pod', 'web', { containers: [{ name: 'web', image: APP_IMAGE }] });
  await add('v1', 'Service', 'web', { selector: { app: 'web' }, ports: [{ port: 8080 }] });
  await ingress('classless', undefined);
  await ingress('own', INGRESS_CLASS);
  await add('gateway.networking.k8s.io/v1', 'HTTPRoute', 'route', {
    parentRefs: [GATEWAY],
    hostnames: [`route.${ns}.test`],
    rules: [{ backendRefs: [{ name: 'web', port: 8080 }] }],
  });

  expect(await served(`route.${ns}.test`)).toBe(await served(`own.${ns}.test`));
  const addresses = async (name) => (await get('Ingress', name, ns)).status.loadBalancer.ingress;
  expect(await until('an address', () => addresses('own'))).toEqual([{ ip: TRAEFIK_ADDRESS }]);
  const [parent] = await until('a status', async () => (await get('HTTPRoute', 'route', ns)).status.parents);
  expect(parent.conditions).toContainEqual(expect.objectContaining({ type: 'Accepted', status: 'True' }));
  expect(await addresses('classless')).toBeUndefined();
  expect((await fetchHost(`classless.${ns}.test`)).status).toBe(404);
});
