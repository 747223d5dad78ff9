import type { Construct } from 'constructs';
import { type Access, connectionLabels } from '../core/access';
import type { ContainerProps } from '../core/container-props';
import { EnvStage } from '../core/env-stage';
import { problem } from '../core/problems';
import { copy } from '../core/values';
import { withDefaults } from '../core/with-defaults';
import type { Spread, WorkloadProps } from '../core/workload-props';
import { fitName } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { nameOfRef, nonEmptyMap } from './component';
import { type Hardening, overlay, renderContainer } from './container';
import { Volumes } from './volumes';

/** What a kind of workload decides about its pods. */
export interface PodOptions {
  readonly spread?: Spread | null;
  /** Set for the pods of a Job. */
  readonly batch?: { readonly restartPolicy?: k8s.PodSpec['restartPolicy'] | null };
  /** The names of a StatefulSet's claim templates. */
  readonly storage?: readonly string[];
}

export interface BuiltPod {
  readonly template: k8s.PodTemplateSpec;
  readonly hasSingleWriter: boolean;
}

const RESTRICTED: Pick<WorkloadProps, 'podSecurityContext'> = {
  podSecurityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
};
const CONCATENATED_LISTS = ['containers', 'initContainers', 'volumes', 'topologySpreadConstraints'];

export function renderPod(
  scope: Construct & { readonly name: string; readonly namespace?: string; readonly _access: Access },
  props: WorkloadProps,
  selector: Record<string, string>,
  options: PodOptions,
): BuiltPod {
  const hardening = props.hardening === null || props.adopt ? (props.hardening ?? 'none') : props.hardening;
  if (hardening && !['strict', 'restricted', 'none'].includes(hardening)) {
    problem(scope, `hardening is "${hardening}"; write 'strict', 'restricted' or 'none'`);
  }
  // S2I images write to their own folders when they start.
  const built = EnvStage._find(scope)?.app._builtImages;
  const hardeningFor = (image = ''): Hardening => hardening ?? (built?.has(image) ? 'restricted' : 'strict');
  const reserved = [...(options.storage ?? []), ...(props.pod?.volumes ?? []).map(({ name }) => name)];
  const volumes = new Volumes(scope, props.volumes, reserved);
  const context = { scope, hardeningFor, volumes };
  const named = (prop: 'sidecars' | 'initContainers'): k8s.Container[] =>
    Object.entries(props[prop] ?? {}).flatMap(([name, container]) =>
      container ? renderContainer(name, container, context) : [],
    );

  const main = renderContainer(fitName(scope.name.replaceAll('.', '-')), props satisfies ContainerProps, context);
  const sidecars = named('sidecars');
  const first = named('initContainers');
  // An ordinary sidecar would keep a Job from ever completing.
  const native = options.batch && !props.adopt ? sidecars.splice(0) : [];
  const initContainers = [...first, ...native.map((sidecar) => ({ restartPolicy: 'Always', ...sidecar }))];
  const volumeList = volumes.list();
  const affinity =
    props.pod?.affinity === undefined ? props.affinity : withDefaults(props.affinity ?? {}, props.pod.affinity);
  const { podSecurityContext } = withDefaults(hardening === 'none' ? {} : RESTRICTED, {
    podSecurityContext: props.podSecurityContext,
  });

  const spec = {
    serviceAccountName:
      props.serviceAccount && nameOfRef(scope, props.serviceAccount, ['ServiceAccount'], 'serviceAccount'),
    imagePullSecrets: props.imagePullSecrets?.map((secret) => ({
      name: nameOfRef(scope, secret, ['Secret'], 'imagePullSecrets'),
    })),
    restartPolicy: options.batch?.restartPolicy,
    terminationGracePeriodSeconds: props.terminationGracePeriodSeconds,
    enableServiceLinks: props.enableServiceLinks,
    securityContext: podSecurityContext,
    initContainers: initContainers.length > 0 ? initContainers : undefined,
    containers: [main, ...sidecars],
    volumes: volumeList.length > 0 ? volumeList : undefined,
    nodeSelector: nonEmptyMap(props.nodeSelector),
    tolerations: props.tolerations,
    affinity,
    ...spreadOf(scope, options.spread, selector, affinity),
  };
  const own = {
    labels: nonEmptyMap({
      ...selector,
      ...copy(props.podLabels),
      ...connectionLabels(scope._access.connections, scope, Boolean(props.isolate)),
    }),
    annotations: nonEmptyMap(props.podAnnotations),
  };
  const metadata = copy(overlay<k8s.ObjectMeta>(own, props.podMetadata, []), true);
  return {
    template: {
      metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
      spec: overlay(spec, props.pod && { ...props.pod, affinity: undefined }, CONCATENATED_LISTS),
    },
    hasSingleWriter: volumes.hasSingleWriter,
  };
}

function spreadOf(
  scope: Construct,
  spread: Spread | null | undefined,
  matchLabels: Record<string, string>,
  affinity: WorkloadProps['affinity'],
): Pick<WorkloadProps, 'affinity'> & Pick<k8s.PodSpec, 'topologySpreadConstraints'> {
  if (!spread) return {};
  if (spread === 'prefer-zones' || spread === 'require-zones') {
    // Anti-affinity would allow only one pod in each zone.
    const whenUnsatisfiable = spread === 'require-zones' ? 'DoNotSchedule' : 'ScheduleAnyway';
    const topologyKey = 'topology.kubernetes.io/zone';
    return {
      topologySpreadConstraints: [{ maxSkew: 1, topologyKey, whenUnsatisfiable, labelSelector: { matchLabels } }],
    };
  }
  const term = { labelSelector: { matchLabels }, topologyKey: 'kubernetes.io/hostname' };
  const anti = { ...affinity?.podAntiAffinity };
  if (spread === 'require-nodes') {
    anti.requiredDuringSchedulingIgnoredDuringExecution = [
      ...(anti.requiredDuringSchedulingIgnoredDuringExecution ?? []),
      term,
    ];
  } else if (spread === 'prefer-nodes') {
    anti.preferredDuringSchedulingIgnoredDuringExecution = [
      ...(anti.preferredDuringSchedulingIgnoredDuringExecution ?? []),
      { weight: 100, podAffinityTerm: term },
    ];
  } else
    problem(scope, `spread is "${spread}"; write 'prefer-nodes', 'require-nodes', 'prefer-zones' or 'require-zones'`);
  return { affinity: { ...affinity, podAntiAffinity: anti } };
}
