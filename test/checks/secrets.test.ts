import * as sdk from '../../src';
import { testStack } from '../../src/testing';
import { planStack } from '../plan/planning';
import { Project } from '../support/project';
import { findingsOf, image } from '../support/stacks';

const VALUE = 'n0tARealValue';
const LOGIN = `https://bob:${VALUE}@pypi.example.com/simple`;
const KEY = `-----BEGIN OPENSSH PRIVATE KEY-----\n${VALUE}\n-----END OPENSSH PRIVATE KEY-----\n`;
const source = { url: 'https://git.example.com/site.git', ref: 'a'.repeat(40) };
const worker = (props) => (stack) => new sdk.Worker(stack, 'x', { image, ...props });
const build = (props) => (stack) => new sdk.DockerBuild(stack, 'x', { source, ...props });
const config = (data) => (stack) => new sdk.Config(stack, 'x', { data });
const resource = (manifest) => (stack) => new sdk.Resource(stack, 'x', { apiVersion: 'v1', ...manifest });
const custom = (spec) => resource({ apiVersion: 'example.org/v1', kind: 'Thing', spec });

const CERTAIN = {
  'a Secret': resource({ kind: 'Secret', stringData: { a: VALUE } }),
  'a private key under the name of a certificate': resource({ kind: 'Secret', stringData: { 'tls.crt': KEY } }),
  'a Secret in a custom resource': custom({
    objects: [{ apiVersion: 'v1', kind: 'Secret', metadata: {}, stringData: { a: VALUE } }],
  }),
  'a URL in a variable': worker({ env: { INDEX: LOGIN } }),
  'a password with an @': worker({ env: { DB: `postgres://app:a@${VALUE}@db/shop` } }),
  "MySQL's address": worker({ env: { DB: `app:${VALUE}@tcp(db:3306)/shop` } }),
  'a password with a / and a $': worker({ env: { DB: `postgres://app:${VALUE}/k+$K@db/shop` } }),
  "a password in a URL's query": worker({ env: { DB: `jdbc:postgresql://db/shop?user=a&password=${VALUE}` } }),
  "a token for git's user": worker({ env: { REPO: `https://${VALUE}${VALUE}@example.com/a.git` } }),
  "a URL as an item's name": custom({ remotes: [{ name: LOGIN }] }),
  'a URL in an annotation': worker({ podAnnotations: { source: LOGIN } }),
  'a token in a command': worker({ command: ['sh', '-c', `GH=ghp_${VALUE.repeat(3)} ./run`] }),
  'a URL in buildArgs': build({ buildArgs: { PIP_INDEX_URL: LOGIN } }),
  'a private key in buildArgs': build({ buildArgs: { DEPLOY: KEY } }),
  "a build's proxy": build({ spec: { source: { git: { httpsProxy: LOGIN } } } }),
  'a URL in a custom resource': custom({ remotes: [{ url: LOGIN }] }),
  'a key in a file': config({ 'a.yaml': `name: a\nkey: |\n  ${KEY.replaceAll('\n', '\n  ')}` }),
  'a key in base64': config({ kubeconfig: `client-key-data: ${Buffer.from(KEY).toString('base64')}` }),
};

const LIKELY = {
  "a variable's name": worker({ env: { DB_PASSWORD: VALUE } }),
  "a build argument's name": build({ buildArgs: { NPM_TOKEN: VALUE } }),
  'a name in camel case': worker({ env: { clientSecret: VALUE } }),
  'a connection string': worker({ env: { DB: `Server=db;Password=${VALUE};` } }),
  "a JVM's option": worker({ env: { JAVA_OPTS: `-Xmx1g -Ddb.password=${VALUE}` } }),
  "a client's secret as a flag": worker({ args: [`--client-secret=${VALUE}`] }),
  'a bearer token': worker({ args: ['-H', `Authorization: Bearer ${VALUE}${VALUE}`] }),
  "a custom resource's password": custom({ auth: { password: VALUE } }),
  'a line of YAML': config({ 'app.yaml': `db:\n  password: ${VALUE}\n` }),
  'a flag before its value': worker({ args: ['--password', VALUE] }),
  'a line of a .env file': config({ '.env': `A=1\nexport DB_PASSWORD="${VALUE}"\n` }),
  'a line of an .npmrc': config({ '.npmrc': `//registry.example.com/:_authToken=${VALUE}\n` }),
};

function findingsWith(make) {
  const stack = testStack({ platform: 'openshift' });
  make(stack);
  return findingsOf(stack);
}

const shows = (value) => /n0tARealValue|bjB0QVJlYWxWYWx1ZQ|LS0tLS1CRUdJTi/.test(JSON.stringify(value));

describe.each([
  ['error', CERTAIN],
  ['warning', LIKELY],
])('the %s secret-value', (severity, cases) => {
  test.each(Object.entries(cases))('finds %s, and neither it nor the plan of its change shows the value', (_, make) => {
    const findings = findingsWith(make);
    expect(findings).toMatchObject([{ severity, check: 'secret-value' }]);
    const plan = planStack(
      (stack, first) => {
        sdk.suppress(stack, 'secret-value', 'it was committed by mistake');
        sdk.suppress(stack, 'patched-build', 'only the plan matters');
        make(stack);
        const redact = (text) => text.replace(/n0tARealValue|LS0tLS1C[\w+/=]+/g, 'other');
        const edit = (manifest) => Object.assign(manifest, JSON.parse(redact(JSON.stringify(manifest))));
        for (const construct of first ? [] : stack.node.findAll()) construct.patch?.(edit);
      },
      { platform: 'openshift' },
    );
    expect(plan.stacks).toHaveLength(1);
    expect([shows(findings), shows(plan)]).toEqual([false, false]);
  });
});

test.each([
  worker({ env: { PASSWORD: sdk.existingSecret('db').key('password'), DB: 'postgres://app:$(PASSWORD)@db/shop' } }),
  worker({ image: `registry.example.com:5000/app:1.0@sha256:${'a'.repeat(64)}`, args: ['--tls-secret', 'webhook'] }),
  worker({
    env: { REPO: 'ssh://git@git.example.com/a/b', FROM: 'Shop <mailto:shop@example.com>', npm_config_cache: '/tmp' },
  }),
  resource({
    kind: 'Secret',
    stringData: { a: '<path:secret/data/db#password>', 'ca.crt': '-----BEGIN CERTIFICATE-----' },
  }),
  config({ 'run.sh': 'PASSWORD=$(cat /run/password)\ngrep -q "BEGIN RSA PRIVATE KEY" key' }),
  ...[
    'jdbc:oracle:thin:@db.example.com:1521/ORCL',
    'npm:prettier@latest/bin',
    'https://oauth2:$token@git.example.com/a.git',
    'postgres://app:%DB_PASSWORD%@db/shop',
    `docker://nginx:1.27@sha256:${'a'.repeat(64)}`,
    'http://alerts:9093?to=ops@example.com',
    'connect(password=os.environ["PASSWORD"])',
    'https://0123456789abcdef0123456789abcdef@o1.ingest.sentry.io/1',
  ].map((text) => config({ text })),
  resource({
    kind: 'Secret',
    stringData: { ca: '-----BEGIN CERTIFICATE-----', uri: 'mongodb://db:27017', url: 'https://a:<path:b#c>@d' },
  }),
  custom({
    generate: { apiVersion: 'v1', kind: 'Secret', data: { type: 'Opaque' } },
    keys: { password: 'admin-password' },
  }),
])('what only refers to a secret is no finding (%#)', (make) => {
  expect(findingsWith(make)).toEqual([]);
});

test("the password of a manual's example is a warning", () => {
  const example = config({ 'proxy.conf': '# proxy = http://user:password@host' });
  expect(findingsWith(example)).toMatchObject([{ severity: 'warning', check: 'secret-value' }]);
});

test.each([
  [{ repoUrl: `https://bob:${VALUE}@git.example.com/a.git` }, {}, true],
  [{ repoUrl: `https://${VALUE}${VALUE}@git.example.com/a.git` }, {}, true],
  [{ repoUrl: 'https://git.example.com/a.git' }, { server: `https://bob:${VALUE}@prod.example.com` }, true],
  [{ repoUrl: 'https://a-long-organization@dev.azure.com/a-long-organization/a/_git/a' }, {}, false],
])("credentials for Argo CD's repository or cluster are refused (%#)", (argoCd, cluster, isRefused) => {
  const app = new sdk.App({ argoCd });
  config({})(new sdk.Stack(new sdk.EnvStage(app, 'dev', { cluster }), 'shop'));
  const { findings } = app.render();
  expect([findings.some(({ severity }) => severity === 'error'), shows(findings)]).toEqual([isRefused, false]);
});

const fileWith = (text) => new Project({ file: text }).path('file');
const included = (text) => (stack) =>
  new sdk.Include(stack, 'x', { path: fileWith(`apiVersion: v1\nkind: Secret\nmetadata: { name: x }\n${text}`) });

test.each(
  Object.entries({
    'an image with a login': worker({ image: `bob:${VALUE}@registry.example.com/app:1` }),
    'a long one': worker({ image: `bob:${VALUE.repeat(9)}@registry.example.com/app:1` }),
    'a pinned one': (stack) => worker({ image: stack.stage.image(`bob:${VALUE}@registry.example.com/app`) })(stack),
    "a builder's login": (stack) =>
      new sdk.S2IBuild(stack, 'x', { source, builder: `bob:${VALUE}@registry.example.com/b` }),
    "a chart's repository": (stack) => new sdk.HelmChart(stack, 'x', { chart: 'web', repo: LOGIN }),
    'a line of an envFile': (stack) => new sdk.Config(stack, 'x', { envFile: fileWith(`KEY=\n${VALUE}/a+b==\n`) }),
    'a quote in an envFile': (stack) => new sdk.Config(stack, 'x', { envFile: fileWith(`${VALUE}/a="b\n`) }),
    'stringData as text': resource({ kind: 'Secret', stringData: VALUE }),
    'data as text': resource({ kind: 'Secret', data: VALUE }),
    'args as text': worker({ args: `--password ${VALUE}` }),
    'YAML that is cut short': included(`stringData: { a: "${VALUE}\n`),
    'a value that YAML takes for an alias': included(`stringData:\n  a: *${VALUE}\n`),
    'a value with a wrong tag': included(`stringData:\n  a: !!int ${VALUE}\n`),
    'a value with a colon': included(`stringData:\n  a: b: ${VALUE}\n`),
  }),
)('the errors for %s do not repeat the secret', (_, make) => {
  const findings = findingsWith(make);
  expect(findings).toContainEqual(expect.objectContaining({ severity: 'error' }));
  expect(findings.filter(shows)).toEqual([]);
});

test.each([
  [`AgBy${'3i4OJSWK+PiTySYZZA9rO43cGDEq'.repeat(20)}`, []],
  ['x8Kq2mVd7Lp0', ['secret-value']],
])("a SealedSecret's password is a finding only if it is not sealed (%#)", (password, checks) => {
  const stack = testStack();
  const spec = { encryptedData: { password } };
  new sdk.Resource(stack, 'db', { apiVersion: 'bitnami.com/v1alpha1', kind: 'SealedSecret', spec });
  expect(findingsOf(stack).map(({ check }) => check)).toEqual(checks);
});
