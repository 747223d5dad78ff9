import { BUILD_CONFIG, BUILD_START, BUILT_IMAGE, STORED_INPUTS, partOf } from '../assembly/annotations';
import { hashOf, mapsIn } from '../base/data';
import { annotationOf, idFor, idOf } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import type { BuildConfigSpec, Manifest } from '../k8s/types';
import { BUILD_CONFIG_TYPE, IMAGE_STREAM, INTERNAL_REGISTRY, strategyOf } from '../kinds/openshift-builds';

export type BuildStart = 'hook' | 'triggers';

/** On a BuildConfig, and so on its Builds: it tells the hook which Builds are of the BuildConfig as it is now. */
export const VERSION_LABEL = 'cdk8s-stages/version';

/** The one tag of a builder's ImageStream, and the tag that triggers build into. */
export const MOVING_TAG = 'latest';

export function builderStreamName(build: string): string {
  return fitName(`${build}-builder`);
}

/**
 * A hash of all that decides an image's content, and of nothing else: not resources, limits, labels or credentials.
 * Users' images are tagged with it, so for the same spec it can never change. The builder is left out if not given.
 */
export function inputsHash(spec: BuildConfigSpec, builder?: string): string {
  const { source, strategy, output } = spec;
  const { sourceStrategy, dockerStrategy, customStrategy } = strategy ?? {};
  const some = <T>(list: T[] | undefined): T[] | undefined => (list?.length ? list : undefined);
  const inputs = {
    builder,
    url: source?.git?.uri,
    ref: source?.git?.ref,
    contextDir: source?.contextDir,
    dockerfile: source?.dockerfile,
    images: some(source?.images)?.map((image) => ({ ...image, pullSecret: undefined })),
    architecture: spec.nodeSelector?.['kubernetes.io/arch'],
    configMaps: some(source?.configMaps),
    secrets: some(source?.secrets),
    env: some(sourceStrategy?.env),
    scripts: sourceStrategy?.scripts,
    volumes: some(sourceStrategy?.volumes),
    imageLabels: some(output?.imageLabels),
    dockerStrategy: dockerStrategy && {
      path: dockerStrategy.dockerfilePath,
      args: some(dockerStrategy.buildArgs),
      env: some(dockerStrategy.env),
      volumes: some(dockerStrategy.volumes),
      layers: dockerStrategy.imageOptimizationPolicy,
    },
    customStrategy,
  };
  return hashOf(inputs, 12);
}

/** The builder as an input: the image that our own stream imports, or else the tag that the spec names. */
export function builderOf(name: string, spec: BuildConfigSpec, imported: string | undefined): string | undefined {
  const { from } = strategyOf(spec);
  if (!from) return undefined;
  const ours = !from.namespace && from.name === `${builderStreamName(name)}:${MOVING_TAG}`;
  return ours && imported ? imported : `${from.kind} ${from.namespace ?? ''}/${from.name}`;
}

/** The BuildConfigs that were edited, after their hook was made, in a way that the hook would not build. */
export function patchedBuilds(manifests: readonly Manifest[]): { manifest: Manifest; message: string }[] {
  const hooks = manifests.filter((manifest) => partOf(manifest) === 'build');
  if (hooks.length === 0) return [];
  const byId = new Map(manifests.map((manifest) => [idOf(manifest), manifest]));
  return hooks.flatMap((hook) => {
    const { namespace } = hook.metadata;
    const name = annotationOf(hook, BUILD_CONFIG) ?? '';
    const manifest = byId.get(idFor(BUILD_CONFIG_TYPE, namespace, name));
    if (!manifest?.spec) return [];
    const spec: BuildConfigSpec = manifest.spec;
    const image = annotationOf(hook, BUILT_IMAGE) ?? '';
    const output = image.replace(`${INTERNAL_REGISTRY}/${namespace}/`, '');
    if (spec.output?.to?.name !== output) {
      const message = `a patch changes its output, but its hook and the workloads expect ${output}; remove the patch`;
      return { manifest, message };
    }
    const stream = byId.get(idFor(IMAGE_STREAM, namespace, builderStreamName(name)));
    const imported = mapsIn<Manifest>(stream?.spec?.tags).find((entry) => entry.name === MOVING_TAG)?.from?.name;
    const stored = annotationOf(hook, STORED_INPUTS);
    const unchanged =
      annotationOf(hook, BUILD_START) === 'triggers'
        ? inputsHash(spec) === (stored ?? manifest.metadata.labels?.[VERSION_LABEL])
        : inputsHash(spec, builderOf(name, spec, imported)) === (stored ?? image.split(':').at(-1));
    const message =
      'a patch or transform changes what it builds, which starts no build where the image exists already; ' +
      "make the change through the build's props, or its `spec` for a field that has none";
    return unchanged ? [] : { manifest, message };
  });
}
