// The manual's steps for giving a running repository a name, on the real Argo CD.
import { App, Config, EnvStage, Stack } from '../../../src';
import { readStage } from '../../../src/assembly/read';
import { ArgoApp, GitOpsProject, get, kubectl, unique } from '../support';

test('a new app of apps adopts the Applications of the old one, and prunes them from then on', async () => {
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
  await bootstrap();
  await named.parent.synced(named.commit);
  expect(await uids()).toEqual(before);

  await named.parent.synced(publish('team-a', ['shop']).commit);
  expect(await children[1].get()).toBeUndefined();
  await kubectl(['delete', '-f', project.path('dist/bootstrap')]);
});
