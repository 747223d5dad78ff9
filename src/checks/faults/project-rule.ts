import { addTo, cached } from '../../base/data';
import { idOf, titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import {
  type ProjectNeed,
  derivedProjectsOf,
  isAppProject,
  keyOfNeed,
  projectFixFor,
  projectNeedsOf,
  projectsOf,
} from '../../model/projects';
import type { StageModel } from '../../model/stage-model';
import type { AppScope, BuiltInCheck } from '../check';
import { likewise } from '../wording';

/**
 * Finds a stack, or an app of apps, that a project of this app forbids. One forbidden object fails a sync before it
 * applies anything.
 */
export const projectRule: BuiltInCheck = {
  id: 'project-rule',
  severity: 'error',
  app({ models, report }) {
    const written = models.flatMap(({ stage, manifests }) =>
      manifests.filter(isAppProject).map((manifest) => ({ stage, manifest })),
    );
    const defined = [...derivedProjectsOf(models.map(({ stage }) => stage)), ...written];
    for (const model of defined.length > 0 ? models : []) {
      const { stage } = model;
      for (const { application, manifests } of stage.stacks) {
        const project = application && projectsOf(application, stage, defined)[0]?.manifest;
        if (project) reportStack(project, application, manifests, model, report);
      }

      const { bootstrap } = stage;
      const project = bootstrap && projectsOf(bootstrap, stage, defined)[0]?.manifest;
      if (!project) continue;
      const children = [...(stage.projects ?? []), ...stage.stacks.flatMap(({ application }) => application ?? [])];
      const needs = projectNeedsOf(bootstrap, children, project.metadata.namespace);
      const refused = needs.find((need) => projectFixFor(project, need, bootstrap));
      if (!refused) continue;
      report(
        bootstrap,
        `the app of apps is in ${titleOf(project)}, whose ${refused.list} forbid it, so it would create no ` +
          "Application; add appOfAppsProject: 'default', or an administrators' project, to the stage's argoCd",
      );
    }
  },
};

function reportStack(
  project: Manifest,
  application: Manifest,
  manifests: readonly Manifest[],
  model: StageModel,
  report: AppScope['report'],
): void {
  const { destination, syncPolicy } = application.spec;
  // Argo CD asks to create only a namespace that is missing, unless it also labels it.
  const hasNamespace =
    model.find('Namespace', undefined, destination?.namespace) && !syncPolicy?.managedNamespaceMetadata;
  const refused = new Map<string, ProjectNeed[]>();
  const fixes = new Map<string, string | undefined>();
  for (const need of projectNeedsOf(application, manifests, project.metadata.namespace)) {
    if (isForNewNamespace(need) && hasNamespace) continue;
    // Only a rule for a cluster-wide kind can name objects.
    const key = need.list === 'clusterResourceWhitelist' && need.object ? idOf(need.object) : keyOfNeed(need);
    const fix = cached(fixes, key, () => projectFixFor(project, need, application) ?? '');
    if (fix) addTo(refused, fix, need);
  }
  for (const [fix, [first, ...others]] of refused) {
    const need = first!;
    const more = need.object ? likewise(others.flatMap(({ object }) => object ?? [])) : '';
    if (isForNewNamespace(need)) {
      const otherwise = 'or have someone else create it and set argoCd.createNamespace to false';
      report(
        application,
        `its project does not let it create the namespace ${destination?.namespace}; ${fix}, ${otherwise}`,
      );
    } else if (need.list === 'sourceNamespaces') {
      const otherwise = `or, if Argo CD runs in ${need.entry}, move the project there`;
      report(application, `its project is in another namespace, so Argo CD ignores it; ${fix} ${otherwise}`);
    } else report(need.object ?? application, `its project forbids it${more}, so the stack would not sync; ${fix}`);
  }
}

const isForNewNamespace = ({ list, object }: ProjectNeed): boolean => list === 'clusterResourceWhitelist' && !object;
