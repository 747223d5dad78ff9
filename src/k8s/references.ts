import { mapsIn } from './data';
import { containersOf } from './pods';
import type { PodSpec, Volume } from './types';

/** An object in the pod's namespace that the pod names. */
export interface PodReference {
  readonly kind: 'ConfigMap' | 'Secret' | 'ServiceAccount' | 'PersistentVolumeClaim';
  readonly name: string;
  /** The keys that the pod reads. Without them, it reads all. */
  readonly keys?: readonly string[];
  readonly optional?: boolean;
  readonly use: 'env' | 'volume' | 'pull' | 'account';
}

export function referencesOf(spec: PodSpec): PodReference[] {
  const found: PodReference[] = [];
  const add = (
    kind: PodReference['kind'],
    use: PodReference['use'],
    ref: { name?: string; optional?: boolean } | undefined,
    keys?: string[],
  ): void => {
    if (typeof ref?.name === 'string') found.push({ kind, name: ref.name, keys, optional: ref.optional, use });
  };

  add('ServiceAccount', 'account', { name: spec.serviceAccountName ?? spec.serviceAccount });
  for (const secret of mapsIn(spec.imagePullSecrets)) add('Secret', 'pull', secret);
  for (const container of containersOf(spec)) {
    for (const { valueFrom } of mapsIn(container.env)) {
      if (valueFrom?.configMapKeyRef)
        add('ConfigMap', 'env', valueFrom.configMapKeyRef, [valueFrom.configMapKeyRef.key]);
      if (valueFrom?.secretKeyRef) add('Secret', 'env', valueFrom.secretKeyRef, [valueFrom.secretKeyRef.key]);
    }
    for (const source of mapsIn(container.envFrom)) {
      add('ConfigMap', 'env', source.configMapRef);
      add('Secret', 'env', source.secretRef);
    }
  }
  for (const volume of mapsIn(spec.volumes)) {
    const { configMap, secret, persistentVolumeClaim: claim } = volume;
    if (configMap) add('ConfigMap', 'volume', configMap, keysOf(configMap.items) ?? mountedKeys(spec, volume));
    if (secret) {
      const ref = { name: secret.secretName, optional: secret.optional };
      add('Secret', 'volume', ref, keysOf(secret.items) ?? mountedKeys(spec, volume));
    }
    if (claim) add('PersistentVolumeClaim', 'volume', { name: claim.claimName });
    for (const source of mapsIn(volume.projected?.sources)) {
      add('ConfigMap', 'volume', source.configMap, keysOf(source.configMap?.items));
      add('Secret', 'volume', source.secret, keysOf(source.secret?.items));
    }
  }
  return found;
}

function keysOf(items: { key: string }[] | undefined): string[] | undefined {
  return items?.length ? mapsIn(items).map(({ key }) => key) : undefined;
}

/** The files of a volume that containers see, where every mount of it is of a single file. */
function mountedKeys(spec: PodSpec, volume: Volume): string[] | undefined {
  const keys = containersOf(spec)
    .flatMap((container) => mapsIn(container.volumeMounts))
    .filter((mount) => mount.name === volume.name)
    .map(({ subPath }) => (typeof subPath === 'string' ? subPath.replace(/^\.(?:\/+|$)/, '') : undefined));
  return keys.length > 0 && keys.every((key): key is string => !!key) ? keys : undefined;
}
