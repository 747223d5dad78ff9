// Objects that a plain apply, or Argo CD's diff, would get wrong. Patches stand in for the controllers that edit them.
import { APP_IMAGE, deleteAfterAll, get, patch, unique, until } from '../support';
import { Scenario } from '../support/scenario';

/** Commits, and waits until the stack is Synced. The Application changes before or after the stack's own sync. */
const pusher =
  (scenario) =>
  async (values, { isApplicationLast = false } = {}) => {
    const commit = await scenario.commit(values);
    if (isApplicationLast) await scenario.app('shop').operation(commit);
    await scenario.install();
    await scenario.app('shop').synced(commit);
  };

test.concurrent('UDP joins TCP on one number and leaves it again, and pods leave their account', async () => {
  const shop = new Scenario(
    'kubernetes',
    ({ Resource, Stack, WebApp }, stage, { image, udp, serviceAccount, annotations }) => {
      const stack = new Stack(stage, 'shop');
      if (serviceAccount) new Resource(stack, serviceAccount, { apiVersion: 'v1', kind: 'ServiceAccount' });
      const ports = { dns: 5353, udp: udp ? { containerPort: 5353, protocol: 'UDP' } : undefined };
      new WebApp(stack, 'dns', { image, ports, serviceAccount, replicas: 0, annotations, service: { annotations } });
    },
  );
  const [ns, push] = [shop.namespace('shop'), pusher(shop)];
  const live = async () => {
    const [service, { spec }] = await Promise.all([get('Service', 'dns', ns), get('Deployment', 'dns', ns)]);
    const protocols = [service.spec, spec.template.spec.containers[0]].map(({ ports }) =>
      ports.map(({ protocol }) => protocol).join(),
    );
    return [...protocols, spec.template.spec.serviceAccountName];
  };

  await push({ image: APP_IMAGE, serviceAccount: 'admin' });
  await push({ udp: true, serviceAccount: undefined });
  expect(await live()).toEqual(['TCP,UDP', 'TCP,UDP', undefined]);
  // As plan's danger says to.
  await push({ udp: false, annotations: { 'argocd.argoproj.io/sync-options': 'ServerSideApply=true' } });
  expect(await live()).toEqual(['TCP', 'TCP', undefined]);
});

test.concurrent(
  "an account keeps OpenShift's pull Secret, and a webhook its CA, and later edits of both arrive",
  async () => {
    const hook = unique('hook');
    deleteAfterAll(`/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/${hook}`);
    const shop = new Scenario('openshift', ({ Resource, Stack }, stage, { hook, secret, timeoutSeconds }) => {
      const stack = new Stack(stage, 'shop', { argoCd: { retries: 0 } });
      new Resource(stack, 'runner', { apiVersion: 'v1', kind: 'ServiceAccount', imagePullSecrets: [{ name: secret }] });
      const clientConfig = { url: 'https://hook.example.test', caBundle: 'Cg==' };
      const webhooks = [
        { name: 'a.example.test', clientConfig, sideEffects: 'None', admissionReviewVersions: ['v1'], timeoutSeconds },
      ];
      new Resource(stack, hook, {
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: 'ValidatingWebhookConfiguration',
        webhooks,
      });
    });
    const [ns, push] = [shop.namespace('shop'), pusher(shop)];
    const secrets = async () => (await get('ServiceAccount', 'runner', ns)).imagePullSecrets.map(({ name }) => name);
    const webhook = async () => (await get('ValidatingWebhookConfiguration', hook)).webhooks[0];
    const addOpenShifts = (own) =>
      patch('ServiceAccount', 'runner', ns, { imagePullSecrets: [{ name: own }, { name: 'runner-dockercfg-x7k2p' }] });

    await push({ hook, secret: 'one', timeoutSeconds: 1 });
    await addOpenShifts('one');
    const first = await webhook();
    await patch('ValidatingWebhookConfiguration', hook, undefined, {
      webhooks: [{ ...first, clientConfig: { ...first.clientConfig, caBundle: 'Y2E=' } }],
    });
    await push({ timeoutSeconds: 2 });
    expect(await secrets()).toEqual(expect.arrayContaining(['one', 'runner-dockercfg-x7k2p']));
    expect(await webhook()).toMatchObject({ timeoutSeconds: 2, clientConfig: { caBundle: 'Y2E=' } });
    expect((await shop.app('shop').get()).spec.syncPolicy.retry).toEqual({});

    await push({ secret: 'two' });
    expect((await secrets())[0]).toBe('two');
    await addOpenShifts('two');
    await push({ secret: 'three' }, { isApplicationLast: true });
    await until('the newest Secret', async () => (await secrets())[0] === 'three');
  },
);

test.concurrent(
  "a canary's weights stay, a later edit of its route arrives, and a server-side apply ends Synced",
  async () => {
    const shop = new Scenario('kubernetes', ({ Resource, Stack }, stage, { path, isServerSide }) => {
      const stack = new Stack(stage, 'shop');
      const backendRefs = Object.entries({ stable: 100, canary: 0 }).map(([name, weight]) => ({
        name,
        port: 80,
        weight,
      }));
      for (const { name } of backendRefs)
        new Resource(stack, name, { apiVersion: 'v1', kind: 'Service', spec: { ports: [{ port: 80 }] } });
      const parentRefs = [{ name: 'public', namespace: 'traefik' }];
      const spec = {
        parentRefs,
        hostnames: [`${stage.name}.test`],
        rules: [{ matches: [{ path: { value: path } }], backendRefs }],
      };
      new Resource(stack, 'web', { apiVersion: 'gateway.networking.k8s.io/v1', kind: 'HTTPRoute', spec });
      // The cluster has no Argo Rollouts, so this one is not applied.
      const metadata = { annotations: { 'argocd.argoproj.io/hook': 'Skip' } };
      const canary = { trafficRouting: { plugins: { 'argoproj-labs/gatewayAPI': { httpRoute: 'web' } } } };
      new Resource(stack, 'canary-of-web', {
        apiVersion: 'argoproj.io/v1alpha1',
        kind: 'Rollout',
        metadata,
        spec: { strategy: { canary } },
      });
      if (isServerSide)
        stack.patchApplication(({ spec: { syncPolicy } }) => void syncPolicy.syncOptions.push('ServerSideApply=true'));
    });
    const [ns, push] = [shop.namespace('shop'), pusher(shop)];
    const rule = async () => (await get('HTTPRoute', 'web', ns)).spec.rules[0];

    await push({ path: '/one' });
    const first = await rule();
    await patch('HTTPRoute', 'web', ns, {
      spec: { rules: [{ ...first, backendRefs: first.backendRefs.map((ref) => ({ ...ref, weight: 50 })) }] },
    });
    await shop.app('shop').synced();
    expect((await rule()).backendRefs).toMatchObject([{ weight: 50 }, { weight: 50 }]);
    await push({ path: '/two' });
    expect((await rule()).matches[0].path.value).toBe('/two');
    await push({ path: '/three', isServerSide: true });
    expect((await rule()).matches[0].path.value).toBe('/three');
  },
);
