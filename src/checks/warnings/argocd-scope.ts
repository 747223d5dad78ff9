import type { Manifest } from '../../k8s/types';
import { applicationHasOption } from '../../model/applications';
import type { BuiltInCheck } from '../check';
import { likewise } from '../wording';

/**
 * Finds a Namespace or other cluster-wide object for a team's own Argo CD. Unless told otherwise, OpenShift GitOps
 * gives cluster-wide rights only to the Argo CD in its own namespace.
 */
export const argocdScope: BuiltInCheck = {
  id: 'argocd-scope',
  severity: 'warning',
  stage({ model, stage, report }) {
    if (stage.platform !== 'openshift') return;
    const creating: Manifest[] = [];
    for (const { application, manifests } of stage.stacks) {
      if (!application || application.metadata.namespace === 'openshift-gitops') continue;
      if (applicationHasOption(application, 'CreateNamespace=true')) {
        creating.push(application);
        continue;
      }
      const [first, ...others] = manifests.filter((manifest) => model.kindOf(manifest).scope === 'cluster');
      if (!first) continue;
      const problem = `is cluster-wide${likewise(others)}, and ${limitOf(application)}`;
      report(first, `${problem}; have an administrator create it, or suppress this if that Argo CD may`);
    }
    const [first, ...others] = creating;
    if (!first) return;
    report(
      first,
      `writes its Namespace at every sync${likewise(others)}, and ${limitOf(first)}; create the namespace beforehand ` +
        "and set the stage's argoCd.createNamespace to false, or suppress this if that Argo CD may",
    );
  },
};

const limitOf = ({ metadata }: Manifest): string =>
  `the Argo CD in ${metadata.namespace} probably has rights only inside namespaces`;
