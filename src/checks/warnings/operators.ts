import { mapsIn } from '../../k8s/data';
import { groupOf, idFor, nameOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { secretsMadeBy } from '../../k8s/secret-makers';
import type { StageIndex } from './stage-index';

// Kinds that often bear an app's name and run no pods.
const PODLESS_GROUPS =
  /^[^.]*$|(k8s|openshift|istio|cert-manager|external-secrets|traefik)\.io$|^(keda\.sh|bitnami\.com)$/;
const PODLESS_KINDS = new Set(['ServiceMonitor', 'PodMonitor', 'PrometheusRule', 'Rollout']);

/** What the stage's objects probably make others create: the cluster will have it, and dist/ does not. */
class OperatorOutput {
  readonly #index: StageIndex;
  readonly #owners = new Set<string>();
  readonly #secrets = new Set<string>();

  constructor(index: StageIndex) {
    this.#index = index;
    for (const type of index.types()) {
      for (const manifest of index.ofType(type)) {
        const { namespace } = manifest.metadata;
        for (const name of secretsMadeBy(manifest)) this.#secrets.add(idFor('', namespace, name));
        if (PODLESS_GROUPS.test(groupOf(manifest.apiVersion)) || PODLESS_KINDS.has(manifest.kind)) continue;
        this.#owners.add(idFor('', namespace, nameOf(manifest)));
      }
    }
  }

  /** Operators name what they make after the custom resource, as in `db-app` or `prometheus-k8s`. */
  includes(kind: string, namespace: string | undefined, name: string): boolean {
    if (kind === 'Secret' && this.#secrets.has(idFor('', namespace, name))) return true;
    if (kind === 'PersistentVolumeClaim')
      return this.#isFromTemplate(namespace, name) || this.#isOwned(namespace, name);
    return this.#isOwned(namespace, name);
  }

  /** Whether a selector may be meant for pods that the stage does not describe. */
  maySelect(selecting: Manifest, labels: Record<string, string>): boolean {
    const { namespace } = selecting.metadata;
    const foreign = namespace !== this.#index.stackOf(selecting).namespace;
    if (foreign && this.#index.workloadsIn(namespace).length === 0) return true;
    return Object.values(labels).some((value) => this.#owners.has(idFor('', namespace, value)));
  }

  #isOwned(namespace: string | undefined, name: string): boolean {
    if (this.#owners.size === 0) return false;
    const words = name.split('-');
    return words.some((_, cut) =>
      [words.slice(0, cut + 1), words.slice(cut)].some((part) =>
        this.#owners.has(idFor('', namespace, part.join('-'))),
      ),
    );
  }

  /** A StatefulSet's claims are named `<template>-<set>-<ordinal>`. */
  #isFromTemplate(namespace: string | undefined, name: string): boolean {
    const words = /^(.+)-\d+$/.exec(name)?.[1]?.split('-') ?? [];
    return words.some((_, cut) => {
      const set = this.#index.find('StatefulSet.apps', namespace, words.slice(cut).join('-'));
      const template = words.slice(0, cut).join('-');
      return mapsIn<Manifest>(set?.spec?.volumeClaimTemplates).some(({ metadata }) => metadata?.name === template);
    });
  }
}

const known = new WeakMap<StageIndex, OperatorOutput>();

/** Built on first use: only a reference that leads nowhere asks for it. */
export function operatorOutputOf(index: StageIndex): OperatorOutput {
  let output = known.get(index);
  if (!output) known.set(index, (output = new OperatorOutput(index)));
  return output;
}
