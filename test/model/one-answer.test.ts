// Cases in which the commands could disagree about Argo CD or a cluster.
import { App, Config, EnvStage, Resource, S2IBuild, Stack, Task, Wait, WebApp, Worker } from '../../src';
import { keepForeignFields } from '../../src/deploy/foreign-fields';
import { isRemade } from '../../src/deploy/hooks';
import { fateOf } from '../../src/model/fate';
import { isHook, isSkipped, phasesOf } from '../../src/model/hooks';
import { StageModel } from '../../src/model/stage-model';
import { manifestOf, testStack } from '../../src/testing';
import { annotated, autoscaler, claim, deployment, findings, object, workload } from '../checks/warnings/fixtures';
import { actionsIn, argoCd, dangersIn, notesIn, planApps, planStack } from '../plan/planning';
import { findingsOf, image, wavesOf } from '../support/stacks';

const HOOK = 'argocd.argoproj.io/hook';
const reads = (name) => ({ container: { envFrom: [{ secretRef: { name } }] } });
const crd = (scope = 'Namespaced') => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'octopi.sea.example.com' },
  spec: {
    group: 'sea.example.com',
    scope,
    names: { kind: 'Octopus', plural: 'octopi' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
});

test('a CRD that leaves dist/ stays', () => {
  const plan = planStack((stack, first) => {
    new Config(stack, 'stays', { data: { a: 'b' } });
    if (first) new Resource(stack, 'crd', crd());
  });
  expect(actionsIn(plan)).toEqual(['keep CustomResourceDefinition octopi.sea.example.com']);
  expect(plan.dangers).toEqual([]);
  expect(fateOf(crd(), 'prune', 'deploy').action).toBe('keep');
});

test.each([[{ [HOOK]: 'PreSync,Skip' }], [{ 'helm.sh/hook': 'pre-install,pre-rollback' }]])(
  '%j is a PreSync hook, also to the checks',
  (annotations) => {
    const job = annotated(workload('Job', 'migrate', reads('db')), annotations);
    expect([isHook(job), phasesOf(job)]).toEqual([true, ['PreSync']]);
    expect(findings([job, object('Secret', 'db')])).toEqual([expect.stringContaining('[needed-earlier]')]);
  },
);

test('a skipped claim is no hook, and loses no data', () => {
  const skipped = annotated(claim('data'), { [HOOK]: 'Skip' });
  expect([isHook(skipped), isSkipped(skipped)]).toEqual([false, true]);
  expect(findings([skipped])).toEqual([]);
});

test.each([[{ 'helm.sh/hook-delete-policy': 'hook-failed' }], [{ [`${HOOK}-delete-policy`]: 'HookFailed' }]])(
  'an edited hook Job with %j is refused',
  (policy) => {
    const plan = planStack((stack, first) => {
      const job = workload('Job', 'migrate', {
        container: { image: first ? 'app:1' : 'app:2' },
        pod: { restartPolicy: 'Never' },
      });
      new Resource(stack, 'migrate', annotated(job, { [HOOK]: 'Sync', ...policy }));
    });
    expect(dangersIn(plan)).toEqual(['refused Job migrate']);
  },
);

test("an object's Replace=false does not undo its Application's Replace=true", () => {
  let made;
  const plan = planStack((stack, first) => {
    stack.patchApplication(({ spec }) => void spec.syncPolicy.syncOptions.push('Replace=true'));
    const annotations = { 'argocd.argoproj.io/sync-options': 'Force=true,Replace=false' };
    new Config(stack, 'settings', { data: { a: String(first) }, annotations });
    [made] = stack.toJson();
  });
  expect(actionsIn(plan)).toEqual(['recreate ConfigMap settings']);
  expect(isRemade(made, { application: { spec: { syncPolicy: { syncOptions: ['Replace=true'] } } } })).toBe(true);
});

test("a build's missing pull and push Secrets are reported", () => {
  const spec = {
    strategy: { dockerStrategy: { pullSecret: { name: 'pull' } } },
    output: { pushSecret: { name: 'push' } },
  };
  expect(findings([object('BuildConfig', 'site', { spec })], { stage: { platform: 'openshift' } })).toEqual([
    expect.stringContaining('names Secret pull'),
    expect.stringContaining('names Secret push'),
  ]);
});

test("a Wait takes the scope and the plural from the stage's CRD, wherever the code has that", () => {
  const stack = testStack();
  new Wait(stack, 'up', {
    resource: { apiVersion: 'sea.example.com/v1', kind: 'Octopus', name: 'otto' },
    condition: 'Ready',
  });
  new Resource(stack, 'crd', crd('Cluster'));
  const name = `${stack.namespace}-up`;
  expect(manifestOf(stack, 'ClusterRole', name)).toMatchObject({ rules: [{ resources: ['octopi'] }] });
  expect(manifestOf(stack, 'ClusterRoleBinding', name).roleRef).toMatchObject({ kind: 'ClusterRole', name });
  expect(manifestOf(stack, 'ClusterRole', name).metadata).not.toHaveProperty('namespace');
  expect(manifestOf(stack, 'Job', 'up').metadata.annotations['cdk8s-stages/waits-for']).toBe(
    'Octopus.sea.example.com//otto',
  );
});

test.each(['https://k8s.example.com/', 'https://k8s.example.com:443'])(
  '%s is the cluster https://k8s.example.com',
  (server) => {
    const app = new App();
    for (const [name, cluster] of Object.entries({ a: { server }, b: { server: 'https://k8s.example.com' } })) {
      new Worker(new Stack(new EnvStage(app, name, { cluster }), 'shop', { namespace: 'shop' }), 'w', { image });
    }
    expect(app.render().findings.map(({ check }) => check)).toEqual(['duplicate']);
  },
);

/** A fixture's object, for a Resource, which gives it the stack's namespace. */
const local = ({ metadata: { namespace, ...metadata }, ...rest }) => ({ ...rest, metadata });

test.each(['kinds', 'CRD'])('a cluster-wide object stays when its stack changes namespace, by its %s', (source) => {
  const kinds = source === 'kinds' ? [{ type: 'Octopus.sea.example.com', scope: 'cluster' }] : [];
  const plan = planApps(
    (app, first) => {
      const stack = new Stack(new EnvStage(app, 'dev'), 'shop', { namespace: first ? 'one' : 'two' });
      if (source === 'CRD') new Resource(stack, 'crd', crd('Cluster'));
      new Resource(stack, 'otto', { apiVersion: 'sea.example.com/v1', kind: 'Octopus' });
      new Config(stack, 'moves', { data: { a: 'b' } });
    },
    { argoCd, kinds },
  );
  expect(actionsIn(plan)).toContain('create ConfigMap moves');
  expect(actionsIn(plan).filter((action) => action.includes('otto'))).toEqual([]);
});

/** The replicas that deploy applies to the first stack's Deployment, where it finds 7. */
function deployedReplicas(app) {
  const [stage] = app._renderAndCheck().rendered.stages;
  const [stack] = stage.stacks;
  const manifest = stack.manifests.find(({ kind }) => kind === 'Deployment');
  const managedFields = [{ manager: 'cdk8s-stages', operation: 'Apply', fieldsV1: { 'f:spec': { 'f:replicas': {} } } }];
  const live = {
    ...manifest,
    metadata: { ...manifest.metadata, managedFields },
    spec: { ...manifest.spec, replicas: 7 },
  };
  keepForeignFields(manifest, live, { stack, model: new StageModel(stage) }, () => {});
  return manifest.spec.replicas;
}

test("deploy keeps the count that another stack's autoscaler set", () => {
  const stack = testStack({ namespace: 'shop' });
  new Worker(stack, 'api', { image, replicas: 4 });
  new Resource(new Stack(stack.stage, 'scaling'), 'api', local(autoscaler('api')));
  expect(deployedReplicas(stack.stage.app)).toBe(7);
});

test.each([
  [{ group: 'apps' }, true],
  [{}, false],
  [{ group: 'apps', namespace: 'elsewhere' }, false],
])('whether the rule %j ignores replicas is %s, for the checks and for deploy', (rule, applies) => {
  const stack = testStack({ app: { argoCd } });
  new Resource(stack, 'api', local(deployment('api', { replicas: 2 })));
  new Resource(stack, 'scaler', local(autoscaler('api')));
  stack.patchApplication(({ spec }) => {
    spec.ignoreDifferences = [{ kind: 'Deployment', jsonPointers: ['/spec/replicas'], ...rule }];
    spec.syncPolicy.syncOptions.push('RespectIgnoreDifferences=true');
  });
  expect(findingsOf(stack, 'autoscaler-replicas')).toHaveLength(applies ? 0 : 1);
  stack.node.tryRemoveChild('scaler');
  expect(deployedReplicas(stack.stage.app)).toBe(applies ? 7 : 2);
});

test('tls-acme asks for a certificate, like any annotation of cert-manager', () => {
  const stack = testStack();
  const annotations = { 'kubernetes.io/tls-acme': 'true' };
  new WebApp(stack, 'web', { image, port: 8080, expose: { host: 'a.example.com', tls: true, annotations } });
  expect(manifestOf(stack, 'Ingress', 'web').spec.tls).toEqual([{ hosts: ['a.example.com'], secretName: 'web-tls' }]);
});

test.each([
  ['kubernetes', 1],
  ['openshift', 0],
])('a stage on Kubernetes and one on %s have %d Applications in common', (other, count) => {
  const app = new App({ argoCd: { ...argoCd, namespace: 'argocd' } });
  for (const [name, platform] of Object.entries({ a: 'kubernetes', b: other })) {
    new Worker(new Stack(new EnvStage(app, name, { platform }), 'shop', { argoCd: { name: 'shop' } }), 'w', { image });
  }
  expect(app.render().findings.filter(({ check }) => check === 'shared-application')).toHaveLength(count);
});

test('the right to pull goes to the account of the older field too', () => {
  const stack = testStack({ platform: 'openshift' });
  const source = { url: 'https://git.example.com/site.git', ref: 'a'.repeat(40) };
  const container = { image: new S2IBuild(stack, 'site', { builder: image, source }).image };
  const front = new Stack(stack.stage, 'front');
  new Resource(front, 'web', local(deployment('web', { container, pod: { serviceAccount: 'runner' } })));
  expect(manifestOf(stack, 'RoleBinding', 'front-pulls-test').subjects).toMatchObject([{ name: 'runner' }]);
});

describe('a custom kind with a template is treated like a Deployment', () => {
  const kinds = [{ type: 'CloneSet.apps.kruise.io', template: ['spec', 'template'] }];
  const both = (options, more = (_stack) => {}) =>
    [{}, { apiVersion: 'apps.kruise.io/v1alpha1', kind: 'CloneSet' }].map((type) => {
      const stack = testStack({ app: { kinds }, production: true });
      const manifest = local(deployment('api', options));
      manifest.spec.selector ??= { matchLabels: manifest.spec.template.metadata.labels };
      new Resource(stack, 'api', { ...manifest, ...type });
      more(stack);
      return stack;
    });

  test.each([
    ['missing-reference', { pod: { volumes: [{ name: 'c', configMap: { name: 'missing' } }] } }],
    ['quantity', { container: { resources: { limits: { memory: '256m' } } } }],
    ['unknown-field', { container: { comand: ['run'] } }],
    ['volume', { container: { volumeMounts: [{ name: 'none', mountPath: '/a' }] } }],
    ['selector', { selector: { matchLabels: { app: 'other' } } }],
    ['moving-tag', { container: { image: 'registry.example.com/app:latest' } }],
    ['root-user', { container: { securityContext: { runAsNonRoot: true, runAsUser: 0 } } }],
  ])('by the check %s', (check, options) => {
    const [usual, custom] = both(options).map((stack) =>
      findingsOf(stack).map((found) => `${found.check} ${found.message}`),
    );
    expect(usual).toContainEqual(expect.stringMatching(`^${check} `));
    expect(custom).toEqual(usual.map((text) => text.replace('Deployment api', 'CloneSet api')));
  });

  test('in the order of a sync', () => {
    const [usual, custom] = both({ container: { image } }, (stack) => {
      new Task(stack, 'migrate', { image });
      new Worker(stack, 'after', { image: 'registry.example.com/after:1', dependsOn: [stack.node.findChild('api')] });
    }).map((stack) => Object.values(wavesOf(stack)));
    expect(custom).toEqual(usual);
    expect(new Set(usual).size).toBe(3);
  });
});

test('a second round of prunes in the last wave waits for that wave', () => {
  const plan = planStack((stack, first) => {
    const wave = { 'argocd.argoproj.io/sync-wave': '0' };
    new Resource(stack, 'early', {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { annotations: { 'argocd.argoproj.io/sync-wave': '-2' } },
    });
    const dependsOn = first ? [new Task(stack, 'migrate', { image: 'migrate:1', annotations: wave })] : [];
    new WebApp(stack, first ? 'old' : 'new', { image, port: 80, dependsOn, expose: { host: 'a.example.com' } });
  });
  expect(notesIn(plan)).toContainEqual(expect.stringMatching(/^the sync stalls before it prunes .* Ingress new/));
});

test.each([
  [1, []],
  [9, ['refused Octopus otto']],
])('a rule with optionalOldSelf judges a new object with %d arms', (arms, dangers) => {
  const plan = planStack((stack, first) => {
    const definition = crd();
    const rule = { rule: 'oldSelf.hasValue() || self <= 8', optionalOldSelf: true };
    const properties = { arms: { type: 'integer', 'x-kubernetes-validations': [rule] } };
    Object.assign(definition.spec.versions[0].schema.openAPIV3Schema, { properties });
    new Resource(stack, 'crd', definition);
    if (!first) new Resource(stack, 'otto', { apiVersion: 'sea.example.com/v1', kind: 'Octopus', arms });
  });
  expect(dangersIn(plan)).toEqual(dangers);
});
