import { isSyncSupport } from '../../assembly/annotations';
import type { Manifest } from '../../k8s/types';
import { sameCluster } from '../../model/cluster';
import { isSkipped } from '../../model/hooks';
import { idOfTarget, isRequired } from '../../model/object-index';
import type { StageModel } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';
import { notDefined } from '../wording';
import { reportMistypedProjects } from './missing-project';

/**
 * Finds an undefined and undeclared ConfigMap, Secret, ServiceAccount, claim, Role, Namespace or output ImageStream; a
 * misspelt AppProject. Optional references, a StatefulSet's claims and what every cluster has need no declaration. Nor
 * does what a known operator makes, or what is named after a custom resource of the namespace. A pod is taken to create
 * a Secret or ConfigMap if its account may, and the name is in its arguments, variables or Role.
 *
 * Most AppProjects are defined elsewhere, so one counts as misspelt only if its name is close to one of this app that
 * no Application uses. Beside a project that is in use, only a doubled letter, two swapped letters or a capital count.
 */
export const missingReference: BuiltInCheck = {
  id: 'missing-reference',
  severity: 'warning',
  app: reportMistypedProjects,
  stage({ model, models, report }) {
    const seen = new Set<string>();
    const namespaces = knownNamespaces(model, models);
    for (const user of model.manifests) {
      if (isSkipped(user)) continue;
      const home = user.metadata.namespace;
      if (typeof home === 'string' && !namespaces.has(home) && !isSyncSupport(user) && !isExpected(home, user, model)) {
        namespaces.add(home);
        const fix = `define it or, if it exists already, add 'Namespace/${home}' to the stack's \`existing\``;
        report(user, `is in Namespace ${home}, which no stack creates, so the sync fails; ${fix}`);
      }
      for (const need of model.needsOf(user)) {
        const { type, namespace, name, use } = need;
        // What lies outside an object's own namespace is mostly the cluster's. `missing-backend` reports backends.
        if (!isRequired(need) || namespace !== user.metadata.namespace || !namespace || use === 'backend') continue;
        if (model.find(type, namespace, name) || isSyncSupport(user) || model.expects(user, need)) continue;
        if (!seen.has(idOfTarget(need))) report(user, `names ${notDefined(need, model.stackOf(user), user)}`);
        seen.add(idOfTarget(need));
      }
    }
  },
};

/** The namespaces that the stages on this one's cluster create, and that of Argo CD itself. */
function knownNamespaces(model: StageModel, models: readonly StageModel[]): Set<string | undefined> {
  const nearby = models.filter(({ stage }) => sameCluster(stage, model.stage) !== 'no');
  return new Set(
    nearby.flatMap((other) => [
      ...other.stage.stacks.flatMap(({ namespace, application }) => [namespace, application?.metadata.namespace]),
      ...['Namespace', 'Project.project.openshift.io']
        .flatMap((type) => other.ofType(type))
        .map(({ metadata }) => metadata.name),
    ]),
  );
}

/** Whether a namespace comes with the cluster, is declared as existing, or is made by an operator. */
function isExpected(name: string, user: Manifest, model: StageModel): boolean {
  return (
    /^(default|openshift|(kube|openshift)-.+)$/.test(name) ||
    model.expects(user, { kind: 'Namespace', type: 'Namespace', name })
  );
}
