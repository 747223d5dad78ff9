import { mapsIn } from '../base/data';
import { idFor } from '../k8s/manifest';
import { accountNameOf, containersOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { podsOf } from '../kinds/pods';
import type { ObjectIndex } from './object-index';

const PLURALS = { Secret: 'secrets', ConfigMap: 'configmaps' };

/** The bindings that give rights to a workload's pods. */
export function bindingsOf(workload: Manifest, index: ObjectIndex): readonly Manifest[] {
  const account = accountNameOf(podsOf(workload, index)!.spec);
  return index.bindings.get(idFor('ServiceAccount', workload.metadata.namespace, account)) ?? [];
}

/**
 * The ids of the Secrets and ConfigMaps that pods probably create, as a chart's hook does a webhook's certificate. Such a
 * pod may create the kind, and has the name in its arguments, its variables or its role.
 */
export function madeByPods(index: ObjectIndex): Set<string> {
  const ids = new Set<string>();
  for (const { manifest, pods } of index.workloads) {
    for (const binding of bindingsOf(manifest, index)) {
      const rules = mapsIn<Manifest>(index.roleOf(binding)?.rules);
      for (const [kind, plural] of Object.entries(PLURALS)) {
        const own = rules.filter(({ resources }) => covers(resources, plural));
        if (!own.some(({ verbs }) => covers(verbs, 'create'))) continue;
        const texts = containersOf(pods.spec).flatMap(({ command, args, env }) => [
          command,
          args,
          mapsIn(env).map(({ value }) => value),
        ]);
        const words = [...texts, ...own.map(({ resourceNames }) => resourceNames)].flat().join(' ');
        const namespace = binding.metadata.namespace ?? manifest.metadata.namespace;
        for (const name of words.match(/[a-z\d][a-z\d.-]*/g) ?? []) ids.add(idFor(kind, namespace, name));
      }
    }
  }
  return ids;
}

const covers = (list: unknown, word: string): boolean => [list].flat().some((item) => item === word || item === '*');
