import type { IConstruct } from 'constructs';
import { makeApplicable } from '../argocd/applicable';
import { type ArgoCdRepository, argoCdNamespace, retryPolicy } from '../argocd/application';
import { RETRY_UNTIL_POLLED, outliveApplications, projectRules, syncAgainAfter } from '../argocd/project';
import { addTo, canonicalJson } from '../base/data';
import type { AppProject, AppProjectSpec, Manifest } from '../k8s/types';
import { type DefinedProject, type ProjectNeed, projectNeedsOf, projectsOf } from '../model/projects';
import { OUTSIDE_STAGES } from '../model/stage-kinds';
import type { Drafter } from './draft';
import { checkEdit } from './edit';
import type { EnvStage } from './env-stage';
import type { RenderedStage } from './render';
import type { Stack } from './stack';
import { copy } from './values';

/** The type of the metadata by which an `AppProject` makes itself known to its stage. */
export const PROJECT = 'cdk8s-stages.project';

/** What an `AppProject` says, before its stacks' rules are added. */
export interface ProjectDeclaration {
  readonly source: IConstruct;
  readonly name: string;
  readonly namespace: string | undefined;
  readonly spec: AppProjectSpec;
  readonly patches: readonly ((project: AppProject) => void)[];
}

interface ProjectDraft extends DefinedProject {
  readonly declaration: ProjectDeclaration;
}

export function declaredProjects(stage: EnvStage): ProjectDeclaration[] {
  return stage.node.metadata.flatMap(({ type, data }) => (type === PROJECT ? data : []));
}

/** Each stage's projects, with the rules that the stacks of all stages need. It edits those stacks' Applications. */
export function renderProjects(
  stages: readonly RenderedStage[],
  repository: ArgoCdRepository,
  drafter: Drafter,
): DefinedProject[] {
  const drafts = stages.flatMap((stage) =>
    declaredProjects(stage.construct).map((one) => draftOf(one, stage, repository)),
  );
  const needs = new Map<ProjectDraft, ProjectNeed[][]>();
  for (const stage of drafts.length > 0 ? stages : []) {
    for (const { construct, application, manifests, stubs = [] } of stage.stacks) {
      if (!application) continue;
      const joined = projectsOf(application, stage, drafts);
      for (const draft of joined) {
        const own = projectNeedsOf(application, [...manifests, ...stubs], draft.manifest.metadata.namespace);
        addTo(needs, draft, own);
        syncAgainAfter(projectRules(draft.declaration.spec, own), application);
      }
      // Another stage's app of apps widens the project, and may be the last to see the commit.
      if (joined.length > 0 && joined[0]!.stage !== stage && hasDefaultRetries(construct, manifests, application)) {
        application.spec.syncPolicy.retry = { ...RETRY_UNTIL_POLLED };
      }
    }
  }
  return drafts.flatMap((draft) => {
    const { source, spec, patches } = draft.declaration;
    // With no stack left, Argo CD still reads the repository to delete the last one.
    const all = needs.get(draft)?.flat() ?? [{ list: 'sourceRepos', entry: repository.repoUrl }];
    const manifest = drafter.finish(source, () =>
      patches.reduce(
        (project, edit) => {
          checkEdit(edit(project), project);
          return copy(project);
        },
        copy({ ...draft.manifest, spec: { ...spec, ...projectRules(spec, all) } }) as AppProject,
      ),
    );
    if (!manifest) return [];
    makeApplicable(manifest, OUTSIDE_STAGES);
    outliveApplications(manifest);
    return { stage: draft.stage, manifest };
  });
}

/** Whether neither a prop nor a patch has chosen them. */
function hasDefaultRetries(
  { _argoCd: options, stage }: Stack,
  manifests: readonly Manifest[],
  { spec }: Manifest,
): boolean {
  const ours = retryPolicy(options, manifests, stage.platform);
  return options.retries === undefined && canonicalJson(spec.syncPolicy?.retry) === canonicalJson(ours);
}

function draftOf(declaration: ProjectDeclaration, stage: RenderedStage, repository: ArgoCdRepository): ProjectDraft {
  const { argoCd = {}, labels = {} } = stage.construct._props;
  const manifest: Manifest = {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'AppProject',
    metadata: {
      name: declaration.name,
      namespace: declaration.namespace ?? argoCdNamespace(repository, argoCd, stage.platform),
      ...(Object.keys(labels).length > 0 && { labels }),
    },
  };
  return { stage, manifest, declaration };
}
