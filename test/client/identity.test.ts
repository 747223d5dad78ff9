// Who a kubeconfig makes us, as a server of our own sees it.
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import type { TLSSocket } from 'node:tls';
import { formatIndex } from '../../src/assembly/assembly';
import { describeWithProgram } from '../support/optional';
import { CLI, Project } from '../support/project';

const EXEC = `exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, provideClusterInfo: true,
  command: ${JSON.stringify(process.execPath)}, args: [login.js]}`;
const IMPERSONATED = {
  'impersonate-user': ['José'],
  'impersonate-uid': ['42'],
  'impersonate-group': ['a,b', 'c'],
  'impersonate-extra-example.com%2fscope%28s%29': ['view', 'edit'],
};
const AS = 'as: José, as-uid: "42", as-groups: ["a,b", c], as-user-extra: {example.com/scope(s): [view, edit]}';

const CASES: [title: string, scheme: string, user: string, seen: object][] = [
  ['a plugin, with its settings', 'https', EXEC, { authorization: ['Bearer plugin-for-shop'] }],
  ['a token before a plugin', 'https', `token: own, ${EXEC}`, { authorization: ['Bearer own'] }],
  ['a certificate before a plugin', 'https', `client-certificate: cert, client-key: key, ${EXEC}`, { subject: 'me' }],
  [
    'a token file and whom to act as',
    'https',
    `tokenFile: token, ${EXEC}, ${AS}`,
    { authorization: ['Bearer filed'], ...IMPERSONATED },
  ],
  ['only whom to act as, over plain HTTP', 'http', `token: own, ${AS}`, IMPERSONATED],
];

describeWithProgram('openssl')('a kubeconfig', () => {
  let project: Project;
  let servers: Record<string, http.Server>;
  let seen: object;

  beforeAll(async () => {
    const stacks = [{ name: 'shop', namespace: 'shop-dev', dependsOn: [], dependencies: [] }];
    project = new Project({
      'dist/index.json': formatIndex([{ name: 'dev', platform: 'kubernetes', production: false, cluster: {}, stacks }]),
      token: 'filed\n',
      'login.js': `const { apiVersion, kind, spec } = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
        console.log(JSON.stringify({ apiVersion, kind, status: { token: 'plugin-for-' + spec.cluster.config?.audience } }));`,
    });
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=me';
    execFileSync('openssl', request.split(' '), { cwd: project.dir, stdio: 'ignore' });
    const note: http.RequestListener = ({ headersDistinct, socket }, response) => {
      const headers = Object.entries(headersDistinct)
        .filter(([name]) => /^(authorization|impersonate)/.test(name))
        .map(([name, values]) => [name, values.map((value) => Buffer.from(value, 'latin1').toString())]);
      seen = { ...Object.fromEntries(headers), subject: (socket as TLSSocket).getPeerCertificate?.().subject?.CN };
      response.writeHead(418).end();
    };
    const tls = { key: project.read('key'), cert: project.read('cert'), requestCert: true, rejectUnauthorized: false };
    servers = { http: http.createServer(note), https: https.createServer(tls, note) };
    await Promise.all(Object.values(servers).map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  });
  afterAll(() => Object.values(servers).forEach((server) => server.close()));

  async function seenFrom([program, ...args]: string[], scheme: string, user: string): Promise<object> {
    const config = `current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters:
- name: c
  cluster:
    server: ${scheme}://127.0.0.1:${servers[scheme].address()['port']}
    insecure-skip-tls-verify: yes
    extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: shop}}]
users: [{name: u, user: {${user}}}]
---
`;
    project.write({ config });
    seen = undefined;
    const env = { PATH: process.env.PATH, HOME: project.dir, KUBECONFIG: 'config' };
    await once(execFile(program, args, { cwd: project.dir, env }), 'close');
    return seen;
  }

  test.each(CASES)('gives %s', async (_, scheme, user, expected) => {
    expect(await seenFrom([process.execPath, CLI, 'deploy', 'dev'], scheme, user)).toEqual(expected);
  });

  describeWithProgram('kubectl')('in kubectl too', () => {
    test.each(CASES)('gives %s', async (_, scheme, user, expected) => {
      expect(await seenFrom(['kubectl', 'get', '--raw', '/api'], scheme, user)).toEqual(expected);
    });
  });
});
