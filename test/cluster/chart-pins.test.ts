// Remote charts, with the real Helm, a registry and a chart repository on this machine. It needs no cluster.
import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { archiveDigest, archiveFile } from '../../src/assembly/archives';
import { application, quickProject } from '../convert/support';
import { Project, filesIn } from '../support/project';

const SERVER = `
  const server = require('node:http').createServer(({ url, headers }, reply) => {
    if (url.startsWith('/private/') && headers.authorization !== 'Basic ' + btoa('me:pass')) return reply.writeHead(401).end();
    require('node:fs').readFile('.' + url.replace('/private', ''), (error, bytes) => reply.writeHead(error ? 404 : 200).end(bytes));
  });
  server.listen(0, '127.0.0.1', () => console.error('serving on port ' + server.address().port));`;

const vendor = new Project();
const servers = [];
let registry, repo;

/** Starts a server, and gives its address. */
function serve(program, args) {
  const child = spawn(program, args, { cwd: vendor.dir, stdio: ['ignore', 'ignore', 'pipe'] });
  servers.push(child);
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('exit', () => reject(new Error(`${program} ended`)));
    child.stderr.on('data', (text) => {
      const port = /serving on port (\d+)/.exec(text)?.[1];
      if (port) resolve(`127.0.0.1:${port}`);
    });
  });
}

function helm(...args) {
  expect(vendor.run('helm', args)).toMatchObject({ status: 0 });
}

function release(version, text = version) {
  vendor.write({
    'web/Chart.yaml': `{ apiVersion: v2, name: web, version: ${version} }`,
    'web/values-prod.yaml': 'size: large',
    'web/templates/all.yaml': `{ apiVersion: v1, kind: ConfigMap, metadata: { name: web }, data: { text: '${text}' } }`,
  });
  helm('package', 'web');
  helm('repo', 'index', '.');
}

beforeAll(async () => {
  for (const kind of ['CONFIG', 'CACHE', 'DATA']) process.env[`HELM_${kind}_HOME`] = vendor.path('.helm');
  registry = `oci://${await serve('crane', ['registry', 'serve', '--address', '127.0.0.1:0'])}/charts`;
  repo = `http://${await serve(process.execPath, ['-e', SERVER])}`;
  for (const version of ['1.0.0', '1.1.0-rc.1+b']) {
    release(version);
    helm('push', `web-${version}.tgz`, registry, '--plain-http');
  }
});
afterAll(() => servers.forEach((server) => server.kill()));

const projectWith = (props, stages = ['dev'], then = '') =>
  new Project({
    'main.js': `
      const { App, EnvStage, HelmChart, Stack } = require('cdk8s-stages');
      const app = new App();
      for (const name of ${JSON.stringify(stages)})
        new HelmChart(new Stack(new EnvStage(app, name), 'site'), 'web', ${JSON.stringify(props)})${then};
      app.synth();`,
  });
const archivesOf = (project) => Object.keys(filesIn(project.path('pins/charts')));
const textOf = (project, stage) =>
  /text: (.*)/.exec(project.read(`dist/manifests/${stage}/site/configmap.web.yaml`))[1];
const fails = (message) => ({ status: 1, stderr: expect.stringMatching(message) });

test('convert pins the charts of Applications, from a repository and from a registry, and one version of each', () => {
  const app = (name, source) => JSON.stringify(application(name, { chart: 'web', targetRevision: '1.0.0', ...source }));
  const project = quickProject({
    'cdk8s.yaml': 'app: node -r cdk8s-stages/register src/main.ts\n',
    'tsconfig.json': '{ "compilerOptions": { "module": "node16", "types": ["node"], "skipLibCheck": true } }',
    'pins/dev.json': '{ "images": { "example.com/api": "1.2.3" } }',
    'apps/a.json': app('from-repo', { repoURL: `${repo}/`, helm: { valueFiles: ['values-prod.yaml'] } }),
    'apps/b.json': app('from-registry', { repoURL: registry.replace('oci://', '') }),
    'apps/c.json': app('from-artifact', { repoURL: `${registry}/web`, chart: undefined, path: '.' }),
    'apps/d.json': app('newer', { repoURL: repo, targetRevision: '1.1.0-rc.1+b' }),
    'lost.json': app('lost', { repoURL: repo, targetRevision: '9.9.9' }),
  });
  expect(project.cli('convert', 'dev=lost.json', '--out', 'src')).toMatchObject(
    fails(/cannot be downloaded.*--keep lost/),
  );
  expect(archivesOf(project)).toEqual([]);

  expect(project.cli('convert', 'dev=apps', '--out', 'src')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('converted 3 of 4 Applications'),
    stderr: expect.stringMatching(/newer stays as it is, since .* a stage pins one version, here 1.0.0/),
  });
  expect(project.read('src/from-repo.ts')).toContain("values: { size: 'large' }");
  const { images, charts } = JSON.parse(project.read('pins/dev.json'));
  expect([images, Object.keys(charts)]).toEqual([{ 'example.com/api': '1.2.3' }, [`${repo}/web`, `${registry}/web`]]);
  expect(project.cli('synth')).toMatchObject({ status: 0 });
  for (const stack of ['from-repo', 'from-registry', 'from-artifact']) {
    expect(project.read(`dist/manifests/dev/${stack}/configmap.web.yaml`)).toContain('text: ');
  }
});

test("a registry's chart is pinned, bumped and promoted, and only archives in use are kept", () => {
  const project = projectWith({ chart: `${registry}/web` }, ['dev', 'prod']);
  expect(project.cli('pin', 'dev', 'web=1.0.0')).toMatchObject(fails(/^Still to pin: prod\./));
  expect(project.cli('pin', 'prod', `${registry}/web=1.0.0`).status).toBe(0);
  expect(archivesOf(project)).toEqual([expect.stringMatching(/^web-1\.0\.0-[0-9a-f]{16}\.tgz$/)]);
  project.commit();

  project.write({ '.gitignore': 'node_modules\n*.tgz' });
  expect(project.cli('pin', 'dev', 'web=1.1.0-rc.1+b')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/web is now 1.1.0-rc.1\+b at sha256:\w+ \(was 1.0.0 /),
    stderr: expect.stringContaining('Git ignores pins/charts/web-1.1.0'),
  });
  expect([textOf(project, 'dev'), textOf(project, 'prod')]).toEqual([
    expect.stringContaining('1.1.0'),
    expect.stringContaining('1.0.0'),
  ]);
  expect(archivesOf(project)).toHaveLength(2);

  expect(project.cli('promote', 'dev', 'prod').status).toBe(0);
  expect(textOf(project, 'prod')).toContain('1.1.0');
  expect(archivesOf(project)).toEqual([expect.stringContaining('web-1.1.0')]);
});

test('a version that is absent, a range, or one whose synth fails changes nothing', () => {
  const project = projectWith({ repo, chart: 'web' });
  expect(project.cli('pin', 'dev', 'web=1.0.0').status).toBe(0);
  const state = () => [filesIn(project.path('pins')), filesIn(project.path('dist'))];
  const before = state();
  release('2.0.0', '{{ fail "broken" }}');
  expect(project.cli('pin', 'dev', 'web=9.0.0')).toMatchObject(fails(/web 9.0.0 cannot be downloaded: .*not found/));
  expect(project.cli('pin', 'dev', 'web=1.0')).toMatchObject(fails(/"1.0" is not one version/));
  expect(project.cli('pin', 'dev', 'web=2.0.0')).toMatchObject(fails(/broken[^]*Nothing was changed/));
  expect(state()).toEqual(before);
});

test('a changed archive is an error, which pin fixes unless the repository has changed it too', () => {
  release('3.0.0');
  const project = projectWith({ repo, chart: 'web' });
  expect(project.cli('pin', 'dev', 'web=3.0.0').status).toBe(0);
  const archive = project.path('pins/charts', archivesOf(project)[0]);
  fs.appendFileSync(archive, '\0');
  expect(project.cli('synth')).toMatchObject(fails(/tgz has changed since it was pinned/));
  expect(project.cli('pin', 'dev').status).toBe(0);

  release('3.0.0', 'replaced');
  fs.rmSync(archive);
  expect(project.cli('pin', 'dev')).toMatchObject(fails(/3.0.0 is now sha256:\w+, and stage dev pinned it as/));
  expect(archivesOf(project)).toEqual([]);
});

test.each([
  ['a sign-in page', () => '<html>Please sign in</html>'],
  ['half an archive', (bytes) => bytes.subarray(0, -20)],
])('%s is not pinned', (_, spoil) => {
  release('4.0.0');
  vendor.write({ 'web-4.0.0.tgz': spoil(fs.readFileSync(vendor.path('web-4.0.0.tgz'))) });
  const project = projectWith({ repo, chart: 'web' });
  expect(project.cli('pin', 'dev', 'web=4.0.0')).toMatchObject(fails(/web 4.0.0 is no chart's archive/));
  expect(filesIn(project.path('pins'))).toEqual({});
});

test('a sign-in page that was pinned is replaced by the chart', () => {
  const [project, key, page] = [projectWith({ repo, chart: 'web' }), `${repo}/web`, Buffer.from('<html></html>')];
  const pin = { version: '1.0.0', digest: archiveDigest(page) };
  project.write({ 'pins/dev.json': JSON.stringify({ charts: { [key]: pin } }), [archiveFile('pins', key, pin)]: page });
  expect(project.cli('pin', 'dev', 'web=1.0.0').status).toBe(0);
  expect(textOf(project, 'dev')).toContain('1.0.0');
});

test("a version must be the archive's own, apart from a leading v", () => {
  release('5.0.0+up1.2');
  const project = projectWith({ repo, chart: 'web' });
  for (const version of ['5.0.0+up9.9', '5.0.0']) {
    expect(project.cli('pin', 'dev', `web=${version}`)).toMatchObject(fails(/has no version .*write web=5.0.0\+up1.2/));
  }
  expect(project.cli('pin', 'dev', 'web=v5.0.0+up1.2').status).toBe(0);
});

test("archives that a merge has lost come from git's history", () => {
  release('6.0.0');
  const project = projectWith({ repo, chart: 'web' }, ['dev', 'prod']);
  project.cli('pin', 'dev', 'web=6.0.0');
  project.cli('pin', 'prod', 'web=1.0.0');
  project.commit();
  project.git('branch', 'bump');
  project.cli('promote', 'dev', 'prod');
  project.commit();
  project.git('checkout', '-q', 'bump');
  project.cli('pin', 'dev', 'web=1.0.0');
  project.commit();
  project.git('merge', '-q', '--no-edit', 'main');

  fs.rmSync(vendor.path('web-6.0.0.tgz'));
  expect(project.cli('synth')).toMatchObject(fails(/is missing; run .* from git's history/));
  // Each branch has removed the archive that the other needs.
  expect(['dev', 'prod'].map((stage) => project.cli('pin', stage).status)).toEqual([1, 0]);
  expect(textOf(project, 'prod')).toContain('6.0.0');
});

test.each(['.resources[0].patch(() => {})', ".get('ConfigMap', 'web').toJson().data.text.length"])(
  'code that needs chart%s is told the cause, and gets its pins and archives',
  (then) => {
    const project = projectWith({ repo, chart: 'web' }, ['dev', 'prod'], then);
    for (const args of [['synth'], ['pin', 'prod', 'web=1.0.0']]) {
      expect(project.cli(...args)).toMatchObject(fails(/has no pin; run "npx cdk8s-stages pin dev [^]*TypeError/));
    }
    expect(project.cli('pin', 'dev', 'web=1.0.0')).toMatchObject({
      stdout: expect.stringContaining('web is now 1.0.0'),
      stderr: expect.stringMatching(/^Still to pin: prod\..*\nThe new pins are kept.*\n$/),
    });
    expect(project.cli('pin', 'prod', 'web=1.0.0')).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/is now/),
    });
    fs.rmSync(project.path('pins/charts'), { recursive: true });
    expect(project.cli('pin', 'dev').status).toBe(0);
  },
);

test('pin uses the login of "helm repo add", and a synth needs no server', () => {
  const project = projectWith({ repo: `${repo}/private/`, chart: 'web' });
  expect(project.cli('pin', 'dev', 'web=1.0.0')).toMatchObject(fails(/401/));
  helm('repo', 'add', 'vendor', `${repo}/private`, '--username=me', '--password=pass');
  expect(project.cli('pin', 'dev', 'web=1.0.0').status).toBe(0);

  servers.forEach((server) => server.kill());
  project.write({ 'main.js': project.read('main.js').replace('{"repo"', '{"releaseName":"uncached","repo"') });
  expect(project.cli('synth').status).toBe(0);
});
