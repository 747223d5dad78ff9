import { parseQuantity } from '../../k8s/quantity';
import type { PersistentVolumeClaimSpec, PersistentVolumeSpec, Quantity, TypedObjectReference } from '../../k8s/types';
import { type Problem, type RuleContext, errorCheck, keepOne, show } from './walk/rule';

const NOT_SOURCES = new Set(
  (
    'accessModes capacity claimRef mountOptions nodeAffinity persistentVolumeReclaimPolicy storageClassName ' +
    'volumeAttributesClassName volumeMode'
  ).split(' '),
);

function accessModes(modes: readonly string[] | undefined): Problem {
  if (!modes?.length) return 'is required; write one such as ["ReadWriteOnce"]';
  const isMixed = modes.includes('ReadWriteOncePod') && new Set(modes).size > 1;
  return isMixed && 'has ReadWriteOncePod beside another mode; keep one';
}

function size(amount: Quantity | undefined): Problem {
  if (amount == null) return 'is required; write a size such as "1Gi"';
  return parseQuantity(amount) === 0 && `is ${show(amount)}; write more than 0`;
}

function claim(spec: PersistentVolumeClaimSpec, at: RuleContext): void {
  at.report(accessModes(spec.accessModes), 'accessModes');
  at.report(size(spec.resources?.requests?.storage), 'resources', 'requests', 'storage');
}

function persistentVolume(spec: PersistentVolumeSpec, at: RuleContext): Problem {
  at.report(accessModes(spec.accessModes), 'accessModes');
  at.report(size(spec.capacity?.storage), 'capacity', 'storage');
  at.report(spec.local && !spec.nodeAffinity?.required && 'is required for a local volume; add it', 'nodeAffinity');
  const sources = Object.entries(spec).flatMap(([field, value]) => (NOT_SOURCES.has(field) || !value ? [] : field));
  if (sources.length === 0) return 'needs a source, such as csi, nfs or hostPath';
  return keepOne(sources);
}

/** Refuses a claim or PersistentVolume without a size, an access mode or a source. */
export const storage = errorCheck('storage', {
  PersistentVolumeClaimSpec: claim,
  PersistentVolumeSpec: persistentVolume,
  'PersistentVolumeClaimSpec.dataSourceRef': ({ apiGroup, kind }: TypedObjectReference, at) =>
    at.report(!apiGroup && kind !== 'PersistentVolumeClaim' && `is required for a ${kind}; add it`, 'apiGroup'),
});
