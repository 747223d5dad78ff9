import type { Construct } from 'constructs';
import { canonicalJson, hashOf } from '../base/data';
import type { ContainerProps, Mount, VolumeSource } from '../core/container-props';
import { problem } from '../core/problems';
import { copy } from '../core/values';
import type { WorkloadProps } from '../core/workload-props';
import { fitName, slugOf } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { checkRefKeys, isObjectRef, nameOfRef } from './component';
import { DATA_KINDS, KEY_REF_KEYS, isKeyRef } from './env';

type Source = Omit<k8s.Volume, 'name'>;

/** A pod's volumes, gathered from its containers' mounts. */
export class Volumes {
  /** Whether a mounted claim can be attached to only one node. */
  hasSingleWriter = false;
  readonly #scope: Construct;
  /** By name. Two mounts with the same `identity` share the volume. */
  readonly #volumes = new Map<string, { source?: Source; identity: string }>();

  /** `reserved` are the names of volumes that the pod gets in another way. */
  constructor(scope: Construct, named: WorkloadProps['volumes'], reserved: readonly string[]) {
    this.#scope = scope;
    for (const name of reserved) this.#volumes.set(name, { identity: '' });
    for (const [name, from] of Object.entries(named ?? {})) {
      if (from) this.#add(this.#sourceOf(from, `volumes.${name}`), name);
    }
  }

  list(): k8s.Volume[] {
    return [...this.#volumes].flatMap(([name, { source }]) => (source ? { name, ...source } : []));
  }

  mountsOf(mounts: ContainerProps['mounts']): k8s.VolumeMount[] {
    return Object.entries(mounts ?? {}).flatMap(([mountPath, mount]) => {
      if (mount === null || mount === undefined) return [];
      const { from, name, mode, ...options }: Mount =
        typeof mount === 'object' && 'from' in mount ? mount : { from: mount };
      const prop = `mounts['${mountPath}']`;
      if (typeof from === 'string') {
        if (mode !== undefined) problem(this.#scope, `${prop} names a volume, so its mode belongs on that; remove it`);
        return { name: from, mountPath, ...options };
      }
      if (!from) {
        problem(this.#scope, `${prop} has nothing to mount; give it a "from"`);
        return [];
      }
      const source = this.#withMode(this.#sourceOf(from, prop), mode, prop);
      const ref = isKeyRef(from) ? from.source : isObjectRef(from) ? from : undefined;
      const volume = name === undefined ? this.#addUnnamed(source, ref?.name, mountPath) : this.#add(source, name);
      return { name: volume, mountPath, ...(isKeyRef(from) && { subPath: from.key }), ...copy(options) };
    });
  }

  #sourceOf(from: VolumeSource, prop: string): Source {
    if (isKeyRef(from)) checkRefKeys(this.#scope, from, prop, KEY_REF_KEYS);
    const ref = isKeyRef(from) ? from.source : from;
    if (!isObjectRef(ref)) return ref;
    const name = nameOfRef(this.#scope, ref, [...DATA_KINDS, 'PersistentVolumeClaim'], prop);
    const optional = isKeyRef(from) ? from.optional : undefined;
    if (ref.kind === 'ConfigMap') return { configMap: { name, optional } };
    if (ref.kind === 'Secret') return { secret: { secretName: name, optional } };
    const { accessModes } = ref as { accessModes?: readonly string[] };
    if (accessModes?.every((mode) => mode.startsWith('ReadWriteOnce'))) this.hasSingleWriter = true;
    return { persistentVolumeClaim: { claimName: name } };
  }

  #withMode(source: Source, mode: string | undefined, prop: string): Source {
    if (mode === undefined) return source;
    const field = (['configMap', 'secret', 'projected', 'downwardAPI'] as const).find((key) => source[key]);
    if (typeof mode !== 'string' || !/^0?[0-7]{3}$/.test(mode)) {
      problem(this.#scope, `${prop} has the mode ${JSON.stringify(mode)}; write it in octal and as text, like '0440'`);
    } else if (!field) {
      problem(this.#scope, `${prop} has a mode, which only a ConfigMap's or Secret's files take; use fsGroup instead`);
    } else return { ...source, [field]: { ...source[field], defaultMode: parseInt(mode, 8) } };
    return source;
  }

  #add(source: Source, name: string): string {
    const identity = canonicalJson(source);
    const known = this.#volumes.get(name);
    if (!known) this.#volumes.set(name, { source, identity });
    else if (!known.source || canonicalJson(known.source) !== identity) {
      problem(this.#scope, `two different volumes are named "${name}"; give one of them another name`);
    }
    return name;
  }

  /** Mounts of one object share a volume. Other sources, such as `emptyDir`, share one only on the same path. */
  #addUnnamed(source: Source, objectName: string | undefined, mountPath: string): string {
    const claim = source.persistentVolumeClaim?.claimName;
    const identity = canonicalJson(
      (objectName ?? claim) ? source : [source.emptyDir ? { emptyDir: {} } : source, mountPath],
    );
    for (const [name, volume] of this.#volumes) {
      if (volume.identity !== identity) continue;
      if (source.emptyDir) volume.source = this.#sharedFolder(volume.source!, source, mountPath);
      return name;
    }
    let name = fitName(slugOf(objectName ?? claim ?? mountPath) || 'root');
    const known = this.#volumes.get(name);
    if (known && known.identity !== identity) name = fitName(`${name}-${hashOf(identity, 6)}`);
    this.#volumes.set(name, { source, identity });
    return name;
  }

  /** What either container says of a shared `emptyDir` holds for both. */
  #sharedFolder(first: Source, second: Source, mountPath: string): Source {
    const [known, given] = [copy(first.emptyDir, true), copy(second.emptyDir, true)];
    const emptyDir = { ...known, ...given };
    if (canonicalJson(emptyDir) !== canonicalJson({ ...given, ...known })) {
      const fix = `set it in one, or give each its own folder with { from: { emptyDir: … }, name: '…' }`;
      problem(this.#scope, `containers share the emptyDir on ${mountPath}, but give it different settings; ${fix}`);
    }
    return { emptyDir };
  }
}
