import * as fs from 'node:fs';
import * as path from 'node:path';
import { gzipSync } from 'node:zlib';
import { Helm } from 'cdk8s';
import { App, EnvStage, HelmChart, Resource, Stack, suppress } from '../../src';
import { archiveDigest, archiveFile } from '../../src/assembly/archives';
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
  expect(withoutHelm).toMatchObject([{ message: expect.stringContaining('helm is not on PATH; install Helm 3 or 4') }]);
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

  test('with no version in the stage it takes the oldest that the chart supports, and an older one is an error', () => {
    const chart = chartOf(configMap('web', 'minor: "{{ .Capabilities.KubeVersion.Minor }}"'), {
      'Chart.yaml': '{ apiVersion: v2, name: web, version: 1.0.0, kubeVersion: ">=1.29.0-0" }',
    });
    expect(manifestOf(rendered({ chart }), 'ConfigMap', 'web').data).toEqual({ minor: '29' });
    expect(errorsOf(rendered({ chart }, stackIn({ kubernetesVersion: '1.28' })))).toEqual([
      expect.stringMatching(/requires kubeVersion.*correct the stage's kubernetesVersion/),
    ]);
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
    const chart = chartOf(configMap('web', 'a: "1{{ .Values.a }}" # output that no other test has cached'));
    const dataWith = (values) => manifestOf(rendered({ chart, values }), 'ConfigMap', 'web').data;
    const spawn = jest.spyOn(jest.requireActual('node:child_process'), 'spawnSync');
    expect([dataWith({}), spawn.mock.calls.length]).toEqual([{ a: '1' }, 2]);
    expect([dataWith({}), spawn.mock.calls.length]).toEqual([{ a: '1' }, 2]);
    expect(dataWith({ a: 'x' })).toEqual({ a: '1x' });
    fs.writeFileSync(path.join(chart, 'templates/all.yaml'), configMap('web', 'a: "2"'));
    expect(dataWith({})).toEqual({ a: '2' });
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
