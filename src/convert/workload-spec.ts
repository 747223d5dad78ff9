import { idOf, nameOf, typeOf } from '../k8s/manifest';
import { structOfKind } from '../k8s/schema';
import type * as k8s from '../k8s/types';
import { isBatch, podsOf } from '../kinds/pods';
import { OUTSIDE_STAGES } from '../model/stage-kinds';
import type { ConstructName, ConstructSpec, Patch, Props } from './construct-spec';
import { asMap, compact, isSame, podProps } from './pod-props';
import { autoscaleProps, budgetProps, exposeProps, serviceProps } from './related-props';
import { HTTP_ROUTE, withRouteDefaults } from './route-defaults';
import { typedPart } from './shapes';
import { type StackSettings, patchesFor, renderConstruct } from './trial';

/** Objects that may be part of a workload's construct. */
export interface RelatedObjects {
  readonly service?: k8s.Manifest;
  /** Ingresses, Routes and HTTPRoutes that lead to that Service. */
  readonly ingresses: readonly k8s.Manifest[];
  readonly autoscalers: readonly k8s.Manifest[];
  readonly budgets: readonly k8s.Manifest[];
}

const ROLLOUT = 'revisionHistoryLimit minReadySeconds';
const JOB = `completionMode completions parallelism successPolicy backoffLimit backoffLimitPerIndex maxFailedIndexes
  podFailurePolicy podReplacementPolicy activeDeadlineSeconds ttlSecondsAfterFinished`;
const CRON = `schedule timeZone concurrencyPolicy startingDeadlineSeconds successfulJobsHistoryLimit
  failedJobsHistoryLimit suspend`;

/** For each kind: its construct, the property that shows the object, and the fields of its spec that are props. */
export const WORKLOADS = new Map<string, readonly [Exclude<ConstructName, 'Resource' | 'HelmChart'>, string, string]>([
  ['Deployment.apps', ['Worker', 'deployment', `replicas strategy ${ROLLOUT} progressDeadlineSeconds`]],
  ['StatefulSet.apps', ['StatefulApp', 'statefulSet', `replicas podManagementPolicy updateStrategy ${ROLLOUT}`]],
  ['DaemonSet.apps', ['NodeAgent', 'daemonSet', `updateStrategy ${ROLLOUT}`]],
  ['Job.batch', ['Task', 'job', JOB]],
  ['CronJob.batch', ['CronTask', 'cronJob', CRON]],
]);

const SPREADS = ['require-nodes', 'prefer-nodes', 'require-zones', 'prefer-zones'];

/** The object without what our types do not take; undefined if they do not know its API version or it lacks a part. */
export function typed<T extends k8s.Manifest>(manifest: k8s.Manifest): T | undefined {
  const struct = structOfKind(manifest.apiVersion, manifest.kind);
  return struct && (typedPart(manifest, struct) as T | undefined);
}

/** The props that every construct takes. */
export function metadataProps({ metadata }: k8s.Manifest, stack: StackSettings): Props {
  return {
    adopt: true,
    namespace: metadata.namespace === stack.namespace ? undefined : metadata.namespace,
    labels: compact(metadata.labels),
    annotations: compact(metadata.annotations),
  };
}

/** The construct for a workload and as many of its related objects as it can make exactly, if there is one. */
export function workloadSpec(
  wanted: k8s.Manifest,
  related: RelatedObjects,
  stack: StackSettings,
): ConstructSpec | undefined {
  const [bare, target, fields] = WORKLOADS.get(typeOf(wanted))!;
  const workload = typed(wanted);
  if (!workload || !podsOf(workload, OUTSIDE_STAGES)?.spec.containers[0]?.image) return undefined;

  let construct = bare;
  const render = (props: Props, as = construct): Map<string, k8s.Manifest> =>
    renderConstruct(as, nameOf(wanted), props, stack);
  const ownPatches = (props: Props): Patch[] | undefined => patchesFor(target, render(props).get(idOf(wanted)), wanted);
  let props = baseProps(workload, fields, stack, false);
  const patches = ownPatches(props);
  if (!patches) return undefined;
  const prefer = (shorter: Props): void => {
    if (isSame(ownPatches(shorter), patches)) props = shorter;
  };
  if (props.volumes) prefer(baseProps(workload, fields, stack, true));
  for (const spread of bare === 'Worker' || bare === 'StatefulApp' ? SPREADS : []) {
    const { topologySpreadConstraints: zones, ...pod } = (props.pod ?? {}) as Props;
    if (spread.endsWith('nodes') && props.affinity) prefer({ ...props, affinity: undefined, spread });
    if (spread.endsWith('zones') && zones && !props.spread) prefer({ ...props, pod: compact(pod), spread });
  }

  const manifests: [k8s.Manifest, ...k8s.Manifest[]] = [wanted];
  /** Takes the first way to write a related object that makes it exactly, and changes no other. */
  const include = (relatedObject: k8s.Manifest, ways: (typed: k8s.Manifest) => Props[]): boolean => {
    const known = typeOf(relatedObject) === HTTP_ROUTE ? withRouteDefaults(relatedObject) : typed(relatedObject);
    const way = (known ? ways(known) : []).find((way) => {
      const made = render({ ...props, ...way });
      const others = manifests.filter(({ kind }) => kind === relatedObject.kind);
      return [relatedObject, ...others].every((manifest) =>
        isSame(made.get(idOf(manifest)), withRouteDefaults(manifest)),
      );
    });
    if (!way) return false;
    props = { ...props, ...way };
    manifests.push(relatedObject);
    return true;
  };

  const service = related.service && typed<k8s.Service>(related.service);
  if (service) {
    const serving = bare === 'Worker' ? 'WebApp' : bare;
    const [best] = serviceProps(service, workload)
      .flatMap((option) => {
        const made = render({ ...props, service: option }, serving).get(idOf(service));
        const needed = patchesFor('service', made, related.service!);
        return needed ? [{ option, needed }] : [];
      })
      .sort((a, b) => sizeOf(a.needed) - sizeOf(b.needed));
    if (best) {
      construct = serving;
      props = { ...props, service: best.option };
      patches.push(...best.needed);
      manifests.push(related.service!);
    }
  }
  for (const ingress of construct === 'WebApp' ? related.ingresses : []) {
    include(ingress, (known) =>
      exposeProps(known, workload, stack.openshift).map((entries) => {
        const all = [props.expose ?? [], entries].flat();
        return { expose: all.length === 1 ? all[0] : all };
      }),
    );
  }
  related.autoscalers.some((autoscaler) => include(autoscaler, (known) => autoscaleProps(known, workload)));
  related.budgets.some((budget) => include(budget, (known) => budgetProps(known, workload)));
  return { construct, manifests, props: inReadingOrder(withPort(props, construct)), patches };
}

function sizeOf(patches: readonly Patch[]): number {
  return JSON.stringify(patches.map(({ path, value }) => [path, value])).length;
}

function baseProps(workload: k8s.Manifest, fields: string, stack: StackSettings, inline: boolean): Props {
  const { spec, kind } = workload;
  const pick = (from: Props, names: string): Props =>
    Object.fromEntries(names.split(/\s+/).map((name) => [name, from[name]]));
  const storage = storageOf(spec.volumeClaimTemplates);
  const selector = isBatch(workload) ? undefined : spec.selector.matchLabels;
  const { metadata, spec: podSpec } = podsOf(workload, OUTSIDE_STAGES)!;
  const restartPolicy = isBatch(workload) && podSpec.restartPolicy !== 'Always' ? podSpec.restartPolicy : undefined;
  const template = { metadata, spec: restartPolicy ? { ...podSpec, restartPolicy: undefined } : podSpec };
  return {
    ...metadataProps(workload, stack),
    selector,
    ...podProps(nameOf(workload), template, selector ?? {}, inline, storage),
    ...pick(spec, fields),
    ...(kind === 'CronJob' && pick(spec.jobTemplate.spec, JOB)),
    ...(kind === 'StatefulSet' && { service: spec.serviceName, storage }),
    restartPolicy,
  };
}

function storageOf(claims: k8s.StatefulSetSpec['volumeClaimTemplates']): Props | undefined {
  return asMap(claims, ({ metadata, spec }) => {
    const storage = storageProps(spec);
    return metadata?.name && storage ? [metadata.name, storage] : undefined;
  }).map;
}

export function storageProps(spec: k8s.PersistentVolumeClaimSpec | undefined): Props | undefined {
  const size = spec?.resources?.requests?.storage;
  if (size === undefined || !spec?.accessModes) return undefined;
  const accessModes = isSame(spec.accessModes, ['ReadWriteOnce']) ? undefined : spec.accessModes;
  return { size: String(size), storageClassName: spec.storageClassName, accessModes, volumeMode: spec.volumeMode };
}

/** `port` is short for a first port named http. */
function withPort(props: Props, construct: ConstructName): Props {
  const [[name, port] = [], ...others] = Object.entries(props.ports ?? {});
  if (name !== 'http' || typeof port !== 'number' || !['WebApp', 'StatefulApp'].includes(construct)) return props;
  return { ...props, port, ports: compact(Object.fromEntries(others)) };
}

const FIRST =
  `adopt namespace labels annotations selector podLabels podAnnotations podMetadata schedule timeZone image imagePullPolicy
  command args port ports service expose replicas autoscale spread disruptionBudget`.split(/\s+/);
const LAST = ['container', 'pod'];

function inReadingOrder(props: Props): Props {
  const rank = (key: string): number =>
    FIRST.includes(key) ? FIRST.indexOf(key) : FIRST.length + LAST.indexOf(key) + 1;
  return Object.fromEntries(Object.entries(props).sort(([a], [b]) => rank(a) - rank(b)));
}
