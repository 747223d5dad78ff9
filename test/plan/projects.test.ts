import { AppProject, Config, EnvStage, Resource, Stack, suppress } from '../../src';
import { dangersIn, notesIn, planApps } from './planning';

const CLUSTER_ROLE = { group: 'rbac.authorization.k8s.io', kind: 'ClusterRole' };
const addClusterRole = (stack) =>
  new Resource(stack, 'reader', { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', rules: [] });
function stackIn(stage, name = 'shop', argoCd = {}) {
  const stack = new Stack(stage, name, { argoCd: { project: 'team', ...argoCd } });
  new Config(stack, 'flags', { data: { a: 'b' } });
  return stack;
}

/** The project is in dev, and the stack that changes in prod. */
const planTeam = (build: (prod, first) => unknown, propsOf: (first) => object = () => ({})) =>
  planApps((app, first) => {
    const dev = new EnvStage(app, 'dev');
    new AppProject(dev, 'team', propsOf(first));
    stackIn(dev);
    build(new EnvStage(app, 'prod'), first);
  });
const removeRole = (prod, first) => [stackIn(prod)].forEach((stack) => first && addClusterRole(stack));

test('the last object of a cluster-wide kind may be orphaned, unless the project keeps the kind', () => {
  const plan = planTeam(removeRole);
  expect(dangersIn(plan)).toEqual(['orphaned ClusterRole reader', 'deleted ClusterRole reader']);
  expect(plan.dangers[0].fix).toContain(
    "add { group: 'rbac.authorization.k8s.io', kind: 'ClusterRole' } to the clusterResourceWhitelist of AppProject team",
  );
  const kept = planTeam(removeRole, (first) => (first ? {} : { clusterResourceWhitelist: [CLUSTER_ROLE] }));
  expect(dangersIn(kept)).toEqual(['deleted ClusterRole reader']);
});

test('taking the kept rule out again is a note', () => {
  const plan = planTeam(
    (prod) => stackIn(prod),
    (first) => (first ? { clusterResourceWhitelist: [CLUSTER_ROLE] } : {}),
  );
  expect([dangersIn(plan), notesIn(plan)]).toEqual([[], [expect.stringContaining('only once they are pruned')]]);
});

test.each([
  [
    'last in a namespace',
    'common',
    (prod, first) =>
      [stackIn(prod)].forEach((stack) => first && new Config(stack, 'x', { namespace: 'common', data: {} })),
  ],
  [
    'in a stack that cascades',
    'blog-prod',
    (prod, first) => [stackIn(prod), first && stackIn(prod, 'blog', { cascadeDelete: true })],
  ],
])('so may what is %s', (_, namespace, build) => {
  const [danger] = planTeam(build).dangers;
  expect(danger).toMatchObject({
    type: 'orphaned',
    fix: expect.stringContaining(`namespace: '${namespace}' } to the destinations`),
  });
});

test('a project that is written by hand counts too, but not for what it never allowed', () => {
  const plan = (allowedAtFirst) =>
    planApps((app, first) => {
      const dev = new EnvStage(app, 'dev');
      suppress(dev, 'project-rule', 'the project is too narrow on purpose');
      const clusterResourceWhitelist = first && allowedAtFirst ? [CLUSTER_ROLE] : [];
      const project = { apiVersion: 'argoproj.io/v1alpha1', kind: 'AppProject', spec: { clusterResourceWhitelist } };
      new Resource(new Stack(dev, 'projects', { namespace: 'argocd' }), 'team', project);
      removeRole(dev, first);
    });
  expect(dangersIn(plan(true))).toContain('orphaned ClusterRole reader');
  expect(dangersIn(plan(false))).toEqual(['deleted ClusterRole reader']);
});

test('a project cannot be pruned while a stack of any stage is in it', () => {
  const plan = (project) =>
    planApps((app, first) => {
      const dev = new EnvStage(app, 'dev');
      if (first) new AppProject(dev, 'team');
      stackIn(dev, 'shop', { project: 'default' });
      stackIn(new EnvStage(app, 'prod'), 'shop', first ? {} : { project });
    });
  expect(dangersIn(plan('team'))).toEqual(['stalled AppProject team', 'deleted AppProject team']);
  expect(dangersIn(plan('default'))).toEqual(['deleted AppProject team']);
});
