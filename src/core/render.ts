import type { IConstruct } from 'constructs';
import { type ApplicationSettings, appOfApps, stackApplication } from '../argocd/application';
import { applyServerSideIfLarge, keepStatefulObjects } from '../argocd/sync-options';
import { applicationsPath, manifestsPath } from '../assembly/assembly';
import type { CheckedStack, CheckedStage } from '../checks/check';
import { patchedBuilds } from '../hooks/build-inputs';
import { compareText } from '../k8s/data';
import { titleOf } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import type { Application, Manifest } from '../k8s/types';
import { edgesOf } from '../order/edges';
import { assignWaves } from '../order/waves';
import type { App } from './app';
import { type Declared, resolveDependencies } from './dependencies';
import { Drafter, type StackDraft } from './draft';
import { vetEdit } from './edit';
import type { EnvStage } from './env-stage';
import { connectBuilds, connectDefinitions, connectStacks } from './plumbing';
import type { Problem } from './problems';
import type { Stack } from './stack';
import { type Tree, walk } from './tree';
import { copy } from './values';

export interface RenderedStack extends CheckedStack {
  readonly construct: Stack;
}

export interface RenderedStage extends CheckedStage {
  readonly construct: EnvStage;
  readonly stacks: readonly RenderedStack[];
}

/** The final objects, not yet checked. */
export interface Rendered extends Pick<Tree, 'suppressions'> {
  readonly stages: readonly RenderedStage[];
  readonly sources: ReadonlyMap<Manifest, IConstruct>;
  readonly problems: Problem[];
}

/** Renders the app, or one stage of it. It changes no construct, so it can run any number of times. */
export function render(app: App, root: App | EnvStage = app): Rendered {
  const tree = walk(root);
  const drafter = new Drafter(app._props.transforms ?? [], tree.problems);
  const drafts = tree.stages.map((stage) => drafter.draftStage(stage));
  const byStack = new Map(drafts.flat().map((draft) => [draft.stack, draft]));
  const declared = resolveDependencies(tree, byStack, drafter.problems);

  const stages = tree.stages.map(({ stage }, index): RenderedStage => {
    const stacks = drafts[index]!;
    connectBuilds(stacks, app._builtImages, declared.stacks, drafter);
    connectDefinitions(stacks, declared.stacks);
    connectStacks(stacks, declared.stacks, drafter);
    const { name, platform, production, kubernetesVersion, _props: props } = stage;
    const repository = stacks.length > 0 ? app._props.argoCd : undefined;
    const settings = repository && { repository, platform, options: props.argoCd ?? {}, labels: props.labels ?? {} };
    return {
      construct: stage,
      name,
      platform,
      production,
      kubernetesVersion,
      cluster: props.cluster ?? {},
      stacks: stacks.map((draft) => renderStack(draft, declared, settings, drafter)),
      bootstrap:
        settings && drafter.finish(stage, () => appOfApps(name, { ...settings, folder: applicationsPath(name) })),
    };
  });
  return { stages, sources: drafter.sources, problems: drafter.problems, suppressions: tree.suppressions };
}

function renderStack(
  { stack, manifests, objects, existing }: StackDraft,
  declared: Declared,
  settings: Omit<ApplicationSettings, 'folder'> | undefined,
  drafter: Drafter,
): RenderedStack {
  const dependencies = declared.objects.get(stack) ?? [];
  // Only a dependency, a hook or a written wave takes an object out of wave 0.
  const hasOrder = dependencies.length > 0 || manifests.some(({ metadata }) => metadata.annotations);
  for (const { check, manifest, message } of hasOrder ? assignWaves(manifests, edgesOf(manifests, dependencies)) : []) {
    const source = drafter.sources.get(manifest)!;
    drafter.problems.push({ severity: 'error', check, source, message: `${titleOf(manifest)} ${message}` });
  }
  for (const { manifest, message } of patchedBuilds(manifests)) {
    const source = drafter.sources.get(manifest)!;
    drafter.problems.push({ severity: 'warning', check: 'patched-build', source, message });
  }
  keepStatefulObjects(manifests);
  manifests.forEach(applyServerSideIfLarge);
  if (objects.length === 0 && manifests.length === 0) {
    const message = 'this stack has no object, so git has no folder for Argo CD to sync; add one, or remove the stack';
    drafter.problems.push({ severity: 'warning', check: 'empty-stack', source: stack, message });
  }
  return {
    construct: stack,
    name: stack.name,
    namespace: stack.namespace,
    dependsOn: [...(declared.stacks.get(stack) ?? [])].map(({ name }) => name).sort(compareText),
    dependencies,
    manifests,
    existing,
    application: settings && drafter.finish(stack, () => applicationFor(stack, manifests, settings)),
  };
}

function applicationFor(stack: Stack, manifests: Manifest[], settings: Omit<ApplicationSettings, 'folder'>): Manifest {
  const { stage, namespace, labels, _argoCd: options } = stack;
  const application = stackApplication(
    options.name ?? fitName(`${stack.name}-${stage.name}`),
    { ...settings, options, labels, folder: manifestsPath(stage.name, stack.name) },
    { cluster: stage._props.cluster ?? {}, namespace, manifests },
  );
  return stack._applicationPatches.reduce((draft, edit) => {
    vetEdit(edit(draft), draft);
    return copy(draft);
  }, application as Application);
}
