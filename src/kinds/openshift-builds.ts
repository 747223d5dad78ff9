import { mapsIn } from '../base/data';
import type {
  BuildConfigSpec,
  ImageSource,
  Manifest,
  ObjectReference,
  SourceBuildStrategy,
  TagReference,
} from '../k8s/types';
import { type Kind, type Need, named } from './kind';

export const IMAGE_STREAM = 'ImageStream.image.openshift.io';
export const BUILD_CONFIG_TYPE = 'BuildConfig.build.openshift.io';
export const IMAGE_TRIGGERS = 'image.openshift.io/triggers';
export const INTERNAL_REGISTRY = 'image-registry.openshift-image-registry.svc:5000';

/** What the strategies have in common. */
export function strategyOf(spec: Partial<BuildConfigSpec> | undefined): Partial<SourceBuildStrategy> {
  const { sourceStrategy, dockerStrategy, customStrategy } = spec?.strategy ?? {};
  return sourceStrategy ?? dockerStrategy ?? customStrategy ?? {};
}

/** The images that a build starts from or copies files out of. */
function inputImagesOf(config: Manifest): (ObjectReference | undefined)[] {
  return [strategyOf(config.spec), ...mapsIn<ImageSource>(config.spec?.source?.images)].map(({ from }) => from);
}

/** The ImageStream that a reference to an image leads to, if it leads to one. */
export function streamOf(ref: ObjectReference | undefined): Need[] {
  return ref?.kind === 'ImageStreamTag'
    ? named(IMAGE_STREAM, [String(ref.name).split(':')[0]], { namespace: ref.namespace })
    : [];
}

function buildNeeds(config: Manifest): Need[] {
  const { source, output, serviceAccount }: Partial<BuildConfigSpec> = config.spec ?? {};
  const { env, pullSecret, volumes } = strategyOf(config.spec);
  const variables = mapsIn(env).map(({ valueFrom }) => valueFrom);
  return [
    // A stream that a build only reads is mostly the cluster's or another team's, and is not reported as missing.
    ...inputImagesOf(config)
      .flatMap(streamOf)
      .map((stream) => ({ ...stream, optional: true })),
    ...streamOf(output?.to),
    ...named('ServiceAccount', [serviceAccount ?? 'builder'], { optional: !serviceAccount }),
    ...named('ConfigMap', [
      ...variables.map((value) => value?.configMapKeyRef?.name),
      ...mapsIn(source?.configMaps).map(({ configMap }) => configMap?.name),
      ...mapsIn(volumes).map((volume) => volume.source?.configMap?.name),
    ]),
    ...named('Secret', [
      ...[source?.sourceSecret, pullSecret, output?.pushSecret].map((secret) => secret?.name),
      ...mapsIn(source?.images).map((image) => image.pullSecret?.name),
      ...variables.map((value) => value?.secretKeyRef?.name),
      ...mapsIn(source?.secrets).map(({ secret }) => secret?.name),
      ...mapsIn(volumes).map((volume) => volume.source?.secret?.secretName),
    ]),
  ].map((need) => ({ ...need, use: 'build' }));
}

function fullNames(refs: (ObjectReference | undefined)[], { metadata }: Manifest): string[] {
  return refs.map((ref) =>
    ref?.kind === 'ImageStreamTag'
      ? `${INTERNAL_REGISTRY}/${ref.namespace ?? metadata.namespace}/${ref.name}`
      : String(ref?.name),
  );
}

export const OPENSHIFT_BUILDS: Kind[] = [
  {
    type: BUILD_CONFIG_TYPE,
    passive: true,
    needs: buildNeeds,
    images: (config) => fullNames(inputImagesOf(config), config),
  },
  {
    type: IMAGE_STREAM,
    passive: true,
    images: (stream) =>
      fullNames(
        mapsIn<TagReference>(stream.spec?.tags).map(({ from }) => from),
        stream,
      ),
  },
];
