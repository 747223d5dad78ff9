import type { KubeObject } from '../k8s/kube-object';
import { typeOf } from '../k8s/manifest';
import { parseQuantity } from '../k8s/quantity';
import type { Manifest } from '../k8s/types';
import type { Kind } from './kind';
import { RECREATE, type UpdateRule, anyOf, immutable, inSpec, isWithin } from './updates';

const storageOf = (claim: Manifest): unknown => claim.spec?.resources?.requests?.storage;

const NEW_CLAIM = (): string => 'undo it, or add a claim under a new name and copy the data over';

const SHRINKING: UpdateRule = ({ before, after }) => {
  if (!(parseQuantity(storageOf(after))! < parseQuantity(storageOf(before))!)) return undefined;
  return { message: `a claim cannot shrink from ${storageOf(before)} to ${storageOf(after)}`, fix: NEW_CLAIM() };
};

export const STORAGE: Kind[] = [
  {
    type: 'PersistentVolumeClaim',
    passive: true,
    bindsOnUse: true,
    holdsData: true,
    deletedWith: () => 'its data',
    updateRules: [
      SHRINKING,
      immutable(['spec'], NEW_CLAIM, ({ path }) =>
        anyOf(path, inSpec('resources.requests.storage', 'volumeAttributesClassName')),
      ),
    ],
    updateNotes: ({ before, after }) => [
      parseQuantity(storageOf(after))! > parseQuantity(storageOf(before))! &&
        'can grow only if it is bound and its storage class allows expansion',
    ],
    replaceFix: ({ spec }) => (spec?.volumeName ? undefined : 'remove Replace=true'),
  },
  {
    type: 'PersistentVolume',
    scope: 'cluster',
    holdsData: true,
    updateRules: [
      immutable(['spec'], RECREATE, ({ path }, { before }) => {
        if (isWithin(path, 'spec.nodeAffinity')) return !before.spec?.nodeAffinity;
        const mutable = inSpec('capacity', 'accessModes', 'claimRef', 'storageClassName', 'mountOptions');
        return anyOf(path, [...mutable, ...inSpec('persistentVolumeReclaimPolicy', 'volumeAttributesClassName')]);
      }),
    ],
  },
  {
    type: 'StorageClass.storage.k8s.io',
    scope: 'cluster',
    updateRules: [immutable(['provisioner', 'parameters', 'reclaimPolicy', 'volumeBindingMode'])],
  },
];

export const isStorage = (object: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean =>
  ['PersistentVolumeClaim', 'PersistentVolume'].includes(typeOf(object));
