// Who a kubeconfig makes us, as a server of our own sees it.
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import * as net from 'node:net';
import { text } from 'node:stream/consumers';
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

const jwt = (claims: object) =>
  [{ alg: 'RS256' }, claims, 'signature']
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
const [LASTING, EXPIRED] = [jwt({ exp: 4e9 }), jwt({ exp: 1 })];
const oidc = (token: string) => `auth-provider: {name: oidc, config: {id-token: ${token}, refresh-token: again,
  client-id: cli, client-secret: own, idp-issuer-url: "SERVER/issuer"}}`;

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
  ['a certificate in the file', 'https', 'client-certificate-data: CERT, client-key-data: KEY', { subject: 'me' }],
  ['a password', 'https', 'username: me, password: "a:b"', { authorization: [`Basic ${btoa('me:a:b')}`] }],
  ['a token of OpenID Connect', 'https', oidc(LASTING), { authorization: [`Bearer ${LASTING}`] }],
  [
    'a new one for one that has expired',
    'https',
    oidc(EXPIRED),
    { authorization: [expect.stringMatching(/^Bearer .*\.cmVuZXdlZA$/)] },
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
    execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1,DNS:cluster.test'], {
      cwd: project.dir,
      stdio: 'ignore',
    });
    const issue: http.RequestListener = async (request, response) => {
      const issuer = `https://${request.headers.host}/issuer`;
      const [, basic = ''] = request.headers.authorization?.split(' ') ?? [];
      const form = new URLSearchParams(await text(request));
      const isKnown =
        form.get('refresh_token') === 'again' && (form.get('client_secret') === 'own' || atob(basic) === 'cli:own');
      const token = jwt({ iss: issuer, sub: 'me', aud: 'cli', iat: 1, exp: 4e9 }).replace(/[^.]*$/, 'cmVuZXdlZA');
      const answer = isKnown
        ? { access_token: 'unused', token_type: 'bearer', id_token: token }
        : { issuer, token_endpoint: `${issuer}/token` };
      response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify(answer));
    };
    const note: http.RequestListener = (request, response) => {
      if (request.url.startsWith('/issuer')) return issue(request, response);
      const { headersDistinct, socket } = request;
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

  async function seenFrom(
    [program, ...args]: string[],
    scheme: string,
    user: string,
    cluster = 'insecure-skip-tls-verify: yes',
  ): Promise<object> {
    const server = `${scheme}://127.0.0.1:${servers[scheme].address()['port']}`;
    const words = { SERVER: server, CERT: btoa(project.read('cert')), KEY: btoa(project.read('key')) };
    const config = `current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters:
- name: c
  cluster:
    server: ${server}/
    ${cluster}
    extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: shop}}]
users: [{name: u, user: {${user}}}]
---
`;
    project.write({ config: config.replace(/\b(?:SERVER|CERT|KEY)\b/g, (word) => words[word]) });
    seen = undefined;
    const env = {
      PATH: process.env.PATH,
      HOME: project.dir,
      KUBECONFIG: 'config',
      ...(user.includes('oidc') && { SSL_CERT_FILE: 'cert', NODE_EXTRA_CA_CERTS: 'cert' }),
    };
    await once(execFile(program, args, { cwd: project.dir, env }), 'close');
    return seen;
  }

  function agreesWith(client: string[]) {
    test.each(CASES)('gives %s', async (_, scheme, user, expected) => {
      expect(await seenFrom(client, scheme, user)).toEqual(expected);
    });

    test.each([
      ['certificate-authority: cert', true],
      ['certificate-authority-data: CERT', true],
      ['certificate-authority: cert\n    tls-server-name: cluster.test', true],
      ['certificate-authority: cert\n    tls-server-name: other.test', false],
      ['insecure-skip-tls-verify: no', false],
    ])('with %j, trusts the server: %s', async (cluster, isTrusted) => {
      expect(await seenFrom(client, 'https', 'token: own', cluster)).toEqual(
        isTrusted ? { authorization: ['Bearer own'] } : undefined,
      );
    });

    test('goes through a SOCKS proxy', async () => {
      let tunnels = 0;
      // Whatever it is asked for, the proxy connects only to our server.
      const proxy = net.createServer(async (socket) => {
        socket.on('error', () => {});
        for (const answer of [
          [5, 0],
          [5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
        ]) {
          await once(socket, 'data');
          socket.write(Buffer.from(answer));
        }
        tunnels++;
        socket.pipe(net.connect(servers.https.address()['port'], '127.0.0.1').on('error', () => {})).pipe(socket);
      });
      await once(proxy.listen(0, '127.0.0.1'), 'listening');
      const cluster = `certificate-authority: cert\n    proxy-url: socks5://127.0.0.1:${proxy.address()['port']}`;
      const user = 'client-certificate: cert, client-key: key';
      expect(await seenFrom(client, 'https', user, cluster).finally(() => proxy.close())).toEqual({ subject: 'me' });
      expect(tunnels).toBeGreaterThan(0);
    });
  }

  agreesWith([process.execPath, CLI, 'deploy', 'dev']);
  describeWithProgram('kubectl')('in kubectl too', () => agreesWith(['kubectl', 'get', '--raw', '/api']));
});
