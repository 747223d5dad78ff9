// What the cluster did for one history, from watches alone.
import { Recorder } from '../cluster/support/watch';
import { APP_LABEL, FOLLOWS, MIGRATES } from './program';

const CLUSTER_SCOPED = /^(Cluster|Namespace$|CustomResourceDefinition$)/;
const ENDED = ['Succeeded', 'Failed', 'Error'];

/** For a manifest, or for an entry of a plan. */
export function keyOf(object) {
  const { namespace, name, generateName } = object.metadata ?? object;
  const known = generateName && object.kind === 'Job' ? `${generateName}*` : name;
  return `${object.kind} ${CLUSTER_SCOPED.test(object.kind) ? '' : `${namespace}/`}${known}`;
}

export const isReady = ({ metadata, status }) =>
  !metadata.deletionTimestamp && status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');

/** Argo CD marks all that it applies, but for a CRD. A Deployment copies the mark to its ReplicaSets. */
const isApplied = ({ kind, metadata }) =>
  kind === 'CustomResourceDefinition' ||
  (kind !== 'Application' && !metadata.ownerReferences && metadata.annotations?.['argocd.argoproj.io/tracking-id']);

/** A hook that runs nothing is neither created nor deleted in a plan's eyes. */
export const isIdleHook = ({ kind, metadata }) =>
  kind === 'ConfigMap' && metadata.annotations?.['argocd.argoproj.io/hook'];

/** A sync that has ended, with its retries. */
export interface Sync {
  application: string;
  revision: string;
  succeeded: boolean;
  isSelfHeal: boolean;
  /** The objects that it applied, and so not those that it pruned. */
  applied: string[];
  message: string;
  endedAt: number;
}

/** What has happened since some moment. */
export class Changes {
  readonly created = new Set<string>();
  readonly deleted = new Set<string>();
  /** The ids of apps that lost their last ready pod. */
  readonly outages = new Set<string>();
  readonly syncs: Sync[] = [];
  /** The pods that ran before a Task that they must follow had passed. */
  readonly early = new Map<string, { app: string; task: string; isPartial: boolean }>();
  /** The fewest replicas that each app's Deployment fell to. */
  readonly falls = new Map<string, number>();
  /** The UIDs of the pods that were deleted by hand. */
  readonly lostPods = new Set<string>();
  /** How often something was done by hand that starts a self-heal. */
  drifts = 0;
  /** Whether one object was synced by hand. */
  wasPartial = false;
  builds = 0;

  constructor(
    /** The keys of the objects at that moment. */
    readonly objects: Set<string>,
    /** Each workload's pods at that moment, by the workload's UID. */
    readonly pods: Map<string, { uids: string[]; template: string }>,
  ) {}
}

export class Observer extends Recorder {
  changes = new Changes(new Set(), new Map());
  /** Every sync of the history. */
  readonly syncs = new Map<string, Sync>();
  readonly #serving = new Set<string>();
  /** The versions of Tasks that have passed, and the pods of apps that have run. */
  readonly #passed = new Set<string>();
  readonly started = new Set<string>();
  readonly #replicas = new Map<string, number>();

  constructor(stage: string) {
    super(stage, (type, object) => this.#note(type, object));
  }

  /** Forgets the changes so far. */
  restart() {
    const pods = new Map(
      this.workloads().map((workload) => [
        workload.metadata.uid,
        { uids: this.#podsOf(workload), template: JSON.stringify(workload.spec.template) },
      ]),
    );
    this.changes = new Changes(new Set(this.objects().map(keyOf)), pods);
  }

  workloads() {
    return [...this.objects('Deployment'), ...this.objects('StatefulSet')];
  }

  /** The workloads that were there before the changes, and have none of their pods of then. */
  restarted() {
    const hasNone = (workload) => {
      const { uids = [], template } = this.changes.pods.get(workload.metadata.uid) ?? {};
      // Where all were deleted by hand, only the template can tell.
      if (uids.every((uid) => this.changes.lostPods.has(uid)))
        return uids.length > 0 && template !== JSON.stringify(workload.spec.template);
      return !this.#podsOf(workload).some((uid) => uids.includes(uid));
    };
    return new Set(this.workloads().filter(hasNone).map(keyOf));
  }

  readyPods(app: string) {
    return this.objects('Pod').filter((pod) => pod.metadata.labels?.[APP_LABEL] === app && isReady(pod));
  }

  application(name: string) {
    return this.objects('Application').find(({ metadata }) => metadata.name === name);
  }

  #podsOf({ metadata: { name, namespace } }): string[] {
    return this.objects('Pod')
      .map(({ metadata }) => metadata)
      .filter((pod) => pod.namespace === namespace && pod.labels?.['app.kubernetes.io/name'] === name)
      .flatMap((pod) => (pod.deletionTimestamp ? [] : pod.uid));
  }

  #note(type, object) {
    if (isIdleHook(object)) return;
    if (object.kind === 'Deployment') this.#noteReplicas(object);
    if (object.kind === 'Application') this.#noteSync(object);
    else if (object.kind === 'Pod') this.#notePod(object);
    else if (object.kind === 'Build') this.changes.builds += Number(type === 'ADDED');
    else if (isApplied(object) && type === 'ADDED') this.changes.created.add(keyOf(object));
    else if (isApplied(object) && type === 'DELETED') this.changes.deleted.add(keyOf(object));
  }

  #noteReplicas({ metadata, spec }) {
    const app = spec.template.metadata.labels[APP_LABEL];
    if (spec.replicas < this.#replicas.get(metadata.uid)) this.changes.falls.set(app, spec.replicas);
    this.#replicas.set(metadata.uid, spec.replicas);
  }

  #notePod(pod) {
    const { labels, annotations = {}, uid } = pod.metadata;
    if (pod.status.phase === 'Succeeded' && annotations[MIGRATES]) this.#passed.add(annotations[MIGRATES]);
    const app = labels?.[APP_LABEL];
    if (!app) return;
    if (pod.status.containerStatuses?.[0].state.running && !this.started.has(uid)) {
      this.started.add(uid);
      const task = annotations[FOLLOWS]?.split(' ').find((version) => version && !this.#passed.has(version));
      if (task) this.changes.early.set(keyOf(pod), { app, task, isPartial: this.changes.wasPartial });
    }
    if (this.readyPods(app).length > 0) this.#serving.add(app);
    else if (this.#serving.delete(app)) this.changes.outages.add(app);
  }

  #noteSync({ metadata, spec, status }) {
    const { phase, startedAt, operation, syncResult, message } = status?.operationState ?? {};
    const id = `${metadata.uid} ${startedAt} ${operation?.sync.revision}`;
    if (!spec.source.path.includes('/manifests/') || !ENDED.includes(phase) || this.syncs.has(id)) return;
    const sync = {
      application: metadata.name,
      revision: syncResult?.revision ?? operation.sync.revision,
      succeeded: phase === 'Succeeded',
      isSelfHeal: operation.sync.resources?.length > 0,
      applied: (syncResult?.resources ?? []).flatMap(({ kind, name, status, syncPhase }) =>
        // On OpenShift, every sync applies the Namespace that it manages.
        status === 'Synced' && syncPhase !== 'PreSync' ? `${kind} ${name}` : [],
      ),
      message,
      endedAt: Date.now(),
    };
    this.syncs.set(id, sync);
    this.changes.syncs.push(sync);
  }
}
