// Runs docs/guides/first-app.md as it is written. The cluster's network has no registry and no git server, so
// `npm install` links the packages that are here, the repository's URL is a folder, and a test image stands in for nginx.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { newAppName } from '../../../src/project/app-name';
import { CLI, MODULES, ROOT, scratch } from '../../support/project';
import { ArgoApp, addImages, command, get, kubectl, run, until } from '../support';

const IMAGE = 'docker.io/nginxinc/nginx-unprivileged';
const SHELL = `set -e
npx() { shift; node "${CLI}" "$@"; }
npm() { if [ "$1" = install ]; then ln -s "${MODULES}" node_modules; echo node_modules >>.git/info/exclude; else command npm "$@"; fi; }
export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.com`;

test('the tutorial leads from init to a synced app, and on to a promotion', async () => {
  const home = scratch();
  const [clone, remote] = ['clone', 'infra.git'].map((name) => path.join(home, name));
  fs.mkdirSync(clone);
  await command('git')(['init', '-q', '--bare', '--initial-branch=main', remote]);
  await addImages([`${IMAGE}:1.28.0`, `${IMAGE}:1.29.0`]);
  const [, app] = [`${newAppName(clone, `file://${remote}`)}-dev-apps`, 'hello-dev'].map((name) => new ArgoApp(name));

  const blocks = fs
    .readFileSync(path.join(ROOT, 'docs/guides/first-app.md'), 'utf8')
    .matchAll(/^```(\w+)\n(.*?)^```$/gms);
  const steps = [...blocks].map(([, language, text]) =>
    language === 'sh' ? text : `cat >${/^\/\/ (\S+)/.exec(text)[1]} <<'END'\n${text}END`,
  );
  const script = [SHELL, ...steps].join('\n').replaceAll('https://git.example.com/team/infra.git', `file://${remote}`);
  const result = await run('bash', ['-c', script], { cwd: clone });
  expect(result).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('deployment "web" successfully rolled out'),
  });

  await app.refresh();
  await until('the new version', async () => {
    const { spec, status } = await get('Deployment', 'web', 'hello-dev');
    return (
      spec.template.spec.containers[0].image === `${IMAGE}:1.29.0` &&
      status.updatedReplicas === 1 &&
      status.replicas === 1
    );
  });
  const page = await until('the page', () =>
    kubectl(['-n', 'hello-dev', 'exec', 'deployment/web', '--', 'cat', '/usr/share/nginx/html/index.html']),
  );
  expect(page).toBe('Hello from dev\n');
  const prod = await command('git')(['show', 'main:dist/manifests/prod/hello/deployment.web.yaml'], { cwd: remote });
  expect(prod).toContain(`${IMAGE}:1.29.0`);
});
