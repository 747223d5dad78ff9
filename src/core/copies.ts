// Copies of Configs, so that nothing which a running pod reads changes in place.
import { canAwaitLastWave } from '../argocd/prune-last';
import { addSyncOption, keepOnPrune } from '../argocd/sync-options';
import { COPY_OF, PART } from '../assembly/annotations';
import { firstIdOf } from '../assembly/assembly';
import { cached, compareText, hashOf } from '../base/data';
import { groupBy } from '../base/group-by';
import { hasKey, isFilledLater } from '../k8s/config-data';
import { nameOf } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { podNeedsOf, podsOf, surges, swapConfigMap } from '../kinds/pods';
import { PRUNE_LAST } from '../model/applications';
import { blocksSuccessor } from '../model/fate';
import { SYNC_HOOK, isOrdinary } from '../model/hooks';
import { ObjectIndex } from '../model/object-index';
import { Drafter } from './draft';
import { Stack } from './stack';

/**
 * Has a stack's rolling Deployments and `every-sync` Tasks read copies of their Configs, and returns those. A copy has
 * only the keys that are read, so a change to another key restarts nothing.
 */
export function copyConfigs(
  stack: Stack,
  manifests: readonly Manifest[],
  stage: ObjectIndex,
  drafter: Drafter,
): Manifest[] {
  if (stage.ofType('ConfigMap').length === 0) return [];
  const copies = new Map<string, Manifest | undefined>();
  let pruning: CopyPruning | undefined;
  for (const reader of manifests) {
    const role = drafter.roleOf(reader);
    if (!(role === 'migration' || (role === 'deployment' && surges(reader, stage)))) continue;
    for (const [config, keys] of configsReadBy(reader, stage)) {
      if (drafter.roleOf(config) !== 'config') continue;
      pruning ??= copyPruningOf(stack, new ObjectIndex(manifests, stage.kinds));
      const source = drafter.sources.get(config)!;
      // Two Applications cannot have one object, so each stack has its own copy.
      const guest = Stack._find(source) === stack ? undefined : firstIdOf(stack);
      const variant = keys || guest ? `-${hashOf([keys, guest], 6)}` : '';
      const asHook = role === 'migration' && !pruning.isShared;
      const stem = `${fitName(nameOf(config), 200)}-${asHook ? 'task-' : ''}copy${variant}`;
      const made = cached(copies, `${config.metadata.namespace}/${stem}`, () => {
        const content = contentOf(config, keys);
        const annotations = { [PART]: 'copy', [COPY_OF]: nameOf(config), ...(asHook && SYNC_HOOK) };
        const name = asHook ? stem : `${stem}-${hashOf(content, 10)}`;
        const metadata = { name, namespace: config.metadata.namespace, annotations };
        const manifest = drafter.generate(stack, { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: {} });
        if (!manifest) return undefined;
        // The Config's values have been through the App's transforms already.
        delete manifest.data;
        Object.assign(manifest, content, !asHook && { immutable: true });
        if (!asHook && pruning!.isPruned) addSyncOption(manifest, PRUNE_LAST);
        else if (!asHook) keepOnPrune(manifest);
        drafter.sources.set(manifest, source);
        return manifest;
      });
      if (made) swapConfigMap(podsOf(reader, stage)!.spec, nameOf(config), nameOf(made));
    }
  }
  return [...copies.values()].filter((manifest) => manifest !== undefined);
}

/** Each with the keys that the pods read, unless they read all. One that lacks a key is left for `missing-key`. */
function configsReadBy(workload: Manifest, stage: ObjectIndex): [Manifest, string[] | undefined][] {
  const needs = podNeedsOf(workload, stage).filter(({ kind }) => kind === 'ConfigMap');
  return [...groupBy(needs, ({ name }) => stage.find('ConfigMap', workload.metadata.namespace, name))].flatMap(
    ([config, own]): [Manifest, string[] | undefined][] => {
      if (!config || !isOrdinary(config) || isFilledLater(config)) return [];
      if (own.some(({ keys = [] }) => keys.some((key) => !hasKey(config, key)))) return [];
      const keys = [...new Set(own.flatMap((need) => need.keys ?? []))].sort(compareText);
      return [[config, own.every((need) => need.keys) ? keys : undefined]];
    },
  );
}

function contentOf(config: Manifest, keys: readonly string[] | undefined): object {
  const maps = ['data', 'binaryData'].flatMap((field) => {
    const entries = Object.entries(config[field] ?? {}).filter(([key]) => keys?.includes(key) ?? true);
    return entries.length > 0 ? [[field, Object.fromEntries(entries)]] : [];
  });
  return Object.fromEntries(maps);
}

interface CopyPruning {
  /** Whether a superseded copy is pruned, once the rollout is healthy. Otherwise it stays. */
  readonly isPruned: boolean;
  /**
   * Whether Tasks read the Deployments' copies. Argo CD prunes in the earliest wave of anything that has left git, so a
   * copy in a Task's wave could take an old app or route with it before the Task has passed. A hook does not count.
   */
  readonly isShared: boolean;
}

function copyPruningOf(stack: Stack, index: ObjectIndex): CopyPruning {
  const { prune = true, autoSync = true } = stack._argoCd;
  // Such a sync waits for the last wave, and a changed value is no reason to fail over a CronJob or a lack of
  // metrics, or to wait for a canary.
  const mayDegrade = (manifest: Manifest): boolean => {
    const { runs, scales, operated } = index.kindOf(manifest);
    return (
      runs === 'scheduled' ||
      (runs === 'rolled' && operated === true) ||
      (scales !== undefined && !stack.stage.production)
    );
  };
  const isPruned = prune && autoSync && prunesLast(stack, index) && !index.manifests.some(mayDegrade);
  return { isPruned, isShared: isPruned && !index.manifests.some((manifest) => blocksSuccessor(manifest, index)) };
}

/** Whether what leaves the stack is pruned only once all the rest is healthy. */
export function prunesLast({ _argoCd: options, stage }: Stack, index: ObjectIndex): boolean {
  return stage.app._props.argoCd !== undefined && (options.pruneLast ?? canAwaitLastWave(index, stage.production));
}
