import { execFile } from 'node:child_process';
import * as http from 'node:http';
import * as path from 'node:path';
import { formatIndex } from '../../../src/assembly/assembly';
import { kubeconfigOfPod } from '../../../src/cluster/kubeconfig-file';
import { CLI, Project } from '../../support/project';

// Every kubeconfig here names this server, which refuses all comers.
const requests = [];
const server = http.createServer((request, response) => {
  requests.push(request.url);
  response.writeHead(401).end();
});
beforeAll(() => new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve)));
afterAll(() => void server.close());

const kubeconfig = (name, { user = {}, scheme = 'http' } = {}) =>
  JSON.stringify({
    'current-context': name,
    contexts: [{ name, context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server: `${scheme}://127.0.0.1:${server.address()['port']}/${name}` } }],
    users: [{ name: 'u', user }],
  });

function deploy(files, args = [], { context = undefined, KUBECONFIG = 'config' } = {}) {
  const stacks = [{ name: 'shop', namespace: 'shop-dev', dependsOn: [], dependencies: [] }];
  const index = formatIndex([{ name: 'dev', platform: 'kubernetes', production: false, cluster: { context }, stacks }]);
  const project = new Project({ 'dist/index.json': index, ...files });
  const env = { PATH: process.env.PATH, HOME: project.dir, KUBECONFIG };
  requests.length = 0;
  return new Promise<{ status; stdout; stderr }>((resolve) =>
    execFile(process.execPath, [CLI, 'deploy', 'dev', ...args], { cwd: project.dir, env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

test('with no kubeconfig it says so, also as JSON, and tries no default server', async () => {
  const { status, stdout, stderr } = await deploy({}, ['--format', 'json']);
  expect([status, stderr]).toEqual([
    1,
    'error  there is no kubeconfig at KUBECONFIG (config); log in to the cluster, or pass --kubeconfig\n',
  ]);
  expect(JSON.parse(stdout)).toMatchObject({
    type: 'result',
    status: 'failed',
    message: expect.stringContaining('no kubeconfig'),
  });
});

test('a broken kubeconfig is named with its line, and not quoted', async () => {
  const { stderr } = await deploy({ config: 'users:\n- user: {token: hunter2\nx: [' });
  expect(stderr).toMatch(/^error {2}the kubeconfig config cannot be read \(line 3: /);
  expect(stderr).not.toContain('hunter2');
});

test('of several kubeconfigs the first wins, as with kubectl, and refused credentials are explained', async () => {
  const KUBECONFIG = ['absent', 'a', 'b'].join(path.delimiter);
  const { stderr } = await deploy({ a: kubeconfig('first'), b: kubeconfig('second') }, [], { KUBECONFIG });
  expect(stderr).toMatch(/rejects the credentials of context "first", which may have expired; log in again\n$/);
  expect(new Set(requests)).toEqual(new Set(['/first/api/v1']));
});

test("a context other than the stage's is refused before any request", async () => {
  const { status, stderr } = await deploy({ config: kubeconfig('laptop') }, [], { context: 'staging' });
  expect(stderr).toBe('error  stage dev belongs to context "staging", not "laptop"; pass --context staging\n');
  expect([status, requests]).toEqual([1, []]);
});

test('a credential plugin that fails is named, with what it said', async () => {
  const exec = {
    apiVersion: 'v1',
    command: process.execPath,
    args: ['-e', 'console.error("session over"); process.exit(1)'],
  };
  const { stderr } = await deploy({ config: kubeconfig('sso', { user: { exec }, scheme: 'https' }) });
  expect(stderr).toMatch(/^session over\n.*the credential plugin .* failed \(exit code 1\); log in again\n$/);
});

test('an auth-provider that kubectl has dropped is refused, with the fix', async () => {
  const user = { 'auth-provider': { name: 'gcp', config: { 'access-token': 'old' } } };
  const { stderr } = await deploy({ config: kubeconfig('gke', { user, scheme: 'https' }) });
  expect(stderr).toMatch(/user "u": .*no auth-provider "gcp" any more; use your cloud's credential plugin/);
});

test("a pod reaches its own cluster, with its account's token", () => {
  const { clusters, users } = kubeconfigOfPod('fd00::1', '6443');
  const folder = '/var/run/secrets/kubernetes.io/serviceaccount';
  expect(clusters).toMatchObject([{ server: 'https://[fd00::1]:6443', 'certificate-authority': `${folder}/ca.crt` }]);
  expect(users).toMatchObject([{ tokenFile: `${folder}/token` }]);
});

test('a mistyped stack is an error that offers the right name', async () => {
  expect((await deploy({}, ['shpo'])).stderr).toContain('has no stack "shpo"; did you mean "shop"?');
});
