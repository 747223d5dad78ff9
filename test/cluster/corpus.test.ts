import * as fs from 'node:fs';
import * as path from 'node:path';
import { canonicalJson } from '../../src/base/data';
import { readManifests } from '../../src/k8s/read/read';
import { quickProject, withoutArgoCd } from '../convert/support';
import { SHARED, describeWithShared } from '../support/optional';
import { Project, ROOT } from '../support/project';

// These need no cluster, but Kustomize and more time than the quick tests have.
describeWithShared('convert, on real apps', () => {
  const CORPUS = path.join(SHARED, 'corpus');
  const project = quickProject({ '.prettierrc.json': fs.readFileSync(path.join(ROOT, '.prettierrc.json')) });

  function convert(name, stages: Record<string, string>) {
    const pairs = Object.entries(stages).map(([stage, from]) => `${stage}=${from}`);
    const result = project.cli('convert', ...pairs, '--name', name, '--out', `src/${name}`);
    return { ...result, code: result.status === 0 ? project.read(`src/${name}/${name}.ts`) : result.stderr };
  }

  function expectProven({ status, stdout, code }) {
    expect(code).toContain(' extends Stack {');
    expect([status, stdout]).toEqual([0, expect.stringMatching(/It compiles under strict\n(\w+: .* back equal\n)+$/)]);
  }

  test("demo-web's overlays become one short class, which a synth turns into the same objects", () => {
    const overlays = path.join(SHARED, 'scenarios/demo-web/overlays');
    const result = convert('demo-web', { dev: path.join(overlays, 'dev'), prod: path.join(overlays, 'prod') });
    expectProven(result);
    expect(result.code.split('\n').length).toBeLessThan(70);
    expect(result.code.match(/new [A-Z]\w+/g)).toEqual(['new WebApp']);
    expect(result.code.match(/(?<=readonly )\w+/g)).toEqual(['image', 'host', 'replicas', 'spread']);

    const flags = ['--module', 'node16', '--target', 'es2022', '--noCheck', '--outDir', 'out', 'src/demo-web/main.ts'];
    expect(project.run(process.execPath, ['node_modules/typescript/bin/tsc', ...flags]).stdout).toBe('');
    expect(project.run(process.execPath, ['out/main.js'], { CDK8S_OUTDIR: 'published' })).toMatchObject({ status: 0 });
    const objectsIn = (dir) =>
      readManifests(dir)
        .objects.map(({ manifest }) => canonicalJson(withoutArgoCd(manifest)))
        .sort();
    for (const stage of ['dev', 'prod']) {
      expect(objectsIn(project.path('published/manifests', stage))).toEqual(objectsIn(path.join(overlays, stage)));
    }
  });

  test('TypeScript 5, which most projects have, serves as well as the native compiler', () => {
    const args = [`dev=${path.join(CORPUS, 'podinfo/simple')}`, '--name', 'podinfo', '--out', 'src'];
    expect(new Project().cli('convert', ...args)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('It compiles under strict'),
    });
  });

  test("podinfo's three environments become one class", () => {
    const stages = ['dev', 'staging', 'production'].map((stage) => [stage, path.join(CORPUS, 'podinfo', stage)]);
    const result = convert('podinfo', Object.fromEntries(stages));
    expectProven(result);
    expect(result.code.match(/new WebApp|if \(props|readonly /g)).toEqual(Array(4).fill('new WebApp'));
  });

  test('every app comes back equal or is refused for its mistake, and nine Deployments in ten need no patch', () => {
    const apps = new Map<string, string>();
    for (const source of fs.readdirSync(CORPUS).filter((name) => !name.endsWith('.md'))) {
      for (const app of fs.readdirSync(path.join(CORPUS, source)).filter((name) => !name.endsWith('.txt'))) {
        apps.set(`${source}-${app}`, path.join(CORPUS, source, app));
      }
    }
    const refusals = {
      'sclorg-nodejs-ex-templates': /is an OpenShift Template; render it first: oc process/,
      'sock-shop-app': /Namespace sock-shop is defined twice, differently/,
    };
    fs.cpSync(apps.get('sock-shop-app')!, project.path('fixed'), { recursive: true });
    fs.rmSync(project.path('fixed/netpol-default-deny.yaml'));
    apps.set('sock-shop-fixed', project.path('fixed'));

    let [deployments, patched] = [0, 0];
    for (const [name, from] of apps) {
      const result = convert(name, { prod: from });
      if (refusals[name]) {
        expect([result.status, result.stderr]).toEqual([1, expect.stringMatching(refusals[name])]);
        continue;
      }
      expectProven(result);
      const count = readManifests(from).objects.filter(({ manifest }) => manifest.kind === 'Deployment').length;
      expect([name, result.code.match(/new (WebApp|Worker)\(/g)?.length ?? 0]).toEqual([name, count]);
      deployments += count;
      patched += new Set(result.code.match(/\w+(?=\.(deployment|service)\.patch\()/g)).size;
    }
    expect(deployments).toBeGreaterThan(50);
    expect(patched / deployments).toBeLessThanOrEqual(0.1);
  });

  test('Prettier would leave all that code as it is', () => {
    const prettier = path.join(ROOT, 'node_modules/prettier/bin/prettier.cjs');
    expect(project.run(process.execPath, [prettier, '--list-different', 'src/*/*.ts'])).toMatchObject({
      status: 0,
      stdout: '',
    });
  });
});
