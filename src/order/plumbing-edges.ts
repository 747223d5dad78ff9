import { AWAITED_KINDS, isSyncSupport, isRecord, partOf } from '../assembly/annotations';
import { listOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { CRD } from '../kinds/extensions';
import { isHook, phasesOf } from '../model/hooks';
import { ObjectIndex } from '../model/object-index';
import { serversOf, webhooksIn } from '../model/webhooks';
import { awaitedAmong, bindsOnUse, goesFirst, withPart } from './awaited';
import type { Edge } from './edge';

/** The hooks that wait for other stacks come first, and the digest that tells those stacks comes last. */
export function plumbingEdges(index: ObjectIndex, needs: readonly Edge[]): Edge[] {
  const inSync = index.manifests.filter((manifest) => phasesOf(manifest).includes('Sync'));
  /** All but the hooks, what their pods need, and what other stacks' hooks read. */
  const allAfter = (hooks: Manifest[]): Manifest[] => {
    const first = new Set([
      ...hooks,
      ...needs.flatMap(({ from, to }) => (from.some((user) => hooks.includes(user)) ? to : [])),
    ]);
    return hooks.length === 0 ? [] : inSync.filter((manifest) => !first.has(manifest) && !goesFirst(manifest, index));
  };
  const [stackWaits, crdWaits] = [withPart(index, 'stack-wait'), withPart(index, 'crd-wait')];
  const edges: Edge[] = [{ from: allAfter(stackWaits), to: stackWaits, kind: 'ready', reason: 'Stack.dependsOn' }];

  // These hooks count on retries, and Argo CD wastes a retry whose first wave holds a hook: see `startsWithHook`.
  for (const hook of [...stackWaits, ...crdWaits]) {
    const accounts = index.needsOf(hook).flatMap((need) => (need.use === 'account' ? index.providersOf(need) : []));
    edges.push({ from: [hook], to: accounts, kind: 'ready', reason: 'runs as' });
  }

  for (const hook of crdWaits) {
    const types = listOf(hook, AWAITED_KINDS);
    // Another stack may be waiting for this one's CRDs and webhooks in turn, so those must not be held back.
    const offers = [...index.ofType(CRD), ...webhooksIn(index).flatMap(({ service }) => serversOf(service, index))];
    for (const offer of new Set(offers))
      edges.push({ from: [hook], to: [offer], kind: 'follows', reason: 'does not hold back', weak: true });
    // A workload beside the hook would be awaited, and a bad image would then block the commit that fixes it. But an
    // operator's own workloads may be what makes its webhook work, so beside offers only Tasks are held back too.
    const rest = allAfter([hook, ...stackWaits]);
    const tasks = offers.length > 0 ? rest.filter((manifest) => partOf(manifest) === 'task') : [];
    edges.push({ from: tasks, to: [hook], kind: 'ready', reason: 'waits for CRDs', weak: true });
    const from = offers.length > 0 ? rest.filter((manifest) => types.includes(typeOf(manifest))) : rest;
    edges.push({ from, to: [hook], kind: 'ready', reason: 'waits for CRDs' });
  }

  for (const digest of withPart(index, 'digest')) {
    if (isHook(digest)) {
      const to = index.manifests.filter((manifest) => manifest !== digest && phasesOf(manifest)[0] === 'PostSync');
      edges.push({ from: [digest], to, kind: 'ready', reason: 'tells later stacks' });
      continue;
    }
    // After the hooks, a failed one leaves the Application OutOfSync. Before them, it would look Synced.
    const hooks = inSync.filter((manifest) => isHook(manifest) && partOf(manifest) && !isRecord(manifest));
    edges.push({ from: [digest], to: hooks, kind: 'ready', reason: 'records the hook' });
    if (digest.data?.content === undefined) continue;
    const content = inSync.filter((manifest) => !isSyncSupport(manifest) && !bindsOnUse(manifest, index));
    edges.push({ from: [digest], to: awaitedAmong(content, index.kinds), kind: 'ready', reason: 'tells later stacks' });
  }
  return edges;
}
