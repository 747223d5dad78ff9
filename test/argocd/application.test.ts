import { App, Claim, Config, EnvStage, Project, Resource, S2IBuild, Stack, Worker } from '../../src';
import { stackApplication } from '../../src/argocd/application';
import { Task } from '../../src/constructs/task';
import { startsWithHook } from '../../src/model/steps';
import { manifestOf, testStack } from '../../src/testing';
import { image } from '../support/stacks';

const repoUrl = 'git@git.example.com:infra/Git_Ops.git';
const source = { url: 'https://git.example.com/a.git', ref: 'main' };

function render({
  argoCd = {},
  stage = {},
  stack = {},
  fill = (scope) => void new Worker(scope, 'w', { image }),
} = {}) {
  const app = new App({ argoCd: { repoUrl, ...argoCd } });
  fill(new Stack(new EnvStage(app, 'dev', stage), 'shop', stack));
  const { objects } = app.render();
  const at = (file) => objects.find((object) => object.file === file).manifest;
  return { application: at('applications/dev/shop.yaml'), root: at('bootstrap/dev.yaml'), at };
}

test('without argoCd there is no Application', () => {
  const stack = testStack();
  new Worker(stack, 'w', { image });
  expect((stack.node.root as App).render().objects.map(({ file }) => file)).toEqual([
    'manifests/test/test/deployment.w.yaml',
  ]);
});

test("the app of apps syncs the stage's Applications where Argo CD runs, wherever the stacks go", () => {
  const { application, root } = render({ argoCd: { path: './infra/dist/' }, stage: { cluster: { name: 'edge' } } });
  expect(application.spec.destination).toEqual({ name: 'edge', namespace: 'shop-dev' });
  expect(application.spec.source.path).toBe('infra/dist/manifests/dev/shop');
  expect(root.metadata).toEqual({ name: 'infra-git-ops-infra-dev-apps', namespace: 'argocd' });
  expect(root.spec).toMatchObject({
    source: { repoURL: repoUrl, targetRevision: 'main', path: 'infra/dist/applications/dev' },
    destination: { server: 'https://kubernetes.default.svc', namespace: 'argocd' },
  });
});

test("a stack's options win over its stage's, and false and 0 are kept", () => {
  const { application } = render({
    stage: { argoCd: { project: 'team', revision: 'v1', prune: false, retries: 3 } },
    stack: {
      argoCd: {
        name: 'legacy',
        namespace: 'gitops',
        project: undefined,
        selfHeal: false,
        retries: 0,
        cascadeDelete: true,
      },
    },
  });
  expect(application.metadata).toEqual({
    name: 'legacy',
    namespace: 'gitops',
    finalizers: ['resources-finalizer.argocd.argoproj.io'],
  });
  expect(application.spec).toMatchObject({
    project: 'team',
    source: { targetRevision: 'v1' },
    syncPolicy: { automated: { prune: false, selfHeal: false }, retry: {} },
  });
  expect(render({ stage: { argoCd: { autoSync: false } } }).application.spec.syncPolicy).not.toHaveProperty(
    'automated',
  );
});

test('patchApplication edits it as written', () => {
  const fill = (stack) => stack.patchApplication(({ spec }) => spec.syncPolicy.syncOptions.push('PruneLast=true'));
  expect(render({ fill }).application.spec.syncPolicy.syncOptions).toEqual(['CreateNamespace=true', 'PruneLast=true']);
});

test('on OpenShift the namespace is labelled for Argo CD, by the Application and by a Project', () => {
  const { application, at } = render({
    stage: { platform: 'openshift' },
    fill: (stack) => void new Project(stack, 'p'),
  });
  const label = { 'argocd.argoproj.io/managed-by': 'openshift-gitops' };
  expect(application.metadata.namespace).toBe('openshift-gitops');
  expect(application.spec.syncPolicy.managedNamespaceMetadata.labels).toEqual(label);
  expect(at('manifests/dev/shop/namespace.shop-dev.yaml').metadata.labels).toMatchObject(label);
});

test('an image that a trigger rolls out is left to OpenShift, and no other', () => {
  const fill = (stack) => {
    const built = new S2IBuild(stack, 'site', { builder: image, source, start: 'triggers' }).image;
    new Worker(stack, 'w', { image: built, sidecars: { proxy: { image } } });
  };
  const { application, at } = render({ stage: { platform: 'openshift' }, fill });
  expect(
    JSON.parse(at('manifests/dev/shop/deployment.w.yaml').metadata.annotations['image.openshift.io/triggers']),
  ).toEqual([
    {
      from: { kind: 'ImageStreamTag', name: 'site:latest' },
      fieldPath: 'spec.template.spec.containers[?(@.name=="w")].image',
    },
  ]);
  expect(application.spec.ignoreDifferences).toEqual([
    {
      group: 'apps',
      kind: 'Deployment',
      name: 'w',
      namespace: 'shop-dev',
      jqPathExpressions: ['.spec.template.spec.containers[] | select(.name == "w") | .image'],
    },
  ]);
  expect(application.spec.syncPolicy.syncOptions).toContain('RespectIgnoreDifferences=true');
});

test('what holds data survives, unless the user says otherwise', () => {
  const stack = testStack({ platform: 'openshift' });
  new Resource(stack, 'other', { apiVersion: 'v1', kind: 'Namespace' });
  new Claim(stack, 'data', { size: '1Gi' });
  new Claim(stack, 'cache', { size: '1Gi', annotations: { 'argocd.argoproj.io/sync-options': 'Prune=true' } });
  new S2IBuild(stack, 'site', { builder: image, source });
  const options = (kind, name) => {
    const { annotations } = manifestOf(stack, kind, name).metadata;
    return ['sync', 'compare'].map((what) => annotations?.[`argocd.argoproj.io/${what}-options`]);
  };
  const kept = ['Prune=false,Delete=false', 'IgnoreExtraneous'];
  expect([
    options('Namespace', 'other'),
    options('PersistentVolumeClaim', 'data'),
    options('ImageStream', 'site'),
  ]).toEqual([kept, kept, kept]);
  expect(options('ImageStream', 'site-builder')).toEqual([undefined, undefined]);
  expect(options('PersistentVolumeClaim', 'cache')).toEqual(['Prune=true,Delete=false', undefined]);
});

test.each([
  ['x'.repeat(200_000), undefined],
  ['x'.repeat(300_000), 'ServerSideApply=true'],
  ['<'.repeat(50_000), 'ServerSideApply=true'],
])('an object too large for a client-side apply is applied on the server (%#)', (text, option) => {
  const stack = Stack.of(new Config(testStack(), 'dashboard', { data: { text } }));
  expect(manifestOf(stack, 'ConfigMap', 'dashboard').metadata.annotations?.['argocd.argoproj.io/sync-options']).toBe(
    option,
  );
});

test('without createNamespace the Application writes no Namespace, and a stack can say otherwise', () => {
  const stage = { platform: 'openshift', argoCd: { createNamespace: false } };
  expect(render({ stage }).application.spec.syncPolicy).toEqual({
    automated: { prune: true, selfHeal: true },
    retry: { limit: 1 },
  });
  expect(render({ stage, stack: { argoCd: { createNamespace: true } } }).application.spec.syncPolicy).toMatchObject({
    syncOptions: ['CreateNamespace=true'],
    managedNamespaceMetadata: { labels: { 'argocd.argoproj.io/managed-by': 'openshift-gitops' } },
  });
});

describe('retries never take a newer commit, whose hooks a self-heal would skip', () => {
  const slowly = { backoff: { duration: '5s', factor: 2, maxDuration: '20s' } };
  const waiting = (stack) => {
    const base = new Stack(stack.stage, 'base');
    for (const scope of [base, stack]) new Worker(scope, 'w', { image });
    stack.node.addDependency(base);
  };

  test.each([
    ['by default', {}, undefined, { limit: 1 }],
    ['of a stack that waits', {}, waiting, { limit: 1 }],
    ['of a stack that waits, as given', { argoCd: { retries: 9 } }, waiting, { limit: 9 }],
    ['turned off', { argoCd: { retries: 0 } }, waiting, {}],
    ['on OpenShift', { platform: 'openshift' }, undefined, { limit: 4, ...slowly }],
    ['on OpenShift, as given', { platform: 'openshift', argoCd: { retries: 2 } }, undefined, { limit: 2 }],
  ])('%s', (_, stage, fill, retry) => {
    expect(render({ stage, fill }).application.spec.syncPolicy.retry).toEqual(retry);
  });
});

describe('a field that a controller fills in', () => {
  const settings = { repository: { repoUrl }, options: {}, platform: 'kubernetes', labels: {}, folder: '' } as const;
  const specWith = (props) => {
    const manifests = [{ ...props, metadata: { name: 'it', ...props.metadata } }];
    return stackApplication('shop', settings, { cluster: {}, namespace: 'shop', manifests }).spec;
  };
  const injected = { annotations: { 'cert-manager.io/inject-ca-from': 'ca-dev/serving' } };
  const webhook = (caBundle, metadata = {}) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata,
    webhooks: [{ name: 'check.tags.example.com', clientConfig: { caBundle, url: 'https://checker.example.com' } }],
  });
  const role = (more) => ({ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', ...more });
  const core = (kind, more) => ({ apiVersion: 'v1', kind, ...more });
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { 'example.com/into-kiosk': 'true' } }] };
  const bundle = '.webhooks[] | select(.name == "check.tags.example.com") | .clientConfig.caBundle';
  const serviceCa = { annotations: { 'service.beta.openshift.io/inject-cabundle': 'true' } };
  const trusted = { labels: { 'config.openshift.io/inject-trusted-cabundle': 'true' } };
  const conversion = { webhook: { clientConfig: { caBundle: 'Cg==' } } };

  test.each([
    ['.rules', role({ aggregationRule, rules: [] })],
    [bundle, webhook('Cg==', injected)],
    [bundle, webhook('b2xk', injected)],
    [bundle, { ...webhook(''), kind: 'MutatingWebhookConfiguration' }],
    [
      '.spec.conversion.webhook.clientConfig.caBundle',
      { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', spec: { conversion } },
    ],
    ['.spec.caBundle', { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', spec: { caBundle: 'Cg==' } }],
    ['.data["service-ca.crt"]', core('ConfigMap', { metadata: serviceCa, data: { 'service-ca.crt': '' } })],
    ['.data["ca-bundle.crt"]', core('ConfigMap', { metadata: trusted, data: { 'ca-bundle.crt': '' } })],
    ['.data["tls.key"]', core('Secret', { data: { 'tls.key': '', password: '' } })],
    ['.spec.clusterIP', core('Service', { spec: { clusterIP: '' } })],
    ['.spec.volumeName', core('PersistentVolumeClaim', { spec: { volumeName: '' } })],
  ])('is neither compared nor overwritten: %s', (path, props) => {
    const { ignoreDifferences, syncPolicy } = specWith(props);
    const group = props.apiVersion === 'v1' ? {} : { group: props.apiVersion.split('/')[0] };
    expect(ignoreDifferences).toStrictEqual([{ ...group, kind: props.kind, name: 'it', jqPathExpressions: [path] }]);
    expect(syncPolicy.syncOptions).toContain('RespectIgnoreDifferences=true');
  });

  test.each([
    ["a role's own rules", role({ rules: [] })],
    ['rules that are left out', role({ aggregationRule })],
    ['a bundle that nothing injects', webhook('b3du')],
    ['a bundle that is left out', webhook(undefined, injected)],
    ['a key that nothing injects', core('ConfigMap', { data: { 'ca-bundle.crt': '' } })],
  ])('is not %s', (_, props) => {
    expect(specWith(props)).not.toHaveProperty('ignoreDifferences');
  });
});

test('a stack whose first wave holds a hook gets a second retry, since Argo CD wastes the first', () => {
  const app = new App({ argoCd: { repoUrl: 'https://git.example.com/a.git' } });
  const stage = new EnvStage(app, 'dev');
  const first = new Stack(stage, 'first');
  new Task(first, 'migrate', { image: 'app:1' });
  new Task(new Stack(stage, 'second', { dependsOn: [first] }), 'migrate', { image: 'app:1' });
  const { objects } = app.render();
  const retry = (stack) =>
    objects.find((object) => object.stack === stack && object.manifest.kind === 'Application').manifest.spec.syncPolicy
      .retry;
  expect(retry('first')).toEqual({ limit: 2 });
  expect(retry('second').limit).toBe(1);
  const second = objects.filter(({ file }) => file.startsWith('manifests/dev/second/')).map(({ manifest }) => manifest);
  expect(startsWithHook(second)).toBe(false);
});

test("two unnamed repositories get two apps of apps, and neither takes the other's Applications", () => {
  const rootOf = (argoCd) => {
    const app = new App({ argoCd });
    new Config(new Stack(new EnvStage(app, 'prod'), 'shop'), 'c', {});
    return app.render().objects.find(({ file }) => file === 'bootstrap/prod.yaml').manifest;
  };
  const roots = [
    { repoUrl: 'https://git.example.com/team-a/infra.git' },
    { repoUrl: 'git@git.example.com:team-b/infra' },
    { repoUrl: 'git@git.example.com:team-b/infra', path: 'edge/dist' },
  ].map(rootOf);
  expect(roots.map(({ metadata }) => metadata.name)).toEqual([
    'team-a-infra-prod-apps',
    'team-b-infra-prod-apps',
    'team-b-infra-edge-prod-apps',
  ]);
  expect(roots[0].spec.syncPolicy.syncOptions).toEqual(['FailOnSharedResource=true']);
});
