// A valid use of each field that some supported release lacks or has off.
import { SAMPLES } from './samples';

const edit = (kind, change) => () => {
  const manifest = SAMPLES[kind]();
  if (kind === 'Job') manifest.spec = { completionMode: 'Indexed', completions: 2, template: manifest.spec.template };
  if (kind === 'CronJob') delete manifest.spec.timeZone;
  change(manifest.spec);
  return manifest;
};
const spec = (kind, fields) => edit(kind, (spec) => Object.assign(spec, fields));
const pod = (change) => edit('Deployment', (spec) => change(spec.template.spec, spec.template.spec.containers[0]));
const spread = (fields) => pod((pod) => Object.assign(pod.topologySpreadConstraints[0], fields));
const affinity = (fields) =>
  pod((pod) =>
    Object.assign(
      pod.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].podAffinityTerm,
      fields,
    ),
  );
const projected = (source) => pod((pod) => pod.volumes.push({ name: 'more', projected: { sources: [source] } }));

export const NEWER_FIELDS = {
  timeZone: spec('CronJob', { timeZone: 'Europe/Oslo' }),
  podFailurePolicy: spec('Job', {
    podFailurePolicy: { rules: [{ action: 'FailJob', onExitCodes: { operator: 'In', values: [3] } }] },
  }),
  backoffLimitPerIndex: spec('Job', { backoffLimitPerIndex: 1 }),
  maxFailedIndexes: spec('Job', { backoffLimitPerIndex: 1, maxFailedIndexes: 1 }),
  podReplacementPolicy: spec('Job', { podReplacementPolicy: 'Failed' }),
  successPolicy: spec('Job', { successPolicy: { rules: [{ succeededCount: 1 }] } }),
  managedBy: spec('Job', { managedBy: 'example.com/queue' }),
  ordinals: spec('StatefulSet', { ordinals: { start: 1 } }),
  persistentVolumeClaimRetentionPolicy: spec('StatefulSet', {
    persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' },
  }),
  maxUnavailable: spec('StatefulSet', { updateStrategy: { rollingUpdate: { maxUnavailable: 2 } } }),
  unhealthyPodEvictionPolicy: spec('PodDisruptionBudget', { unhealthyPodEvictionPolicy: 'AlwaysAllow' }),
  trafficDistribution: spec('Service', { trafficDistribution: 'PreferClose' }),
  tolerance: spec('HorizontalPodAutoscaler', { behavior: { scaleUp: { tolerance: '50m' } } }),
  volumeAttributesClassName: spec('PersistentVolumeClaim', { volumeAttributesClassName: 'gold' }),
  'dataSourceRef.namespace': spec('PersistentVolumeClaim', {
    dataSourceRef: { kind: 'PersistentVolumeClaim', name: 'a', namespace: 'b' },
  }),
  nodeAffinityPolicy: spread({ nodeAffinityPolicy: 'Ignore' }),
  nodeTaintsPolicy: spread({ nodeTaintsPolicy: 'Honor' }),
  minDomains: spread({ minDomains: 2 }),
  'spread matchLabelKeys': spread({ matchLabelKeys: ['tier'] }),
  'affinity matchLabelKeys': affinity({ matchLabelKeys: ['tier'] }),
  mismatchLabelKeys: affinity({ mismatchLabelKeys: ['tier'] }),
  schedulingGates: pod((pod) => (pod.schedulingGates = [{ name: 'example.com/quota' }])),
  hostUsers: pod((pod) => (pod.hostUsers = false)),
  hostnameOverride: pod((pod) => (pod.hostnameOverride = 'shop')),
  resourceClaims: pod((pod) => (pod.resourceClaims = [{ name: 'gpu', resourceClaimName: 'gpu' }])),
  'pod resources': pod((pod) => (pod.resources = { limits: { cpu: 2 } })),
  appArmorProfile: pod((pod) => (pod.securityContext.appArmorProfile = { type: 'RuntimeDefault' })),
  seLinuxChangePolicy: pod((pod) => (pod.securityContext.seLinuxChangePolicy = 'Recursive')),
  supplementalGroupsPolicy: pod((pod) => (pod.securityContext.supplementalGroupsPolicy = 'Strict')),
  'sidecar restartPolicy': pod((pod) => (pod.initContainers[0].restartPolicy = 'Always')),
  'image volume': pod((pod) => pod.volumes.push({ name: 'model', image: { reference: 'model:1' } })),
  clusterTrustBundle: projected({ clusterTrustBundle: { name: 'roots', path: 'ca.pem' } }),
  podCertificate: projected({
    podCertificate: { signerName: 'example.com/a', keyType: 'ED25519', credentialBundlePath: 'a.pem' },
  }),
  'container restartPolicy': pod((_, container) => (container.restartPolicy = 'Never')),
  sleep: pod((_, container) => (container.lifecycle.preStop = { sleep: { seconds: 5 } })),
  stopSignal: pod((_, container) => (container.lifecycle.stopSignal = 'SIGQUIT')),
  resizePolicy: pod(
    (_, container) => (container.resizePolicy = [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }]),
  ),
  recursiveReadOnly: pod((_, container) => (container.volumeMounts[1].recursiveReadOnly = 'Enabled')),
  fileKeyRef: pod((_, container) =>
    container.env.push({ name: 'A', valueFrom: { fileKeyRef: { volumeName: 'tmp', path: 'a.env', key: 'A' } } }),
  ),
};
