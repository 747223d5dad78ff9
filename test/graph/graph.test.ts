import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, Config, EnvStage, Resource, Stack, Task, Wait, WebApp } from '../../src';
import { graphText } from '../../src/cli/graph-text';
import { diagramOf } from '../../src/graph/diagram';
import { toMermaid } from '../../src/graph/mermaid';
import { CLI, Project, ROOT } from '../support/project';

const image = 'example.test/web:1';

function stagesOf(build: (stage: EnvStage) => unknown) {
  const app = new App();
  build(new EnvStage(app, 'dev'));
  return app._renderAndCheck().rendered.stages;
}

function shop(stage, props = {}) {
  const stack = new Stack(stage, 'shop', props);
  const settings = new Config(stack, 'settings', { data: { a: '1' } });
  const migrate = new Task(stack, 'migrate', { image, dependsOn: [new Wait(stack, 'db', { tcp: 'db:5432' })] });
  new WebApp(stack, 'web', {
    image,
    port: 80,
    expose: { host: 'a.example.com' },
    envFrom: [settings],
    dependsOn: [migrate],
  });
}

const boxesIn = ({ steps }) => steps.map(({ title, items }) => [title, ...items.map(({ lines }) => lines.join(' '))]);
const arrowsIn = ({ arrows }) =>
  arrows.map(({ from, reason, to }) => `${from.lines.join(' ')} | ${reason} | ${to.lines.at(-1)}`);

test('waves come in order, with hooks and waits set apart and a reason on each arrow', () => {
  const [panel] = diagramOf(stagesOf(shop)).panels;
  expect(boxesIn(panel)).toEqual([
    ['wave -3', 'Job · wait db-*'],
    ['wave -2', 'Job · hook migrate-*'],
    [
      'wave -1',
      'ConfigMap settings',
      expect.stringMatching(/^ConfigMap settings-copy-/),
      'Service web',
      expect.stringMatching(/^ConfigMap · hook migrate-passed-/),
      'Deployment web',
    ],
    ['wave 0', 'ConfigMap shop-digest', 'Ingress · goes last web'],
  ]);
  expect(arrowsIn(panel)).toEqual(
    expect.arrayContaining([
      'Job · hook migrate-* | dependsOn | db-*',
      'Deployment web | dependsOn, runs the image of | migrate-*',
      'Ingress · goes last web | leads to | web',
      'Deployment web | reads | settings',
    ]),
  );
});

test('phases go before waves', () => {
  const stages = stagesOf((stage) => {
    const stack = new Stack(stage, 'shop');
    for (const [hook, wave] of [
      ['PostSync', '-5'],
      ['PreSync', '5'],
      ['Sync', '0'],
    ]) {
      const annotations = { 'argocd.argoproj.io/hook': hook, 'argocd.argoproj.io/sync-wave': wave };
      new Resource(stack, hook, {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name: hook.toLowerCase(), annotations },
      });
    }
  });
  expect(diagramOf(stages).panels[0].steps.map(({ title }) => title)).toEqual([
    'PreSync, wave 5',
    'wave 0',
    'PostSync, wave -5',
  ]);
});

test('a stage shows which stack waits for which, and no arrow to the wait that others imply', () => {
  const stages = stagesOf((stage) => {
    const zoo = new Stack(stage, 'zoo');
    new WebApp(zoo, 'db', { image, port: 80 });
    shop(stage, { dependsOn: [zoo] });
  });
  const { panels } = diagramOf(stages);
  expect(panels.map(({ title }) => title)).toEqual(['dev: its stacks', 'dev/zoo', 'dev/shop']);
  expect(arrowsIn(panels[0])).toEqual([expect.stringMatching(/shop \| dependsOn \| zoo$/)]);
  expect(arrowsIn(panels[2])).toContain('Job · wait db-* | Stack.dependsOn | shop-after-zoo-*');
  expect(arrowsIn(panels[2])).not.toContain('Job · hook migrate-* | Stack.dependsOn | shop-after-zoo-*');
});

test('a stack comes after the one whose kinds it uses, also in the text', () => {
  const stack = (name, usesKindsOf = []) => ({
    name,
    namespace: name,
    dependsOn: [],
    usesKindsOf,
    dependencies: [],
    manifests: [],
  });
  const stages = [{ ...stagesOf(shop)[0], stacks: [stack('app', ['operator']), stack('operator')] }];
  const { panels } = diagramOf(stages);
  expect(panels.map(({ title }) => title)).toEqual(['dev: its stacks', 'dev/operator', 'dev/app']);
  expect(arrowsIn(panels[0])).toEqual([expect.stringMatching(/app \| uses kinds of \| operator$/)]);
  expect(graphText(stages, {})).toBe('dev/operator\n\ndev/app, uses kinds of operator\n');
});

test('the text view says what each object follows', () => {
  expect(graphText(stagesOf(shop), {})).toMatch(
    /^dev\/shop\n {2}wave -3\n {4}Job db-\* {2}\[wait]\n {2}wave -2\n {4}Job migrate-\* {2}\[hook]\n {6}dependsOn: Job db-\*\n {2}wave -1\n/,
  );
});

describe('with many objects', () => {
  const object = (kind, name, spec = {}) => ({ apiVersion: 'v1', kind, metadata: { name, namespace: 'n' }, spec });
  const pod = (name) => object('Pod', name, { containers: [{ name, envFrom: [{ configMapRef: { name } }] }] });
  const stack = (name, apps, dependsOn = []) => {
    const manifests = Array.from({ length: apps }, (_, at) => [
      pod(`app-${at}`),
      object('ConfigMap', `app-${at}`),
    ]).flat();
    return { name, namespace: 'n', dependsOn, dependencies: [], manifests };
  };
  const draw = (stacks) => diagramOf([{ name: 'dev', platform: 'kubernetes', production: false, cluster: {}, stacks }]);

  test('200 are all drawn, in an order that reads naturally', () => {
    const { panels, omission } = draw([stack('big', 100)]);
    expect(omission).toBeUndefined();
    expect(panels[0].arrows).toHaveLength(100);
    expect(boxesIn(panels[0])[0].slice(10, 12)).toEqual(['ConfigMap app-9', 'ConfigMap app-10']);
  });

  test('thousands in a stack go by kind, and the picture says so', () => {
    const diagram = draw([stack('huge', 1000)]);
    expect(arrowsIn(diagram.panels[0])).toEqual([expect.stringMatching(/^Pod app-0 .* \| reads \| and 989 more$/)]);
    expect(toMermaid(diagram)).toContain('%% There are too many objects');
  });

  test('thousands in a stage go by stack, and linked stacks keep their own boxes', () => {
    const stacks = Array.from({ length: 1000 }, (_, at) => stack(`s${at}`, 1, at === 999 ? ['s0'] : []));
    const captions = draw(stacks).panels[0].steps.map(({ items }) =>
      items.map(({ lines }) => lines.slice(0, 2).join(' ')),
    );
    expect(captions).toEqual([['Stack · 2 objects s0', '998 stacks · 1996 objects s1'], ['Stack · 2 objects s999']]);
  });

  test('what no picture can hold is refused', () => {
    const chain = Array.from({ length: 400 }, (_, at) => stack(`s${at}`, 1, at > 0 ? [`s${at - 1}`] : []));
    expect(() => draw(chain)).toThrow('--format text');
  });
});

describe('the command', () => {
  const NAME = '<b>&amp;"\\N `x` end; #35; $$y$$';
  const project = new Project({
    'dist/index.json': JSON.stringify({ stages: [{ name: 'dev', stacks: [{ name: 'shop' }] }] }),
    'dist/manifests/dev/shop/odd.yaml': JSON.stringify({
      apiVersion: 'v1',
      kind: 'Role',
      metadata: { name: `${NAME}\u0001` },
    }),
  });
  const decode = (text) =>
    text.replace(/&#(\d+);|&(\w+);/g, (_, code, name) =>
      code ? String.fromCharCode(code) : { amp: '&', lt: '<', gt: '>', quot: '"' }[name],
    );

  test('names stay text in SVG', () => {
    expect(project.cli('graph', 'dev/shop', '-o', 'out/shop.svg')).toMatchObject({ status: 0, stdout: '' });
    const texts = [...project.read('out/shop.svg').matchAll(/<text[^>]*>([^<]*)<\/text>/g)].map(([, text]) =>
      decode(text),
    );
    expect(texts).toContain(`${NAME}\ufffd`);
  });

  test('names stay text in Mermaid, which a Markdown file gets in a fence', () => {
    project.cli('graph', '-o', 'shop.md');
    const [, label] = /^```mermaid\nflowchart BT\n[^]*"Role<br>([\w #;]*)"[^]*\n```\n$/.exec(project.read('shop.md'));
    expect(decode(label.replaceAll('#', '&#'))).toBe(`${NAME.replaceAll('$$', '$\u200b$')}\ufffd`);
  });

  test('Graphviz reads the DOT', () => {
    const script = `import('@viz-js/viz').then((viz) => viz.instance()).then((viz) => console.log(viz.renderString(process.argv[1], { format: 'svg' })))`;
    const { stdout } = project.run(process.execPath, [
      '-e',
      script,
      project.cli('graph', 'dev', '--format', 'dot').stdout,
    ]);
    expect(decode(stdout)).toContain(NAME);
    expect(decode(stdout)).toContain('wave 0');
  });

  test.each([
    [['graph', 'dev/shoop'], 'did you mean "shop"?'],
    [['graph', '-o', 'shop.png'], 'end it in .svg'],
  ])('%j is refused', (args, message) => {
    expect(project.cli(...args)).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(message) });
  });
});

test("the manual's picture is current (cdk8s-stages graph ocp/site -o docs/images/pipeline.svg)", () => {
  const { stdout } = spawnSync(process.execPath, [CLI, 'graph', 'ocp/site', '--format', 'svg'], {
    cwd: ROOT,
    encoding: 'utf8',
  });
  expect(fs.readFileSync(path.join(ROOT, 'docs/images/pipeline.svg'), 'utf8').replaceAll('\r\n', '\n')).toBe(stdout);
});
