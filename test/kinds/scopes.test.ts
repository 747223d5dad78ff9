import { typeOf } from '../../src/k8s/manifest';
import { knownKinds } from '../../src/k8s/schema';
import { isClusterScoped } from '../../src/kinds';
import { isOpenShiftType } from '../../src/kinds/openshift';

test('each kind with a schema has the scope that the API server gives it', () => {
  expect(knownKinds().length).toBeGreaterThan(60);
  expect(knownKinds().filter((kind) => isClusterScoped(typeOf(kind)) !== kind.clusterScoped)).toEqual([]);
});

test('a custom kind is cluster-wide only if it is known to be', () => {
  expect(isClusterScoped('ClusterIssuer.cert-manager.io')).toBe(true);
  expect(isClusterScoped('OAuth.config.openshift.io')).toBe(true);
  expect(isClusterScoped('Cluster.postgresql.cnpg.io')).toBe(false);
  expect(isClusterScoped('Namespace.example.com')).toBe(false);
});

test("OpenShift's own kinds are told from namesakes, and from kinds that an operator brings", () => {
  expect(isOpenShiftType('Route.route.openshift.io')).toBe(true);
  expect(isOpenShiftType('Route.serving.knative.dev')).toBe(false);
  expect(isOpenShiftType('ClusterDeployment.hive.openshift.io')).toBe(false);
});
