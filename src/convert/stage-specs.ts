import { groupBy } from '../base/group-by';
import { idOf, nameOf, typeOf } from '../k8s/manifest';
import { structNamed, structOfKind } from '../k8s/schema';
import type * as k8s from '../k8s/types';
import { isNamespace } from '../kinds/core';
import { ObjectIndex } from '../model/object-index';
import type { ConstructSpec, Props } from './construct-spec';
import { compact } from './pod-props';
import { HTTP_ROUTE } from './route-defaults';
import { typedPart } from './shapes';
import { type StackSettings, patchesFor, renderConstruct } from './trial';
import { type RelatedObjects, WORKLOADS, metadataProps, storageProps, typed, workloadSpec } from './workload-spec';

const RELATED_TYPES = new Set([
  'Service',
  'Ingress.networking.k8s.io',
  'Route.route.openshift.io',
  HTTP_ROUTE,
  'HorizontalPodAutoscaler.autoscaling',
  'PodDisruptionBudget.policy',
]);

/** The constructs that make a stage's objects, in the order of the input. */
export function constructSpecsOf(manifests: readonly k8s.Manifest[], stack: StackSettings): ConstructSpec[] {
  const relatedTo = relatedObjectFinder(manifests);
  const constructSpecs = new Map<k8s.Manifest, ConstructSpec>();
  const included = new Set<k8s.Manifest>();
  const passedOver = new Set<k8s.Manifest>();
  for (const manifest of manifests.filter((manifest) => WORKLOADS.has(typeOf(manifest)) && manifest.metadata.name)) {
    const related = relatedTo(manifest, included);
    const constructSpec = workloadSpec(manifest, related, stack);
    if (!constructSpec) continue;
    constructSpecs.set(manifest, constructSpec);
    for (const part of constructSpec.manifests) included.add(part);
    for (const relatedObject of Object.values(related).flat()) passedOver.add(relatedObject);
  }
  return manifests.flatMap((manifest) => {
    if (included.has(manifest)) return constructSpecs.get(manifest) ?? [];
    const own = isNamespace(manifest) ? projectSpec(manifest, stack) : dataSpec(manifest, stack);
    return own ?? resourceSpec(manifest, stack, whyResource(manifest, passedOver.has(manifest)));
  });
}

function whyResource(manifest: k8s.Manifest, isRelated: boolean): string | undefined {
  const type = typeOf(manifest);
  const hasConstruct = WORKLOADS.has(type) || ['ConfigMap', 'PersistentVolumeClaim', 'Namespace'].includes(type);
  if (!hasConstruct && !RELATED_TYPES.has(type)) return undefined;
  if (!manifest.metadata.name) return 'a construct needs a fixed name';
  const isKnown =
    type === HTTP_ROUTE ? manifest.apiVersion.endsWith('/v1') : structOfKind(manifest.apiVersion, manifest.kind);
  if (!isKnown || manifest.apiVersion === 'autoscaling/v1') {
    return `no construct writes ${manifest.apiVersion}`;
  }
  if (hasConstruct) return 'a field that the construct needs is missing or malformed';
  if (isRelated) return "the workload's props cannot write it exactly";
  if (type === 'Service') return 'not the main Service of one WebApp or StatefulApp';
  return /Ingress|Route/.test(type) ? "not in front of a WebApp's Service" : 'not tied to one workload that takes it';
}

function dataSpec(manifest: k8s.Manifest, stack: StackSettings): ConstructSpec | undefined {
  const type = typeOf(manifest);
  const known = (type === 'ConfigMap' || type === 'PersistentVolumeClaim') && manifest.metadata.name && typed(manifest);
  const own = known && (type === 'ConfigMap' ? { data: compact(known.data) } : claimProps(known.spec));
  if (!known || !own) return undefined;
  const [construct, target] =
    type === 'ConfigMap' ? (['Config', 'configMap'] as const) : (['Claim', 'persistentVolumeClaim'] as const);
  const props = { ...metadataProps(known, stack), ...own };
  const made = renderConstruct(construct, nameOf(manifest), props, stack).get(idOf(manifest));
  const patches = patchesFor(target, made, manifest);
  return patches && { construct, manifests: [manifest], props, patches };
}

function projectSpec(manifest: k8s.Manifest, stack: StackSettings): ConstructSpec | undefined {
  const known = manifest.metadata.name && typed(manifest);
  if (!known) return undefined;
  const props = metadataProps({ ...known, metadata: { ...known.metadata, namespace: nameOf(known) } }, stack);
  const made = renderConstruct('Project', 'project', props, stack).get(idOf(manifest));
  const patches = patchesFor('namespace', made, manifest);
  return patches && { construct: 'Project', manifests: [manifest], props, patches };
}

function claimProps(spec: k8s.PersistentVolumeClaimSpec | undefined): Props | undefined {
  const storage = storageProps(spec);
  return storage && { ...storage, volumeName: spec!.volumeName };
}

function resourceSpec(manifest: k8s.Manifest, stack: StackSettings, whyResource: string | undefined): ConstructSpec {
  const { apiVersion, kind, metadata: given, ...body } = manifest;
  // The metadata is the one part of a Resource that has a type.
  const known = typedPart(given, structNamed('ObjectMeta')) as k8s.ObjectMeta;
  const { name, namespace, ...others } = known;
  const metadata = { name, namespace: namespace === stack.namespace ? undefined : namespace, ...others };
  const bare = (metadata: k8s.ObjectMeta): k8s.Manifest => ({ apiVersion, kind, metadata });
  const patches = patchesFor('', bare(known), bare(given)) ?? [];
  const props = { apiVersion, kind, metadata, ...body };
  return { construct: 'Resource', manifests: [manifest], props, patches, whyResource };
}

type Finder = (workload: k8s.Manifest, taken: ReadonlySet<k8s.Manifest>) => RelatedObjects;

function relatedObjectFinder(manifests: readonly k8s.Manifest[]): Finder {
  const index = new ObjectIndex(manifests);
  const serviceFor = ({ metadata }: k8s.Manifest, name = ''): k8s.Manifest | undefined =>
    index.find('Service', metadata.namespace, name);
  /** What an object selects, scales or routes to. */
  const targetOf = (manifest: k8s.Manifest): k8s.Manifest | undefined => {
    const { kind, metadata, spec } = manifest;
    const { scales, addresses } = index.kindOf(manifest);
    if (scales) return index.targetOf(manifest);
    if (addresses) {
      const needs = index.needsOf({ ...manifest, spec: { ...spec, defaultBackend: undefined } });
      return serviceFor(manifest, needs.find(({ use }) => use === 'backend')?.name);
    }
    const selected = index.select(
      metadata.namespace,
      kind === 'Service' ? spec?.selector : spec?.selector?.matchLabels,
    );
    // One that several workloads share belongs to the workload of the same name, or to none.
    return selected.length === 1 ? selected[0] : selected.find((workload) => nameOf(workload) === metadata.name);
  };
  const candidates = manifests.filter((manifest) => manifest.metadata.name && RELATED_TYPES.has(typeOf(manifest)));
  const attached = groupBy(candidates, targetOf);

  return (workload, taken) => {
    const attachedTo = (target: k8s.Manifest | undefined, kind?: string): k8s.Manifest[] =>
      ((target && attached.get(target)) ?? []).filter((other) => !taken.has(other) && (!kind || other.kind === kind));
    let service: k8s.Manifest | undefined;
    if (workload.kind === 'StatefulSet') {
      service = serviceFor(workload, workload.spec?.serviceName);
      if (service && taken.has(service)) service = undefined;
    } else if (workload.kind === 'Deployment') {
      const score = (other: k8s.Manifest): number =>
        2 * attachedTo(other).length + Number(nameOf(other) === nameOf(workload));
      [service] = attachedTo(workload, 'Service').sort((a, b) => score(b) - score(a));
    } else {
      return { ingresses: [], autoscalers: [], budgets: [] };
    }
    return {
      service,
      ingresses: attachedTo(service),
      autoscalers: attachedTo(workload, 'HorizontalPodAutoscaler'),
      budgets: attachedTo(workload, 'PodDisruptionBudget'),
    };
  };
}
