import { execFile, execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { isBuiltin } from 'node:module';
import * as path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { readPage } from '../docs/pages';
import { filesIn, Project, ROOT, scratch } from '../support/project';

const manifest = JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'));

const APP = `
import type { Construct } from 'constructs';
import { App, EnvStage, S2IBuild, Stack, WebApp, withDefaults, type WebAppProps } from 'cdk8s-stages';
import { manifestOf, testStack } from 'cdk8s-stages/testing';

class AcmeWeb extends WebApp {
  constructor(scope: Construct, id: string, props: WebAppProps) {
    super(scope, id, withDefaults({ replicas: 2, env: { TZ: 'UTC' } }, props));
    this.deployment.patch((deployment) => {
      deployment.spec.minReadySeconds = 5;
      // @ts-expect-error Types that had decayed to any would let this pass.
      void deployment.spec.minReadySecond;
    });
  }
}

const probe = testStack();
new AcmeWeb(probe, 'web', { image: 'web:1', port: 8080 });
if (manifestOf(probe, 'Deployment', 'web').spec?.replicas !== 2) throw new Error('the testing entry point is broken');

const app = new App();
const stack = new Stack(new EnvStage(app, 'dev', { platform: 'openshift' }), 'shop');
const { image } = new S2IBuild(stack, 'shop', {
  builder: 'registry.example.com/node:22',
  source: { url: 'https://git.example.com/shop.git', ref: '${'a'.repeat(40)}' },
});
new AcmeWeb(stack, 'web', { image, port: 8080 });
app.synth();
`;

async function run(cwd, program, ...args) {
  const env = {
    ...process.env,
    NODE_EXTRA_CA_CERTS: process.env.TEST_EXTRA_CA_CERTS,
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
  };
  // `npm run` names the checkout here, and no npm of ours may work on it.
  delete env['npm_config_local_prefix'];
  try {
    return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 1 << 26 })).stdout;
  } catch (error) {
    throw new Error(`${error.message}${error.stdout}`, { cause: error });
  }
}

/** A repository with the checkout's files as they are now, and nothing built or installed. */
function copyOfCheckout() {
  const copy = new Project();
  fs.unlinkSync(copy.path('node_modules'));
  const names = execFileSync('git', ['ls-files', '-zco', '--exclude-standard'], { cwd: ROOT, encoding: 'utf8' });
  for (const name of names.split('\0')) {
    if (name && fs.existsSync(path.join(ROOT, name))) fs.cpSync(path.join(ROOT, name), copy.path(name));
  }
  copy.commit();
  return copy;
}

const SOURCES = {
  async 'npm pack'() {
    const copy = copyOfCheckout();
    fs.symlinkSync(path.join(ROOT, 'node_modules'), copy.path('node_modules'));
    await run(copy.dir, 'npm', 'pack');
    return copy.path(`${manifest.name}-${manifest.version}.tgz`);
  },
  'a git URL': async () => `git+${pathToFileURL(copyOfCheckout().dir)}`,
};

describe.each(Object.keys(SOURCES))('installed from %s', (source) => {
  const dir = scratch();
  const installed = path.join(dir, 'node_modules/cdk8s-stages');
  const write = (file, content) => fs.writeFileSync(path.join(dir, file), content);
  const cli = (...args) => run(dir, path.join(dir, 'node_modules/.bin/cdk8s-stages'), ...args);

  beforeAll(async () => {
    write('package.json', JSON.stringify({ name: 'user', private: true }));
    write('main.cts', APP);
    write('main.mts', APP);
    const compilerOptions = { strict: true, module: 'node16', target: 'es2022', types: [], outDir: 'out' };
    write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['main.cts', 'main.mts'] }));
    const typescript = `typescript@${manifest.devDependencies.typescript}`;
    await run(dir, 'npm', 'install', '--omit=optional', await SOURCES[source](), typescript);
    await run(dir, process.execPath, 'node_modules/typescript/bin/tsc');
  });

  test.each([
    ['CommonJS', 'main.cjs', 'require("cdk8s-stages")'],
    ['an ES module', 'main.mjs', "from 'cdk8s-stages'"],
  ])('a subclass of WebApp compiles and synthesizes from %s', async (_, file, syntax) => {
    expect(fs.readFileSync(path.join(dir, 'out', file), 'utf8')).toContain(syntax);
    fs.rmSync(path.join(dir, 'dist'), { recursive: true, force: true });
    write('cdk8s.yaml', `app: node out/${file}\noutput: .cdk8s.out\n`);
    await cli('synth');

    const files = filesIn(path.join(dir, 'dist/manifests/dev/shop'));
    expect(parse(files['deployment.web.yaml']).spec).toMatchObject({
      replicas: 2,
      minReadySeconds: 5,
      template: { spec: { containers: [{ env: [{ name: 'TZ', value: 'UTC' }] }] } },
    });
    expect(files['job.shop-build.yaml']).toContain('start-build');
    expect(await cli('graph', '--format', 'svg')).toContain('<svg');
  });

  test('it holds the library, the manual and the licence, and none of our tests or stacks', () => {
    const files = Object.keys(filesIn(installed)).filter((file) => !file.startsWith('node_modules/'));
    const topLevel = [...new Set(files.map((file) => file.split('/')[0]))];
    expect(topLevel).toEqual(expect.arrayContaining(['LICENSE', 'README.md', 'docs', 'lib', 'package.json']));
    expect(files).toEqual(expect.arrayContaining(['reference/WebApp.md', 'reference/checks.md']));
    expect(topLevel.filter((name) => !/^([A-Z]+(\.md)?|docs|lib|reference|package\.json)$/.test(name))).toEqual([]);
    expect(files.filter((file) => /^lib\/(test\/|src\/(stacks\/|main\.))|\.test\.(js|d\.ts)$/.test(file))).toEqual([]);
  });

  test('it declares every package that it loads, and depends on no other but their peers', () => {
    const loaded = Object.entries(filesIn(path.join(installed, 'lib')))
      .filter(([file]) => file.endsWith('.js'))
      .flatMap(([, code]) => [...code.matchAll(/(?:require|import)\(["']((?:@[\w-]+\/)?[\w:-]+)[\w/.-]*["']\)/g)])
      .map(([, name]) => name)
      .filter((name) => !isBuiltin(name) && name !== manifest.name);
    const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
    const peersOf = (name) => {
      const file = path.join(ROOT, 'node_modules', name, 'package.json');
      return Object.keys(JSON.parse(fs.readFileSync(file, 'utf8')).peerDependencies ?? {});
    };
    const used = [...loaded, ...Object.keys(manifest.dependencies).flatMap(peersOf)];
    expect({
      undeclared: loaded.filter((name) => !declared.includes(name)),
      unused: Object.keys(manifest.dependencies).filter((name) => !used.includes(name)),
    }).toEqual({ undeclared: [], unused: [] });
  });
});

test("the guide's library is packed, and used in another repository", async () => {
  const { blocks } = readPage('docs/guides/construct-library.md');
  const files = Object.fromEntries(blocks.flatMap(({ file, text }) => (file ? [[file, text]] : [])));
  const { 'main.ts': main, 'library.test.ts': tests, ...sources } = files;
  expect([main, tests, ...Object.values(sources)].join()).not.toMatch(/ as [A-Za-z{]|patchPod|\._|\w!/);
  const [library, app] = [scratch(), scratch()];
  const writeAll = (dir, contents) => {
    fs.mkdirSync(path.join(dir, 'src'));
    for (const [file, text] of Object.entries(contents)) fs.writeFileSync(path.join(dir, file), text);
  };
  const packages = [await SOURCES['npm pack'](), `typescript@${manifest.devDependencies.typescript}`];

  writeAll(library, sources);
  await run(library, 'npm', 'install', '--save-dev', '--omit=optional', '--ignore-scripts', ...packages);
  await run(library, 'npm', 'pack');

  writeAll(app, {
    'package.json': '{ "private": true }',
    'cdk8s.yaml': 'app: node main.js\noutput: .cdk8s.out\n',
    'main.ts': main.replace("'./src/index'", "'acme-constructs'"),
  });
  await run(app, 'npm', 'install', '--omit=optional', ...packages, path.join(library, 'acme-constructs-1.0.0.tgz'));
  await run(app, 'npx', '--no', '--', 'tsc', 'main.ts', '--strict', '--module', 'node16', '--target', 'es2022');
  await run(app, 'npx', '--no', '--', 'cdk8s-stages', 'synth', '--strict');

  const written = filesIn(path.join(app, 'dist/manifests/prod/shop'));
  const [database, migration, web, rollout] = [
    'statefulset.db-server',
    'job.web-migrate',
    'deployment.web',
    'rollout.mailer',
  ].map((name) => parse(written[`${name}.yaml`]));
  const waveOf = ({ metadata }) => Number(metadata.annotations?.['argocd.argoproj.io/sync-wave'] ?? 0);
  expect(waveOf(database)).toBeLessThan(Math.min(waveOf(migration), waveOf(rollout)));
  expect(waveOf(migration)).toBeLessThan(waveOf(web));
  for (const { spec } of [migration, web, rollout]) {
    expect(spec.template.spec.containers[0].env).toContainEqual({ name: 'PGHOST', value: 'db-server.shop-prod.svc' });
  }
  const { containers, volumes } = web.spec.template.spec;
  expect(containers[1]).toMatchObject({ name: 'logs', securityContext: { readOnlyRootFilesystem: true } });
  expect(volumes.filter(({ name }) => name.startsWith('logs'))).toEqual([
    { name: 'logs', emptyDir: { sizeLimit: '1Gi' } },
  ]);
});
