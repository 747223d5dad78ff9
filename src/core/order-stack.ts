import { addSyncOption } from '../argocd/sync-options';
import { type Dependency, firstIdOf } from '../assembly/assembly';
import { recordOf } from '../assembly/records';
import { digestName } from '../hooks/stack-wait';
import { titleOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { isCustom } from '../kinds';
import { surges } from '../kinds/pods';
import { SKIP_DRY_RUN } from '../model/applications';
import { ObjectIndex } from '../model/object-index';
import { StageKinds } from '../model/stage-kinds';
import { withPart } from '../order/awaited';
import type { Edge } from '../order/edge';
import { orderOf } from '../order/edges';
import { addGates, barriersFor } from '../order/gates';
import { assignWaves } from '../order/waves';
import { Drafter, type StackDraft } from './draft';
import { addPlumbing } from './plumbing';

/** Adds a stack's gates, and writes its waves. Returns the index of its objects. */
export function orderStack(draft: StackDraft, dependencies: readonly Dependency[], drafter: Drafter): ObjectIndex {
  const { stack, manifests, kinds } = draft;
  let index = new ObjectIndex(manifests, kinds);
  const hasOrder =
    dependencies.length > 0 ||
    index.workloads.length > 1 ||
    manifests.some(
      (manifest) =>
        manifest.metadata.annotations || index.kindOf(manifest).addresses || index.kindOf(manifest).webhooks,
    );
  if (!hasOrder) return index;

  const add = (manifest: Manifest): Manifest | undefined => addPlumbing(draft, manifest, drafter);
  const count = manifests.length;
  let order = orderOf(index, dependencies, stack.stage.production);
  const ours = manifests.filter((manifest) => drafter.roleOf(manifest) === 'deployment' && surges(manifest, kinds));
  addGates(ours, order.edges, index, add);
  const callers = order.callers.filter((caller) => drafter.roleOf(caller) === 'deployment');
  if (callers.length > 0 && withPart(index, 'digest').length === 0)
    add(recordOf('digest', digestName(firstIdOf(stack)), stack.namespace));
  if (manifests.length > count) {
    index = new ObjectIndex(manifests, kinds);
    order = orderOf(index, dependencies, stack.stage.production);
  }

  skipDryRunBehindWaits(order.edges, kinds);
  for (const { check, manifest, message } of assignWaves(manifests, order, kinds)) {
    const source = drafter.sources.get(manifest)!;
    drafter.problems.push({ severity: 'error', check, source, message: `${titleOf(manifest)} ${message}` });
  }
  barriersFor(callers, { name: firstIdOf(stack), namespace: stack.namespace }, manifests).forEach(add);
  return index;
}

/** What a custom resource waits for may be what installs its CRD, and Argo CD's dry run comes before that. */
function skipDryRunBehindWaits(edges: readonly Edge[], kinds: StageKinds): void {
  for (const manifest of edges.flatMap(({ kind, from, guess }) => (kind === 'ready' && !guess ? from : []))) {
    if (isCustom(typeOf(manifest)) && !kinds.crdOf(typeOf(manifest))) addSyncOption(manifest, SKIP_DRY_RUN);
  }
}
