import { addTo, mapsIn } from '../k8s/data';
import { idFor, idOf, nameOf, typeOf } from '../k8s/manifest';
import { PodIndex } from '../k8s/pods';
import { structNamed, structOfKind } from '../k8s/schema';
import type * as k8s from '../k8s/types';
import { compact } from './pod-props';
import { typedPart } from './shapes';
import { type Setting, patchesFor, tryOut } from './trial';
import type { Props, Unit } from './unit';
import { type Companions, WORKLOADS, metadataProps, storageProps, typed, workloadUnit } from './workload-unit';

const COMPANIONS = new Set([
  'Service',
  'Ingress.networking.k8s.io',
  'Route.route.openshift.io',
  'HorizontalPodAutoscaler.autoscaling',
  'PodDisruptionBudget.policy',
]);

/** The constructs that make a stage's objects, in the order of the input. */
export function unitsOf(manifests: readonly k8s.Manifest[], setting: Setting): Unit[] {
  const companionsOf = companionFinder(manifests);
  const units = new Map<k8s.Manifest, Unit>();
  const absorbed = new Set<k8s.Manifest>();
  const passedOver = new Set<k8s.Manifest>();
  for (const manifest of manifests.filter((manifest) => WORKLOADS.has(typeOf(manifest)) && manifest.metadata.name)) {
    const companions = companionsOf(manifest, absorbed);
    const unit = workloadUnit(manifest, typeOf(manifest), companions, setting);
    if (!unit) continue;
    units.set(manifest, unit);
    for (const part of unit.manifests) absorbed.add(part);
    for (const companion of Object.values(companions).flat()) passedOver.add(companion);
  }
  return manifests.flatMap((manifest) => {
    if (absorbed.has(manifest)) return units.get(manifest) ?? [];
    return dataUnit(manifest, setting) ?? resourceUnit(manifest, setting, whyRaw(manifest, passedOver.has(manifest)));
  });
}

function whyRaw(manifest: k8s.Manifest, isCompanion: boolean): string | undefined {
  const type = typeOf(manifest);
  const hasConstruct = WORKLOADS.has(type) || type === 'ConfigMap' || type === 'PersistentVolumeClaim';
  if (!hasConstruct && !COMPANIONS.has(type)) return undefined;
  if (!manifest.metadata.name) return 'a construct needs a fixed name';
  if (!structOfKind(manifest.apiVersion, manifest.kind) || manifest.apiVersion === 'autoscaling/v1') {
    return `no construct writes ${manifest.apiVersion}`;
  }
  if (hasConstruct) return 'a field that the construct needs is missing or malformed';
  if (isCompanion) return "the workload's props cannot write it exactly";
  if (type === 'Service') return 'not the main Service of one WebApp or StatefulApp';
  return /Ingress|Route/.test(type) ? "not in front of a WebApp's Service" : 'not tied to one workload that takes it';
}

function dataUnit(manifest: k8s.Manifest, setting: Setting): Unit | undefined {
  const type = typeOf(manifest);
  const known = (type === 'ConfigMap' || type === 'PersistentVolumeClaim') && manifest.metadata.name && typed(manifest);
  const own = known && (type === 'ConfigMap' ? { data: compact(known.data) } : claimProps(known.spec));
  if (!known || !own) return undefined;
  const [construct, target] =
    type === 'ConfigMap' ? (['Config', 'configMap'] as const) : (['Claim', 'persistentVolumeClaim'] as const);
  const props = { ...metadataProps(known, setting), ...own };
  const patches = patchesFor(target, tryOut(construct, nameOf(manifest), props, setting).get(idOf(manifest)), manifest);
  return patches && { construct, manifests: [manifest], props, patches };
}

function claimProps(spec: k8s.PersistentVolumeClaimSpec | undefined): Props | undefined {
  const storage = storageProps(spec);
  return storage && { ...storage, volumeName: spec!.volumeName };
}

function resourceUnit(manifest: k8s.Manifest, setting: Setting, whyRaw: string | undefined): Unit {
  const { apiVersion, kind, metadata: given, ...body } = manifest;
  // The metadata is the one part of a Resource that has a type.
  const known = typedPart(given, structNamed('ObjectMeta')) as k8s.ObjectMeta;
  const { name, namespace, ...others } = known;
  const metadata = { name, namespace: namespace === setting.namespace ? undefined : namespace, ...others };
  const bare = (metadata: k8s.ObjectMeta): k8s.Manifest => ({ apiVersion, kind, metadata });
  const patches = patchesFor('', bare(known), bare(given)) ?? [];
  return {
    construct: 'Resource',
    manifests: [manifest],
    props: { apiVersion, kind, metadata, ...body },
    patches,
    whyRaw,
  };
}

type Finder = (workload: k8s.Manifest, taken: ReadonlySet<k8s.Manifest>) => Companions;

function companionFinder(manifests: readonly k8s.Manifest[]): Finder {
  const pods = new PodIndex(manifests);
  /** Objects by the `idOf` what they serve, scale, protect or lead to. */
  const attached = new Map<string, k8s.Manifest[]>();
  const byId = new Map(manifests.map((manifest) => [idOf(manifest), manifest]));
  for (const manifest of manifests) {
    const {
      spec,
      metadata: { namespace, name },
    } = manifest;
    if (!name) continue;
    const type = typeOf(manifest);
    if (type === 'Service' || type === 'PodDisruptionBudget.policy') {
      const selected = pods.select(namespace, type === 'Service' ? spec?.selector : spec?.selector?.matchLabels);
      // One that several workloads share belongs to its namesake, or to none.
      const owner = selected.length === 1 ? selected[0] : selected.find((workload) => nameOf(workload) === name);
      if (owner) addTo(attached, idOf(owner), manifest);
    } else if (type === 'HorizontalPodAutoscaler.autoscaling') {
      addTo(attached, idFor(`${spec?.scaleTargetRef?.kind}.apps`, namespace, spec?.scaleTargetRef?.name), manifest);
    } else if (type === 'Route.route.openshift.io') {
      addTo(attached, idFor('Service', namespace, spec?.to?.name), manifest);
    } else if (type === 'Ingress.networking.k8s.io') {
      const [path] = mapsIn<k8s.IngressRule>(spec?.rules).flatMap(({ http }) => mapsIn(http?.paths));
      addTo(attached, idFor('Service', namespace, path?.backend?.service?.name ?? ''), manifest);
    }
  }

  return (workload, taken) => {
    const around = (center: k8s.Manifest | undefined, kind?: string): k8s.Manifest[] =>
      ((center && attached.get(idOf(center))) ?? []).filter(
        (other) => !taken.has(other) && (!kind || other.kind === kind),
      );
    let service: k8s.Manifest | undefined;
    if (workload.kind === 'StatefulSet') {
      service = byId.get(idFor('Service', workload.metadata.namespace, workload.spec?.serviceName));
      if (service && taken.has(service)) service = undefined;
    } else if (workload.kind === 'Deployment') {
      const score = (other: k8s.Manifest): number =>
        2 * around(other).length + Number(nameOf(other) === nameOf(workload));
      [service] = around(workload, 'Service').sort((a, b) => score(b) - score(a));
    } else {
      return { entrances: [], autoscalers: [], budgets: [] };
    }
    return {
      service,
      entrances: around(service),
      autoscalers: around(workload, 'HorizontalPodAutoscaler'),
      budgets: around(workload, 'PodDisruptionBudget'),
    };
  };
}
