import type { StackAssembly, StageAssembly } from '../assembly/assembly';
import { cached, mapsIn } from '../base/data';
import { nameOf } from '../k8s/manifest';
import { splitsOf } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import type { Kind, Need } from '../kinds/kind';
import { isHook, waveOf } from './hooks';
import { ObjectIndex, type Reference, idOfTarget } from './object-index';
import { madeByPods } from './run-time';
import { kindsOf } from './stage-kinds';
import { type SyncTask, tasksOf } from './steps';

/** A stack, with what only a synth knows of it. */
export interface ModelStack extends StackAssembly {
  /** `Kind/name` of each object that the stack's code says exists already, as in `Secret/db`. */
  readonly existing?: ReadonlySet<string>;
}

export interface ModelStage extends StageAssembly {
  readonly stacks: readonly ModelStack[];
}

/** A stage as a cluster sees it: its objects, who needs and makes what, and when each is applied. */
export class StageModel extends ObjectIndex {
  readonly #tasks = new Map<ModelStack, SyncTask[]>();
  #stacks?: Map<Manifest, ModelStack>;
  #declared?: Set<string>;
  #madeByPods?: Set<string>;
  #operatorOwned?: Map<string, Kind>;

  constructor(readonly stage: ModelStage) {
    super(
      stage.stacks.flatMap((stack) => stack.manifests),
      kindsOf(stage),
    );
  }

  stackOf(manifest: Manifest): ModelStack {
    this.#stacks ??= new Map(this.stage.stacks.flatMap((stack) => stack.manifests.map((own) => [own, stack] as const)));
    return this.#stacks.get(manifest)!;
  }

  /** A stack's tasks in the order of a sync. None if all goes in one wave with no hook, where nothing waits. */
  tasksOf(stack: ModelStack): readonly SyncTask[] {
    return cached(this.#tasks, stack, () =>
      stack.manifests.some((manifest) => waveOf(manifest) !== 0 || isHook(manifest)) ? tasksOf(stack.manifests) : [],
    );
  }

  /** Whether an object that the stage does not define will be there all the same, for the one that names it. */
  expects(user: Manifest, target: Pick<Reference, 'kind' | 'type' | 'namespace' | 'name'>): boolean {
    const { kind, type, namespace, name } = target;
    const entry = `${kind}/${name}`;
    this.#declared ??= new Set(
      this.stage.stacks.flatMap((stack) => [...(stack.existing ?? [])].map((own) => `${stack.namespace}/${own}`)),
    );
    return (
      this.stackOf(user).existing?.has(entry) ||
      this.#declared.has(`${namespace}/${entry}`) ||
      isBuiltIn(target, this.stage.platform === 'openshift') ||
      this.productsAt(target).length > 0 ||
      // Operators name what they make after the custom resource, as in `db-app` or `prometheus-k8s`.
      splitsOf(name)
        .flat()
        .some((part) => this.#ownerKind(namespace, part)?.makesUnknown) ||
      (this.kinds.of(type).bindsOnUse === true && this.#isFromTemplate(namespace, name)) ||
      (this.#madeByPods ??= madeByPods(this)).has(idOfTarget(target))
    );
  }

  /** Whether an object's stack says that some object of a kind exists already. */
  declaresAny(user: Manifest, kind: string): boolean {
    return [...(this.stackOf(user).existing ?? [])].some((entry) => entry.startsWith(`${kind}/`));
  }

  /** Whether a selector may be meant for pods that the stage does not describe. */
  maySelectOthers(user: Manifest, labels: Record<string, string>): boolean {
    const { namespace } = user.metadata;
    if (namespace !== this.stackOf(user).namespace && this.workloadsIn(namespace).length === 0) return true;
    return Object.values(labels).some((value) => this.#ownerKind(namespace, value));
  }

  #ownerKind(namespace: string | undefined, name: string): Kind | undefined {
    this.#operatorOwned ??= new Map(
      [...this.having('makesPods'), ...this.having('makesUnknown')].map((owner) => [
        `${owner.metadata.namespace}/${nameOf(owner)}`,
        this.kindOf(owner),
      ]),
    );
    return this.#operatorOwned.get(`${namespace}/${name}`);
  }

  /** A StatefulSet's claims are named `<template>-<set>-<ordinal>`. */
  #isFromTemplate(namespace: string | undefined, claim: string): boolean {
    return splitsOf(/^(.+)-\d+$/.exec(claim)?.[1] ?? '').some(([template, set]) =>
      mapsIn<Manifest>(this.find('StatefulSet.apps', namespace, set)?.spec?.volumeClaimTemplates).some(
        ({ metadata }) => metadata?.name === template,
      ),
    );
  }
}

/** Whether a cluster puts the object into a namespace by itself. */
function isBuiltIn({ kind, namespace, name }: Need, openshift: boolean): boolean {
  const entry = `${kind}/${name}`;
  return (
    ['ServiceAccount/default', 'ConfigMap/kube-root-ca.crt'].includes(entry) ||
    (openshift &&
      ['ServiceAccount/builder', 'ServiceAccount/deployer', 'ConfigMap/openshift-service-ca.crt'].includes(entry)) ||
    // The cluster's own namespaces come with Roles, such as extension-apiserver-authentication-reader.
    (kind === 'Role' && /^(kube|openshift)(-|$)/.test(namespace ?? ''))
  );
}
