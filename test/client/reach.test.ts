import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import * as net from 'node:net';
import { formatIndex } from '../../src/assembly/assembly';
import { proxyFor } from '../../src/cluster/proxy';
import { describeWithProgram } from '../support/optional';
import { CLI, Project } from '../support/project';

test.each([
  ['api.example.test', '', true],
  ['api.example.test', 'other.test, Example.test', false],
  ['api.example.test', '.example.test', false],
  ['api.example.test', '*.example.test', false],
  ['example.test', '.example.test', true],
  ['myexample.test', 'example.test', true],
  ['example.test:6443', 'example.test:6443', false],
  ['example.test', 'example.test:6443', true],
  ['example.test', '*', false],
  ['192.0.2.7', '192.0.2.0/24', false],
  ['192.0.2.7', '192.0.2.8,192.0.2.0/99', true],
  ['[2001:db8::1]', '2001:db8::/32', false],
  ['localhost', '', false],
  ['127.0.0.2', '', false],
])('https://%s with NO_PROXY=%s goes through the proxy: %s', (host, no_proxy, proxied) => {
  const proxy = proxyFor(`https://${host}`, undefined, { HTTPS_PROXY: 'proxy.test:3128', no_proxy });
  expect(proxy?.href).toBe(proxied ? 'http://proxy.test:3128/' : undefined);
});

test("the kubeconfig's proxy-url wins, and a broken proxy is not quoted", () => {
  expect(proxyFor('https://a.test', 'http://own.test', { HTTPS_PROXY: 'proxy.test', NO_PROXY: '*' }).host).toBe(
    'own.test',
  );
  expect(() => proxyFor('https://a.test', undefined, { HTTPS_PROXY: 'http://me:hunter2@:x' })).toThrow(
    /^HTTPS_PROXY is no URL; write it as [^@]*$/,
  );
});

describeWithProgram('openssl')('a cluster behind a proxy, with its own authority and a login', () => {
  test("is reached, and the plugin's prompt shows before the plugin ends", async () => {
    const stacks = [{ name: 'shop', namespace: 'shop-dev', dependsOn: [], dependencies: [] }];
    const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: process.execPath, args: ['login.js'] };
    const project = new Project({
      'dist/index.json': formatIndex([{ name: 'dev', platform: 'kubernetes', production: false, cluster: {}, stacks }]),
      'login.js': `console.error('Open the login page');
        const timer = setInterval(() => {
          if (!require('fs').existsSync('logged-in')) return;
          console.log('{"status":{"token":"from-plugin"}}');
          clearInterval(timer);
        }, 20);`,
      config: JSON.stringify({
        'current-context': 'c',
        contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
        clusters: [{ name: 'c', cluster: { server: 'https://cluster.test' } }],
        users: [{ name: 'u', user: { exec } }],
      }),
    });
    const request =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=cluster.test';
    execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=DNS:cluster.test'], {
      cwd: project.dir,
      stdio: 'ignore',
    });

    const [tokens, tunnels] = [new Set(), new Set()];
    const server = https.createServer({ key: project.read('key'), cert: project.read('cert') }, (request, response) => {
      tokens.add(request.headers.authorization);
      response.writeHead(418).end('{"message":"you have reached the cluster"}');
    });
    // Whatever it is asked for, the proxy connects only to that server.
    const proxy = http.createServer().on('connect', (request, socket) => {
      tunnels.add(request.url);
      const upstream = net.connect(server.address()['port'], '127.0.0.1');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket
        .on('error', () => {})
        .pipe(upstream.on('error', () => {}))
        .pipe(socket);
    });
    await Promise.all([server, proxy].map((each) => once(each.listen(0, '127.0.0.1'), 'listening')));

    const deploy = (more) =>
      new Promise<string>((resolve) => {
        const env = {
          PATH: process.env.PATH,
          KUBECONFIG: 'config',
          HTTPS_PROXY: `127.0.0.1:${proxy.address()['port']}`,
          ...more,
        };
        const child = execFile(process.execPath, [CLI, 'deploy', 'dev'], { cwd: project.dir, env }, (_, __, stderr) =>
          resolve(stderr),
        );
        child.stderr.on('data', (text) => /login page/.test(text) && project.write({ 'logged-in': '' }));
      });
    try {
      expect(await deploy({ SSL_CERT_FILE: 'cert' })).toBe(
        'Open the login page\nerror  you have reached the cluster\n',
      );
      expect([[...tunnels], [...tokens]]).toEqual([['cluster.test:443'], ['Bearer from-plugin']]);
      expect(await deploy({})).toMatch(/self.signed certificate;.* check .*SSL_CERT_FILE/);
    } finally {
      for (const each of [server, proxy]) each.close();
    }
  });
});
