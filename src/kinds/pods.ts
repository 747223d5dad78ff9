import { isPlainMap, mapsIn } from '../base/data';
import { typeOf, valueAt } from '../k8s/manifest';
import { containersOf } from '../k8s/pods';
import type { Manifest, ObjectMeta, PodSpec, Volume } from '../k8s/types';
import { builtInKind } from './index';
import type { Kinds, Need } from './kind';

/** The pods that an object makes. */
export interface Pods {
  readonly metadata?: ObjectMeta;
  readonly spec: PodSpec;
  /** The fields that lead from the object to the pod template; none for a Pod. */
  readonly path: readonly string[];
}

/** The pod template of a workload of any kind. Its `metadata` and `spec` are the object's own, not copies. */
export function podsOf(manifest: Manifest, kinds: Kinds): Pods | undefined {
  const path = kinds.kindOf(manifest).template;
  if (!path) return undefined;
  let template: Manifest | undefined = manifest;
  for (const field of path) template = template?.[field];
  const spec: PodSpec | undefined = template?.spec;
  return spec && isPlainMap(spec as unknown) ? { metadata: template?.metadata, spec, path } : undefined;
}

/** Puts an annotation on a workload's pods. */
export function annotatePods(workload: Manifest, kinds: Kinds, key: string, value: string): void {
  const metadata = (valueAt(workload, podsOf(workload, kinds)!.path).metadata ??= {});
  metadata.annotations = { ...metadata.annotations, [key]: value };
}

/** Whether the object's pods run to completion. */
export function isBatch(manifest: Manifest): boolean {
  const { runs } = builtInKind(manifest);
  return runs === 'once' || runs === 'scheduled';
}

/** Whether the object runs once, to an end. */
export function runsOnce(manifest: Manifest): boolean {
  if (typeOf(manifest) === 'Pod') return (manifest.spec?.restartPolicy ?? 'Always') !== 'Always';
  return builtInKind(manifest).runs === 'once';
}

/** The names and numbers of the ports that a workload declares. */
export function portsOf(workload: Manifest, kinds: Kinds): Set<string | number> {
  const ports = new Set<string | number>();
  for (const container of containersOf(podsOf(workload, kinds)!.spec)) {
    for (const { name, containerPort } of mapsIn(container.ports)) {
      if (name) ports.add(name);
      ports.add(containerPort);
    }
  }
  return ports;
}

/** The objects that a workload's pods name. */
export function podNeedsOf(workload: Manifest, kinds: Kinds): Need[] {
  const spec = podsOf(workload, kinds)?.spec;
  if (!spec) return [];
  const found: Need[] = [];
  const add = (
    kind: string,
    use: Need['use'],
    ref: { name?: string; optional?: boolean } | undefined,
    keys?: string[],
  ): void => {
    if (typeof ref?.name === 'string') found.push({ kind, name: ref.name, keys, optional: ref.optional, use });
  };

  add('ServiceAccount', 'account', { name: spec.serviceAccountName ?? spec.serviceAccount });
  add('PriorityClass', 'class', { name: spec.priorityClassName });
  add('RuntimeClass', 'class', { name: spec.runtimeClassName });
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
    // A claim template replaces the volume of its name.
    const templates = mapsIn<Manifest>(workload.spec?.volumeClaimTemplates);
    if (claim && !templates.some(({ metadata }) => metadata?.name === volume.name))
      add('PersistentVolumeClaim', 'volume', { name: claim.claimName });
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

/** Whether the object's pods are meant to keep running. */
export function keepsRunning(manifest: Manifest, kinds: Kinds): boolean {
  const { runs } = kinds.kindOf(manifest);
  const spec = runs === 'rolled' || runs === 'always' ? podsOf(manifest, kinds)?.spec : undefined;
  return spec !== undefined && (spec.restartPolicy || 'Always') === 'Always';
}

/** Whether the object's old pods serve until its new ones are ready. */
export const surges = (manifest: Manifest, kinds: Kinds): boolean => kinds.kindOf(manifest).surges?.(manifest) === true;

/** Has a pod read one ConfigMap in place of another. */
export function swapConfigMap(spec: PodSpec, from: string, to: string): void {
  const references = [
    ...containersOf(spec).flatMap(({ env, envFrom }) => [
      ...mapsIn(env).map(({ valueFrom }) => valueFrom?.configMapKeyRef),
      ...mapsIn(envFrom).map(({ configMapRef }) => configMapRef),
    ]),
    ...mapsIn(spec.volumes).flatMap((volume) =>
      [volume, ...mapsIn(volume.projected?.sources)].map(({ configMap }) => configMap),
    ),
  ];
  for (const reference of references) if (reference?.name === from) reference.name = to;
}
