import { addImageTriggers } from '../argocd/image-triggers';
import { addSyncOption } from '../argocd/sync-options';
import { BUILD_START, BUILT_IMAGE, PART, annotationOf, isHook, isPlumbing, partOf } from '../assembly/annotations';
import { stackWait } from '../hooks/stack-wait';
import { addTo, addToSet, compareText, hashOf } from '../k8s/data';
import { idOf, typeOf } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import { podsOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { imagesOf } from '../order/build-edges';
import { sortTopologically } from '../order/sort';
import type { Drafter, StackDraft } from './draft';
import type { EnvStage } from './env-stage';
import type { Stack } from './stack';
import { copy } from './values';

/** For each stack, those that it waits for. */
export type StackGraph = Map<Stack, Set<Stack>>;

const RBAC = 'rbac.authorization.k8s.io';
const DIGEST_LENGTH = 32;

/** Connects each workload with the build of its image: by a trigger, a wait across stacks, rights across namespaces. */
export function connectBuilds(
  drafts: readonly StackDraft[],
  builtImages: ReadonlyMap<string, EnvStage>,
  graph: StackGraph,
  drafter: Drafter,
): void {
  if (builtImages.size === 0) return;
  const builds = new Map<string, { hook: Manifest; owner: StackDraft }>();
  for (const owner of drafts) {
    for (const hook of owner.manifests.filter((manifest) => partOf(manifest) === 'build')) {
      builds.set(annotationOf(hook, BUILT_IMAGE) ?? '', { hook, owner });
    }
  }
  const triggered = new Set(
    [...builds].flatMap(([image, { hook }]) => (annotationOf(hook, BUILD_START) === 'triggers' ? image : [])),
  );

  for (const { stack, manifests } of drafts) {
    const pullers = new Map<StackDraft, Map<string | undefined, Set<string>>>();
    for (const manifest of manifests) {
      addImageTriggers(manifest, triggered);
      for (const image of imagesOf(manifest)) {
        const build = builds.get(image);
        if (!build) {
          if (builtImages.get(image) === stack.stage || !builtImages.has(image)) continue;
          const message = `${image} is built in another stage, and nothing here waits for it; build it in this one`;
          drafter.problems.push({
            severity: 'warning',
            check: 'foreign-image',
            source: drafter.sources.get(manifest)!,
            message,
          });
        } else {
          const { owner, hook } = build;
          if (owner.stack !== stack) addToSet(graph, stack, owner.stack);
          const { namespace } = manifest.metadata;
          const account = pullerOf(manifest);
          if (namespace === hook.metadata.namespace || account === undefined) continue;
          if (!pullers.has(owner)) pullers.set(owner, new Map());
          addToSet(pullers.get(owner)!, hook.metadata.namespace, `${namespace}/${account}`);
        }
      }
    }
    for (const [owner, byNamespace] of pullers) {
      for (const [namespace, accounts] of byNamespace) {
        add(owner, pullerBinding(fitName(`${stack.name}-pulls-${owner.stack.name}`), namespace, accounts), drafter);
      }
    }
  }
}

/** The account that pulls an object's images. Which one an operator's pods use, we cannot know. */
function pullerOf(manifest: Manifest): string | undefined {
  const pods = podsOf(manifest);
  if (pods) return pods.spec.serviceAccountName ?? 'default';
  return /^(?:BuildConfig|ImageStream)$/.test(manifest.kind) ? (manifest.spec?.serviceAccount ?? 'builder') : undefined;
}

function pullerBinding(name: string, home: string | undefined, accounts: ReadonlySet<string>): Manifest {
  return {
    apiVersion: `${RBAC}/v1`,
    kind: 'RoleBinding',
    metadata: {
      name,
      namespace: home,
      annotations: { [PART]: 'rights' },
    },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'system:image-puller' },
    subjects: [...accounts].sort().map((account) => {
      const [namespace, name] = account.split('/');
      return { kind: 'ServiceAccount', name, namespace };
    }),
  };
}

/** Makes a stack with a custom resource wait for the stack that defines its kind. */
export function connectDefinitions(drafts: readonly StackDraft[], graph: StackGraph): void {
  const definers = new Map<string, Stack[]>();
  for (const { stack, manifests } of drafts) {
    for (const { kind, spec } of manifests) {
      if (kind === 'CustomResourceDefinition') addTo(definers, `${spec?.names?.kind}.${spec?.group}`, stack);
    }
  }
  for (const { stack, manifests } of definers.size > 0 ? drafts : []) {
    for (const manifest of manifests) {
      const owners = definers.get(typeOf(manifest));
      if (!owners || owners.includes(stack)) continue;
      addToSet(graph, stack, owners[0]!);
      // Argo CD's dry run comes before every hook, and would fail the sync on the unknown kind.
      addSyncOption(manifest, 'SkipDryRunOnMissingResource=true');
    }
  }
}

/** Adds the hooks by which stacks wait for each other, and each stack's digest. */
export function connectStacks(drafts: readonly StackDraft[], graph: StackGraph, drafter: Drafter): void {
  const byStack = new Map(drafts.map((draft) => [draft.stack, draft]));
  const earlierOf = (stack: Stack): Stack[] =>
    [...(graph.get(stack) ?? [])].sort((a, b) => compareText(a.name, b.name));
  const sorted = sortTopologically(byStack.keys(), earlierOf);
  if (sorted.cycle) {
    const ring = [...sorted.cycle.slice(1), sorted.cycle[0]!].map(({ name }) => name).join(', which must follow ');
    const message = `can never start: it must follow stack ${ring}; remove one of these dependencies`;
    drafter.problems.push({ severity: 'error', check: 'cycle', source: sorted.cycle[0]!, message });
    return;
  }

  const awaited = new Set(sorted.order.flatMap(earlierOf));
  const contents = new Map<Stack, string>();
  for (const stack of sorted.order) {
    const draft = byStack.get(stack)!;
    // With the earlier stacks' digests in it, a change reaches the stacks beyond one that did not change itself.
    if (awaited.has(stack)) {
      const own = draft.manifests.filter((manifest) => !isPlumbing(manifest));
      contents.set(stack, hashOf([digestOf(own), earlierOf(stack).map((other) => contents.get(other))], DIGEST_LENGTH));
    }
    for (const other of earlierOf(stack)) {
      const settings = stack.stage._hookSettings;
      const wait = stackWait({ stack, other, digestName: digestName(other), digest: contents.get(other)!, settings });
      for (const manifest of wait.own) add(draft, manifest, drafter);
      for (const manifest of wait.other) add(byStack.get(other)!, manifest, drafter);
    }

    // Argo CD does not diff hooks, so an edit to one alone would never start a sync.
    const hooks = draft.manifests.filter((manifest) => partOf(manifest) && isHook(manifest));
    if (hooks.length === 0 && !awaited.has(stack)) continue;
    const metadata = { name: digestName(stack), namespace: stack.namespace, annotations: { [PART]: 'digest' } };
    const data = {
      ...(hooks.length > 0 && { hooks: digestOf(hooks) }),
      ...(awaited.has(stack) && { content: contents.get(stack) }),
    };
    add(draft, { apiVersion: 'v1', kind: 'ConfigMap', metadata, data }, drafter);
  }
}

function digestName(stack: Stack): string {
  return fitName(`${stack.name}-digest`);
}

function digestOf(manifests: readonly Manifest[]): string {
  return hashOf(
    [...manifests].sort((a, b) => compareText(idOf(a), idOf(b))),
    DIGEST_LENGTH,
  );
}

function add({ stack, manifests }: StackDraft, manifest: Manifest, drafter: Drafter): void {
  const labels = { ...stack.labels, ...manifest.metadata.labels };
  if (Object.keys(labels).length > 0) manifest.metadata.labels = labels;
  const finished = drafter.finish(stack, () => copy(manifest));
  if (finished) manifests.push(finished);
}
