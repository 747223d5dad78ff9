import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, EnvStage, HelmChart, Resource, Stack } from '../../src';
import { MOST_BYTES, recall, store } from '../../src/helm/cache';
import { helmVersion } from '../../src/helm/run';
import { Random } from '../soak/random';
import { describeWithProgram } from '../support/optional';
import { CLI, MODULES, Project, scratch } from '../support/project';

/** Makes a new folder the working directory, and returns that of its cache. */
function newCache() {
  const home = scratch();
  fs.mkdirSync(path.join(home, 'node_modules'));
  jest.spyOn(process, 'cwd').mockReturnValue(home);
  return path.join(home, 'node_modules/.cache/cdk8s-stages');
}
const bytesIn = (folder) =>
  fs.readdirSync(folder).reduce((sum, name) => sum + fs.statSync(path.join(folder, name)).size, 0);
afterEach(() => jest.restoreAllMocks());

test('the cache stays within its bound, and keeps what was used last', () => {
  const folder = newCache();
  const text = 'x'.repeat(MOST_BYTES / 20);
  store('used', 'kept');
  fs.writeFileSync(path.join(folder, 'of-another-cache'), '');
  for (let at = 0; at < 30; at++) {
    store(at, text);
    expect(bytesIn(folder)).toBeLessThanOrEqual(MOST_BYTES);
    expect(recall('used')).toBe('kept');
  }
  expect([recall(0), recall(29) === text]).toEqual([undefined, true]);
  expect(fs.readdirSync(folder)).toContain('of-another-cache');
});

test('an entry opens only for the build that wrote it, whatever the version', () => {
  const lib = path.join(MODULES, 'cdk8s-stages/lib');
  const home = path.join(newCache(), '../../..');
  const inBuild = (call) =>
    execFileSync(process.execPath, ['-p', `require(process.argv[1]).${call}`, `${lib}/src/helm/cache`], { cwd: home });
  inBuild("store('key', 'value')");
  expect([`${inBuild("recall('key')")}`, recall('key')]).toEqual(['value\n', undefined]);
});

describeWithProgram('helm')('with Helm', () => {
  const crd = (group, description = '') => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `things.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Thing', plural: 'things' },
      versions: [
        { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object', description } } },
      ],
    },
  });
  const configMap = (name, text) =>
    `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: {{ .Release.Name }}-${name} }\ndata:\n  a: |\n    is ${text}\n`;
  const has = '.Capabilities.APIVersions.Has';
  const [A, B, C, OWN] = ['a.example.com', 'b.example.com', 'c.example.com', 'own.example.com'];

  /** Ways to ask for A's API which leave the chart's key narrow. */
  const NAMING = [
    `{{ ${has} "${A}/v1" }}`,
    `{{ has "${A}/v1/Thing" $.Capabilities.APIVersions }}`,
    `{{ $api := "${A}/v1" }}{{ ${has} $api }}`,
    `{{ if .Values.off }}{{ .Capabilities | toString }}{{ end }}{{ ${has} "${A}/v1" }}`,
    `{{ lookup "v1" "Secret" "a" "b" }}{{ ${has} "${A}/v1" }}`,
  ];
  const COMPUTED = [
    `{{ ${has} (printf "%s.example.com/v1" "a") }}`,
    `{{ $api := print "a.example" ".com/v1" }}{{ ${has} $api }}`,
    `{{ "${A}/v1" | ${has} }}`,
    `{{ with .Capabilities }}{{ .APIVersions.Has "${A}/v1" }}{{ end }}`,
    `{{ range .Capabilities.APIVersions }}{{ if hasPrefix "a.ex" . }}{{ . }}{{ end }}{{ end }}`,
    `{{ (index . "Capabilities").APIVersions.Has "${A}/v1" }}`,
    `{{ if regexMatch "}}|a.example" (.Capabilities | toString) }}{{ contains "a.example" (toJson .Capabilities) }}{{ end }}`,
    '{{ toJson (omit . "Template") | sha256sum }}',
  ];
  const OTHERS = [
    'plain',
    `{{ ${has} "${OWN}/v1" }}`,
    '{{ .Capabilities.KubeVersion.Minor }} {{ .Release.Namespace }}',
    '{{ randAlpha 12 }}',
    '{{ now.Year }}',
    `{{ if ${has} "${A}/v1" }}{{ $_ := lookup "v1" "Pod" "a" "b" }}{{ end }}`,
    `{{ if ${has} (print "${A}" "/v1") }}{{ $_ := lookup "v1" "Pod" "a" "b" }}{{ end }}`,
  ];

  const start = () => ({
    template: 'plain',
    file: 'plain',
    subchart: 'plain',
    value: 'plain',
    notes: '',
    values: {},
    groups: [],
    groupsLate: false,
    ownCrd: false,
    kubernetesVersion: '1.33',
    namespace: 'shop',
    releaseName: 'web',
  });

  function synth(project, { template, file, subchart, value, notes, values, groups, groupsLate, ownCrd, ...rest }) {
    const { kubernetesVersion, ...props } = rest;
    project.write({
      'web/Chart.yaml': '{ apiVersion: v2, name: web, version: 1.0.0 }',
      'web/values.yaml': 'table: { a: 1 }',
      'web/app.conf': file,
      'web/templates/NOTES.txt': notes,
      'web/templates/crd.yaml': ownCrd ? JSON.stringify(crd(OWN, 'large '.repeat(2000))) : '',
      'web/templates/all.yaml': configMap(
        'all',
        `${template} {{ tpl (.Files.Get "app.conf") . }} {{ tpl .Values.text . }}`,
      ),
      'web/charts/db/Chart.yaml': '{ apiVersion: v2, name: db, version: 1.0.0 }',
      'web/charts/db/templates/db.yaml': configMap('db', subchart),
    });
    const app = new App();
    const stage = new EnvStage(app, 'dev', { kubernetesVersion });
    const [crds, stack] = [new Stack(stage, 'crds'), new Stack(stage, 'shop')];
    const addCrds = () => groups.forEach((group) => new Resource(crds, group, crd(group)));
    if (!groupsLate) addCrds();
    new HelmChart(stack, 'web', { chart: project.path('web'), values: { ...values, text: value }, ...props });
    if (groupsLate) addCrds();
    const { objects, findings } = app.render();
    return {
      files: objects.map(({ file, manifest }) => [file, manifest]),
      findings: findings.map(({ severity, check, message }) => [severity, check, message]),
    };
  }

  function withoutCache(work) {
    const { existsSync } = jest.requireActual('node:fs');
    const spy = jest
      .spyOn(jest.requireActual('node:fs'), 'existsSync')
      .mockImplementation((file) => !String(file).endsWith('node_modules') && existsSync(file));
    try {
      return work();
    } finally {
      spy.mockRestore();
    }
  }

  function startsOfHelm(work) {
    helmVersion();
    const spawn = jest.spyOn(jest.requireActual('node:child_process'), 'spawnSync').mockClear();
    work();
    return spawn.mock.calls.length;
  }

  test.each((process.env.CHART_SEEDS ?? '1').split(','))(
    'random edits give the same with and without it: seed %s',
    (seed) => {
      newCache();
      const [random, project] = [new Random(seed), new Project()];
      const use = () => random.pick(random.pick([NAMING, COMPUTED, OTHERS]));
      const edits = {
        template: use,
        file: use,
        subchart: use,
        value: use,
        values: () => random.pick([{}, { off: true }, { tabel: 1 }, { table: 'text' }]),
        groupsLate: () => random.percent(50),
        ownCrd: () => random.percent(50),
        kubernetesVersion: () => random.pick(['1.31', '1.33', undefined]),
        namespace: () => random.pick(['shop', 'other']),
        releaseName: () => random.pick(['web', 'site']),
      };
      let state = start();
      for (let step = 0; step < 16; step++) {
        // Every other edit is to the CRDs, and one use at a time lets no wide key hide a narrow one.
        const key = random.pick(Object.keys(edits));
        const plain = edits[key] === use && { template: 'plain', file: 'plain', subchart: 'plain', value: 'plain' };
        const toggled = random.pick([A, A, B]);
        const groups = [A, B].filter((group) => state.groups.includes(group) !== (group === toggled));
        state = step % 2 ? { ...state, groups } : { ...state, ...plain, [key]: edits[key]() };
        expect({ state, ...synth(project, state) }).toEqual({ state, ...withoutCache(() => synth(project, state)) });
      }
    },
  );

  test.each([
    ...[...NAMING, ...COMPUTED].map((template) => ({ template })),
    ...['file', 'subchart', 'value'].flatMap((place) => [{ [place]: NAMING[0] }, { [place]: COMPUTED[0] }]),
    { notes: `{{ if ${has} (print "${A}" "/v1") }}{{ fail "no" }}{{ end }}` },
    { template: OTHERS.at(-1) },
  ])('a new CRD reaches %j', (edit) => {
    newCache();
    const [project, state] = [new Project(), { ...start(), ...edit }];
    const ofChartWith = (groups) => {
      const { files, findings } = synth(project, { ...state, groups });
      return [files.filter(([file]) => file.includes('/shop/')), findings];
    };
    const before = ofChartWith([B]);
    expect(ofChartWith([B])).toEqual(before);
    expect(ofChartWith([A, B])).not.toEqual(before);
  });

  test.each(NAMING)('a CRD that %s does not ask for starts no Helm', (template) => {
    newCache();
    const [project, state] = [new Project(), { ...start(), template, ownCrd: true }];
    expect(startsOfHelm(() => synth(project, state))).toBe(template.includes('lookup') ? 3 : 2);
    expect(startsOfHelm(() => synth(project, { ...state, groups: [C] }))).toBe(0);
  });

  test('releases share one copy of a large object, which is made again if it is gone', () => {
    const folder = newCache();
    const [project, state] = [new Project(), { ...start(), ownCrd: true }];
    const first = synth(project, state);
    synth(project, { ...state, namespace: 'other', releaseName: 'site' });
    const large = fs.readdirSync(folder).filter((name) => fs.statSync(path.join(folder, name)).size > 10_000);
    expect(large).toHaveLength(1);
    fs.rmSync(path.join(folder, large[0]));
    expect(synth(project, state)).toEqual(first);
  });

  test('a file that is saved during a synth reaches neither its later stages nor the cache', () => {
    newCache();
    const project = new Project({
      'web/Chart.yaml': '{ apiVersion: v2, name: web, version: 1.0.0 }',
      'web/templates/all.yaml': configMap('all', 'good'),
    });
    const texts = (meanwhile) => {
      const app = new App();
      for (const id of ['dev', 'prod']) {
        new HelmChart(new Stack(new EnvStage(app, id), 'shop'), 'web', { chart: project.path('web') }).get(
          'ConfigMap',
          'web-all',
        );
        project.write({ 'web/templates/all.yaml': configMap('all', meanwhile) });
      }
      project.write({ 'web/templates/all.yaml': configMap('all', 'good') });
      return app.render().objects.map(({ manifest }) => manifest.data.a);
    };
    expect([...texts('an experiment'), ...texts('good')]).toEqual(Array(4).fill('is good\n'));
  });

  test('synth --check finds what the cache does not hold', () => {
    const project = new Project({
      'web/Chart.yaml': '{ apiVersion: v2, name: web, version: 1.0.0 }',
      'web/templates/all.yaml': configMap('all', 'plain'),
      'bin/helm': '#!/bin/sh\nPATH=${PATH#*:}\necho "$SAY" >&2\nexec helm "$@"\n',
      'main.js': `const { App, EnvStage, HelmChart, Stack } = require('cdk8s-stages');
        const app = new App();
        new HelmChart(new Stack(new EnvStage(app, 'dev'), 'shop'), 'web', { chart: 'web' });
        app.synth();`,
    });
    fs.chmodSync(project.path('bin/helm'), 0o755);
    const warns = (SAY, ...flags) => {
      const env = { SAY, PATH: `${project.path('bin')}:${process.env.PATH}` };
      const { status, stderr } = project.run(process.execPath, [CLI, 'synth', ...flags], env);
      return [status, stderr.includes('Helm warns: new')];
    };
    expect([warns(''), warns('WARNING: new'), warns('WARNING: new', '--check')]).toEqual([
      [0, false],
      [0, false],
      [0, true],
    ]);
  });
});
