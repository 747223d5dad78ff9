import type { IConstruct } from 'constructs';
import { makeApplicable } from '../argocd/applicable';
import { type ApplicationSettings, type ArgoCdRepository, appOfApps, stackApplication } from '../argocd/application';
import { ignoreCanaryWeights } from '../argocd/ignored-differences';
import { pruneLast } from '../argocd/prune-last';
import { applyServerSideIfNeeded, diffOnServerIfNeeded, keepStatefulObjects } from '../argocd/sync-options';
import { BROUGHT_BY } from '../assembly/annotations';
import { applicationsPath, firstIdOf, manifestsPath } from '../assembly/assembly';
import { addTo, compareText } from '../base/data';
import { patchedBuilds } from '../builds/inputs';
import { annotate } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import type { Application, Manifest } from '../k8s/types';
import { isNamespace } from '../kinds/core';
import { CASCADE_FINALIZER } from '../model/applications';
import type { DefinedProject } from '../model/projects';
import type { ModelStack, ModelStage } from '../model/stage-model';
import type { App } from './app';
import { crdsUsedBy } from './app-crds';
import { prunesLast } from './copies';
import { type Declared, resolveDependencies } from './dependencies';
import { Drafter, type StackDraft } from './draft';
import { checkEdit } from './edit';
import type { EnvStage } from './env-stage';
import { addGrants } from './grant-roles';
import { isolateWorkloads } from './isolation';
import { linkReaders } from './link-readers';
import { type Handover, handoversIn } from './moves';
import { orderStack } from './order-stack';
import { connectStacks, linkBuilds, linkCrds } from './plumbing';
import { type PreviewSource, previewFaults } from './preview';
import { PROBLEM, type Problem } from './problems';
import { renderProjects } from './projects';
import { settleHooks } from './releases';
import type { Stack } from './stack';
import { type Tree, walk } from './tree';
import { copy } from './values';

export interface RenderedStack extends ModelStack {
  readonly construct: Stack;
}

export interface RenderedStage extends ModelStage {
  readonly construct: EnvStage;
  readonly stacks: readonly RenderedStack[];
}

/** The final objects, not yet checked. */
export interface Rendered extends Pick<Tree, 'suppressions'> {
  readonly stages: readonly RenderedStage[];
  /** The Application of each `Previews`, by its id. */
  readonly previews: ReadonlyMap<string, Manifest | undefined>;
  readonly sources: ReadonlyMap<Manifest, IConstruct>;
  readonly problems: Problem[];
}

/** Renders the app, or the stages within one construct of it. It can run any number of times. */
export function render(app: App, root: IConstruct = app): Rendered {
  const tree = walk(root);
  const drafter = new Drafter(app._props.transforms ?? [], tree.problems);
  const drafts = tree.stages.map((stage) => drafter.draftStage(stage));
  const byStack = new Map(drafts.flat().map((draft) => [draft.stack, draft]));
  const helmOrder = drafts.flatMap((stacks) => settleHooks(stacks, drafter.sources));
  const declared = resolveDependencies(tree, byStack, drafter.problems);
  for (const [stack, order] of helmOrder) for (const dependency of order) addTo(declared.objects, stack, dependency);
  for (const stacks of drafts) {
    isolateWorkloads(stacks, drafter);
    addGrants(stacks, drafter);
  }
  const handovers = handoversIn(tree, byStack, drafter);
  const appName = app._name;
  const repository = app._props.argoCd;

  const stages = tree.stages.map(({ stage }, index): RenderedStage => {
    const stacks = drafts[index]!;
    linkBuilds(stacks, app._builtImages, declared.stacks, drafter);
    linkReaders(stacks, declared.stacks, drafter);
    const uses = linkCrds(stacks, declared.stacks, drafter);
    connectStacks(stacks, declared.stacks, drafter);
    const { name, movedFrom, platform, production, kubernetesVersion, cluster } = stage;
    const settings = repository && settingsOf(stage, repository);
    return {
      construct: stage,
      name,
      movedFrom,
      appName,
      platform,
      production,
      kubernetesVersion,
      cluster,
      kinds: stacks[0]?.kinds.entries,
      crds: crdsUsedBy(stacks),
      stacks: stacks.map((draft) => {
        const links = { usesKindsOf: uses.get(draft.stack), handover: handovers.get(draft.stack) };
        return renderStack(draft, declared, links, settings, drafter);
      }),
    };
  });
  // A patch may be the first to ask for an image that has no pin.
  for (const { stage } of tree.stages)
    drafter.problems.push(...recordedOn(stage).filter((one) => !drafter.problems.includes(one)));
  const projects = repository ? renderProjects(stages, repository, drafter) : [];
  for (const stage of stages)
    if (stage.construct._preview) drafter.problems.push(...previewFaults(stage, drafter.sources));
  const followerOf = (previews: PreviewSource): Manifest | undefined => {
    const application = previews._application();
    return application && drafter.finish(previews, () => application);
  };
  return {
    previews: new Map(
      app._previews.flatMap((one) => (one.node.scopes.includes(root) ? [[one.name, followerOf(one)]] : [])),
    ),
    stages: repository ? stages.map((stage) => withAppOfApps(stage, repository, projects, drafter)) : stages,
    sources: drafter.sources,
    problems: drafter.problems,
    suppressions: tree.suppressions,
  };
}

function settingsOf(
  { platform, _props, _preview }: EnvStage,
  repository: ArgoCdRepository,
): Omit<ApplicationSettings, 'folder'> {
  return { repository, platform, options: { ..._props.argoCd, ..._preview?.argoCd }, labels: _props.labels ?? {} };
}

/** A folder of the stage's, within dist/ as git has it. */
const inGit = ({ _preview }: EnvStage, folder: string): string => (_preview ? `${_preview.folder}/${folder}` : folder);

function withAppOfApps(
  stage: RenderedStage,
  repository: ArgoCdRepository,
  defined: readonly DefinedProject[],
  drafter: Drafter,
): RenderedStage {
  const { construct, appName, stacks } = stage;
  const name = firstIdOf(stage);
  const projects = defined.flatMap((project) => (project.stage === stage ? project.manifest : []));
  if (stacks.length + projects.length === 0) return stage;
  const settings = settingsOf(construct, repository);
  const { project, appOfAppsProject } = settings.options;
  // A derived project does not allow Applications, and is not there before the app of apps has run.
  const isDerived = defined.some(({ manifest }) => manifest.metadata.name === project);
  const options = { ...settings.options, project: appOfAppsProject ?? (isDerived ? undefined : project) };
  const make = (): Manifest => {
    const application = appOfApps(appName, name, {
      ...settings,
      options,
      folder: inGit(construct, applicationsPath(name)),
    });
    if (!construct._preview) return application;
    application.metadata.finalizers = [CASCADE_FINALIZER];
    annotate(application, BROUGHT_BY, construct._preview.broughtBy);
    return application;
  };
  return { ...stage, projects, bootstrap: drafter.finish(construct, make) };
}

function renderStack(
  draft: StackDraft,
  declared: Declared,
  { usesKindsOf, handover }: { usesKindsOf?: readonly string[]; handover?: Handover },
  settings: Omit<ApplicationSettings, 'folder'> | undefined,
  drafter: Drafter,
): RenderedStack {
  const { stack, manifests, objects, existing, kinds } = draft;
  const dependencies = declared.objects.get(stack) ?? [];
  const index = orderStack(draft, dependencies, drafter);
  for (const { manifest, message } of patchedBuilds(manifests)) {
    const source = drafter.sources.get(manifest)!;
    drafter.problems.push({ severity: 'error', check: 'patched-build', source, message });
  }
  // A preview's claims go with its namespaces.
  keepStatefulObjects(stack.stage._preview ? manifests.filter((one) => !isNamespace(one)) : manifests, kinds);
  if (prunesLast(stack, index)) pruneLast(index);
  for (const manifest of manifests) {
    makeApplicable(manifest, kinds);
    applyServerSideIfNeeded(manifest, kinds);
  }
  const hasFailed = ({ severity, source }: Problem): boolean =>
    severity === 'error' && source.node.scopes.includes(stack);
  if (objects.length === 0 && manifests.length === 0 && !handover?.stubs.size && !drafter.problems.some(hasFailed)) {
    const message = 'this stack has no object, so git has no folder for Argo CD to sync; add one, or remove the stack';
    drafter.problems.push({ severity: 'warning', check: 'empty-stack', source: stack, message });
  }
  return {
    construct: stack,
    name: stack.name,
    movedFrom: stack.movedFrom,
    namespace: stack.namespace,
    dependsOn: [...(declared.stacks.get(stack) ?? [])].map(({ name }) => name).sort(compareText),
    usesKindsOf,
    handsOverTo: handover && [...handover.heirs].sort(compareText),
    dependencies,
    manifests,
    stubs: handover && [...handover.stubs.values()],
    existing,
    application: settings && drafter.finish(stack, () => applicationFor(draft, settings)),
  };
}

function applicationFor(
  { stack, manifests, stageIndex }: StackDraft,
  settings: Omit<ApplicationSettings, 'folder'>,
): Manifest {
  const { stage, namespace, labels, _argoCd: options } = stack;
  const application = stackApplication(
    options.name ?? fitName(`${firstIdOf(stack)}-${firstIdOf(stage)}`),
    { folder: inGit(stage, manifestsPath(firstIdOf(stage), firstIdOf(stack))), ...settings, options, labels },
    { cluster: stage.cluster, namespace, manifests, stageIndex },
  );
  const patched = stack._applicationPatches.reduce((draft, edit) => {
    checkEdit(edit(draft), draft);
    return copy(draft);
  }, application as Application);
  diffOnServerIfNeeded(patched, manifests);
  ignoreCanaryWeights(patched, manifests, stageIndex);
  return patched;
}

const recordedOn = ({ node }: IConstruct): Problem[] =>
  node.metadata.flatMap(({ type, data }) => (type === PROBLEM ? data : []));
