import type { Cluster, StageEntry } from '../assembly/assembly';

export const IN_CLUSTER = 'https://kubernetes.default.svc';

/** One spelling of a cluster's name or address. Empty for the cluster that Argo CD runs on, of which there may be several. */
export function clusterIdOf({ name, server }: Cluster): string {
  const id = String(name ?? server ?? '').replace(/(?::443)?\/*$/, '');
  return id === 'in-cluster' || id.includes('//kubernetes.default') ? '' : id;
}

/** Whether two stages run on one cluster. Stages that name none may each have an Argo CD of their own. */
export function sameCluster(a: StageEntry, b: StageEntry): 'yes' | 'maybe' | 'no' {
  const [id, other] = [clusterIdOf(a.cluster), clusterIdOf(b.cluster)];
  const hasContexts = Boolean(a.cluster.context && b.cluster.context);
  if (a === b || (id && id === other) || (hasContexts && a.cluster.context === b.cluster.context)) return 'yes';
  return id === other && a.platform === b.platform && !hasContexts ? 'maybe' : 'no';
}
