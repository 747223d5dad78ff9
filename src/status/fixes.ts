// The way out of each error that Argo CD is known to report.

import { TRACKING_ID } from '../model/applications';

export const REFUSAL = /not permitted in project|do not match any of the allowed destinations|referencing project/;

const FIXES: readonly (readonly [RegExp, string])[] = [
  [/referencing project/, 'create the AppProject, or correct argoCd.project'],
  [REFUSAL, 'let the AppProject allow the repository, each namespace and each cluster-wide kind, Namespace too'],
  [/app path does not exist/, 'commit and push dist/, and check argoCd.path and argoCd.revision'],
  [/unable to resolve .* to a commit/i, 'push that branch or tag, or correct argoCd.revision'],
  [/authentication required|repository not found/i, 'give Argo CD a credential for exactly argoCd.repoUrl'],
  [/cluster .*not found|no clusters with this name/, "add the cluster to Argo CD, or correct the stage's cluster"],
  [/will wipe out all resources/, 'if the stack is meant to be empty, sync it by hand with pruning'],
  [
    /field is immutable|updates to \w+ spec .* are forbidden/,
    'revert the change; "cdk8s-stages plan --base <the last good commit>" gives the way out',
  ],
  [
    /is forbidden: User/,
    'give Argo CD that right; on OpenShift a Project labels the namespace for it, and an administrator must grant quotas',
  ],
  [
    /could not find the requested resource|no matches for kind|Make sure the .* CRD is installed/,
    'install the CRD first, or define it in a stack of this stage',
  ],
  [/namespaces "[^"]*" not found/, "define that Namespace as a Resource: Argo CD creates only the stack's own"],
  [/unknown field|field not declared in schema/, "set the stage's kubernetesVersion, and synth finds all such fields"],
  [
    /\b(?:Application|AppProject)\/\S+ is part of applications/,
    "if that is another repository's app of apps, give your stack its own argoCd.name and namespace; if it is an " +
      `earlier one of yours, delete it with kubectl, and remove the object's annotation ${TRACKING_ID}`,
  ],
  [/is part of applications/, 'keep the object in one stack of one stage'],
];

export function fixFor(messages: readonly string[]): string | undefined {
  return FIXES.find(([pattern]) => messages.some((message) => pattern.test(message)))?.[1];
}
