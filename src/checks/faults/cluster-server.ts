import type { BuiltInCheck } from '../check';

/**
 * Finds a `cluster.server` that is no URL, such as the cluster's name. Argo CD finds a cluster by the URL that it was
 * registered with, and syncs nothing to one that it cannot find.
 */
export const clusterServer: BuiltInCheck = {
  id: 'cluster-server',
  severity: 'error',
  stage({ stage, report }) {
    const { server } = stage.cluster;
    if (typeof server !== 'string' || server === '' || /^https?:\/\//.test(server)) return;
    const application = stage.stacks.find(
      (stack) => stack.application?.spec?.destination?.server === server,
    )?.application;
    if (!application) return;
    report(
      application,
      `the stage's cluster.server is ${JSON.stringify(server)}, which is no URL; write it as "argocd cluster list" ` +
        "shows it, with https://, or give the cluster's name in cluster.name",
    );
  },
};
