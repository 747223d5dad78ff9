import { App, AppProject, Config, EnvStage, Resource, Stack, Wait, Worker } from '../../src';
import { image } from '../support/stacks';

const repoUrl = 'https://git.example.com/infra/gitops.git';
const LOCAL = 'https://kubernetes.default.svc';
const NAMESPACE = { group: '', kind: 'Namespace' };
const CLUSTER_ROLE = { group: 'rbac.authorization.k8s.io', kind: 'ClusterRole' };

const newApp = () => new App({ argoCd: { repoUrl } });
function stackIn(stage, name, argoCd: object = { project: 'team' }) {
  const stack = new Stack(stage, name, { argoCd, existing: ['Namespace/common'] });
  new Config(stack, 'flags', { data: { a: 'b' } });
  return stack;
}
const addClusterRole = (stack, name = 'reader') =>
  new Resource(stack, name, { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', rules: [] });
const fileOf = (app, file) => app.render().objects.find((object) => object.file === file)?.manifest;
const projectOf = (app, stage = 'dev') => fileOf(app, `applications/${stage}/appproject.team.yaml`);
const findingsOf = (app) => app.render().findings.map(({ check, path, message }) => `[${check}] ${path}: ${message}`);

describe('an AppProject', () => {
  test("allows its stacks' repository, clusters, namespaces and cluster-wide kinds, in every stage, and no others'", () => {
    const app = newApp();
    const [dev, prod] = [new EnvStage(app, 'dev'), new EnvStage(app, 'prod', { cluster: { name: 'eu' } })];
    new AppProject(dev, 'team', { description: 'Shop' });
    new Config(stackIn(dev, 'team'), 'shared', { namespace: 'common', data: { a: 'b' } });
    addClusterRole(stackIn(prod, 'shop'));
    new Resource(stackIn(dev, 'other', {}), 'high', {
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      value: 1,
    });
    expect(projectOf(app).spec).toEqual({
      description: 'Shop',
      sourceRepos: [repoUrl],
      destinations: [
        { name: 'eu', namespace: 'shop-prod' },
        { server: LOCAL, namespace: 'common' },
        { server: LOCAL, namespace: 'team-dev' },
      ],
      clusterResourceWhitelist: [NAMESPACE, CLUSTER_ROLE],
    });
    expect(projectOf(app, 'prod')).toBeUndefined();
    expect(findingsOf(app)).toEqual([]);
  });

  test('allows the rights of our hooks, and no Namespace that it does not create', () => {
    const app = newApp();
    const dev = new EnvStage(app, 'dev', { argoCd: { createNamespace: false } });
    new AppProject(dev, 'team');
    const resource = { apiVersion: 'example.org/v1', kind: 'Pool', name: 'fast', clusterScoped: true };
    new Wait(stackIn(dev, 'shop'), 'pool', { resource, condition: 'Ready' });
    expect(projectOf(app).spec.clusterResourceWhitelist).toEqual([
      CLUSTER_ROLE,
      { ...CLUSTER_ROLE, kind: 'ClusterRoleBinding' },
    ]);
  });

  test('follows patches of Applications, and Applications outside the namespace of Argo CD', () => {
    const app = newApp();
    const dev = new EnvStage(app, 'dev');
    new AppProject(dev, 'team').patch(({ spec }) => void (spec.orphanedResources = { warn: true }));
    stackIn(dev, 'shop', { namespace: 'team-apps' }).patchApplication(({ spec }) => void (spec.project = 'team'));
    expect(projectOf(app).spec).toMatchObject({ sourceNamespaces: ['team-apps'], orphanedResources: { warn: true } });
  });

  test("is in a stage with no stack, and its stage's app of apps stays out of it", () => {
    const app = newApp();
    new AppProject(new EnvStage(app, 'admin'), 'team');
    stackIn(new EnvStage(app, 'dev', { argoCd: { project: 'team' } }), 'shop', {});
    stackIn(new EnvStage(app, 'old', { argoCd: { project: 'theirs' } }), 'shop', {});
    stackIn(new EnvStage(app, 'new', { argoCd: { project: 'theirs', appOfAppsProject: 'admins' } }), 'shop', {});
    const projects = ['admin', 'dev', 'old', 'new'].map((stage) => fileOf(app, `bootstrap/${stage}.yaml`).spec.project);
    expect(projects).toEqual(['default', 'default', 'theirs', 'admins']);
    expect(fileOf(app, 'applications/new/shop.yaml').spec.project).toBe('theirs');
    expect(findingsOf(app)).toEqual([]);
  });

  test("a stack's source is renamed when its own rules change, and it retries longer in another stage's project", () => {
    const specs = (change: (shop, blog) => unknown, props = {}) => {
      const app = newApp();
      const [dev, prod] = [new EnvStage(app, 'dev'), new EnvStage(app, 'prod')];
      new AppProject(dev, 'team', props);
      change(stackIn(dev, 'shop'), stackIn(prod, 'blog'));
      return ['dev/shop', 'prod/blog'].map((stack) => fileOf(app, `applications/${stack}.yaml`).spec);
    };
    const [shop, blog] = specs(() => undefined);
    expect([shop.syncPolicy.retry, blog.syncPolicy.retry]).toEqual([{ limit: 1 }, { limit: 5 }]);
    expect(specs((own, other) => [new Worker(own, 'web', { image }), addClusterRole(other)])[0]).toEqual(shop);
    expect(specs((own) => addClusterRole(own))[0].source.name).not.toBe(shop.source.name);
    expect(specs(() => undefined, { clusterResourceWhitelist: [CLUSTER_ROLE] })[0].source.name).not.toBe(
      shop.source.name,
    );
    const patched = specs((_, other) => other.patchApplication(({ spec }) => void (spec.syncPolicy.retry.limit = 2)));
    expect(patched[1].syncPolicy.retry).toEqual({ limit: 2 });
  });

  test('goes to each Argo CD once', () => {
    const twice = (cluster, stages = ['dev', 'prod']) => {
      const app = newApp();
      for (const name of ['dev', 'prod']) {
        const stage = new EnvStage(app, name, { cluster: cluster(name) });
        if (stages.includes(name)) new AppProject(stage, 'team');
        stackIn(stage, 'shop');
      }
      return app;
    };
    const apart = twice((context) => ({ context }));
    expect(projectOf(apart, 'prod').spec.destinations).toEqual([{ server: LOCAL, namespace: 'shop-prod' }]);
    expect(findingsOf(apart)).toEqual([]);
    const together = twice((name) => ({ name }));
    expect(projectOf(together, 'prod').spec).toEqual(projectOf(together).spec);
    expect(findingsOf(together)).toEqual([expect.stringMatching(/^\[shared-project\] prod.*define it once/)]);
    expect(findingsOf(twice((context) => ({ context }), ['dev']))).toEqual([
      expect.stringMatching(/^\[shared-project\] prod\/shop.*define the project here too/),
    ]);
  });

  test('takes roles and windows, and a window with no selector holds for all', () => {
    const app = newApp();
    const roles = [
      { name: 'dev', groups: ['shop'], policies: ['p, proj:team:dev, applications, sync, team/*, allow'] },
    ];
    const window = { kind: 'deny', schedule: '0 18 * * 5', duration: '62h', timeZone: 'Europe/Oslo' };
    new AppProject(new EnvStage(app, 'dev'), 'team', { roles, syncWindows: [window] });
    expect(projectOf(app).spec).toMatchObject({ roles, syncWindows: [{ ...window, applications: ['*'] }] });
    expect(findingsOf(app)).toEqual([]);
  });

  test.each([
    ['default', {}, 'lock out'],
    ['Team A', {}, 'like "team-a"'],
    ['taken', {}, 'has a project taken already'],
    ['team', { roles: [{ name: 'dev', policies: ['p, proj:team:dev, applications, sync, */*, allow'] }] }, 'team/*'],
    ['team', { syncWindows: [{ kind: 'deny', schedule: '0 18 * * 5', duration: '2d' }] }, "like '48h'"],
    ['team', { syncWindows: [{ kind: 'deny', schedule: '@daily', duration: '1h' }] }, 'five cron fields'],
    ['team', { destinations: { namespace: 'x' } }, 'is no list'],
  ])('mistake %#', (id, props: object, message) => {
    const stage = new EnvStage(newApp(), 'dev');
    new AppProject(stage, 'taken');
    new AppProject(stage, id, props);
    expect(findingsOf(stage.app)).toEqual([expect.stringContaining(message)]);
  });
});

describe('a project that is written by hand', () => {
  const open = {
    sourceRepos: ['*'],
    destinations: [{ server: '*', namespace: '*' }],
    clusterResourceWhitelist: [{ group: '*', kind: '*' }],
  };
  function found(spec, stageProps = {}) {
    const app = newApp();
    const project = { apiVersion: 'argoproj.io/v1alpha1', kind: 'AppProject', spec: { ...open, ...spec } };
    new Resource(new Stack(new EnvStage(app, 'admin'), 'projects', { namespace: 'argocd' }), 'team', project);
    const shop = stackIn(new EnvStage(app, 'dev', stageProps), 'shop');
    for (const name of ['reader', 'writer']) addClusterRole(shop, name);
    return findingsOf(app);
  }

  test.each([
    [{}],
    [{ sourceRepos: ['https://GIT.example.com/infra/*'] }],
    [{ sourceRepos: ['https://git.example.com/**', '!https://git.example.com/secret/*'] }],
    [{ destinations: [{ name: 'in-cluster', namespace: 'shop-*' }] }],
    [{ destinations: [{ server: LOCAL, namespace: '!kube-system' }] }],
    [{ destinations: [{ server: 'https://eu.example.com', namespace: 'shop-dev' }] }, { cluster: { name: 'eu' } }],
    [{ clusterResourceWhitelist: [{ ...NAMESPACE, name: 'shop-*' }, CLUSTER_ROLE] }],
    [{ clusterResourceWhitelist: [CLUSTER_ROLE] }, { argoCd: { createNamespace: false } }],
    [
      { destinations: [{ server: '*', namespace: 'shop-dev' }] },
      { argoCd: { project: 'team', appOfAppsProject: 'default' } },
    ],
  ])('passes %j', (...[spec, stageProps]) => expect(found(spec, stageProps)).toEqual([]));

  test.each([
    [{ sourceRepos: ['https://git.example.com/*'] }, `add '${repoUrl}' to the sourceRepos of AppProject team`],
    [{ sourceRepos: ['*', '!https://git.example.com/infra/gitops'] }, 'out of the sourceRepos'],
    [{ destinations: [{ server: LOCAL, namespace: 'blog-*' }] }, `add { server: '${LOCAL}', namespace: 'shop-dev' }`],
    [{ destinations: [...open.destinations, { server: '*', namespace: '!shop-*' }] }, 'out of the destinations'],
    [
      { clusterResourceWhitelist: [NAMESPACE] },
      'ClusterRole reader: its project forbids it (likewise ClusterRole writer)',
    ],
    [{ clusterResourceWhitelist: [CLUSTER_ROLE] }, 'createNamespace'],
    [{ clusterResourceBlacklist: [{ ...CLUSTER_ROLE, name: 'w*' }] }, 'ClusterRole writer: its project forbids it, '],
    [{ namespaceResourceWhitelist: [] }, "add { group: '', kind: 'ConfigMap' } to the namespaceResourceWhitelist"],
    [{}, "add 'team-apps' to the sourceNamespaces", { argoCd: { namespace: 'team-apps' } }],
    [{ destinations: [{ server: '*', namespace: 'shop-dev' }] }, 'appOfAppsProject', { argoCd: { project: 'team' } }],
  ])('finds %j', (...[spec, text, stageProps]) => {
    expect(found(spec, stageProps)).toEqual([expect.stringContaining(text as string)]);
  });
});

describe('a misspelt project', () => {
  function found(defined: string, ...joined: string[]) {
    const dev = new EnvStage(newApp(), 'dev');
    new AppProject(dev, defined);
    joined.forEach((project, at) => stackIn(dev, `s${at}`, { project }));
    return findingsOf(dev.app);
  }

  test.each([[['shopp']], [['shap']], [['shopp', 'shop']], [['sohp', 'shop']]])('is found among %j', (joined) => {
    expect(found('shop', ...joined)).toEqual([
      expect.stringMatching(/^\[missing-reference\] dev\/s0: .*did you mean "shop"\?/),
    ]);
  });

  test.each([
    ['team-a', 'team-b', 'team-a'],
    ['team-1', 'team-11', 'team-1'],
    ['shop', 'shops', 'shop'],
    ['shop', 'billing', 'default'],
  ])('is not assumed beside %s for %s', (defined, ...joined) => {
    expect(found(defined, ...joined)).toEqual([]);
  });

  test("is found once if it is the stage's, and not if it is declared to exist", () => {
    const findings = (existing) => {
      const dev = new EnvStage(newApp(), 'dev', { argoCd: { project: 'shopp' }, existing });
      new AppProject(dev, 'shop');
      stackIn(dev, 's', {});
      return findingsOf(dev.app);
    };
    expect(findings([])).toEqual([expect.stringContaining('did you mean "shop"?')]);
    expect(findings(['AppProject/shopp'])).toEqual([]);
  });
});
