import { idOf, nameOf, titleOf } from '../../k8s/manifest';
import { type DefinedProject, derivedProjectsOf, mayShareArgoCd, projectsOf } from '../../model/projects';
import type { BuiltInCheck } from '../check';

/** Finds an `AppProject` that one Argo CD would get from two stages, or that a stack's Argo CD gets from none. */
export const sharedProject: BuiltInCheck = {
  id: 'shared-project',
  severity: 'warning',
  app({ models, report }) {
    const derived = derivedProjectsOf(models.map(({ stage }) => stage));
    derived.forEach(({ stage, manifest }, index) => {
      const isRival = (other: DefinedProject): boolean =>
        idOf(other.manifest) === idOf(manifest) && mayShareArgoCd(other.stage, stage);
      const first = derived.slice(0, index).find(isRival);
      if (!first) return;
      report(
        manifest,
        `stage ${first.stage.name} defines it too, and under one Argo CD their apps of apps would keep taking it from ` +
          'each other; define it once, since stacks of any stage can join it by name. If each stage has an Argo CD of ' +
          'its own, give each a cluster with only a context',
      );
    });
    for (const { stage } of derived.length > 0 ? models : []) {
      for (const { application } of stage.stacks) {
        const elsewhere = derived.find(({ manifest }) => nameOf(manifest) === application?.spec?.project);
        if (!application || !elsewhere || projectsOf(application, stage, derived).length > 0) continue;
        report(
          application,
          `${titleOf(elsewhere.manifest)} goes to the Argo CD of stage ${elsewhere.stage.name}, and this stage is on ` +
            'another cluster; define the project here too or, if one Argo CD runs both, give this stage a cluster ' +
            'with a name or a server',
        );
      }
    }
  },
};
