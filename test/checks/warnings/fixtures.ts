import { ERROR_CHECKS } from '../../../src/checks/errors';
import { runChecks, sentenceOf } from '../../../src/checks/run';
import { titleOf, typeOf } from '../../../src/k8s/manifest';
import type { Manifest } from '../../../src/k8s/types';
import { isClusterScoped } from '../../../src/kinds';

type Fields = Partial<Manifest>;

const VERSIONS = {
  'apps/v1': 'Deployment StatefulSet DaemonSet',
  'batch/v1': 'Job CronJob',
  'autoscaling/v2': 'HorizontalPodAutoscaler',
  'policy/v1': 'PodDisruptionBudget',
  'networking.k8s.io/v1': 'Ingress NetworkPolicy',
  'gateway.networking.k8s.io/v1': 'HTTPRoute Gateway ReferenceGrant',
  'external-secrets.io/v1': 'ExternalSecret',
  'bitnami.com/v1alpha1': 'SealedSecret',
  'postgresql.cnpg.io/v1': 'Cluster',
  'cert-manager.io/v1': 'Certificate',
  'scheduling.k8s.io/v1': 'PriorityClass',
  'node.k8s.io/v1': 'RuntimeClass',
  'discovery.k8s.io/v1': 'EndpointSlice',
  'coordination.k8s.io/v1': 'Lease',
  'apiregistration.k8s.io/v1': 'APIService',
  'keda.sh/v1alpha1': 'ScaledObject',
  'storage.k8s.io/v1': 'StorageClass',
  'rbac.authorization.k8s.io/v1': 'Role RoleBinding ClusterRole ClusterRoleBinding',
  'route.openshift.io/v1': 'Route',
  'image.openshift.io/v1': 'ImageStream',
  'build.openshift.io/v1': 'BuildConfig',
  'argoproj.io/v1alpha1': 'Application',
  'monitoring.coreos.com/v1': 'ServiceMonitor PodMonitor Prometheus',
};

export function object(kind, name, body: Fields = {}) {
  const apiVersion = Object.keys(VERSIONS).find((version) => VERSIONS[version].split(' ').includes(kind)) ?? 'v1';
  return { apiVersion, kind, ...body, metadata: { name, ...body.metadata } };
}

/** A workload whose pods have the label `app: <name>` and one container, `main`. */
export function workload(kind, name, { container = {}, pod = {}, labels = { app: name }, ...spec }: Fields = {}) {
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: 'main', image: 'app:1', ...container }], ...pod },
  };
  if (kind !== 'CronJob') return object(kind, name, { spec: { template, ...spec } });
  return object(kind, name, { spec: { schedule: '0 2 * * *', jobTemplate: { spec: { template } }, ...spec } });
}

export const deployment = (name, props?) => workload('Deployment', name, props);
export const service = (name, spec = {}) =>
  object('Service', name, { spec: { selector: { app: name }, ports: [{ name: 'http', port: 80 }], ...spec } });
export const claim = (name, spec = {}) =>
  object('PersistentVolumeClaim', name, { spec: { accessModes: ['ReadWriteOnce'], ...spec } });
export const mounting = (claimName) => ({ volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] });
export const autoscaler = (name, spec = {}) =>
  object('HorizontalPodAutoscaler', name, {
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name }, maxReplicas: 5, ...spec },
  });

export const annotated = (manifest, annotations) => ({
  ...manifest,
  metadata: { ...manifest.metadata, annotations: { ...manifest.metadata.annotations, ...annotations } },
});
export const inWave = (wave, manifest) => annotated(manifest, { 'argocd.argoproj.io/sync-wave': String(wave) });
export const asHook = (phase, manifest) => annotated(manifest, { 'argocd.argoproj.io/hook': phase });
export const hook = (phase, name, props?) => asHook(phase, workload('Job', name, props));

export const OPENSHIFT = { stage: { platform: 'openshift' } };
export const WITH_ARGO_CD = { application: object('Application', 'shop-dev', { metadata: { namespace: 'argocd' } }) };

export function stackOf(manifests, { existing = [], namespace = 'shop', ...props }: Fields = {}) {
  const placed = manifests.map((manifest) =>
    isClusterScoped(typeOf(manifest)) ? manifest : { ...manifest, metadata: { namespace, ...manifest.metadata } },
  );
  return {
    name: 'shop',
    namespace,
    dependsOn: [],
    dependencies: [],
    existing: new Set(existing),
    ...props,
    manifests: placed,
  };
}

export function stageOf(stacks, props = {}) {
  return { name: 'dev', platform: 'kubernetes', production: false, cluster: {}, stacks, ...props };
}

/** What all warning and sync checks together find, each as `[id] Kind name: message`. */
export function findingsIn(...stages) {
  return runChecks(stages, titleOf)
    .filter(({ check }) => !ERROR_CHECKS.includes(check))
    .map(
      (result) => `[${result.check.id}] ${result.manifest ? titleOf(result.manifest) : 'stage'}: ${sentenceOf(result)}`,
    );
}

export function findings(manifests, { stage = {}, ...stack }: Fields = {}) {
  return findingsIn(stageOf([stackOf(manifests, stack)], stage));
}

/** The cases of one check. A mistake must give one finding, and no other check may report it too. */
export function cases(
  id,
  table: { finds: Record<string, Fields[string][]>; passes: Record<string, Fields[string][]> },
) {
  describe(id, () => {
    test.each(Object.entries(table.finds))('finds %s', (_, [manifests, text, options]) => {
      const found = findings(manifests, options);
      expect(found).toEqual([expect.stringContaining(text)]);
      expect(found[0].split(' ')[0]).toBe(`[${id}]`);
    });
    test.each(Object.entries(table.passes))('passes %s', (_, [manifests, options]) => {
      expect(findings(manifests, options)).toEqual([]);
    });
  });
}
