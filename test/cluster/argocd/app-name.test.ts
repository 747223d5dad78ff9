// The manual's steps for giving a running repository a name, on the real Argo CD.
import { CLI } from '../../support/project';
import { App, Config, EnvStage, Stack } from '../../../src';
import { readStage } from '../../../src/model/read-stage';
import { KUBECONFIG, command, ArgoApp, GitOpsProject, get, kubectl, unique } from '../support';

test.concurrent('a new app of apps adopts the Applications of the old one, and prunes them from then on', async () => {
  const project = new GitOpsProject();
  const id = unique('n');
  const publish = (name, stacks) => {
    const app = new App({ name, outdir: project.path('dist'), argoCd: { repoUrl: project.url } });
    const stage = new EnvStage(app, id, { argoCd: { cascadeDelete: true } });
    for (const stack of stacks) new Config(new Stack(stage, stack), 'flags', { data: { a: 'b' } });
    app.synth();
    const { metadata } = readStage(project.path('dist'), id).bootstrap;
    return { parent: new ArgoApp(metadata.name), commit: project.commit() };
  };
  const bootstrap = () => kubectl(['apply', '-f', project.path('dist/bootstrap')]);
  const children = ['shop', 'blog'].map((stack) => new ArgoApp(`${stack}-${id}`));
  const uids = async () => {
    const objects = children.flatMap((child) => [child.get(), get('ConfigMap', 'flags', child.name)]);
    return (await Promise.all(objects)).map(({ metadata }) => metadata.uid);
  };

  const old = publish(undefined, ['shop', 'blog']);
  await bootstrap();
  await Promise.all([old.parent, ...children].map((app) => app.synced(old.commit)));
  const before = await uids();

  const named = publish('team-a', ['shop', 'blog']);
  await kubectl(['delete', 'applications.argoproj.io', old.parent.name, '-n', 'argocd']);
  await kubectl(['annotate', '-f', project.path('dist/applications', id), 'argocd.argoproj.io/tracking-id-']);
  await bootstrap();
  await named.parent.synced(named.commit);
  expect(await uids()).toEqual(before);

  await named.parent.synced(publish('team-a', ['shop']).commit);
  expect(await children[1].get()).toBeUndefined();
  await kubectl(['delete', '-f', project.path('dist/bootstrap')]);
});

test.concurrent("a second repository cannot take the first one's Application, and status says why", async () => {
  const id = unique('n');
  const [first, second] = ['first', 'second'].map((config) => {
    const project = new GitOpsProject();
    const app = new App({ outdir: project.path('dist'), argoCd: { repoUrl: project.url } });
    new Config(new Stack(new EnvStage(app, id), 'shop'), config, {});
    app.synth();
    const parent = new ArgoApp(readStage(project.path('dist'), id).bootstrap.metadata.name);
    return { project, parent, commit: project.commit() };
  });
  const shop = new ArgoApp(`shop-${id}`);
  await kubectl(['apply', '-f', first.project.path('dist/bootstrap')]);
  await shop.synced(first.commit);
  const { uid } = (await get('ConfigMap', 'first', shop.name)).metadata;

  await kubectl(['apply', '-f', second.project.path('dist/bootstrap')]);
  await second.parent.until('a refusal', ({ status }) => /Shared resource found/.test(status?.operationState?.message));
  expect((await shop.synced(first.commit)).spec.source.repoURL).toBe(first.project.url);
  expect((await get('ConfigMap', 'first', shop.name)).metadata.uid).toBe(uid);
  expect(await get('ConfigMap', 'second', shop.name)).toBeUndefined();

  const args = [CLI, 'status', id, '--kubeconfig', KUBECONFIG];
  const { stdout } = await command(process.execPath).try(args, { cwd: second.project.dir });
  expect(stdout).toContain('give your stack its own argoCd.name');
  for (const { project } of [second, first]) await kubectl(['delete', '-f', project.path('dist/bootstrap')]);
});
