// Derived projects on the real Argo CD, with the app of apps and a stack seeing each commit in the worse order.
import { App, AppProject, Config, EnvStage, Resource, Stack } from '../../../src';
import { readStage } from '../../../src/model/read-stage';
import { makePlan } from '../../../src/plan/plan';
import { ARGOCD, ArgoApp, GitOpsProject, apply, get, kubectl, namespace, unique, until } from '../support';

const RBAC = 'rbac.authorization.k8s.io';
const projectNamed = (name) => get('AppProject', name, ARGOCD);
const addClusterRole = (stack, name) =>
  new Resource(stack, name, { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', rules: [] });

function repository(build: (app, version) => unknown) {
  const project = new GitOpsProject();
  const publish = (version = {}) => {
    const app = new App({ outdir: project.path('dist'), argoCd: { repoUrl: project.url } });
    build(app, version);
    app.synth();
    return project.commit();
  };
  return { project, publish, dist: project.path('dist') };
}

test.concurrent('two teams bootstrap, widen, prune and leave', async () => {
  const id = unique('t');
  const [a, b, role] = ['a', 'b', 'reader'].map((name) => `${id}-${name}`);
  const { project, publish, dist } = repository((app, { hasRole, kept, left }) => {
    const stage = new EnvStage(app, id, { argoCd: { project: a } });
    new AppProject(stage, a, kept);
    if (!left) new AppProject(stage, b);
    const shop = new Stack(stage, 'shop', { argoCd: { retries: 0 } });
    const blog = new Stack(stage, 'blog', { argoCd: { project: left ? a : b } });
    for (const stack of [shop, blog]) new Config(stack, 'flags', { data: { a: 'b' } });
    if (hasRole) addClusterRole(shop, role);
  });
  const first = publish();
  const parent = new ArgoApp(readStage(dist, id).bootstrap.metadata.name);
  const [shop, blog] = ['shop', 'blog'].map((stack) => new ArgoApp(`${stack}-${id}`));
  await kubectl(['apply', '-f', project.path('dist/bootstrap')]);
  const [, ...synced] = await Promise.all([parent, shop, blog].map((app) => app.synced(first)));
  expect(synced.map(({ spec }) => spec.project)).toEqual([a, b]);

  // The stack is first, and is refused for good. The app of apps then has it try the same commit again.
  const widened = publish({ hasRole: true });
  expect(await shop.operation(widened)).toMatchObject({ phase: 'Failed' });
  await parent.synced(widened);
  await until('the ClusterRole', () => get('ClusterRole', role), { explain: () => shop.describe() });

  // The app of apps is first. What plan warns of is true, and the fix that it gives works.
  const narrowed = publish();
  const [danger] = makePlan(dist, widened).dangers;
  expect(danger).toMatchObject({ type: 'orphaned', name: role });
  await parent.synced(narrowed);
  await shop.synced(narrowed);
  expect(await get('ClusterRole', role)).toBeDefined();

  const [, group, kind, list] = /^add \{ group: '(.*)', kind: '(.*)' \} to the (\w+)/.exec(danger.fix);
  const kept = { [list]: [{ group, kind }] };
  const fixed = publish({ kept });
  expect(makePlan(dist, widened).dangers.map(({ type }) => type)).toEqual(['deleted']);
  await parent.synced(fixed);
  await shop.synced(fixed);
  expect(await get('ClusterRole', role)).toBeUndefined();

  // One commit moves a project's last Application away and removes the project.
  await parent.synced(publish({ left: true }));
  expect(await projectNamed(b)).toBeUndefined();

  // A project that is deleted stays until its Applications are gone.
  await kubectl(['delete', '-f', project.path('dist/bootstrap')]);
  await kubectl(['delete', 'appproject', a, '-n', ARGOCD, '--wait=false']);
  expect((await shop.synced()).status.conditions).toBeUndefined();
  expect((await projectNamed(a)).metadata.deletionTimestamp).toBeDefined();
  await kubectl(['delete', 'applications.argoproj.io', shop.name, blog.name, '-n', ARGOCD]);
  // Argo CD looks at a project when it changes, and otherwise every few minutes.
  await until('the project to go', async () => {
    await kubectl.try(['annotate', '--overwrite', 'appproject', a, '-n', ARGOCD, `nudge=${Date.now()}`]);
    return !(await projectNamed(a));
  });
});

test.concurrent("a stack in another stage's project outlasts its widening, and is deleted whole", async () => {
  const [owner, id] = ['o', 's'].map(unique);
  const { project, publish, dist } = repository((app, { hasRole, kept }) => {
    new AppProject(new EnvStage(app, owner), id, kept);
    const stage = new EnvStage(app, id, { argoCd: { project: id, cascadeDelete: true } });
    for (const name of kept ? ['blog'] : ['blog', 'shop']) {
      const stack = new Stack(stage, name);
      new Config(stack, 'flags', { data: { a: 'b' } });
      if (hasRole && name === 'shop') addClusterRole(stack, id);
    }
  });
  const first = publish();
  const [admin, parent] = [owner, id].map((stage) => new ArgoApp(readStage(dist, stage).bootstrap.metadata.name));
  const [shop, blog] = ['shop', 'blog'].map((stack) => new ArgoApp(`${stack}-${id}`));
  await kubectl(['apply', '-f', project.path('dist/bootstrap')]);
  await admin.synced(first);
  await Promise.all([shop, blog].map((app) => app.synced(first)));

  // The project is last, after the stack's own app of apps has done all that it can.
  const widened = publish({ hasRole: true });
  await parent.synced(widened);
  await shop.until('a retry', ({ status }) => status.operationState?.retryCount > 0);
  await admin.synced(widened);
  await until('the ClusterRole', () => get('ClusterRole', id), { explain: () => shop.describe() });

  const { destinations, clusterResourceWhitelist } = readStage(dist, owner).projects[0].spec;
  const removed = publish({ kept: { destinations, clusterResourceWhitelist } });
  await admin.synced(removed);
  await parent.synced(removed);
  expect([await get('ClusterRole', id), await get('ConfigMap', 'flags', shop.name)]).toEqual([undefined, undefined]);
  await kubectl(['delete', '-f', project.path('dist/bootstrap')]);
  await kubectl(['delete', `applications.argoproj.io/${blog.name}`, '-n', ARGOCD]);
  await kubectl(['delete', `appproject/${id}`, '-n', ARGOCD]);
});

test.concurrent('without any one derived rule a sync is refused, and synth says so', async () => {
  const id = unique('r');
  const other = await namespace('common');
  const build = (app, { without }) => {
    const stage = new EnvStage(app, id);
    const team = new AppProject(stage, id);
    if (without) team.patch(({ spec }) => void spec[without.list].splice(without.index, 1));
    const shop = new Stack(stage, 'shop', {
      argoCd: { project: team.name, autoSync: false },
      existing: [`Namespace/${other}`],
    });
    new Config(shop, 'flags', { data: { a: 'b' } });
    new Config(shop, 'shared', { namespace: other, data: { a: 'b' } });
    addClusterRole(shop, id);
    return app.render();
  };
  const { project, publish } = repository(build);
  publish();
  const rendered = (without?) => build(new App({ argoCd: { repoUrl: project.url } }), { without });
  const manifestOf = ({ objects }, kind) => objects.find(({ manifest }) => manifest.kind === kind).manifest;
  const rules = Object.entries<unknown[]>(manifestOf(rendered(), 'AppProject').spec).flatMap(([list, entries]) =>
    entries.map((_, index) => ({ list, index })),
  );
  expect(rules).toHaveLength(5);

  // Each variant has a project and an Application of its own, so that none sees another's rules.
  const outcomeOf = async (without, number) => {
    const result = rendered(without);
    const name = `${id}-${number}`;
    const [team, application] = ['AppProject', 'Application'].map((kind) => manifestOf(result, kind));
    await apply({ ...team, metadata: { name, namespace: ARGOCD } });
    await apply({
      ...application,
      metadata: { name, namespace: ARGOCD },
      spec: { ...application.spec, project: name },
    });
    const app = new ArgoApp(name);
    const invalid = (await app.refresh()).status.conditions?.find(({ type }) => type === 'InvalidSpecError');
    const { message, syncResult } = invalid ?? (await app.sync());
    await kubectl(['delete', `applications.argoproj.io/${name}`, `appproject/${name}`, '-n', ARGOCD]);
    const said = [message, ...(syncResult?.resources ?? []).map((resource) => resource.message)].join();
    return {
      refused: /not permitted|do not match any of the allowed/.test(said),
      checks: result.findings.map(({ check }) => check),
    };
  };
  expect(await Promise.all(rules.map(outcomeOf))).toEqual(
    rules.map(() => ({ refused: true, checks: ['project-rule'] })),
  );
  expect(await outcomeOf(undefined, 'whole')).toEqual({ refused: false, checks: [] });
  await kubectl(['delete', 'clusterrole', id]);
});
