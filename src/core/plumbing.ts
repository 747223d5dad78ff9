import { retriesOf } from '../argocd/application';
import { addSyncOption } from '../argocd/sync-options';
import { PROMOTED_FROM, type Part, isSyncSupport, partOf } from '../assembly/annotations';
import { firstIdOf } from '../assembly/assembly';
import { recordOf } from '../assembly/records';
import { addToSet, cached, compareText } from '../base/data';
import { connectBuilds } from '../builds/connect';
import { NO_TAG } from '../builds/promotion';
import { keepAccountLogins } from '../builds/pull-logins';
import { crdWait } from '../hooks/crd-wait';
import { type Digest, digestOf, digestText, joinDigests } from '../hooks/digest';
import { digestName, stackWait, startName, withoutAwaitedDigest } from '../hooks/stack-wait';
import { annotationOf, titleOf, typeOf } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { isCustom } from '../kinds';
import { CRD, definedType } from '../kinds/extensions';
import type { Webhook } from '../kinds/kind';
import { SKIP_DRY_RUN } from '../model/applications';
import { HOOK, SYNC_HOOK, isHook, phasesOf } from '../model/hooks';
import { ObjectIndex } from '../model/object-index';
import { type CrdUse, deadlockedUses, leadsTo } from '../model/stack-order';
import { webhooksFor } from '../model/webhooks';
import { sortTopologically } from '../order/sort';
import type { Drafter, StackDraft } from './draft';
import type { EnvStage } from './env-stage';
import type { Stack } from './stack';

/** For each stack, those that it waits for. */
export type StackGraph = Map<Stack, Set<Stack>>;

/** A stack as its live objects know it. */
const asLive = (stack: Stack): { name: string; namespace: string } => ({
  name: firstIdOf(stack),
  namespace: stack.namespace,
});

/** Makes stacks wait for the builds of their images, and lets them pull those. */
export function linkBuilds(
  drafts: readonly StackDraft[],
  builtImages: ReadonlyMap<string, EnvStage>,
  graph: StackGraph,
  drafter: Drafter,
): void {
  if (drafts[0]?.stack.stage.platform === 'openshift') linkPullLogins(drafts, builtImages, drafter);
  if (builtImages.size === 0 || drafts.length === 0) return;
  const byName = new Map(drafts.map((draft) => [firstIdOf(draft.stack), draft]));
  const {
    stack: { stage },
    kinds,
  } = drafts[0]!;
  const { waits, bindings, unbuilt } = connectBuilds(
    drafts.map(({ stack, manifests }) => ({ name: firstIdOf(stack), manifests })),
    kinds,
  );
  for (const [stack, builder] of waits) addToSet(graph, byName.get(stack)!.stack, byName.get(builder)!.stack);
  for (const [builder, binding] of bindings) addPlumbing(byName.get(builder)!, binding, drafter);
  for (const [user, image] of unbuilt.filter(([, image]) => (builtImages.get(image) ?? stage) !== stage)) {
    const isPlaceholder = image.endsWith(`:${NO_TAG}`);
    // The build has an error that says why it has no image, unless other builds read that image too.
    if (isPlaceholder && drafter.problems.some(({ check }) => check === 'pin' || check === 'construct')) continue;
    const message = isPlaceholder
      ? `the image of build ${image.slice(image.lastIndexOf('/') + 1, -NO_TAG.length - 1)} stays on the cluster that ` +
        "builds it, so it cannot be pulled here; give the build output: { repository: 'quay.io/team/app' }"
      : `${image} is built in another stage, and nothing here waits for it; build it in this one`;
    const severity = isPlaceholder ? 'error' : 'warning';
    drafter.problems.push({ severity, check: 'foreign-image', source: drafter.sources.get(user)!, message });
  }
}

function linkPullLogins(
  drafts: readonly StackDraft[],
  builtImages: ReadonlyMap<string, EnvStage>,
  drafter: Drafter,
): void {
  const index = new ObjectIndex(
    drafts.flatMap(({ manifests }) => manifests),
    drafts[0]!.kinds,
  );
  for (const draft of drafts) {
    const { stack, manifests } = draft;
    const isBuilt = (image: string): boolean => builtImages.get(image) === stack.stage;
    const { accounts, refused } = keepAccountLogins({ name: firstIdOf(stack), manifests }, index, isBuilt);
    for (const account of accounts) addPlumbing(draft, account, drafter);
    for (const [object, message] of refused) {
      const source = drafter.sources.get(object)!;
      drafter.problems.push({ severity: 'error', check: 'construct', source, object, message });
    }
  }
}

/**
 * Has each stack wait for the CRDs that it uses from other stacks, unless it waits for those stacks anyway. Returns the
 * names of those stacks.
 */
export function linkCrds(drafts: readonly StackDraft[], graph: StackGraph, drafter: Drafter): Map<Stack, string[]> {
  const uses = new Map<Stack, string[]>();
  if (drafts.length === 0) return uses;
  const { kinds } = drafts[0]!;
  const index = new ObjectIndex(
    drafts.flatMap(({ manifests }) => manifests),
    kinds,
  );
  const hasInstaller = index.having('installsKinds').length > 0;
  if (index.ofType(CRD).length === 0 && !hasInstaller) return uses;
  const owners = new Map(
    drafts.flatMap(({ stack, manifests }) => manifests.map((manifest) => [manifest, stack] as const)),
  );
  const earlier = new Map(
    drafts.map(({ stack }) => [stack.name, [...(graph.get(stack) ?? [])].map(({ name }) => name)]),
  );
  const webhooks = new Map<string, Webhook['service'][]>();
  const awaited: CrdUse[] = [];

  for (const draft of drafts) {
    const { stack, manifests } = draft;
    const own = new Set(manifests.map(definedType));
    const foreign = manifests.filter((manifest) => isCustom(typeOf(manifest)) && !own.has(typeOf(manifest)));
    const ownerOf = (manifest: Manifest): Stack | undefined => owners.get(kinds.crdOf(typeOf(manifest))!);
    // Argo CD's dry run comes before every hook and wave, and would fail the sync on a kind that is yet to come.
    for (const manifest of foreign) if (hasInstaller || ownerOf(manifest)) addSyncOption(manifest, SKIP_DRY_RUN);

    const objects = foreign.filter((manifest) => {
      const owner = ownerOf(manifest);
      return owner && phasesOf(manifest).includes('Sync') && !leadsTo(earlier, stack.name, owner.name);
    });
    if (objects.length === 0) continue;
    for (const object of objects) {
      const isHeldBack = !phasesOf(kinds.crdOf(typeOf(object))!).includes('PreSync');
      if (isHeldBack) awaited.push({ object, user: stack.name, owner: ownerOf(object)!.name });
    }
    uses.set(stack, [...new Set(objects.map((manifest) => ownerOf(manifest)!.name))].sort(compareText));
    // A webhook of the stack's own is ordered by waves. One whose Service no stack has is taken to be running.
    const webhooksOf = (type: string): Webhook['service'][] =>
      cached(webhooks, type, () => webhooksFor(type, index)).filter(
        ({ namespace, name }) => (owners.get(index.find('Service', namespace, name)!) ?? stack) !== stack,
      );
    const settings = stack.stage._hookSettings;
    for (const manifest of crdWait({
      stack: asLive(stack),
      objects,
      webhooksOf,
      kinds,
      retries: retriesOf(stack._argoCd, stack.stage.platform),
      settings,
    }))
      addPlumbing(draft, manifest, drafter);
  }
  for (const { object, user, owner, blocker } of deadlockedUses(awaited, earlier)) {
    const waits = blocker === user ? 'this stack' : `stack ${blocker}, which in turn needs this stack`;
    const fault = `${titleOf(object)} needs a CRD of stack ${owner}, which applies nothing while it waits for ${waits}`;
    const message = `${fault}; move the CRD to this stack or to one of its own, or remove that dependency of ${owner}`;
    drafter.problems.push({ severity: 'error', check: 'cycle', source: drafter.sources.get(object)!, message });
  }
  return uses;
}

/** Adds the hooks by which stacks wait for each other, and each stack's digest. */
export function connectStacks(drafts: readonly StackDraft[], graph: StackGraph, drafter: Drafter): void {
  const byStack = new Map(drafts.map((draft) => [draft.stack, draft]));
  const earlierOf = (stack: Stack): Stack[] =>
    [...(graph.get(stack) ?? [])].sort((a, b) => compareText(firstIdOf(a), firstIdOf(b)));
  const sorted = sortTopologically(byStack.keys(), earlierOf);
  if (sorted.cycle) {
    const ring = [...sorted.cycle.slice(1), sorted.cycle[0]!].map(({ name }) => name).join(', which must follow ');
    const message = `can never start: it must follow stack ${ring}; remove one of these dependencies`;
    drafter.problems.push({ severity: 'error', check: 'cycle', source: sorted.cycle[0]!, message });
    return;
  }

  const awaited = new Set(sorted.order.flatMap(earlierOf));
  const contents = new Map<Stack, Digest>();
  for (const stack of sorted.order) {
    const [draft, id] = [byStack.get(stack)!, firstIdOf(stack)];
    const earlier = earlierOf(stack).map((other) => contents.get(other)!);
    // With the earlier stacks' digests in it, a change reaches the stacks beyond one that did not change itself.
    if (awaited.has(stack)) {
      // A promotion changes only its hook, and another stack may run that image.
      const own = draft.manifests.filter(
        (manifest) => !isSyncSupport(manifest) || annotationOf(manifest, PROMOTED_FROM),
      );
      contents.set(stack, joinDigests(id, [digestOf(id, own, draft.kinds), ...earlier]));
    }
    for (const other of earlierOf(stack)) {
      const settings = stack.stage._hookSettings;
      const retries = other._argoCd.autoSync === false ? undefined : retriesOf(stack._argoCd, stack.stage.platform);
      const startsLate = byStack.get(other)!.manifests.some((manifest) => phasesOf(manifest)[0] === 'PreSync');
      const wait = stackWait({
        stack: asLive(stack),
        other: asLive(other),
        digest: digestText(contents.get(other)!),
        retries,
        startsLate,
        settings,
      });
      for (const manifest of wait.own) addPlumbing(draft, manifest, drafter);
      for (const manifest of wait.other) addPlumbing(byStack.get(other)!, manifest, drafter);
    }

    // Argo CD does not diff hooks, so an edit to one alone would never start a sync.
    const hooks = draft.manifests.filter((manifest) => partOf(manifest) && isHook(manifest));
    if (hooks.length === 0 && !awaited.has(stack)) continue;
    const record = (name: string, part: Part, data: object, annotations?: object): void =>
      void addPlumbing(draft, recordOf(part, name, stack.namespace, { data, annotations }), drafter);
    const own = digestOf(id, hooks.map(withoutAwaitedDigest), draft.kinds);
    const ofHooks = hooks.length > 0 ? { hooks: digestText(joinDigests(id, [own, ...earlier])) } : {};
    const content = awaited.has(stack) ? { content: digestText(contents.get(stack)!) } : {};
    if (awaited.has(stack)) record(startName(id), 'start', content);
    if (awaited.has(stack) && draft.manifests.some((manifest) => phasesOf(manifest)[0] === 'PostSync')) {
      // Later stacks wait for those hooks too, and only a hook can follow them.
      record(digestName(id), 'digest', content, { ...SYNC_HOOK, [HOOK]: 'PostSync' });
      record(fitName(`${id}-hooks`), 'digest', ofHooks);
    } else record(digestName(id), 'digest', { ...ofHooks, ...content });
  }
}

export function addPlumbing(
  { stack, manifests }: StackDraft,
  manifest: Manifest,
  drafter: Drafter,
): Manifest | undefined {
  const finished = drafter.generate(stack, manifest);
  if (finished) manifests.push(finished);
  return finished;
}
