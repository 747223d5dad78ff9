import { BUILD_CONFIG, BUILT_IMAGE, INTERNAL_REGISTRY, annotationOf, partOf } from '../assembly/annotations';
import { addTo, mapsIn } from '../k8s/data';
import { idFor, typeOf } from '../k8s/manifest';
import { containersOf, podsOf } from '../k8s/pods';
import type {
  BuildConfigSpec,
  ImageSource,
  Manifest,
  ObjectReference,
  SourceBuildStrategy,
  TagReference,
} from '../k8s/types';
import { customSpecOf } from './awaited';
import type { Edge, Find } from './edges';

export const STREAM_TYPE = 'ImageStream.image.openshift.io';
const BUILD_CONFIG_TYPE = 'BuildConfig.build.openshift.io';

/** What a build reads comes before its hook, and what runs its image after. */
export function buildEdges(manifests: readonly Manifest[], provide: Find): Edge[] {
  const edges = manifests
    .filter((manifest) => typeOf(manifest) === BUILD_CONFIG_TYPE)
    .map((config): Edge => {
      const to = [...new Set(inputsOf(config).flatMap(provide))];
      return { from: [config], to, kind: 'needs', reason: 'builds with' };
    });

  const hooks = manifests.filter((manifest) => partOf(manifest) === 'build');
  if (hooks.length === 0) return edges;
  const users = new Map<string, Manifest[]>();
  for (const manifest of manifests) for (const image of imagesOf(manifest)) addTo(users, image, manifest);
  for (const hook of hooks) {
    const config = provide(idFor(BUILD_CONFIG_TYPE, hook.metadata.namespace, annotationOf(hook, BUILD_CONFIG) ?? ''));
    const from = users.get(annotationOf(hook, BUILT_IMAGE) ?? '') ?? [];
    edges.push({ from: [hook], to: config, kind: 'ready', reason: 'builds' });
    edges.push({ from, to: [hook], kind: 'ready', reason: 'uses its image' });
  }
  return edges;
}

function strategyOf(config: Manifest): Partial<SourceBuildStrategy> {
  const { sourceStrategy, dockerStrategy, customStrategy } = config.spec?.strategy ?? {};
  return sourceStrategy ?? dockerStrategy ?? customStrategy ?? {};
}

/** The ids of the objects that a BuildConfig names. */
function inputsOf(config: Manifest): string[] {
  const { namespace } = config.metadata;
  const { source, output, serviceAccount }: Partial<BuildConfigSpec> = config.spec ?? {};
  const { from, env, pullSecret, volumes } = strategyOf(config);
  const variables = mapsIn(env).map(({ valueFrom }) => valueFrom);
  const names = {
    ServiceAccount: [serviceAccount ?? 'builder'],
    ConfigMap: [
      ...variables.map((value) => value?.configMapKeyRef?.name),
      ...mapsIn(source?.configMaps).map(({ configMap }) => configMap?.name),
      ...mapsIn(volumes).map((volume) => volume.source?.configMap?.name),
    ],
    Secret: [
      ...[source?.sourceSecret, pullSecret, output?.pushSecret].map((secret) => secret?.name),
      ...mapsIn(source?.images).map((image) => image.pullSecret?.name),
      ...variables.map((value) => value?.secretKeyRef?.name),
      ...mapsIn(source?.secrets).map(({ secret }) => secret?.name),
      ...mapsIn(volumes).map((volume) => volume.source?.secret?.secretName),
    ],
  };
  return [
    ...[from, output?.to, ...mapsIn(source?.images).map((image) => image.from)].flatMap((ref) =>
      ref?.kind === 'ImageStreamTag'
        ? idFor(STREAM_TYPE, ref.namespace ?? namespace, String(ref.name).split(':')[0]!)
        : [],
    ),
    ...Object.entries(names).flatMap(([kind, list]) =>
      list.flatMap((name) => (name ? idFor(kind, namespace, name) : [])),
    ),
  ];
}

/** The images that an object runs, imports or builds on, by their full names. */
export function imagesOf(manifest: Manifest): Set<string> {
  const pods = podsOf(manifest);
  if (pods) return new Set(containersOf(pods.spec).flatMap(({ image }) => image ?? []));
  const custom = customSpecOf(manifest);
  if (custom) return new Set(builtImagesIn(custom));
  const refs: (ObjectReference | undefined)[] =
    manifest.kind === 'BuildConfig'
      ? [strategyOf(manifest), ...mapsIn<ImageSource>(manifest.spec?.source?.images)].map(({ from }) => from)
      : mapsIn<TagReference>(manifest.kind === 'ImageStream' ? manifest.spec?.tags : []).map(({ from }) => from);
  return new Set(
    refs.map((ref) =>
      ref?.kind === 'ImageStreamTag'
        ? `${INTERNAL_REGISTRY}/${ref.namespace ?? manifest.metadata.namespace}/${ref.name}`
        : String(ref?.name),
    ),
  );
}

function builtImagesIn(value: unknown): string[] {
  if (typeof value === 'string') return value.startsWith(`${INTERNAL_REGISTRY}/`) ? [value] : [];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(builtImagesIn) : [];
}
