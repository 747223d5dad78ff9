import type { Construct } from 'constructs';
import { checkEdit } from '../core/edit';
import { EnvStage } from '../core/env-stage';
import { problem } from '../core/problems';
import type { Resource } from '../core/resource';
import { copy } from '../core/values';
import { withDefaults } from '../core/with-defaults';
import type { MetricsProps, WorkloadProps } from '../core/workload-props';
import { NAME_LABEL, fitName } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { Component, type Draft } from './component';
import { addConfigChecksum } from './config-checksum';

/** A pod template in a patch: it has at least one container. */
export interface PodTemplate {
  metadata: k8s.ObjectMeta & { labels: Record<string, string>; annotations: Record<string, string> };
  spec: k8s.PodSpec & { containers: [k8s.Container, ...k8s.Container[]] };
}

/** How cdk8s-plus selects pods. Its `LabelSelector` is a class of each version's own, so only `never` fits them all. */
export interface PodSelectorConfig {
  readonly labelSelector: never;
  readonly namespaces?: { readonly names: string[] };
}

/** A construct that runs pods. cdk8s-plus's Service and NetworkPolicy can select it. */
export abstract class Workload extends Component {
  /** The labels that select its pods. */
  readonly selector: Readonly<Record<string, string>>;
  /** @internal */
  readonly _adopted: boolean;
  readonly #podPatches: ((pod: PodTemplate) => void)[] = [];

  constructor(scope: Construct, id: string, props: WorkloadProps) {
    super(scope, id, props);
    this._adopted = props.adopt ?? false;
    this.selector = { ...(props.selector ?? (props.adopt ? {} : { [NAME_LABEL]: fitName(this.name) })) };
  }

  /** Edits the pod template in wire format. These edits run before those of `patch`. */
  patchPod(edit: (pod: PodTemplate) => void): this {
    this.#podPatches.push(edit);
    return this;
  }

  /** For cdk8s-plus. */
  toPodSelectorConfig(): PodSelectorConfig {
    if (Object.keys(this.selector).length === 0) {
      problem(this, 'it has no selector, so cdk8s-plus would select every pod; give it the `selector` of its pods');
    }
    const labelSelector = { isEmpty: () => false, _toKube: () => ({ matchLabels: { ...this.selector } }) };
    const namespace = this._namespace;
    return { labelSelector: labelSelector as never, namespaces: namespace ? { names: [namespace] } : undefined };
  }

  /** For cdk8s-plus. */
  toNetworkPolicyPeerConfig(): { readonly podSelector: PodSelectorConfig } {
    return { podSelector: this.toPodSelectorConfig() };
  }

  /** For cdk8s-plus. */
  toPodSelector(): this {
    return this;
  }

  /** @internal The object that makes the pods. `followsConfig` restarts them when their configuration changes. */
  _workloadResource<T extends k8s.Manifest>(manifest: Draft<T>, followsConfig = true): Resource<T> {
    const resource = this._mainResource<T>((manifest as Draft<k8s.Manifest>).kind as string, manifest);
    resource._prepare = (draft) => {
      const template: PodTemplate = (draft.spec.jobTemplate ?? draft).spec.template;
      for (const edit of this.#podPatches) patchTemplate(template, edit);
      return this.#podPatches.length > 0;
    };
    if (followsConfig && !this._adopted) resource._finishes.push(addConfigChecksum);
    return resource;
  }
}

/** Gives the edit `labels` and `annotations` maps to write to, and removes those that it added if they stay empty. */
function patchTemplate(template: PodTemplate, edit: (pod: PodTemplate) => void): void {
  const before = template.metadata as k8s.ObjectMeta | undefined;
  template.metadata = { labels: {}, annotations: {}, ...before };
  checkEdit(edit(template), template);
  const after = (template.metadata ?? {}) as k8s.ObjectMeta;
  for (const map of ['labels', 'annotations'] as const) {
    if (!before?.[map] && Object.keys(after[map] ?? {}).length === 0) delete after[map];
  }
  if (!before && Object.keys(after).length === 0) delete (template as Partial<PodTemplate>).metadata;
  // An edit may have put in an object of its own, which the next one must not change.
  Object.assign(template, copy(template));
}

/** @internal The props over the stage's defaults and the SDK's. An adopted workload has none of those. */
export function withWorkloadDefaults<P extends WorkloadProps>(
  scope: Construct,
  defaults: Partial<NoInfer<P>>,
  props: P,
): P {
  if (props?.adopt) return props;
  const { metrics, ...general } = EnvStage._find(scope)?._props.workloadDefaults ?? {};
  // The stage says how metrics are scraped, and each workload whether it has any.
  const stage = metrics && (props as MetricsProps)?.metrics ? { ...general, metrics } : general;
  // A Job serves nothing, and a probe that was meant for servers would kill it.
  const { readinessProbe, livenessProbe, startupProbe, drainSeconds, ...forJobs } = stage;
  const all = withDefaults<P>(
    withDefaults<Partial<P>>(defaults, ('restartPolicy' in defaults ? forJobs : stage) as Partial<P>),
    props,
  );
  // The first port is the main one, so the workload's own ports go before the stage's.
  return stage.ports && props?.ports ? { ...all, ports: { ...props.ports, ...all.ports } } : all;
}
