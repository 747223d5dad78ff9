// What people and nodes do to a cluster between and during syncs.
import { apply, request, until } from '../cluster/support';
import { pathOf } from '../cluster/support/watch';
import { Observer, isReady, keyOf } from './observer';
import { APP_LABEL } from './program';
import type { Disturbance, Source } from './source';

const JAM = 'soak.test/jam';
const NAME_LABEL = 'app.kubernetes.io/name';
const urlOf = (object) => `${pathOf(object, object.metadata.namespace)}/${object.metadata.name}`;

/** Has the API server refuse every change to a jammed Service, but the one that frees it. */
export function addJamPolicy() {
  const isJammed = (object) => `has(${object}.metadata.annotations) && '${JAM}' in ${object}.metadata.annotations`;
  const [apiVersion, metadata] = ['admissionregistration.k8s.io/v1', { name: 'soak-jam' }];
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['services'] }];
  const validations = [{ expression: `!(${isJammed('object')} && ${isJammed('oldObject')})`, message: 'jammed' }];
  return apply([
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicy',
      metadata,
      spec: { matchConstraints: { resourceRules }, validations },
    },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    },
  ]);
}

/** Each method returns what it did, or nothing if it found no object to do that to. */
export class Disturber {
  #jammed;

  constructor(readonly observer: Observer) {}

  /** One pod of a Deployment that has another, since the loss of an only pod fails requests whatever the manifests say. */
  async deletePod({ number }: Disturbance, sources: Source[]) {
    const hasTwo = (app) => sources.every(({ parts }) => parts.find(({ id }) => id === app)?.replicas === 2);
    const nameOf = ({ metadata }) => `${metadata.namespace} ${metadata.labels[NAME_LABEL]}`;
    const ready = this.observer
      .objects('Pod')
      .filter((pod) => hasTwo(pod.metadata.labels?.[APP_LABEL]) && isReady(pod));
    const isSpare = (pod) => ready.some((other) => other !== pod && nameOf(other) === nameOf(pod));
    const pod = pick(
      ready.filter((each) => each.metadata.labels['pod-template-hash'] && isSpare(each)),
      number,
    );
    if (!pod) return undefined;
    this.observer.changes.lostPods.add(pod.metadata.uid);
    await request('DELETE', urlOf(pod));
    return `deleted ${keyOf(pod)}`;
  }

  /** A change to a label, which self-heal undoes. */
  async edit({ number }: Disturbance, kinds = ['ConfigMap', 'Service', 'Deployment'], annotations = {}) {
    const object = pick(
      this.#applied(kinds).filter(({ metadata }) => metadata.labels?.[NAME_LABEL]),
      number,
    );
    if (!object) return undefined;
    this.observer.changes.drifts++;
    if (JAM in annotations) this.#jammed = object;
    await request('PATCH', urlOf(object), { metadata: { labels: { [NAME_LABEL]: 'edited' }, annotations } });
    return `edited ${keyOf(object)}`;
  }

  /** Returns once a self-heal has failed, and waits for its retry. Every Application must be in sync before. */
  async jam(disturbance: Disturbance) {
    if (!(await this.edit(disturbance, ['Service'], { [JAM]: 'yes' }))) return undefined;
    const isRetried = () => {
      const { phase, retryCount } = this.#applicationOf(this.#jammed).status.operationState;
      return phase === 'Running' && retryCount > 0;
    };
    await until('a self-heal to be retried', isRetried);
    return `jammed the self-heal of ${keyOf(this.#jammed)}`;
  }

  async unjam() {
    if (this.#jammed) await request('PATCH', urlOf(this.#jammed), { metadata: { annotations: { [JAM]: null } } });
    this.#jammed = undefined;
  }

  /** Syncs one ConfigMap or Service of an Application whose sync has failed, which lets self-heal apply the rest. */
  async syncOne({ number }: Disturbance, revision: string) {
    const hasFailed = (object) => {
      const { operation, status } = this.#applicationOf(object);
      return !operation && status.operationState?.phase === 'Failed';
    };
    const object = pick(this.#applied(['ConfigMap', 'Service']).filter(hasFailed), number);
    if (!object) return undefined;
    const [application, { kind, metadata }] = [this.#applicationOf(object), object];
    const resources = [{ kind, name: metadata.name, namespace: metadata.namespace }];
    this.observer.changes.drifts++;
    this.observer.changes.wasPartial = true;
    const operation = { initiatedBy: { username: 'soak' }, sync: { revision, resources } };
    await request('PATCH', urlOf(application), { operation });
    const isOver = () => {
      const { operation: running, status } = this.#applicationOf(object);
      const { operation: last, phase } = status.operationState;
      if (running || phase === 'Running' || !last.sync.resources?.length) return false;
      return phase !== 'Succeeded' || status.sync.status === 'Synced';
    };
    await until('the sync of one object, and the self-heal after it, to end', isOver, { seconds: 300 });
    return `synced ${keyOf(object)} alone`;
  }

  /** The objects that an Application which is still there compares with git. */
  #applied(kinds: string[]) {
    return kinds
      .flatMap((kind) => this.observer.objects(kind))
      .filter(({ metadata }) => !metadata.deletionTimestamp && !metadata.annotations?.['argocd.argoproj.io/hook'])
      .filter((object) =>
        this.#applicationOf(object)?.status?.resources?.some(
          ({ kind, name, requiresPruning }) =>
            kind === object.kind && name === object.metadata.name && !requiresPruning,
        ),
      );
  }

  #applicationOf({ metadata }) {
    const [owner = ''] = metadata.annotations?.['argocd.argoproj.io/tracking-id']?.split(':') ?? [];
    return this.observer.application(owner.split('_').at(-1));
  }
}

const pick = (objects, number: number) =>
  objects.sort((a, b) => keyOf(a).localeCompare(keyOf(b)))[number % objects.length];
