import { pathToFileURL } from 'node:url';
import { CLI, Project, withOrigin } from '../../support/project';
import {
  APP_IMAGE,
  ARGOCD,
  ArgoApp,
  GitOpsProject,
  INGRESS_CLASS,
  KUBECONFIG,
  addImages,
  addVolume,
  command,
  kubectl,
  list,
  served,
  unique,
  until,
} from '../support';
import { addWaitImages } from '../support/scenario';

test('two previews start at once, one is updated, and both go without a trace', async () => {
  const [name, origin] = [unique('p'), new Project()];
  const repository = `example.test/${name}/shop`;
  await Promise.all([addWaitImages(), addImages([`${repository}:1`, `${repository}:2`], APP_IMAGE)]);
  const project = new GitOpsProject({
    'pins/dev.json': JSON.stringify({ images: { [repository]: '1' } }),
    'main.js': `
      const { App, Claim, EnvStage, Previews, Stack, Task, WebApp } = require('cdk8s-stages');
      const app = new App({ name: 'team', argoCd: { repoUrl: '${pathToFileURL(origin.dir).href}' } });
      function shop(stage) {
        const image = stage.image('${repository}');
        const command = ['sh', '-c', 'echo ' + image + ' >/tmp/index.html; exec httpd -f -p 8080 -h /tmp'];
        const server = { image, command, port: 8080, terminationGracePeriodSeconds: 0 };
        const back = new Stack(stage, 'back');
        const data = new Claim(back, 'data', { size: '1Mi', storageClassName: '' });
        new Task(back, 'migrate', { image, command: ['true'] });
        const api = new WebApp(back, 'api', { ...server, mounts: { '/data': data } });
        const expose = { host: stage.name + '.test', ingressClassName: '${INGRESS_CLASS}' };
        new WebApp(new Stack(stage, 'front'), 'web', { ...server, expose }).use(api, { wait: true });
      }
      const dev = new EnvStage(app, 'dev');
      shop(dev);
      new Previews(app, '${name}', { pinsFrom: dev, stacks: shop });
      app.synth();`,
  });
  await project.publish();
  withOrigin(project, origin);
  const main = origin.git('rev-parse', 'main');
  const cli = (...args) => command(process.execPath)([CLI, ...args], { cwd: project.dir });
  const status = (id, ...flags) => cli('status', `${name}-${id}`, '--kubeconfig', KUBECONFIG, ...flags);
  const applications = async () =>
    (await list('Application', ARGOCD)).map(({ metadata }) => metadata.name).filter((one) => one.includes(`${name}-`));
  // As a webhook would.
  const refresh = async () => Promise.all((await applications()).map((one) => new ArgoApp(one).refresh()));

  await Promise.all(['1', '2'].flatMap((id) => [cli('preview', 'up', id), addVolume('data', `back-${name}-${id}`)]));
  await expect(status('1')).rejects.toThrow('which brings all previews, is not in context');
  await kubectl(['apply', '-f', project.path(`dist/bootstrap/${name}.yaml`)]);
  const follower = new ArgoApp(`team-${name}-apps`);
  await Promise.all(['1', '2'].map((id) => status(id, '--wait', '--timeout', '4m')));
  for (const id of ['1', '2']) expect(String(await served(`${name}-${id}.test`))).toContain('shop:1');
  const claims = await list('PersistentVolumeClaim', `back-${name}-1`);
  expect(claims.map((claim) => claim.status.phase)).toEqual(['Bound']);

  const podsOf = async (id) => (await list('Pod', `back-${name}-${id}`)).map(({ metadata }) => metadata.uid);
  const untouched = await podsOf('1');
  await cli('preview', 'up', '2', `${repository}=2`);
  await refresh();
  await status('2', '--wait', '--timeout', '4m');
  await until('the new page', async () => String(await served(`${name}-2.test`)).includes('shop:2'));
  expect(await podsOf('1')).toEqual(untouched);

  await Promise.all(['1', '2'].map((id) => cli('preview', 'down', id)));
  await follower.refresh();
  await until('all to be gone', async () => {
    const kinds = 'namespaces,applications,appprojects,persistentvolumeclaims';
    const left = (
      await kubectl([
        'get',
        kinds,
        '--all-namespaces',
        '-o',
        'jsonpath={range .items[*]}{.metadata.namespace}/{.metadata.name} {end}',
      ])
    )
      .split(' ')
      .filter((one) => one.includes(`${name}-`));
    expect(left).toEqual([`${ARGOCD}/${follower.name}`]);
    return true;
  });
  await follower.synced();
  expect([origin.git('rev-parse', 'main'), project.git('status', '--porcelain')]).toEqual([main, '']);
});
