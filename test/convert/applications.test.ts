// `convert` on Argo CD Applications, through the command, with the real Helm, Kustomize and git.
import * as fs from 'node:fs';
import { load } from 'js-yaml';
import { describeWithProgram } from '../support/optional';
import { filesIn } from '../support/project';
import { REPO_URL, application, configMap, deployment, object, quickProject } from './support';

const json = (...objects) => objects.map((one) => JSON.stringify(one)).join('\n---\n');
const FLAGS = json(configMap('flags', { a: 'b' }));
const AUTO = { automated: { prune: true, selfHeal: true } };
const CHART = {
  'chart/Chart.yaml': '{ apiVersion: v2, name: web, version: 1.0.0 }',
  'chart/values.yaml': 'a: { own: 1 }\ngone: true',
  'chart/templates/all.yaml':
    'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: {{ .Release.Name }} }\ndata: { all: {{ toJson .Values | quote }} }',
};

/** A checkout of REPO_URL with these files, in a project that has no app yet. */
function repository(files) {
  const project = quickProject({ 'cdk8s.yaml': 'app: node -r cdk8s-stages/register src/main.ts\n', ...files });
  project.write({
    'tsconfig.json': '{ "compilerOptions": { "module": "node16", "types": ["node"], "skipLibCheck": true } }',
  });
  project.commit();
  project.git('remote', 'add', 'origin', 'git@git.example.com:team/apps.git');
  const convert = (...args) =>
    project.cli('convert', ...(args.some((arg) => /^\w+=/.test(arg)) ? [] : ['prod=apps']), '--out', 'src', ...args);
  const dist = (file): any => load(project.read(`dist/${file}.yaml`)); // eslint-disable-line @typescript-eslint/no-explicit-any
  const synthesized = (...args) => {
    const result = convert(...args);
    expect([result.status, result.stderr + result.stdout]).toEqual([0, expect.stringContaining('It compiles under')]);
    expect(project.cli('synth', '--strict')).toMatchObject({ status: 0 });
    return result;
  };
  return { project, convert, synthesized, dist };
}

test('an Application keeps all but its source, and one that was synced by hand stays so', () => {
  const spec = {
    project: 'team',
    destination: { name: 'west', namespace: 'shop' },
    ignoreDifferences: [{ kind: 'ConfigMap', jsonPointers: ['/data/a'] }],
    info: [{ name: 'note', value: '`${process.exit(1)}` */' }],
    revisionHistoryLimit: 3,
    syncPolicy: {
      automated: { prune: false, selfHeal: true, allowEmpty: true },
      syncOptions: ['CreateNamespace=true', 'ServerSideApply=true'],
      retry: { limit: -1, backoff: { duration: '9s' } },
      managedNamespaceMetadata: { labels: { team: 'a' } },
    },
  };
  const metadata = {
    namespace: 'gitops',
    labels: { team: 'a' },
    annotations: { 'argocd.argoproj.io/sync-wave': '2' },
    finalizers: ['resources-finalizer.argocd.argoproj.io/background'],
  };
  const byHand = (name, syncPolicy) => application(name, { path: name }, { syncPolicy }, { namespace: 'gitops' });
  const { synthesized, dist } = repository({
    'apps/all.yaml': json(
      application('my.shop', { path: 'shop' }, spec, metadata),
      byHand('manual', undefined),
      byHand('paused', { automated: { enabled: false, prune: true } }),
    ),
    'shop/flags.yaml': FLAGS,
    'manual/flags.yaml': json(configMap('manual', {})),
    'paused/flags.yaml': json(configMap('paused', {})),
  });
  expect(synthesized().stdout).toContain('prod: converted 3 of 3 Applications');
  const made = dist('applications/prod-west/my-shop');
  expect(made.metadata).toEqual({ name: 'my.shop', ...metadata });
  expect(made.spec).toEqual({ ...spec, source: expect.objectContaining({ path: 'dist/manifests/prod-west/my-shop' }) });
  for (const name of ['manual', 'paused']) {
    expect(dist(`applications/prod/${name}`).spec.syncPolicy).toEqual({ retry: {} });
    expect(dist(`applications/prod/${name}`).metadata).toEqual({ name, namespace: 'gitops' });
  }
  expect(dist('bootstrap/prod').metadata.namespace).toBe('gitops');
});

test('the Applications of several stages share a class, each with its own policy', () => {
  const ignoreDifferences = [{ group: 'apps', kind: 'Deployment', jsonPointers: ['/spec/replicas'] }];
  const { project, synthesized, dist } = repository({
    'dev.yaml': json(application('shop-dev', { path: 'dev' }, { syncPolicy: AUTO })),
    'prod.yaml': json(application('shop-prod', { path: 'prod' }, { ignoreDifferences })),
    'dev/api.yaml': json(deployment('api')),
    'prod/api.yaml': json({ ...deployment('api'), metadata: { name: 'api' } }),
  });
  synthesized('dev=dev.yaml', 'prod=prod.yaml');
  expect(Object.keys(filesIn(project.path('src')))).toEqual(['argocd-stacks.ts', 'main.ts', 'shop.ts']);
  const [dev, prod] = ['dev', 'prod'].map((stage) => dist(`applications/${stage}/shop`));
  expect([dev.metadata.name, dev.spec.syncPolicy.automated]).toEqual(['shop-dev', AUTO.automated]);
  expect([prod.metadata.name, prod.spec.syncPolicy.automated]).toEqual(['shop-prod', undefined]);
  expect([dev.spec.ignoreDifferences, prod.spec.ignoreDifferences]).toEqual([undefined, ignoreDifferences]);
  expect(dist('manifests/prod/shop/deployment.api').metadata.namespace).toBe('shop-prod');
});

test('a folder is read as Argo CD reads it', () => {
  const files = Object.fromEntries(
    ['top', '.hidden', 'below/deep', 'below/left'].flatMap((name) =>
      ['flat', 'tree'].map((dir) => [`${dir}/${name}.yaml`, json(configMap(`${dir}-${name.replace(/.*\W/, '')}`, {}))]),
    ),
  );
  const { project, synthesized } = repository({
    ...files,
    'flat/values.yaml': 'replicas: 2',
    'flat/skipped.yaml': `# +argocd:skip-file-rendering\n${FLAGS}`,
    'apps/all.yaml': json(
      application('flat', { path: 'flat' }),
      application('tree', { path: 'tree', directory: { recurse: true, exclude: '{*left*,.*}' } }),
    ),
  });
  synthesized();
  expect(Object.keys(filesIn(project.path('dist/manifests/prod'))).map((file) => file.split('.')[1])).toEqual([
    'flat-hidden',
    'flat-top',
    'tree-deep',
    'tree-top',
  ]);
});

test("an app of apps gives way to the stage's, which is no bolder, and keeps its other objects", () => {
  const root = application('root', { path: 'apps' }, { destination: { name: 'in-cluster', namespace: 'argocd' } });
  const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'fleet', { spec: {} }, { namespace: 'argocd' });
  const { project, synthesized, dist } = repository({
    'apps/all.yaml': json(root, set, application('inner', { path: 'inner' }, { syncPolicy: AUTO })),
    'apps/plugin.yaml': json(application('sops', { path: 'shop', plugin: { name: 'sops' } }, { syncPolicy: AUTO })),
    'inner/shop.yaml': json(application('shop', { path: 'shop' }, { syncPolicy: AUTO })),
    'shop/flags.yaml': FLAGS,
  });
  const { stdout, stderr } = synthesized();
  expect(stderr).toContain('ApplicationSet fleet stays as it is');
  expect(stdout.match(/(?<= {2}kubectl )\w+ (?:--save-config\W+-f|\S+) \S+/g)).toEqual([
    'patch applications.argoproj.io root',
    'delete applications.argoproj.io root',
    'patch applications.argoproj.io inner',
    'delete applications.argoproj.io inner',
    expect.stringContaining('dist/applications/prod/shop.yaml'),
    'apply -f dist/bootstrap/prod.yaml',
  ]);
  expect(Object.keys(filesIn(project.path('dist/manifests/prod')))).toEqual([
    'root/application.sops.yaml',
    'root/applicationset.fleet.yaml',
    'shop/configmap.flags.yaml',
  ]);
  expect(dist('manifests/prod/root/application.sops').spec).toEqual(JSON.parse(project.read('apps/plugin.yaml')).spec);
  expect(dist('bootstrap/prod').spec.syncPolicy.automated).toBeUndefined();
  expect(dist('applications/prod/shop').spec.syncPolicy.automated).toEqual(AUTO.automated);
});

test('an app of apps that syncs a Secret leaves it to no Application, so that nothing prunes it', () => {
  const secret = object('v1', 'Secret', 'login', { stringData: { password: 'hunter2' } });
  const { project, synthesized, dist } = repository({
    'root.yaml': json(application('root', { path: 'apps' }, { syncPolicy: AUTO })),
    'apps/all.yaml': json(secret, configMap('notes', {}), application('shop', { path: 'shop' })),
    'shop/flags.yaml': FLAGS,
  });
  synthesized('prod=root.yaml');
  expect(dist('applications/prod/root-objects').metadata.name).toBe('root-objects');
  expect(JSON.stringify([filesIn(project.path('src')), filesIn(project.path('dist'))])).not.toContain('hunter2');
});

test('what only Argo CD can tell stays an Application, in a stack that syncs by hand', () => {
  const kept = {
    plugin: [{ path: 'shop', plugin: {} }, 'a plugin makes its objects'],
    foreign: [{ repoURL: 'https://git.example.com/other.git', path: 'shop' }, 'it reads another repository; .*--repo'],
    range: [
      { repoURL: 'https://charts.example.com', chart: 'web', targetRevision: '1.*' },
      'its chart.s version is "1.\\*"',
    ],
    branch: [{ path: 'shop', targetRevision: 'next' }, 'it follows next, which \\S+ lacks'],
    tagged: [{ path: 'edited', targetRevision: 'v1' }, 'it follows v1, in which edited/flags.yaml is not as'],
    jsonnet: [{ path: 'jsonnet' }, 'jsonnet/app.jsonnet is Jsonnet'],
    overridden: [{ path: 'overridden' }, 'overridden/.argocd-source.yaml overrides'],
    secret: [{ path: 'secret' }, 'dist/ must not hold Secret login, which its stack would then prune'],
    typo: [{ path: 'shop', recurse: true }, 'spec.source.recurse is unknown'],
    asked: [{ path: 'missing' }, '--keep names it'],
  };
  const { project, convert, dist } = repository({
    'apps/all.yaml': json(
      application('shop', { path: 'shop', targetRevision: 'v1' }),
      ...Object.entries(kept).map(([name, [source]]) => application(name, source, { syncPolicy: AUTO })),
    ),
    'shop/flags.yaml': FLAGS,
    'edited/flags.yaml': FLAGS,
    'jsonnet/app.jsonnet': '{}',
    'overridden/.argocd-source.yaml': '{}',
    'secret/all.yaml': json(configMap('other', {}), object('v1', 'Secret', 'login', { stringData: { a: 'hunter2' } })),
  });
  project.git('tag', 'v1');
  project.write({ 'edited/flags.yaml': json(configMap('flags', { a: 'c' })) });
  project.commit();
  const { status, stdout, stderr } = convert('--keep', 'asked');
  expect([status, stdout]).toEqual([0, expect.stringContaining('converted 1 of 11 Applications')]);
  expect(project.cli('synth').status).toBe(0);
  for (const [name, [source, why]] of Object.entries(kept)) {
    expect(stderr).toMatch(new RegExp(`Application ${name} stays as it is, since ${why}`));
    expect(dist(`manifests/prod/argocd-objects/application.${name}`).spec.source).toMatchObject(source);
  }
  expect(dist('applications/prod/argocd-objects').spec.syncPolicy.automated).toBeUndefined();
  expect(JSON.stringify(filesIn(project.path('src')))).not.toContain('hunter2');
});

test('an export of Applications converts, and one that stays is not copied from the cluster to git', () => {
  const exported = (name, source, metadata = {}) => ({
    ...application(name, source, {}, { uid: name, resourceVersion: '7', ...metadata }),
    status: { sync: { status: 'Synced' } },
  });
  const { project, synthesized, dist } = repository({
    'apps/export.yaml': json(
      exported('shop', { path: 'shop' }, { annotations: { 'argocd.argoproj.io/tracking-id': 'root:a' } }),
      exported('made', { path: 'shop' }, { ownerReferences: [{ kind: 'ApplicationSet', name: 'fleet' }] }),
      exported('db', { chart: 'db', targetRevision: '*', helm: { values: 'password: hunter2' } }),
    ),
    'shop/flags.yaml': FLAGS,
  });
  expect(synthesized().stderr).toContain('left out Application made: its ApplicationSet makes it');
  expect(Object.keys(filesIn(project.path('dist/applications')))).toEqual(['prod/shop.yaml']);
  expect(dist('applications/prod/shop').metadata).toEqual({ name: 'shop', namespace: 'argocd' });
  expect(JSON.stringify(filesIn(project.path('src')))).not.toContain('hunter2');
});

test('--repo names the checkout of another repository', () => {
  const other = repository({ 'shop/flags.yaml': FLAGS }).project;
  const repoURL = 'https://git.example.com/other.git';
  const { convert } = repository({ 'apps/shop.yaml': json(application('shop', { repoURL, path: 'shop' })) });
  expect(convert()).toMatchObject({ status: 1, stderr: expect.stringContaining('no Application can become a stack') });
  expect(convert('--repo', `${repoURL}=${other.dir}`)).toMatchObject({ status: 0 });
});

describeWithProgram('kustomize')('with Kustomize', () => {
  test("the Application's own settings edit the kustomization as Argo CD's do, and no file of the user's", () => {
    const patch = '- { op: add, path: /spec/minReadySeconds, value: 7 }';
    const kustomize = {
      namePrefix: 'new-',
      images: ['example.com/api=mirror.example.com/api:2.0.0'],
      replicas: [{ name: 'api', count: 3 }],
      commonLabels: { team: 'a' },
      patches: [{ target: { kind: 'Deployment' }, patch }],
    };
    const { project, synthesized, dist } = repository({
      'apps/shop.yaml': json(application('shop', { path: 'overlay', kustomize })),
      'base/kustomization.yaml': 'resources: [api.yaml]\nconfigMapGenerator: [{ name: c, files: [k=text.txt] }]',
      'base/api.yaml': json(deployment('api')),
      'base/text.txt': 'text',
      'overlay/kustomization.yaml':
        'resources: [../base]\nnamePrefix: old-\nimages: [{ name: example.com/api, newName: x }]',
    });
    synthesized();
    expect(dist('manifests/prod/shop/deployment.new-api').spec).toMatchObject({
      replicas: 3,
      minReadySeconds: 7,
      selector: { matchLabels: { app: 'api', team: 'a' } },
      template: { spec: { containers: [{ image: 'mirror.example.com/api:2.0.0' }] } },
    });
    expect(project.git('diff', '--name-only')).toBe('');

    project.write({ 'base/text.txt': 'not pushed' });
    expect(project.cli('convert', 'prod=apps', '--out', 'other').stderr).toContain(
      'base/text.txt is not as it is on disk',
    );
  });
});

describeWithProgram('helm')('with Helm', () => {
  test('files, values and parameters reach a HelmChart in the order of Argo CD', () => {
    const helm = {
      releaseName: 'site',
      valueFiles: ['prod.yaml', '$values/values/web.yaml', '/values/last.yaml', 'absent.yaml'],
      ignoreMissingValueFiles: true,
      values: 'hidden: true',
      valuesObject: { a: { inline: 1, set: 0 }, gone: null },
      parameters: [
        { name: 'a.set', value: '5' },
        { name: 'a.text', value: '5', forceString: true },
        { name: 'a.x\\.io/flag', value: 'TRUE' },
        { name: 'a.commas', value: 'x,y' },
        { name: 'a.zeros', value: '007' },
        { name: 'a.list', value: '{1,b}' },
        { name: 'hosts[1].name', value: 'set' },
      ],
    };
    const sources = [
      { repoURL: REPO_URL, path: 'chart', helm },
      { repoURL: REPO_URL, ref: 'values' },
      { repoURL: REPO_URL, path: 'extra' },
    ];
    const { project, synthesized, dist } = repository({
      ...CHART,
      'chart/prod.yaml': 'a: { file: 1, inline: 0 }\nhosts: [{ name: a }, { name: b, tls: on }]',
      'values/web.yaml': 'a: { file: 2, last: 0 }',
      'values/last.yaml': 'a: { last: 1 }',
      'extra/flags.yaml': FLAGS,
      'apps/web.yaml': json(application('web', {}, { source: undefined, sources })),
    });
    synthesized();
    expect(project.read('src/web.ts')).toContain(
      "valuesFiles: ['chart/prod.yaml', 'values/web.yaml', 'values/last.yaml']",
    );
    expect(JSON.parse(dist('manifests/prod/web/configmap.site').data.all)).toEqual({
      a: {
        own: 1,
        file: 2,
        last: 1,
        inline: 1,
        set: 5,
        text: '5',
        'x.io/flag': true,
        commas: 'x,y',
        zeros: '007',
        list: [1, 'b'],
      },
      hosts: [{ name: 'a' }, { name: 'set', tls: true }],
    });
    expect(dist('manifests/prod/web/configmap.flags').data).toEqual({ a: 'b' });
  });

  test('a chart of Applications is an app of apps, and values that differ by stage become props', () => {
    const child = application('web-STAGE', { path: 'chart', helm: { values: 'a: { stage: STAGE-text }' } });
    const root = (name) =>
      json(application(`root-${name}`, { path: 'root', helm: { parameters: [{ name: 'stage', value: name }] } }));
    const { project, synthesized, dist } = repository({
      ...CHART,
      'root/Chart.yaml': CHART['chart/Chart.yaml'],
      'root/templates/web.yaml': json(child).replaceAll('STAGE', '{{ .Values.stage }}'),
      'dev.yaml': root('dev'),
      'prod.yaml': root('prod'),
    });
    synthesized('dev=dev.yaml', 'prod=prod.yaml');
    expect(Object.keys(filesIn(project.path('src')))).toEqual(['argocd-stacks.ts', 'main.ts', 'web.ts']);
    expect(dist('manifests/dev/web/configmap.web-dev').data.all).toContain('dev-text');
    expect(dist('manifests/prod/web/configmap.web-prod').data.all).toContain('prod-text');
  });

  test('a chart gets the subcharts that Argo CD would fetch, unless the conversion fails', () => {
    const umbrella = (dependency) => `{ apiVersion: v2, name: all, version: 1.0.0, dependencies: [${dependency}] }`;
    const { project, convert, synthesized, dist } = repository({
      ...CHART,
      '.gitignore': 'node_modules\n*.tgz',
      'all/Chart.yaml': umbrella("{ name: web, version: '*', repository: 'file://../chart' }"),
      'open/Chart.yaml': umbrella("{ name: db, version: '1.x', repository: 'https://charts.example.com' }"),
      'apps/all.yaml': json(application('all', { path: 'all' }), application('open', { path: 'open' })),
    });
    expect(convert().stderr).toContain('no lock says which version of db runs; run "helm dependency build open"');
    expect(fs.readdirSync(project.path('all'))).toEqual(['Chart.yaml']);
    expect(synthesized('--keep', 'open').stderr).toContain('git ignores all/charts/web-1.0.0.tgz');
    expect(dist('manifests/prod/all/configmap.all').data.all).toContain('own');
  });

  test('a chart stays with its Application unless its stack is proven equal, on a cluster that is known', () => {
    const has = (api) => `{{ .Capabilities.APIVersions.Has "${api}" }}`;
    const texts = {
      plain: 'text',
      version: '{{ .Capabilities.KubeVersion.Minor }}',
      platform: has('route.openshift.io/v1'),
      crds: has('example.com/v1/Widget'),
      random: '{{ randAlpha 9 }}',
      number: '{{ .Values.size }}',
    };
    const charts = Object.entries(texts).flatMap(([name, text]) => [
      [`${name}/Chart.yaml`, CHART['chart/Chart.yaml']],
      [
        `${name}/templates/all.yaml`,
        `{ apiVersion: v1, kind: ConfigMap, metadata: { name: c }, data: { text: '${text}' } }`,
      ],
      [`apps/${name}.yaml`, json(application(name, { path: name, helm: { values: 'size: 10000000' } }))],
    ]);
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
    const spec = { group: 'example.com', scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions };
    const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'widgets.example.com', { spec });
    const { project, convert, synthesized, dist } = repository({
      ...Object.fromEntries(charts),
      'crds.yaml': json(crd),
    });
    expect(convert().stderr.match(/(?<=Application )\w+ stays as it is.*/g)).toEqual([
      expect.stringMatching(/^crds .* add --crds$/),
      expect.stringMatching(/^number .* ConfigMap c would be changed in data.text$/),
      expect.stringMatching(/^platform .* add --platform$/),
      expect.stringMatching(/^random .* gets another data.text at each render/),
      expect.stringMatching(/^version .* add --kubernetes-version$/),
    ]);

    fs.rmSync(project.path('src'), { recursive: true });
    synthesized('--kubernetes-version', '1.31', '--platform', 'kubernetes', '--crds', 'crds.yaml');
    const textOf = (name) => dist(`manifests/prod/${name}/configmap.c`).data.text;
    expect(['version', 'platform', 'crds'].map(textOf)).toEqual(['31', 'false', 'true']);
  });

  test.each([
    ['a missing values file', { path: 'chart', helm: { valueFiles: ['no.yaml'] } }, 'chart/no.yaml does not exist'],
    ['a file outside git', { path: 'chart', helm: { valueFiles: ['../../x.yaml'] } }, 'is outside its repository'],
    ['values that are no map', { path: 'chart', helm: { values: '- a' } }, 'helm.values:1: values must be a map'],
    ['a release named like a flag', { path: 'chart', helm: { releaseName: '--help' } }, 'no release named "--help"'],
    ['a missing folder', { path: 'nowhere' }, 'its path nowhere is no folder'],
    ['a broken manifest', { path: 'broken' }, 'broken/a.yaml:'],
  ])('%s is an error that names the Application, and nothing is written', (_, source, message) => {
    const { project, convert } = repository({
      ...CHART,
      'broken/a.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: [',
      'apps/all.yaml': json(application('good', { path: 'chart' }), application('bad', source)),
    });
    const { status, stderr } = convert();
    expect(stderr).toMatch(/^error {2}apps\/all.yaml:3: Application bad: .*add --keep bad\n$/);
    expect([status, stderr]).toEqual([1, expect.stringContaining(message)]);
    expect(project.git('status', '--porcelain')).toBe('');
  });
});

test.each([
  [['--keep', 'shpo'], '--keep names shpo, and the input has no such Application'],
  [['--repo', 'https://git.example.com/a.git=nowhere'], 'nowhere, which is no git checkout'],
  [['--kubernetes-version', 'latest'], 'write it like 1.31'],
  [['dev=shop', 'prod=apps'], 'apps has Argo CD Applications, and shop has none'],
  [['dev=shop'], 'add --name'],
  [['--out', 'infra/src'], 'run convert in that folder'],
])('%j is refused', (args, message) => {
  const { project, convert } = repository({
    'apps/shop.yaml': json(application('shop', { path: 'shop' })),
    'shop/flags.yaml': FLAGS,
    'infra/cdk8s.yaml': '',
  });
  expect(convert(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
  expect(project.git('status', '--porcelain')).toBe('');
});

test('a hook that another Application waits for keeps its name, and a note names the one that does not', () => {
  const job = (name, args, annotations) => {
    const spec = { restartPolicy: 'Never', containers: [{ name: 'main', image: 'example.test/app:1', args }] };
    return { apiVersion: 'batch/v1', kind: 'Job', metadata: { name, annotations }, spec: { template: { spec } } };
  };
  const hook = { 'argocd.argoproj.io/hook': 'Sync' };
  const inShop = (name) =>
    application(name, { path: name }, { destination: { name: 'in-cluster', namespace: 'shop' } });
  const { synthesized, dist } = repository({
    'apps/all.yaml': json(inShop('db'), inShop('api')),
    'db/all.yaml': json(job('migrate', ['up'], hook)),
    'api/all.yaml': json(job('warm', ['wait', 'job/migrate'], hook)),
  });
  const { stdout, stderr } = synthesized();
  expect(dist('manifests/prod/db/job.migrate').metadata.name).toBe('migrate');
  expect(dist('manifests/prod/api/job.warm').metadata.generateName).toBe('warm-');
  expect(stdout + stderr).toMatch(/a name of its own: Job warm; .*cdk8s-stages\/keep-name/);
});
