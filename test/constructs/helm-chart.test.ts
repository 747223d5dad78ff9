import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { gzipSync } from 'node:zlib';
import { Helm } from 'cdk8s';
import { App, EnvStage, HelmChart, Resource, Stack, suppress } from '../../src';
import { archiveDigest, archiveFile } from '../../src/assembly/archives';
import { helmVersion } from '../../src/helm/run';
import { manifestOf } from '../../src/testing';
import { writePins } from '../support/pins';
import { describeWithProgram } from '../support/optional';
import { Project, scratch } from '../support/project';
import { errorsOf, findingsOf } from '../support/stacks';

beforeAll(() => {
  // The cache is in the working directory's node_modules, and must not outlive this run.
  const home = scratch();
  fs.mkdirSync(path.join(home, 'node_modules'));
  jest.spyOn(process, 'cwd').mockReturnValue(home);
});
afterAll(() => jest.restoreAllMocks());

const stackIn = (stage = {}, app = {}) => new Stack(new EnvStage(new App(app), 'dev', stage), 'shop');
const chartOf = (template, files = {}) =>
  new Project(
    Object.fromEntries(
      Object.entries({
        'Chart.yaml': '{ apiVersion: v2, name: web, version: 1.0.0 }',
        'templates/all.yaml': template,
        ...files,
      }).map(([name, text]) => [`web/${name}`, text]),
    ),
  ).path('web');
const fileOf = (text) => new Project({ 'values.yaml': text }).path('values.yaml');
const configMap = (name, data = '', metadata = '') =>
  `---\napiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name}, ${metadata} }\ndata:\n  ${data}\n`;
const crd = (kind) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.example.com` },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
});
const has = (api) => `.Capabilities.APIVersions.Has "${api}"`;
const titlesOf = (stack) => stack.toJson().map(({ kind, metadata }) => `${kind} ${metadata.name}`);

function rendered(props, stack = stackIn()) {
  new HelmChart(stack, 'web', props);
  return stack;
}

const dataOf = (props) => manifestOf(rendered(props), 'ConfigMap', 'web').data;

test.each([
  [{}, /chart is missing/],
  [{ chart: 'bitnami/nginx' }, /does not exist .*a name with repo/],
  [{ chart: __dirname }, /has no Chart.yaml/],
  [{ chart: 'oci://r.example.com/web:1.0.0' }, /leave its version to "cdk8s-stages pin"/],
  [{ chart: 'https://r.example.com/web-1.0.0.tgz' }, /chart is a URL/],
  [{ chart: 'web', repo: 'bitnami' }, /repo takes a URL/],
  [{ chart: 'web', repo: 'https://me:pass@r.example.com' }, /^the address holds a login/],
  [
    { chart: 'web', repo: 'https://r.example.com/' },
    /no pin; run "npx cdk8s-stages pin dev https:..r.example.com.web=V/,
  ],
  [{ chart: chartOf(''), version: '1.0.0' }, /no prop "version"/],
  [{ chart: chartOf(''), releaseName: 'My Web' }, /set releaseName: 'my-web'/],
  [{ chart: chartOf(''), values: { a: [NaN] } }, /values.a\[0\] is NaN/],
  [{ chart: chartOf(''), valuesFiles: ['prod.yaml'] }, /^prod.yaml does not exist \(looked for /],
  [{ chart: chartOf(''), valuesFiles: 'prod.yaml' }, /valuesFiles takes a list/],
  [{ chart: chartOf(''), valuesFiles: [undefined] }, /valuesFiles takes a list/],
  [{ chart: chartOf(''), valuesFiles: [__dirname] }, /is a folder/],
  [{ chart: chartOf(''), valuesFiles: ['https://example.com/v.yaml'] }, /is a URL; download it/],
  [{ chart: chartOf(''), valuesFiles: [fileOf('a: 1\n---\n- b')] }, /values.yaml:\d: values must be a map/],
  [{ chart: chartOf(''), valuesFiles: [fileOf('a: 1\nb: [')] }, /values.yaml:\d: /],
])('mistake %# is one error', (props, message) => {
  const stack = stackIn();
  new HelmChart(stack, 'web', props as never).get('Service', 'web').patch(() => {});
  expect(errorsOf(stack)).toEqual([expect.stringMatching(message)]);
});

test('a missing archive, a changed one and a missing helm each say what to do', () => {
  const [pinsDir, chart, bytes] = [scratch(), 'oci://r.example.com/web', gzipSync('')];
  const pin = { version: '1.0.0', digest: archiveDigest(bytes) };
  const errors = () => errorsOf(rendered({ chart }, stackIn({}, { pinsDir })));
  writePins(pinsDir, 'dev', { images: {}, builds: {}, charts: { [chart]: pin } });
  expect(errors()).toEqual([expect.stringMatching(/tgz is missing; run "npx cdk8s-stages pin dev \S+=1.0.0"/)]);

  fs.mkdirSync(path.join(pinsDir, 'charts'));
  fs.writeFileSync(archiveFile(pinsDir, chart, pin), 'other');
  expect(errors()).toEqual([expect.stringContaining('has changed since it was pinned')]);

  fs.writeFileSync(archiveFile(pinsDir, chart, pin), bytes);
  const env = jest.replaceProperty(process, 'env', { PATH: '' });
  const withoutHelm = findingsOf(rendered({ chart }, stackIn({}, { pinsDir })), 'construct');
  env.restore();
  expect(withoutHelm).toMatchObject([{ message: expect.stringContaining('helm is not on PATH; install Helm 3.16') }]);
});

describeWithProgram('helm')('with Helm', () => {
  test.each(['{{ fail "no" }}', 'kind: Secret'])(
    'the template %s is no fault of a prop, and cannot be suppressed',
    (text) => {
      const stack = rendered({ chart: chartOf(text) });
      suppress(stack, 'construct', 'to see that it stays');
      expect(findingsOf(stack).filter(({ severity }) => severity === 'error')).toMatchObject([{ check: 'construct' }]);
    },
  );

  describe('valuesFiles', () => {
    const chart = chartOf(configMap('web', 'all: {{ toJson .Values | quote }}'), {
      'values.yaml': 'a: { own: 1, b: { own: 2 } }\nlist: [1, 2, 3]\ntext: own',
    });
    const valuesOf = (props) => JSON.parse(dataOf({ chart, ...props }).all);

    test.each([
      ['maps', ['a: { b: { x: 1, y: 1 } }', 'a: { b: { y: 2 }, c: 3 }']],
      ['lists', ['list: [{ x: 1 }, 5]', 'list: [{ z: 1 }]', 'other: []']],
      ['nulls', ['a: { b: { x: 1 }, c: 1 }\ntext: ~', 'a: { b: null, c: null, d: }']],
      ['a map after a null', ['a: { x: 1 }', 'a: null', 'a: { z: 1 }']],
      ['a map between scalars', ['k: 1\nm: { x: 1 }', 'k: { x: 1 }\nm: 2', 'm: { z: 1 }\na: {}']],
      ['empty files', ['', '# nothing\n', 'k: 1', '---\n', 'null', '{}']],
      ['YAML 1.1', ['k: [on, No, y, 0440, 0o17, 0x1F, 1_000, 12:30, 2031-04-05, 1e3, 1.10, "on", ~]\non: 1\n2: x']],
      ['anchors and repeated keys', ['m: &m { x: 1 }\nk: { <<: *m, z: 1 }\nt: 1\nt: 2', 'm: { x: 2 }']],
      ['JSON, CRLF and a byte order mark', ['{"a": {"x": 1}}', '\ufefftext: |\r\n  one\r\n  two\r\n']],
      ['keys that every object has', ['constructor: { x: 1 }\n__proto__: { x: 1 }', '__proto__: { z: 1 }']],
    ])("merge %s as Helm's -f does", (_, texts) => {
      const valuesFiles = texts.map(fileOf);
      const output = execFileSync('helm', ['template', chart, ...valuesFiles.flatMap((file) => ['-f', file])]);
      expect(dataOf({ chart, valuesFiles }).all).toBe(JSON.parse(/all: (.*)/.exec(String(output))[1]));
    });

    test('lose to values, and an edit reaches the next render', () => {
      const valuesFiles = [fileOf('a: { x: 1, z: 1 }\n---\ntext: file')];
      const values = { a: { x: 2, z: undefined } };
      expect(valuesOf({ valuesFiles, values })).toMatchObject({ a: { own: 1, x: 2, z: 1 }, text: 'file' });
      fs.writeFileSync(valuesFiles[0], 'text: edited');
      expect(valuesOf({ valuesFiles, values }).text).toBe('edited');
    });
  });

  const LIST = `---\n{ apiVersion: v1, kind: List, metadata: { name: l }, items: [{ apiVersion: v1, kind: ServiceAccount, metadata: { name: listed } }] }\n`;

  test("it gives the chart's objects and CRDs, without its tests, for the stack and the stage", () => {
    const data = [
      'since: {{ .Values.since }}',
      'text: {{ .Values.text | b64enc }}',
      'removed: "{{ hasKey .Values "removed" }}"',
      'release: {{ .Release.Name }}.{{ .Release.Namespace }} on {{ .Capabilities.KubeVersion.Version }}',
      ...['example.com/v1/Own', 'example.com/v1/Given', 'policy/v1/PodDisruptionBudget', 'route.openshift.io/v1']
        .concat('resource.k8s.io/v1/DeviceClass')
        .map((api, at) => `api${at}: "{{ ${has(api)} }}"`),
    ];
    const chart = chartOf(configMap('web', data.join('\n  ')) + LIST + configMap('far', '', 'namespace: kube-system'), {
      'values.yaml': 'since: "2030-11-02"\nremoved: 1',
      'values.schema.json': '{ "properties": { "text": { "$ref": "https://schemas.invalid/text.json" } } }',
      'crds/own.json': JSON.stringify(crd('Own')),
      'templates/test.yaml': configMap('test', '', 'annotations: { helm.sh/hook: test }'),
    });
    const crds = [new Project({ 'crd.json': JSON.stringify(crd('Given')) }).path('crd.json')];
    const text = 'a,b=c {{ x }} "\\ \u0085\u2028\x7f 😀\n';
    const stack = rendered(
      { chart, values: { text, removed: null } },
      stackIn({ kubernetesVersion: '1.30' }, { crds }),
    );
    expect(findingsOf(stack)).toEqual([]);
    expect(Object.fromEntries(stack.toJson().map(({ metadata }) => [metadata.name, metadata.namespace]))).toEqual({
      'owns.example.com': undefined,
      web: 'shop-dev',
      listed: 'shop-dev',
      far: 'kube-system',
    });
    expect(manifestOf(stack, 'ConfigMap', 'web').data).toEqual({
      since: '2030-11-02',
      text: Buffer.from(text).toString('base64'),
      removed: 'false',
      release: 'web.shop-dev on v1.30.0',
      ...{ api0: 'true', api1: 'true', api2: 'true', api3: 'false', api4: 'false' },
    });
  });

  const needing = (range) =>
    chartOf(configMap('web', 'version: {{ .Capabilities.KubeVersion.Version }}'), {
      'Chart.yaml': `{ apiVersion: v2, name: web, version: 1.0.0, kubeVersion: "${range}" }`,
    });

  test.each([
    ['>=1.29.0-0', 'v1.29.0'],
    ['> 1.28', 'v1.29.0'],
    ['<1.40, >1.30.9', 'v1.30.10'],
    ['~1.21 || >=1.33 || 1.31.x', 'v1.31.0'],
  ])('with no version in the stage, a chart for %s sees %s', (range, version) => {
    expect(dataOf({ chart: needing(range) })).toEqual({ version });
  });

  test.each([
    ['>=1.29.0-0', '1.28'],
    ['<1.25', undefined],
  ])('a chart for %s is an error in a stage with the version %s', (range, kubernetesVersion) => {
    expect(errorsOf(rendered({ chart: needing(range) }, stackIn({ kubernetesVersion })))).toEqual([
      expect.stringMatching(/requires kubeVersion.*correct the stage's kubernetesVersion/),
    ]);
  });

  test('a large number is printed whole, and stays a float for a template that formats one', () => {
    const data = [
      'plain: {{ quote .Values.size }}',
      'deep: {{ index .Values.list 1 "a.b,c=[d\\\\" | quote }}',
      'sibling: {{ index .Values.list 0 }}',
      'encoded: {{ printf "max=%v" .Values.max | b64enc }}',
      'formatted: {{ printf "%.0f" .Values.float | quote }}',
      'fraction: {{ quote .Values.fraction }}',
    ];
    const list = ['first', { 'a.b,c=[d\\': -10_000_000 }];
    const values = { size: 1048576, list, max: 2 ** 40, float: 5_000_000, fraction: 0.5 };
    expect(dataOf({ chart: chartOf(configMap('web', data.join('\n  '))), values })).toEqual({
      plain: '1048576',
      deep: '-10000000',
      sibling: 'first',
      encoded: btoa('max=1099511627776'),
      formatted: '5000000',
      fraction: '0.5',
    });
  });

  test.each(['printf "%.0f" .Values.n', 'gt .Values.n 0.5'])('a number that is printed and in %s is refused', (use) => {
    const chart = chartOf(configMap('web', `{ a: "{{ .Values.n }}", b: "{{ ${use} }}" }`));
    expect(errorsOf(rendered({ chart, values: { n: 1e7 } }))).toEqual([
      expect.stringMatching(/prints n .*as a string/),
    ]);
  });

  test("Helm's warnings are passed on, also from the cache, and without secrets", () => {
    const hook = (name) => configMap(name, '', `annotations: { helm.sh/hook: ${name} }`);
    const chart = chartOf(configMap('web') + hook('crd-install') + hook('test-failure'), {
      'values.yaml': 'auth: { login: { password: not-a-real-one } }',
    });
    fs.symlinkSync('values.yaml', path.join(chart, 'link'));
    const values = { auth: { login: 'me' }, password: 'not-a-real-one' };
    for (const stack of [rendered({ chart, values }), rendered({ chart, values })]) {
      expect(findingsOf(stack, 'chart-warning').map(({ message }) => message)).toEqual([
        expect.stringMatching(/^Helm warns: cannot overwrite table .*auth.login.*\(hidden\)/),
        expect.stringContaining('the hook "crd-install" (see templates/all.yaml), so it leaves out each object'),
      ]);
    }
  });

  describe('a subchart from a folder', () => {
    const chartYaml = (name, version, dependency?) =>
      JSON.stringify({
        ...{ apiVersion: 'v2', name, version },
        dependencies: dependency && [{ name: dependency, version: '*', repository: `file://../${dependency}` }],
      });

    test('is read from there at any depth, while its archive has its version', () => {
      const project = new Project({
        'web/Chart.yaml': chartYaml('web', '1.0.0', 'db'),
        'db/Chart.yaml': chartYaml('db', '1.0.0', 'base'),
        'db/templates/old.yaml': configMap('old'),
        'base/Chart.yaml': chartYaml('base', '1.0.0'),
      });
      for (const name of ['db', 'web']) project.run('helm', ['dependency', 'build', '--skip-refresh', name]);
      const stack = () => rendered({ chart: project.path('web') });
      expect(titlesOf(stack())).toEqual(['ConfigMap old']);

      fs.rmSync(project.path('db/templates/old.yaml'));
      project.write({ 'base/templates/new.yaml': configMap('new') });
      expect(titlesOf(stack())).toEqual(['ConfigMap new']);

      project.write({ 'db/Chart.yaml': chartYaml('db', '2.0.0', 'base') });
      expect(errorsOf(stack())).toEqual([expect.stringMatching(/db has the version 2.0.0.*helm dependency update/)]);

      fs.rmSync(project.path('db'), { recursive: true });
      expect(titlesOf(stack())).toEqual(['ConfigMap old']);
    });
  });

  test('what .helmignore leaves out is not read, and the rest is', () => {
    const chart = chartOf(configMap('web', 'a: {{ .Files.Get "conf/backup" }}'), {
      '.helmignore': '# large\r\nbackup/\r\n*.dump\r\n/up\r\n',
      'backup/db': '',
      'conf/db.dump': '',
      'conf/backup': 'one',
    });
    // Sparse, and more than Node reads at once.
    for (const name of ['backup/db', 'conf/db.dump']) fs.truncateSync(path.join(chart, name), 3 * 2 ** 30);
    fs.symlinkSync('.', path.join(chart, 'up'));
    expect(dataOf({ chart })).toEqual({ a: 'one' });
    fs.writeFileSync(path.join(chart, 'conf/backup'), 'two');
    expect(dataOf({ chart })).toEqual({ a: 'two' });
  });

  test('a full temporary folder is one error, for an archive and for the copy that looks for lookup', () => {
    const chart = chartOf(configMap('web', 'a: "{{ lookup "v1" "Pod" "full" "" }}"'));
    const project = new Project();
    project.run('helm', ['package', chart]);
    const write = jest.spyOn(jest.requireActual('node:fs'), 'writeFileSync').mockImplementation(() => {
      throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
    });
    try {
      for (const location of [chart, project.path('web-1.0.0.tgz')]) {
        expect(errorsOf(rendered({ chart: location }))).toEqual([
          expect.stringMatching(/^the temporary folder .*TMPDIR/),
        ]);
      }
    } finally {
      write.mockRestore();
    }
  });

  test('the clock is an error in any zone, file or value, but not in text that is only passed on', () => {
    const data = [
      'zone: {{ dateInZone "2006-01-02T15:04" now "UTC" | quote }}',
      'year: "{{ now.Year }}"',
      'file: {{ tpl (.Files.Get "app.conf") . | quote }}',
      'default: {{ tpl .Values.default . | quote }}',
      'given: {{ tpl .Values.given . | quote }}',
      'text: {{ .Files.Get "app.conf" | quote }}',
    ];
    const day = '{{ now | date "Monday" }}';
    const files = { 'app.conf': day, 'values.yaml': `default: '${day}'` };
    const chart = chartOf(configMap('web', data.join('\n  ')), files);
    expect(errorsOf(rendered({ chart, values: { given: day } }))).toEqual([
      expect.stringContaining('another data.default, data.file, data.given, data.year, data.zone at'),
    ]);
    const passedOn = chartOf(configMap('web', 'sum: {{ .Files.Get "app.conf" | sha256sum }}'), files);
    expect(errorsOf(rendered({ chart: passedOn }))).toEqual([]);
  });

  test('lookup is a warning in a value and in a default, where tpl runs it', () => {
    const call = '{{ lookup "v1" "Secret" "a" "b" }}';
    const chart = chartOf(configMap('web', 'a: {{ tpl .Values.a . | quote }}'), {
      'values.yaml': `a: ${JSON.stringify(call)}`,
    });
    const countWith = (values) => findingsOf(rendered({ chart, values }), 'chart-lookup').length;
    expect([{}, { a: `x${call}` }, { a: 'plain' }].map(countWith)).toEqual([1, 1, 0]);
  });

  describe("another stage's CRD", () => {
    const monitor = has('example.com/v1/Monitor');
    const chart = chartOf(`${configMap('web')}{{ if ${monitor} }}\n${configMap('monitor')}{{ end }}`);
    const besideCrd = (stack, props = {}) => {
      new Resource(new Stack(new EnvStage(stack.stage.app, 'cluster', props), 'crds'), 'crd', crd('Monitor'));
      return stack;
    };

    test('counts whichever stage comes first, unless it is on another cluster', () => {
      const both = ['ConfigMap web', 'ConfigMap monitor'];
      expect(titlesOf(rendered({ chart }, besideCrd(stackIn())))).toEqual(both);
      expect(titlesOf(besideCrd(rendered({ chart })))).toEqual(both);
      expect(titlesOf(besideCrd(rendered({ chart }), { cluster: { name: 'far' } }))).toEqual(['ConfigMap web']);
    });

    test("counts where it is a chart's, and this chart fails without it", () => {
      const stack = stackIn();
      const operator = chartOf('', { 'crds/monitor.json': JSON.stringify(crd('Monitor')) });
      rendered({ chart: operator }, new Stack(new EnvStage(stack.stage.app, 'cluster'), 'crds'));
      rendered({ chart: chartOf(`{{ if not (${monitor}) }}{{ fail "no" }}{{ end }}\n${configMap('web')}`) }, stack);
      expect(titlesOf(stack)).toEqual(['ConfigMap web']);
    });

    test('gives way to that of the stage itself, and never takes a CRD from a chart', () => {
      const older = besideCrd(stackIn());
      const { spec, ...rest } = crd('Monitor');
      const versions = [{ ...spec.versions[0], name: 'v1beta1' }];
      new Resource(new Stack(older.stage, 'crds'), 'crd', { ...rest, spec: { ...spec, versions } });
      expect(titlesOf(rendered({ chart }, older))).toEqual(['ConfigMap web']);

      const shy = chartOf(`{{ if not (${monitor}) }}\n${JSON.stringify(crd('Monitor'))}\n{{ end }}`);
      expect(titlesOf(rendered({ chart: shy }, besideCrd(stackIn())))).toEqual([
        'CustomResourceDefinition monitors.example.com',
      ]);
    });
  });

  test.each([
    ['{{ required "host is required" .Values.host }}', /^Helm cannot render .*all.yaml:1.*host is required$/],
    [
      '{ apiVersion: v1, kind: ConfigMap }',
      /^web\/templates\/all.yaml \(as rendered\):1: the ConfigMap has no metadata/,
    ],
  ])('the template %s is an error', (template, message) => {
    expect(errorsOf(rendered({ chart: chartOf(template) }))).toEqual([expect.stringMatching(message)]);
  });

  test('a value that differs between renders is an error, until values or a patch set it', () => {
    const chart = chartOf(`
{{- $password := .Values.password }}
{{- if not $password }}{{ $password = (lookup "v1" "Secret" "a" "b").data | default (randAlphaNum 20) }}{{ end }}
apiVersion: v1
kind: Secret
metadata: { name: db }
stringData: { user: app, password: {{ $password | quote }} }`);
    const random = rendered({ chart });
    suppress(random, 'secret-value', 'another test is about that');
    expect(errorsOf(random)).toEqual([
      expect.stringMatching(/^Secret db gets another stringData.password .*all.yaml:3 uses lookup.*existingSecret/),
    ]);
    expect(findingsOf(random, 'chart-lookup')).toHaveLength(1);

    const given = rendered({ chart, values: { password: 'x' } });
    suppress(given, 'secret-value', 'another test is about that');
    expect([errorsOf(given), findingsOf(given, 'chart-lookup')]).toEqual([[], []]);

    const patched = stackIn();
    new HelmChart(patched, 'web', { chart }).get('Secret', 'db').patch((secret) => {
      delete secret.stringData;
    });
    expect(errorsOf(patched)).toEqual([]);
  });

  test("the day and the second differ between renders too, and so does a list item's name", () => {
    const data = 'day: {{ now | date "20060102" | quote }}\n  second: {{ now | unixEpoch | quote }}';
    const account =
      '---\napiVersion: v1\nkind: ServiceAccount\nmetadata: { name: a }\nsecrets: [{ name: a{{ uuidv4 }} }]';
    expect(errorsOf(rendered({ chart: chartOf(configMap('web', data) + account) })).sort()).toEqual([
      expect.stringContaining('ConfigMap web gets another data.day, data.second at'),
      expect.stringContaining('ServiceAccount a gets another secrets[0].name at'),
    ]);
  });

  test('a key that the chart does not know is a warning, also in an archive with a packed subchart', () => {
    const chart = chartOf(configMap('web', 'a: "{{ .Values.optional }}"'), {
      'values.yaml': 'replicaCount: 1',
      'db/Chart.yaml': '{ apiVersion: v2, name: db, version: 1.0.0 }',
    });
    const project = new Project();
    project.run('helm', ['package', path.join(chart, 'db'), '-d', path.join(chart, 'charts')]);
    project.run('helm', ['package', chart]);
    const values = { replicasCount: 2, unheardOf: 1, optional: 1, db: {}, global: {} };
    for (const location of [chart, project.path('web-1.0.0.tgz')]) {
      expect(findingsOf(rendered({ chart: location, values })).map(({ message }) => message)).toEqual([
        expect.stringMatching(/no value "replicasCount".*did you mean "replicaCount"/),
        expect.stringMatching(/no value "unheardOf".*values.yaml/),
      ]);
    }
  });

  describe('a CRD that the stage gets after the chart', () => {
    const monitor = has('example.com/v1/Monitor');
    const adding = chartOf(`${configMap('web')}{{ if ${monitor} }}\n${configMap('monitor')}{{ end }}`);
    const thenCrd = (stack) => {
      new Resource(new Stack(stack.stage, 'crds'), 'crd', crd('Monitor'));
      return stack;
    };

    test('adds the objects that the chart makes for it', () => {
      const stack = thenCrd(rendered({ chart: adding }));
      expect([errorsOf(stack), titlesOf(stack)]).toEqual([[], ['ConfigMap web', 'ConfigMap monitor']]);
    });

    test('is an error where code has seen the objects without it', () => {
      const listed = stackIn();
      expect(new HelmChart(listed, 'web', { chart: adding }).resources).toHaveLength(1);
      const changed = rendered({ chart: chartOf(configMap('web', `a: "{{ ${monitor} }}"`)) });
      const failed = rendered({ chart: chartOf(`{{ if not (${monitor}) }}{{ fail "no" }}{{ end }}`) });
      for (const stack of [listed, changed, failed]) {
        expect(errorsOf(thenCrd(stack))).toContainEqual(expect.stringMatching(/example.com\); define those first/));
      }
    });
  });

  test('a CRD that a chart makes only where it is absent stays', () => {
    const chart = chartOf(`{{ if not (${has('example.com/v1')}) }}\n${JSON.stringify(crd('Own'))}\n{{ end }}`);
    expect(titlesOf(rendered({ chart }))).toEqual(['CustomResourceDefinition owns.example.com']);
  });

  test('a second render starts no Helm, and sees an edit to the chart or the values', () => {
    helmVersion();
    const chart = chartOf(configMap('web', 'a: "1{{ .Values.a }}" # output that no other test has cached'));
    const dataWith = (values) => manifestOf(rendered({ chart, values }), 'ConfigMap', 'web').data;
    const spawn = jest.spyOn(jest.requireActual('node:child_process'), 'spawnSync');
    expect([dataWith({}), spawn.mock.calls.length]).toEqual([{ a: '1' }, 2]);
    expect([dataWith({}), spawn.mock.calls.length]).toEqual([{ a: '1' }, 2]);
    expect(dataWith({ a: 'x' })).toEqual({ a: '1x' });
    fs.writeFileSync(path.join(chart, 'templates/all.yaml'), configMap('web', 'a: "2"'));
    expect(dataWith({})).toEqual({ a: '2' });
  });

  describe('behind a shim', () => {
    const withShim = (script, work) => {
      const folder = scratch();
      fs.writeFileSync(path.join(folder, 'helm'), `#!/bin/sh\nPATH=\${PATH#*:}\n${script}`, { mode: 0o755 });
      return work({ PATH: `${folder}:${process.env.PATH}` });
    };
    const projectWith = (chart) =>
      new Project({
        'main.js': `const { App, EnvStage, HelmChart, Stack } = require('cdk8s-stages');
          const app = new App();
          new HelmChart(new Stack(new EnvStage(app, 'dev'), 'shop'), 'web', { chart: ${JSON.stringify(chart)} });
          app.synth();`,
      });

    test("the cache follows Helm's version", () => {
      const project = projectWith(chartOf(configMap('web', 'helm: RELEASE')));
      withShim('[ $1 = version ] && exec echo $RELEASE\nhelm "$@" | sed s/RELEASE/$RELEASE/', (env) => {
        for (const RELEASE of ['v3.19.0', 'v4.2.0']) {
          project.run(process.execPath, ['main.js'], { ...env, RELEASE });
          expect(project.read('dist/manifests/dev/shop/configmap.web.yaml')).toContain(RELEASE);
        }
      });
    });

    test('a Helm that lacks a flag is called too old', () => {
      const schema = '{ "$ref": "https://schemas.invalid/values.json" }';
      const project = projectWith(chartOf(configMap('web'), { 'values.schema.json': schema }));
      const { stderr } = withShim('[ $1 = version ] && exec echo v3.0.0\nexec helm "$@" --newer-flag', (env) =>
        project.run(process.execPath, ['main.js'], env),
      );
      expect(stderr).toMatch(/the helm on PATH is too old for; install Helm 3.16/);
    });
  });

  test("cdk8s's own Helm is an error, and once that is suppressed its Lists become their items", () => {
    const stack = stackIn();
    new Helm(stack, 'web', { chart: chartOf(LIST), releaseName: 'old' });
    expect(findingsOf(stack)).toMatchObject([
      {
        severity: 'error',
        check: 'cdk8s-helm',
        message: expect.stringMatching(/stack.namespace; use HelmChart, with releaseName: 'old'/),
      },
    ]);
    suppress(stack, 'cdk8s-helm', 'it renders as it should');
    expect(manifestOf(stack, 'ServiceAccount', 'listed').metadata.namespace).toBe('shop-dev');
  });

  describe('a secret in values', () => {
    const password = 'not-a-real "password"';
    const secret = (name, value) =>
      `---\napiVersion: v1\nkind: Secret\nmetadata: { name: ${name} }\nstringData: { value: ${value} }\n`;

    test('is an error, which says how to accept one object and no other', () => {
      const stack = stackIn();
      const template = secret('settings', 'verbose') + secret('login', '{{ quote .Values.password }}');
      const chart = new HelmChart(stack, 'web', { chart: chartOf(template), values: { password } });
      expect(errorsOf(stack)[0]).toContain("suppress(chart.get('Secret', 'settings'), 'secret-value', ");
      suppress(chart.get('Secret', 'settings'), 'secret-value', 'only configuration');
      expect(errorsOf(stack)).toEqual([expect.stringMatching(/^Secret login: /)]);
    });

    test('is in no file of the cache, and only its owner may read those', () => {
      rendered({ chart: chartOf(secret('login', '{{ quote .Values.password }}')), values: { password } });
      const cache = path.join(process.cwd(), 'node_modules/.cache/cdk8s-stages');
      const files = fs.readdirSync(cache).map((name) => path.join(cache, name));
      expect(new Set(files.map((file) => fs.statSync(file).mode & 0o777))).toEqual(new Set([0o600]));
      expect(files.filter((file) => fs.readFileSync(file).includes('not-a-real'))).toEqual([]);
    });

    test.each([
      [
        'its schema',
        '',
        { 'values.schema.json': '{"properties":{"db":{"properties":{"password":{"pattern":"^a$"}}}}}' },
      ],
      ['a template', '{{ fail (printf "%q is too weak" .Values.db.password) }}', {}],
      ['a template, in base64', '{{ fail (b64enc .Values.db.password) }}', {}],
    ])("is hidden in Helm's refusal by %s", (_, template, files) => {
      const [message] = errorsOf(rendered({ chart: chartOf(template, files), values: { db: { password } } }));
      expect(message).toContain('(hidden)');
      expect(message).not.toMatch(/not-a-real|bm90LWEtcmVhbC/);
    });
  });
});
