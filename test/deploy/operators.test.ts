// What deploy makes of the fields and the status that operators write.
import { keepForeignFields } from '../../src/deploy/foreign-fields';
import { healthOf } from '../../src/model/health';
import { ObjectIndex } from '../../src/model/object-index';

const object = (apiVersion, kind, rest, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'web', namespace: 'n', generation: 2, ...metadata },
  ...rest,
});
const rollout = (rest, metadata) => object('argoproj.io/v1alpha1', 'Rollout', rest, metadata);
const applied = (manifest, live, others = []) => {
  keepForeignFields(manifest, live, { stack: {}, model: new ObjectIndex(others) }, () => {});
  return manifest;
};

test("a Service keeps its Rollout's hash, for as long as a Rollout names it", () => {
  const service = (more) => object('v1', 'Service', { spec: { selector: { app: 'web', ...more } } });
  const live = service({ 'rollouts-pod-template-hash': 'abc' });
  expect(applied(service(), live, [rollout({ spec: { strategy: { blueGreen: { activeService: 'web' } } } })])).toEqual(
    live,
  );
  expect(applied(service(), live, [rollout({})])).toEqual(service());
});

test("an account gets git's pull Secrets, and keeps OpenShift's", () => {
  const account = (...names) => object('v1', 'ServiceAccount', { imagePullSecrets: names.map((name) => ({ name })) });
  expect(applied(account('new'), account('old', 'web-dockercfg-x7k2p'))).toEqual(account('new', 'web-dockercfg-x7k2p'));
});

test.each([
  ['4', 'progressing'],
  ['5', 'healthy'],
])("a Rollout that has seen generation %s of its Deployment's 5 is %s", (workloadObservedGeneration, state) => {
  const status = { observedGeneration: '2', phase: 'Healthy', workloadObservedGeneration };
  expect(healthOf(rollout({ status }, { annotations: { 'rollout.argoproj.io/workload-generation': '5' } })).state).toBe(
    state,
  );
});

test.each([
  ['1-9f2c', 'progressing'],
  ['2-9f2c', 'healthy'],
])('an ExternalSecret that is Ready at %s, of generation 2, is %s', (syncedResourceVersion, state) => {
  const status = { syncedResourceVersion, conditions: [{ type: 'Ready', status: 'True' }] };
  expect(healthOf(object('external-secrets.io/v1', 'ExternalSecret', { status })).state).toBe(state);
});

test('a ScaledObject makes the autoscaler that it names', () => {
  const scaled = object('keda.sh/v1alpha1', 'ScaledObject', {
    spec: { advanced: { horizontalPodAutoscalerConfig: { name: 'own' } } },
  });
  const target = { type: 'HorizontalPodAutoscaler.autoscaling', namespace: 'n', name: 'own' };
  expect(new ObjectIndex([scaled]).providersOf(target)).toEqual([scaled]);
});
