// Real packets, through the stand-in for a network plugin, and the API server's own access reviews.
import {
  App,
  Config,
  Endpoint,
  EnvStage,
  Resource,
  Stack,
  StatefulApp,
  WebApp,
  Worker,
  existingSecret,
} from '../../src';
import { randomOf } from '../checks/errors/mutate';
import { Site } from './deploy/site';
import { APP_IMAGE, apply, deleteAfterAll, kubectl, list, namespace, request, until } from './support';

const PORTS = { http: 8080, admin: 9090 };
const command = ['sh', '-c', 'echo ok >/tmp/index.html; httpd -p 8080 -h /tmp; exec httpd -f -p 9090 -h /tmp'];

const urlOf = ({ values }) => `http://${values.host}:${values.port}`;

async function stacksOf(stageProps = {}) {
  const stage = new EnvStage(new App(), 'test', stageProps);
  const spaces = await Promise.all([namespace('one'), namespace('two')]);
  return spaces.map((space, at) => new Stack(stage, `s${at}`, { namespace: space }));
}

const applyAll = (stacks) =>
  apply(stacks.flatMap((stack) => stack.toJson()).filter(({ metadata }) => !metadata.generateName));

test.concurrent.each([1, 2])(
  'in the random graph of seed %d, what is declared connects, and all else is refused',
  async (seed) => {
    const { pick, chance } = randomOf(seed);
    const stacks = await stacksOf({ workloadDefaults: { isolate: true, terminationGracePeriodSeconds: 0 } });
    const apps = Array.from({ length: 6 }, (_, at) => {
      const [Class, isolate, isExposed] = [at < 4 ? WebApp : StatefulApp, at !== 0, at === 1];
      const expose = isExposed ? { host: `${stacks[0].namespace}.test` } : undefined;
      return {
        isolate,
        isExposed,
        app: new Class(pick(stacks), `a${at}`, { image: APP_IMAGE, command, ports: PORTS, isolate, expose }),
      };
    });
    const pairs = apps.flatMap((client) =>
      apps.flatMap((server) =>
        server === client ? [] : Object.keys(PORTS).map((port) => ({ client, server, port, isUsed: chance(0.3) })),
      ),
    );
    for (const { client, server, port, isUsed } of pairs) {
      const { values, targetPort } = server.app.address(port);
      // Some go through an Endpoint, as for a chart's Service.
      const id = `${client.app.name}-${server.app.name}-${port}`;
      const endpoint = () =>
        new Endpoint(Stack.of(server.app), id, { url: urlOf({ values }), pods: server.app.selector, targetPort });
      if (isUsed && chance(0.3)) client.app.use(endpoint());
      else if (isUsed) client.app.use(server.app, { port });
    }
    await applyAll(stacks);

    const titleOf = ({ client, server, port }) => `${client.app.name}>${server.app.name}:${port}`;
    const isOpen = ({ client, server, port, isUsed }) =>
      isUsed || (!client.isolate && server.isExposed && port === 'http');
    const reachedFrom = async ({ app }) => {
      const [pod] = await list('Pod', app.namespace, `app.kubernetes.io/name=${app.name}`);
      const script = pairs
        .filter(({ client }) => client.app === app)
        .map(
          (pair) =>
            `(timeout 5 wget -qO /dev/null ${urlOf(pair.server.app.address(pair.port))} && echo '${titleOf(pair)}') &`,
        );
      const { stdout } = await kubectl.try([
        'exec',
        '-n',
        app.namespace,
        pod.metadata.name,
        '--',
        'sh',
        '-c',
        `${script.join('\n')}\nwait`,
      ]);
      return stdout.split('\n').filter(Boolean);
    };
    const isReady = ({ status }) => status.containerStatuses?.[0].ready;
    await until(
      'all pods',
      async () =>
        (await Promise.all(stacks.map((stack) => list('Pod', stack.namespace)))).flat().filter(isReady).length ===
        apps.length,
    );
    const expected = pairs.filter(isOpen).map(titleOf).sort();
    expect(expected.length).toBeGreaterThan(10);
    await until('the connections to be those declared', async () => {
      expect((await Promise.all(apps.map(reachedFrom))).flat().sort()).toEqual(expected);
      return true;
    });
  },
);

test('the API server allows what each grant says, and nothing more', async () => {
  const [home, other] = await stacksOf();
  const [own, far] = [new Config(home, 'own', { data: { a: 1 } }), new Config(other, 'far', { data: { a: 1 } })];
  const lease = new Resource(home, 'leader', { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' });
  new Worker(home, 'robot', { image: APP_IMAGE, replicas: 0 })
    .grant('read', 'Pod', far, { kind: 'Node', clusterWide: true })
    .grant('write', lease, 'Job')
    .grant(['get', 'update'], own, existingSecret('login'))
    .grant(['get'], { kind: 'Pod', subresource: 'log' });
  for (const kind of ['clusterroles', 'clusterrolebindings'])
    deleteAfterAll(`/apis/rbac.authorization.k8s.io/v1/${kind}/${home.namespace}-robot-grants`);
  await applyAll([home, other]);

  const [READ, ALL] = ['get list watch', 'get list watch create update patch delete'];
  const [here, there] = [home.namespace, other.namespace];
  const cases = [
    [here, '', 'pods', undefined, READ],
    [there, '', 'pods', undefined, ''],
    [here, '', 'pods/log', 'any', 'get'],
    [here, '', 'pods/exec', 'any', ''],
    [undefined, '', 'nodes', undefined, READ],
    [here, 'batch', 'jobs', undefined, ALL],
    [here, 'batch', 'cronjobs', undefined, ''],
    [here, 'coordination.k8s.io', 'leases', 'leader', 'get list watch update patch delete'],
    [here, 'coordination.k8s.io', 'leases', undefined, ''],
    [here, '', 'configmaps', 'own', 'get update'],
    [here, '', 'configmaps', 'far', ''],
    [there, '', 'configmaps', 'far', READ],
    [there, '', 'configmaps', undefined, ''],
    [here, '', 'secrets', 'login', 'get update'],
    [here, '', 'secrets', 'other', ''],
  ];
  const allowed = async ([space, group, path, name]) => {
    const [resource, subresource] = path.split('/');
    const verbs = [...ALL.split(' '), 'deletecollection', 'escalate'];
    const answers = await Promise.all(
      verbs.map((verb) => {
        const spec = {
          user: `system:serviceaccount:${here}:robot`,
          resourceAttributes: { namespace: space, group, resource, subresource, name, verb },
        };
        return request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', {
          apiVersion: 'authorization.k8s.io/v1',
          kind: 'SubjectAccessReview',
          spec,
        });
      }),
    );
    return [space, group, path, name, verbs.filter((_, at) => answers[at].body.status.allowed).join(' ')];
  };
  await until('the rights to be those granted', async () => {
    expect(await Promise.all(cases.map(allowed))).toEqual(cases);
    return true;
  });
});

test.concurrent('deploy applies the policies and roles, and prunes those that a commit ends', async () => {
  const site = new Site();
  const define = (isConnected) => (shop) => {
    const props = { image: APP_IMAGE, port: 8080, isolate: true, replicas: 0 };
    const [api, web] = [new WebApp(shop, 'api', props), new WebApp(shop, 'web', props)];
    if (isConnected) web.use(api, { env: 'API' }).grant('read', 'Pod');
  };
  const live = async () =>
    (await Promise.all(['NetworkPolicy', 'Role'].map((kind) => list(kind, site.namespace))))
      .flat()
      .map(({ metadata }) => metadata.name);
  await site.synth(define(true)).deploy();
  expect(await live()).toEqual(expect.arrayContaining(['api-from-web-8080', 'web-grants']));
  await site.synth(define(false)).deploy('--yes');
  expect(await live()).toEqual(['api-egress-4f53cd', 'api-isolation', 'web-egress-4f53cd', 'web-isolation']);
});

test('a pod keeps its connections, and gains none, when the policies that name its workload are pruned', async () => {
  const space = await namespace('prune');
  const version = (client) => {
    const stack = new Stack(new EnvStage(new App(), 'test', { workloadDefaults: { isolate: true } }), 's', {
      namespace: space,
    });
    const props = { image: APP_IMAGE, command, ports: PORTS, terminationGracePeriodSeconds: 0 };
    const [api, other] = ['api', 'other'].map((name) => new WebApp(stack, name, props));
    if (client) new WebApp(stack, client, props).use(api);
    return { stack, urls: [api, other].flatMap((app) => Object.keys(PORTS).map((port) => urlOf(app.address(port)))) };
  };
  const [before, after] = [version('old'), version(undefined)];
  await applyAll([before.stack]);
  const reached = async () => {
    const script = before.urls.map((url) => `timeout 5 wget -qO /dev/null ${url} && echo ${url}`).join('\n');
    return (await kubectl.try(['exec', '-n', space, 'deploy/old', '--', 'sh', '-c', script])).stdout.match(/.+/g);
  };
  await until('the connection', async () => (await reached())?.length === 1);
  const policiesOf = ({ stack }) =>
    stack.toJson().flatMap(({ kind, metadata }) => (kind === 'NetworkPolicy' ? metadata.name : []));
  const pruned = policiesOf(before).filter((name) => !policiesOf(after).includes(name) && !name.includes('egress'));
  expect(pruned).toHaveLength(2);
  for (const name of pruned) {
    await kubectl(['delete', '-n', space, 'networkpolicy', name]);
    expect([name, await reached()]).toEqual([name, [before.urls[0]]]);
  }
});
