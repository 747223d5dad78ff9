// What an Application's ignoreDifferences and retry policy do on the real Argo CD.
import {
  ArgoApp,
  GitOpsProject,
  create,
  createNamespace,
  deleteAfterAll,
  get,
  kubectl,
  patch,
  request,
  unique,
  until,
} from '../support';
import { Recorder } from '../support/watch';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const RBAC = 'rbac.authorization.k8s.io/v1';

/** Commits one stack of these objects, applies its Application as the app of apps would, and returns the commit. */
async function publish(project: GitOpsProject, name: string, objects: object[], stage = {}) {
  project.write({
    'main.js': `const { App, EnvStage, Resource, Stack } = require('cdk8s-stages');
      const app = new App({ argoCd: { repoUrl: '${project.url}' } });
      const stack = new Stack(new EnvStage(app, 'dev', ${JSON.stringify(stage)}), '${name}');
      ${JSON.stringify(objects)}.forEach((object, index) => new Resource(stack, 'o' + index, object));
      app.synth();`,
  });
  const commit = await project.publish();
  await kubectl(['apply', '-f', project.path('dist/applications/dev')]);
  return commit;
}

test.concurrent('what controllers fill in stays through later syncs, and the Application stays Synced', async () => {
  const name = unique('filled');
  const [project, app] = [new GitOpsProject(), new ArgoApp(`${name}-dev`)];
  const rules = [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get'] }];
  const labels = { [`example.com/${name}`]: 'true' };
  const objects = (webhooks: string[], timeoutSeconds: number) => [
    {
      apiVersion: RBAC,
      kind: 'ClusterRole',
      metadata: { name },
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: labels }] },
      rules: [],
    },
    { apiVersion: RBAC, kind: 'ClusterRole', metadata: { name: `${name}-part`, labels }, rules },
    {
      apiVersion: ADMISSION,
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name, annotations: { 'cert-manager.io/inject-ca-from': `${name}-dev/serving` } },
      webhooks: webhooks.map((hook) => ({
        name: `${hook}.tags.example.com`,
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        timeoutSeconds,
        clientConfig: { caBundle: 'Cg==', service: { name: 'checker', namespace: `${name}-dev` } },
        rules: [{ apiGroups: ['tags.example.com'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['tags'] }],
      })),
    },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'checker' },
      spec: { clusterIP: '', ports: [{ port: 443 }] },
    },
  ];
  const url = `/apis/${ADMISSION}/validatingwebhookconfigurations/${name}`;
  for (const path of [url, ...[name, `${name}-part`].map((role) => `/apis/${RBAC}/clusterroles/${role}`)]) {
    deleteAfterAll(path);
  }
  await app.synced(await publish(project, name, objects(['a', 'b'], 5)));

  // The cluster has no cert-manager, so the test writes the CA as its injector would.
  const caBundle = Buffer.from('the real CA').toString('base64');
  const { webhooks } = await get('ValidatingWebhookConfiguration', name);
  for (const { clientConfig } of webhooks) clientConfig.caBundle = caBundle;
  await patch('ValidatingWebhookConfiguration', name, undefined, { webhooks });
  const aggregated = await until('the aggregated rules', async () => {
    const role = await get('ClusterRole', name);
    return role.rules?.length && role;
  });
  await app.synced();

  const commit = await publish(project, name, objects(['b', 'c'], 7));
  expect(await app.operation(commit)).toMatchObject({ phase: 'Succeeded' });
  await app.synced(commit);
  expect((await get('ValidatingWebhookConfiguration', name)).webhooks).toMatchObject([
    { name: 'b.tags.example.com', timeoutSeconds: 7, clientConfig: { caBundle } },
    { name: 'c.tags.example.com' },
  ]);
  expect((await get('ClusterRole', name)).rules).toEqual(rules);
  // A role that was emptied and filled again would have a newer entry for the controller.
  const filledAt = ({ metadata }) => metadata.managedFields.find(({ manager }) => /aggregation/.test(manager)).time;
  expect(filledAt(await get('ClusterRole', name))).toBe(filledAt(aggregated));
});

test.concurrent(
  'a first sync on OpenShift outlasts a minute without rights, and the newest commit follows it',
  async () => {
    const name = unique('grant');
    const [project, app] = [new GitOpsProject(), new ArgoApp(`${name}-dev`, 'openshift-gitops')];
    // Argo CD is the administrator here, so a policy stands in for the rights that the operator has yet to grant.
    const namespace = await createNamespace(`${name}-dev`, { [name]: 'withheld' });
    const policy = {
      matchConstraints: {
        namespaceSelector: { matchLabels: { [name]: 'withheld' } },
        resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }],
      },
      validations: [{ expression: 'false', reason: 'Forbidden', message: 'no rights yet' }],
    };
    const binding = { policyName: name, validationActions: ['Deny'] };
    await create({ apiVersion: ADMISSION, kind: 'ValidatingAdmissionPolicy', metadata: { name }, spec: policy });
    await create({
      apiVersion: ADMISSION,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: { name },
      spec: binding,
    });
    for (const plural of ['policies', 'policybindings']) {
      deleteAfterAll(`/apis/${ADMISSION}/validatingadmission${plural}/${name}`);
    }
    const settings = (version) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { version } });
    await until('the policy to hold', async () => {
      const answer = await request('POST', `/api/v1/namespaces/${namespace}/configmaps?dryRun=All`, settings('0'));
      return JSON.stringify(answer).includes('no rights yet');
    });

    const first = await publish(project, name, [settings('1')], { platform: 'openshift' });
    await app.until('a retry', ({ status }) => status?.operationState?.retryCount);
    const newest = await publish(project, name, [settings('2')], { platform: 'openshift' });
    await app.until('its last pause', ({ status }) => status.operationState.retryCount === 4, { seconds: 180 });
    // Another sync may follow at once and replace the state of this one, so a poll could miss its end.
    const states = [];
    const recorder = new Recorder(name, (_, { status }) => states.push(status.operationState));
    await recorder.watch({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Application' });
    await patch('Namespace', namespace, undefined, { metadata: { labels: { [name]: null } } });

    const ended = until('the last retry to end', () =>
      states.find((state) => state?.phase && state.phase !== 'Running'),
    );
    const { phase, retryCount, startedAt, syncResult } = await ended.finally(() => recorder.stop());
    expect([phase, retryCount, syncResult.revision]).toEqual(['Succeeded', 4, first]);
    await app.synced(newest);
    const { metadata, data } = await get('ConfigMap', name, namespace);
    expect(data).toEqual({ version: '2' });
    expect(Date.parse(metadata.creationTimestamp) - Date.parse(startedAt)).toBeGreaterThan(60_000);
  },
);
