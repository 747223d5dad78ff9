import { idFor, idOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';

const SCALERS = new Set(['HorizontalPodAutoscaler', 'ScaledObject']);

/** The other objects of a stage, as a workload needs to know them. */
export class Neighbours {
  readonly #data = new Map<string, Manifest>();
  readonly #scaled = new Set<string>();

  constructor(manifests: Iterable<Manifest>) {
    for (const manifest of manifests) {
      if (manifest.kind === 'ConfigMap' || manifest.kind === 'Secret') this.#data.set(idOf(manifest), manifest);
      else if (SCALERS.has(manifest.kind)) {
        const { kind = 'Deployment', name } = manifest.spec?.scaleTargetRef ?? {};
        this.#scaled.add(idFor(kind, manifest.metadata.namespace, name));
      }
    }
  }

  /** The ConfigMap or Secret of this name, if the stage defines it. */
  data(kind: string, namespace: string | undefined, name: string): Manifest | undefined {
    return this.#data.get(idFor(kind, namespace, name));
  }

  isAutoscaled({ kind, metadata }: Manifest): boolean {
    return this.#scaled.has(idFor(kind, metadata.namespace, metadata.name ?? ''));
  }
}
