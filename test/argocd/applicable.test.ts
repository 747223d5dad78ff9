import { AppProject, CronTask, EnvStage, Include, NodeAgent, Resource, Stack, Task, WebApp, Worker } from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { argoCd, dangersIn, planApps, planStack } from '../plan/planning';
import { Project } from '../support/project';
import { errorsOf, findingsOf, image, wavesOf } from '../support/stacks';
import { misapplied } from '../../src/plan/misapplied';
import { updateOf } from '../../src/plan/updates';
import { OUTSIDE_STAGES } from '../../src/model/stage-kinds';

const OPTIONS = 'argocd.argoproj.io/sync-options';
const isServerSide = ({ metadata }) => String(metadata.annotations?.[OPTIONS]).includes('ServerSideApply=true');
const applicationOf = (stack) =>
  stack.stage.app.render().objects.find(({ manifest }) => manifest.kind === 'Application').manifest;
const BOTH = { tcp: 53, udp: { containerPort: 53, protocol: 'UDP' } };

describe('two items with one merge key', () => {
  test('are applied server-side, where that tells them apart', () => {
    const stack = testStack();
    const topologySpreadConstraints = ['DoNotSchedule', 'ScheduleAnyway'].map((whenUnsatisfiable) => ({
      maxSkew: 1,
      topologyKey: 'zone',
      whenUnsatisfiable,
    }));
    new WebApp(stack, 'dns', { image, ports: BOTH });
    new NodeAgent(stack, 'spread', { image, pod: { topologySpreadConstraints } });
    new Worker(stack, 'plain', { image, ports: { a: 53, b: 54 } });
    new Worker(stack, 'twice', { image, ports: BOTH, env: { A: 1 }, container: { env: [{ name: 'A', value: '2' }] } });
    expect(
      stack
        .toJson()
        .filter(isServerSide)
        .map(({ kind, metadata }) => `${kind} ${metadata.name}`),
    ).toEqual(['Deployment dns', 'Service dns', 'DaemonSet spread']);
  });

  test('are a danger in the commit that ends the pair, until it keeps the option', () => {
    const plan = (annotations) =>
      planStack(
        (stack, first) =>
          new WebApp(stack, 'dns', {
            image,
            replicas: 2,
            ports: first ? BOTH : { tcp: 53 },
            annotations,
            service: { annotations },
          }),
      );
    expect(dangersIn(plan(undefined))).toEqual(['misapplied Deployment dns', 'misapplied Service dns']);
    expect(plan(undefined).dangers[0].fix).toContain('ServerSideApply=true');
    expect(dangersIn(plan({ [OPTIONS]: 'ServerSideApply=true' }))).toEqual([]);
  });

  test('are a danger in the commit that starts the pair, if a probe changes its form too', () => {
    const plan = (readinessProbe) =>
      planStack(
        (stack, first) =>
          new Worker(stack, 'dns', {
            image,
            replicas: 2,
            ...(first ? { ports: { tcp: 53 }, readinessProbe: '/' } : { ports: BOTH, readinessProbe }),
          }),
      );
    expect(dangersIn(plan({ exec: { command: ['true'] } }))).toEqual(['misapplied Deployment dns']);
    expect(dangersIn(plan('/ready'))).toEqual([]);
  });

  test('are no danger with no Argo CD, since deploy applies server-side', () => {
    const build = (app, first) =>
      new Worker(new Stack(new EnvStage(app, 'dev'), 'shop'), 'dns', { image, replicas: 2, ports: first ? BOTH : {} });
    expect(dangersIn(planApps(build, {}))).toEqual([]);
  });
});

test("a pod's account is written in both fields, but not in a Job, which cannot change", () => {
  const stack = testStack();
  new CronTask(stack, 'cron', { image, schedule: '@daily', serviceAccount: 'admin' });
  new Worker(stack, 'old', { image, pod: { serviceAccount: 'admin' } });
  new Task(stack, 'task', { image, serviceAccount: 'admin' });
  const both = { serviceAccountName: 'admin', serviceAccount: 'admin' };
  expect(manifestOf(stack, 'CronJob', 'cron').spec.jobTemplate.spec.template.spec).toMatchObject(both);
  expect(manifestOf(stack, 'Deployment', 'old').spec.template.spec).toMatchObject(both);
  expect(manifestOf(stack, 'Job', 'task').spec.template.spec).not.toHaveProperty('serviceAccount');
});

test('removing an account that an earlier release wrote in one field is a danger', () => {
  const state = { stage: { kinds: OUTSIDE_STAGES } };
  const deployment = (spec) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'w' },
    spec: { template: { spec } },
  });
  const dangers = (before) => misapplied(updateOf(deployment(before), deployment({})), state, state);
  expect(dangers({ serviceAccountName: 'admin' })).toMatchObject([
    { message: 'its pods would go on running as admin' },
  ]);
  expect(dangers({ serviceAccountName: 'admin', serviceAccount: 'admin' })).toEqual([]);
});

test('what the server drops, or refuses in a later apply, is left out', () => {
  const project = new Project({
    'all.yaml': `
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: docs, uid: abc, resourceVersion: "7", creationTimestamp: null}
spec: {host: null, to: {kind: Service, name: docs, weight: ~}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: boxes.a.example.org, labels: null}
spec:
  group: a.example.org
  scope: Namespaced
  preserveUnknownFields: false
  names: {kind: Box, plural: boxes}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: string}
                lid: {type: string, nullable: true}
                values: {type: object, x-kubernetes-preserve-unknown-fields: true}
`,
  });
  const stack = testStack({ platform: 'openshift' });
  new Include(stack, 'all', { path: project.path('all.yaml') });
  const spec = { size: null, lid: null, values: { off: null } };
  new Resource(stack, 'box', { apiVersion: 'a.example.org/v1', kind: 'Box', metadata: { resourceVersion: '1' }, spec });
  expect(manifestOf(stack, 'Route', 'docs').spec).toEqual({ to: { kind: 'Service', name: 'docs' } });
  expect(manifestOf(stack, 'Box', 'box').spec).toEqual({ lid: null, values: { off: null } });
  expect(JSON.stringify(stack.toJson())).not.toMatch(
    /resourceVersion|uid|creationTimestamp|preserveUnknownFields|"labels":null/,
  );
});

test('a token comes no earlier than its account', () => {
  const stack = testStack();
  new Resource(stack, 'robot', { apiVersion: 'v1', kind: 'ServiceAccount' });
  const metadata = { annotations: { 'kubernetes.io/service-account.name': 'robot' } };
  new Resource(stack, 'token', {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'kubernetes.io/service-account-token',
    metadata,
  });
  new Worker(stack, 'agent', { image, serviceAccount: 'robot', dependsOn: [new Task(stack, 'migrate', { image })] });
  expect(wavesOf(stack)['ServiceAccount robot']).toBeLessThanOrEqual(wavesOf(stack)['Secret token']);
});

test.each([
  ['gateway.networking.k8s.io/v1', 'HTTPRoute', 'ServerSideDiff=true'],
  ['a.example.org/v1', 'Box', 'ServerSideDiff=true'],
  ['v1', 'ConfigMap', undefined],
])('%s %s, applied server-side, gives its Application %s', (apiVersion, kind, option) => {
  const stack = testStack({ app: { argoCd } });
  new Resource(stack, 'one', { apiVersion, kind, metadata: { annotations: { [OPTIONS]: 'ServerSideApply=true' } } });
  expect(applicationOf(stack).metadata.annotations?.['argocd.argoproj.io/compare-options']).toBe(option);
});

test.each([false, true])("a canary's weights are ignored, or beside an autoscaler (%s) get a warning", (isScaled) => {
  const stack = testStack({ app: { argoCd } });
  const canary = { trafficRouting: { istio: { virtualService: { name: 'web' } } } };
  new Resource(stack, 'rollout', {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Rollout',
    spec: { strategy: { canary } },
  });
  new Resource(stack, 'web', { apiVersion: 'networking.istio.io/v1', kind: 'VirtualService' });
  new Worker(stack, 'other', { image, autoscale: isScaled ? { max: 2 } : undefined });
  expect(applicationOf(stack).spec.ignoreDifferences.map(({ kind }) => kind)).toEqual([
    isScaled ? 'Deployment' : 'VirtualService',
  ]);
  expect(findingsOf(stack, 'canary-weights')).toHaveLength(isScaled ? 1 : 0);
});

test.each([{}, { 'autoscaling.keda.sh/paused-replicas': '0' }])(
  'no prune waits for a ScaledObject that %j pauses',
  (annotations) => {
    const stack = testStack({ app: { argoCd } });
    new Worker(stack, 'w', { image });
    new Resource(stack, 'scaler', {
      apiVersion: 'keda.sh/v1alpha1',
      kind: 'ScaledObject',
      metadata: { annotations },
      spec: { scaleTargetRef: { name: 'w' } },
    });
    const prunesLast = String(manifestOf(stack, 'Deployment', 'w').metadata.annotations?.[OPTIONS]).includes(
      'PruneLast',
    );
    expect(prunesLast).toBe(Object.keys(annotations).length === 0);
  },
);

describe('a project', () => {
  const role = (more) => ({ name: 'dev', ...more });
  const policy = (resource, action) => role({ policies: [`p, proj:team:dev, ${resource}, ${action}, team/*, allow`] });

  test('has its groups with a comma quoted, however it came', () => {
    const stack = testStack({ app: { argoCd } });
    const roles = [role({ groups: ['CN=dev,OU=x', '"CN=ops,OU=x"', 'plain'] })];
    new AppProject(stack.stage, 'team', { roles });
    new Resource(stack, 'own', { apiVersion: 'argoproj.io/v1alpha1', kind: 'AppProject', spec: { roles } });
    const projects = stack.stage.app.render().objects.filter(({ manifest }) => manifest.kind === 'AppProject');
    const quoted = ['"CN=dev,OU=x"', '"CN=ops,OU=x"', 'plain'];
    expect(projects.map(({ manifest }) => manifest.spec.roles[0].groups)).toEqual([quoted, quoted]);
  });

  test.each([
    [{ roles: [policy('application', 'get')] }, 'whose resource is unknown'],
    [{ roles: [policy('applications', 'snyc')] }, 'whose action is unknown'],
    [{ roles: [role(), role()] }, 'two roles dev'],
    [{ roles: [role({ groups: ['a"b'] })] }, 'no quote'],
    [
      { syncWindows: [{ kind: 'deny', schedule: '0 18 * * 5', duration: '1h', applications: [] }] },
      'holds for no Application',
    ],
  ])('with %j is an error', (props, text) => {
    const stack = testStack({ app: { argoCd } });
    new AppProject(stack.stage, 'team', props);
    expect(errorsOf(stack)).toEqual([expect.stringContaining(text)]);
  });
});
