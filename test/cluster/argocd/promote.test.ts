import { filesIn } from '../../support/project';
import { ArgoApp, GitOpsProject, KUBECONFIG, addImages, kubectl, unique } from '../support';

test("promote --verify refuses a version whose migration failed, and lets another team's through", async () => {
  const id = unique('v');
  const [shop, blog] = ['shop', 'blog'].map((team) => `example.test/${id}/${team}`);
  await addImages([`${shop}:2`, `${blog}:2`]);
  const pins = (tag) => JSON.stringify({ images: { [shop]: tag, [blog]: tag } });
  const project = new GitOpsProject({ [`pins/${id}.json`]: pins('2'), 'pins/prod.json': pins('1') });
  project.write({
    'main.js': `
      const { App, EnvStage, Stack, Task, Worker } = require('cdk8s-stages');
      const app = new App({ argoCd: { repoUrl: '${project.url}' } });
      for (const stage of ['${id}', 'prod'].map((name) => new EnvStage(app, name, { argoCd: { retries: 0 } }))) {
        for (const team of ['shop', 'blog']) {
          const [stack, image] = [new Stack(stage, team), stage.image('example.test/${id}/' + team)];
          const command = ['sh', '-c', team === 'shop' ? 'echo no such column; exit 1' : 'true'];
          const dependsOn = [new Task(stack, 'migrate', { image, command, backoffLimit: 0 })];
          const env = team === 'blog' && stage.flag('acme/json-logs') ? { LOG_FORMAT: 'json' } : {};
          new Worker(stack, 'web', { image, dependsOn, env });
        }
      }
      app.synth();`,
  });
  const commit = await project.publish();
  const [failing, working] = ['shop', 'blog'].map((team) => new ArgoApp(`${team}-${id}`));
  await kubectl(['apply', '-f', project.path('dist/applications', id)]);
  expect(await failing.operation(commit)).toMatchObject({ phase: 'Failed' });
  await working.synced(commit);
  await working.until('Healthy', ({ status }) => status.health.status === 'Healthy');

  const promote = (...flags) => project.cli('promote', id, 'prod', '--verify', '--kubeconfig', KUBECONFIG, ...flags);
  const state = () => [filesIn(project.path('pins')), filesIn(project.path('dist'))];
  const before = state();
  expect(promote()).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/no such column[^]*Nothing was changed/),
  });
  expect(state()).toEqual(before);

  expect(promote('--stack', 'blog')).toMatchObject({ status: 0 });
  expect(JSON.parse(project.read('pins/prod.json')).images).toEqual({ [shop]: '1', [blog]: '2' });

  // A flag goes only once the stacks that read it run it.
  project.commit();
  const flagged = await project.publish('pin', id, '--flag', 'acme/json-logs=true');
  expect(promote('acme/json-logs')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Nothing was changed'),
  });
  await working.synced(flagged);
  await working.until('Healthy', ({ status }) => status.health.status === 'Healthy');
  expect(project.cli('status', id, 'blog', '--wait', '--kubeconfig', KUBECONFIG)).toMatchObject({ status: 0 });
  expect(project.read('dist/manifests/prod/blog/deployment.web.yaml')).not.toContain('LOG_FORMAT');
  expect(promote('acme/json-logs')).toMatchObject({ status: 0 });
  expect(project.read('dist/manifests/prod/blog/deployment.web.yaml')).toContain('LOG_FORMAT');

  // A pin that was edited and never synthesized has not run.
  project.write({ [`pins/${id}.json`]: pins('3') });
  expect(promote('--stack', 'blog')).toMatchObject({ status: 1, stderr: expect.stringContaining('not what runs') });
});
