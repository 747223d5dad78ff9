import { isPlainMap, mapsIn } from '../base/data';
import { LAST_APPLIED, nameOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { podsOf } from '../kinds/pods';
import { ObjectIndex } from '../model/object-index';
import { OUTSIDE_STAGES } from '../model/stage-kinds';

const METADATA = `uid resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds
  managedFields selfLink`.split(/\s+/);
const ANNOTATIONS = `deployment.kubernetes.io/revision deprecated.daemonset.template.generation
  pv.kubernetes.io/bind-completed pv.kubernetes.io/bound-by-controller volume.kubernetes.io/selected-node
  volume.kubernetes.io/storage-provisioner volume.beta.kubernetes.io/storage-provisioner batch.kubernetes.io/job-tracking
  autoscaling.alpha.kubernetes.io/conditions autoscaling.alpha.kubernetes.io/current-metrics
  argocd.argoproj.io/tracking-id openshift.io/host.generated openshift.io/image.dockerRepositoryCheck
  openshift.io/sa.scc.mcs openshift.io/sa.scc.supplemental-groups openshift.io/sa.scc.uid-range
  openshift.io/internal-registry-pull-secret-ref`.split(/\s+/);
const FINALIZERS = /^kubernetes\.io\/pvc?-protection$|^service\.kubernetes\.io\/load-balancer-cleanup$/;
const JOB_LABELS = ['controller-uid', 'job-name'].flatMap((label) => [label, `batch.kubernetes.io/${label}`]);

/** Whether the object was read from a cluster. */
export function isLive({ metadata }: Manifest): boolean {
  const { uid, resourceVersion, creationTimestamp } = metadata as Record<string, unknown>;
  return Boolean(uid ?? resourceVersion ?? creationTimestamp);
}

/**
 * Takes the fields that the server owns out of an object, and returns their names. Its defaults stay, so
 * code from an export is longer than code from the original files.
 */
export function removeServerFields(manifest: Manifest, isAutoscaled = false): string[] {
  const removed: string[] = [];
  const remove = (map: unknown, ...keys: string[]): void => {
    if (!isPlainMap(map)) return;
    for (const key of keys.filter((key) => Object.hasOwn(map, key))) {
      delete map[key];
      removed.push(key);
    }
  };
  /** Removes entries of a map or items of a list, and the field too if that empties it. */
  const removeFrom = (parent: unknown, field: string, unwanted: readonly string[] | RegExp): void => {
    const value = isPlainMap(parent) ? parent[field] : undefined;
    if (!isPlainMap(parent) || !value || Object.keys(value).length === 0) return;
    if (!(unwanted instanceof RegExp)) remove(value, ...unwanted);
    else if (Array.isArray(value)) {
      parent[field] = value.filter((item) => !unwanted.test(item?.name ?? item));
      if ((parent[field] as unknown[]).length < value.length) removed.push(field);
    }
    if (Object.keys(parent[field] as object).length === 0) delete parent[field];
  };

  const { metadata, spec } = manifest;
  const type = typeOf(manifest);
  if (isLive(manifest)) {
    // A field that the user applied stays, although the server could have filled it in.
    const applied = lastAppliedSpec(manifest);
    const unapplied = (...keys: string[]): string[] => keys.filter((key) => applied[key] === undefined);
    // Where the owner applied a count too, leaving it out now would scale the workload to one pod.
    if (isAutoscaled && metadata.annotations?.[LAST_APPLIED]) remove(spec, ...unapplied('replicas'));
    if (type === 'Service') {
      if (spec?.clusterIP !== 'None') remove(spec, ...unapplied('clusterIP'));
      remove(spec, ...unapplied('clusterIPs', 'ipFamilies', 'healthCheckNodePort'));
    } else if (type === 'PersistentVolumeClaim') {
      if (metadata.annotations?.['pv.kubernetes.io/bound-by-controller']) remove(spec, ...unapplied('volumeName'));
    } else if (type === 'PersistentVolume') {
      remove(spec?.claimRef, 'uid', 'resourceVersion');
    } else if (type === 'Job.batch' && spec && !spec.manualSelector) {
      remove(spec, 'selector');
      removeFrom(metadata, 'labels', JOB_LABELS);
      removeFrom(spec.template?.metadata, 'labels', JOB_LABELS);
    } else if (type === 'Namespace') {
      removeFrom(metadata, 'labels', ['kubernetes.io/metadata.name']);
      removeFrom(manifest, 'spec', ['finalizers']);
    } else if (type === 'ServiceAccount') {
      for (const field of ['secrets', 'imagePullSecrets'])
        removeFrom(manifest, field, /-(token|dockercfg)-[a-z0-9]{5}$/);
    } else if (type === 'ImageStream.image.openshift.io') {
      for (const tag of mapsIn(spec?.tags)) remove(tag, 'generation');
    } else if (manifest.aggregationRule) {
      remove(manifest, 'rules');
    }
    removeFrom(metadata, 'annotations', ANNOTATIONS);
    removeFrom(metadata, 'finalizers', FINALIZERS);
  }
  // kubectl's generators and many operators' builds write these into files too.
  remove(manifest, 'status');
  remove(metadata, ...METADATA);
  removeFrom(metadata, 'annotations', [LAST_APPLIED]);
  const claims = type === 'StatefulSet.apps' ? mapsIn<Manifest>(spec?.volumeClaimTemplates) : [];
  for (const claim of claims) remove(claim, 'status');
  const pods = podsOf(manifest, OUTSIDE_STAGES)?.path.reduce((parent, field) => parent[field], manifest);
  for (const template of [pods, type === 'CronJob.batch' && spec?.jobTemplate, ...claims]) {
    if (template === manifest) continue;
    removeFrom(template, 'metadata', ['creationTimestamp']);
    if (isPlainMap(template) && !hasEntries(template.metadata) && removed.includes('uid')) delete template.metadata;
  }
  return removed;
}

function hasEntries(value: unknown): boolean {
  return isPlainMap(value) && Object.keys(value).length > 0;
}

function lastAppliedSpec({ metadata }: Manifest): Record<string, unknown> {
  try {
    return JSON.parse(metadata.annotations?.[LAST_APPLIED] ?? '{}').spec ?? {};
  } catch {
    return {};
  }
}

const RECORDS = new Set(['Event', 'Event.events.k8s.io', 'PodMetrics.metrics.k8s.io', 'Lease.coordination.k8s.io']);
const BUILT_IN = new Set(['ConfigMap/kube-root-ca.crt', 'ConfigMap/openshift-service-ca.crt']);

/** Why an exported object is the cluster's work and not its owner's, if it is. */
export function whyClusterMade(manifest: Manifest, exported: ObjectIndex): string | undefined {
  if (!isLive(manifest)) return undefined;
  const { metadata } = manifest;
  const [owner] = mapsIn(metadata.ownerReferences);
  if (owner) return `its ${owner.kind} makes it`;
  const [type, name] = [typeOf(manifest), nameOf(manifest)];
  const id = `${metadata.namespace}/${name}`;
  const untouched = !metadata.annotations && !metadata.labels && Object.keys(manifest).length === 3;
  const made =
    RECORDS.has(type) ||
    BUILT_IN.has(`${type}/${name}`) ||
    (type === 'Endpoints' && exported.find('Service', metadata.namespace, name)?.spec?.selector) ||
    (type === 'ServiceAccount' && name === 'default' && untouched) ||
    (id === 'default/kubernetes' && ['Service', 'Endpoints', 'EndpointSlice'].includes(manifest.kind));
  return made ? 'the cluster makes it' : undefined;
}
