import { mapsIn } from '../base/data';
import type { KubeObject } from '../k8s/kube-object';
import { type Health, NOT_OBSERVED, conditionOf, degraded, healthy, isObserved, progressing } from './health';
import type { Kind } from './kind';
import { RECREATE, type Update, type UpdateRule, changes, deletion, immutable, inSpec } from './updates';

export const TEMPLATE = ['spec', 'template'];

export const isPaused: Kind['stallsIf'] = ({ spec }) => spec?.paused === true && 'is paused, and so never healthy';

export function deploymentHealth(live: KubeObject): Health {
  if (live.spec.paused) return { state: 'suspended', message: 'paused' };
  if (!isObserved(live)) return NOT_OBSERVED;
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = live.status;
  const wanted = live.spec.replicas ?? 1;
  const progress = conditionOf(live, 'Progressing');
  if (progress?.reason === 'ProgressDeadlineExceeded') {
    return degraded(`its rollout made no progress for ${live.spec.progressDeadlineSeconds ?? 600} seconds`);
  }
  if (updatedReplicas < wanted) return progressing(`${updatedReplicas}/${wanted} pods updated`);
  if (replicas > updatedReplicas) return progressing(`old pods left: ${replicas - updatedReplicas}`);
  const message = `${Math.min(availableReplicas, wanted)}/${wanted} pods available`;
  return availableReplicas < updatedReplicas ? progressing(message) : healthy(message);
}

function statefulSetHealth(live: KubeObject): Health {
  if (!isObserved(live)) return NOT_OBSERVED;
  const { readyReplicas = 0, updatedReplicas = 0 } = live.status;
  const { replicas: wanted = 1, updateStrategy } = live.spec;
  const ready = `${readyReplicas}/${wanted} pods ready`;
  if (readyReplicas < wanted) return progressing(ready);
  if (updateStrategy?.type === 'OnDelete') {
    return healthy(updatedReplicas < wanted ? `${ready}; each is updated when you delete it` : ready);
  }
  const partition = updateStrategy?.rollingUpdate?.partition ?? 0;
  if (updatedReplicas < wanted - partition) return progressing(`${updatedReplicas}/${wanted - partition} pods updated`);
  return healthy(updatedReplicas < wanted ? `${ready}; partition ${partition} holds the rest back` : ready);
}

function daemonSetHealth(live: KubeObject): Health {
  if (!isObserved(live)) return NOT_OBSERVED;
  if (live.spec.updateStrategy?.type === 'OnDelete') return healthy('each pod is updated when you delete it');
  const { desiredNumberScheduled: wanted = 0, updatedNumberScheduled = 0, numberAvailable = 0 } = live.status;
  if (updatedNumberScheduled < wanted) return progressing(`${updatedNumberScheduled}/${wanted} pods updated`);
  return (numberAvailable < wanted ? progressing : healthy)(`${numberAvailable}/${wanted} pods available`);
}

function replicaSetHealth(live: KubeObject): Health {
  if (!isObserved(live)) return NOT_OBSERVED;
  const [available, wanted] = [live.status.availableReplicas ?? 0, live.spec.replicas ?? 1];
  return (available < wanted ? progressing : healthy)(`${available}/${wanted} pods available`);
}

const SELECTOR = immutable(['spec.selector'], (update) => {
  const labels = JSON.stringify(update.before.spec?.selector?.matchLabels ?? {});
  return `keep the old one (selector: ${labels}); or, at the cost of all its pods, ${RECREATE(update)}`;
});

/** Deleting a StatefulSet this way leaves its pods and claims for the new one to adopt. */
const orphaning = (update: Update): string =>
  `undo it, or run ${deletion(update, '--cascade=orphan')} just before the sync, which keeps the pods and claims`;

const ON_DELETE: UpdateRule = (update) => {
  const { before, after } = update.source;
  const [was, now] = [before.spec?.updateStrategy, after.spec?.updateStrategy];
  if (now?.type !== 'OnDelete' || now.rollingUpdate === null || was?.type || was?.rollingUpdate) return undefined;
  return {
    message: 'OnDelete cannot stand beside the rollingUpdate that the server filled in',
    fix: orphaning(update),
  };
};

/** How a Deployment treats its pods. We assume the same of a custom kind that has a `template`. */
export const ROLLING = {
  runs: 'rolled',
  surges: ({ spec }) => spec?.strategy?.type !== 'Recreate',
  stallsIf: isPaused,
} satisfies Partial<Kind>;

export const APPS: Kind[] = [
  { type: 'Deployment.apps', template: TEMPLATE, ...ROLLING, health: deploymentHealth, updateRules: [SELECTOR] },
  {
    type: 'DaemonSet.apps',
    template: TEMPLATE,
    runs: 'rolled',
    hasNoDeadline: true,
    health: daemonSetHealth,
    updateRules: [SELECTOR],
  },
  { type: 'ReplicaSet.apps', template: TEMPLATE, runs: 'always', health: replicaSetHealth, updateRules: [SELECTOR] },
  { type: 'ReplicationController', template: TEMPLATE, runs: 'always', health: replicaSetHealth },
  {
    type: 'StatefulSet.apps',
    template: TEMPLATE,
    runs: 'rolled',
    hasNoDeadline: true,
    health: statefulSetHealth,
    deletedWith: ({ spec }) =>
      spec?.persistentVolumeClaimRetentionPolicy?.whenDeleted === 'Delete' &&
      mapsIn(spec.volumeClaimTemplates).length > 0
        ? 'its claims and their data'
        : undefined,
    updateRules: [
      SELECTOR,
      ON_DELETE,
      immutable(inSpec('serviceName', 'podManagementPolicy'), orphaning),
      immutable(
        ['spec.volumeClaimTemplates'],
        (update) => `${orphaning(update)}; claims that exist stay as they are, so edit those by hand`,
      ),
      immutable(['spec.revisionHistoryLimit'], orphaning, (_, { kubernetesVersion }) => {
        return !(Number(kubernetesVersion?.split('.')[1]) <= 31);
      }),
    ],
    updateNotes: (update) => [
      changes(update, 'spec.revisionHistoryLimit') &&
        !update.kubernetesVersion &&
        'changes its revisionHistoryLimit, which Kubernetes 1.31 and older refuse',
    ],
  },
];
