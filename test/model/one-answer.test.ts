// Cases in which the commands could disagree about Argo CD or a cluster.
import { App, Config, EnvStage, Resource, Stack, Wait, Worker } from '../../src';
import { isRemade } from '../../src/deploy/hooks';
import { fateOf } from '../../src/model/fate';
import { isHook, isSkipped, phasesOf } from '../../src/model/hooks';
import { manifestOf, testStack } from '../../src/testing';
import { annotated, claim, findings, object, workload } from '../checks/warnings/fixtures';
import { actionsIn, dangersIn, planStack } from '../plan/planning';
import { image } from '../support/stacks';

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
