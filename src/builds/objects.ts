import { BUILD_CONFIG, BUILD_START, BUILT_IMAGE, STORED_INPUTS } from '../assembly/annotations';
import { hashOf, mapsIn } from '../base/data';
import { hookJob } from '../hooks/job';
import { type NamespacedName, bind, grant, hookAccount, readStreams, rule } from '../hooks/rights';
import type { HookSettings } from '../hooks/settings';
import { fitName } from '../k8s/names';
import type { BuildConfig, BuildConfigSpec, ImageStream, Job, Manifest, ObjectReference } from '../k8s/types';
import { strategyOf } from '../kinds/openshift-builds';
import { storedBuildSpec } from '../kinds/openshift-stored';
import { type BuildStart, MOVING_TAG, VERSION_LABEL, builderOf, builderStreamName, inputsHash } from './inputs';
import { type Registry, imageOf, registryEnv, withCredentials } from './output';

export interface BuildOptions extends NamespacedName {
  readonly start: BuildStart;
  /** All but the output, with the strategy's `from` an ImageStreamTag. It is hashed as the user wrote it. */
  readonly spec: BuildConfigSpec;
  /** The image to import, if the builder's stream is ours to make. */
  readonly builderImage?: string;
  /** Whether another build makes the builder. The waves then wait for it, and `connectBuilds` gives the rights. */
  readonly chained?: boolean;
  /** Whether to give the hook and the builds their rights on a builder in another namespace. */
  readonly grantAccess: boolean;
  readonly registry?: Registry;
  readonly timeoutSeconds: number;
  readonly settings: HookSettings;
}

export interface BuildObjects {
  /** The output, by its full registry path. */
  readonly image: string;
  readonly tag: string;
  readonly buildConfig?: BuildConfig;
  readonly imageStream?: ImageStream;
  readonly builderStream?: ImageStream;
  readonly hook: Job;
  readonly rights: readonly Manifest[];
}

const BUILD = 'build.openshift.io';
export const IMAGE = 'image.openshift.io';

/** What a BuildConfig's `from` says for a builder that we import. */
export function importedBuilder(name: string): ObjectReference {
  return { kind: 'ImageStreamTag', name: `${builderStreamName(name)}:${MOVING_TAG}` };
}

/** A build's hook, and that hook's account. */
export function hookOf({ name, namespace }: NamespacedName): NamespacedName {
  return { name: fitName(`${name}-build`), namespace };
}

/** With no tags in its spec, Argo CD sees no drift when an image is pushed or tagged into it. */
export function outputStream({ name, namespace }: NamespacedName): ImageStream {
  return { apiVersion: `${IMAGE}/v1`, kind: 'ImageStream', metadata: { name, namespace } };
}

/** The streams, the BuildConfig and the hook that together give an image before anything runs it. */
export function buildObjects(options: BuildOptions): BuildObjects & { buildConfig: BuildConfig } {
  const { name, namespace, start, builderImage, registry, timeoutSeconds, settings } = options;
  // Under a moving tag a trigger answers for the builder.
  const inputsOf = (spec: BuildConfigSpec): string =>
    inputsHash(spec, start === 'hook' ? builderOf(name, spec, builderImage) : undefined);
  const inputs = inputsOf(options.spec);
  const tag = start === 'hook' ? inputs : MOVING_TAG;
  const image = imageOf(options, registry, tag);
  const to = registry ? { kind: 'DockerImage', name: image } : { kind: 'ImageStreamTag', name: `${name}:${tag}` };
  const pushSecret = registry?.pushSecret && { pushSecret: { name: registry.pushSecret } };
  const written = { ...options.spec, output: { ...options.spec.output, ...pushSecret, to } };
  // Under a hashed tag, a commit that fixes a stuck build's resources or secret must not adopt that build.
  // Under a moving tag the version alone says what an image holds.
  const version = start === 'hook' ? hashOf(written, 12) : inputs;
  const spec = storedBuildSpec(written);
  // The last good Build is the only record of what a moving tag holds.
  if (start === 'triggers' && spec.successfulBuildsHistoryLimit === 0) spec.successfulBuildsHistoryLimit = 1;
  const { builder, sources } = awaitedTags(options);

  const hook = hookJob({
    ...hookOf(options),
    part: 'build',
    annotations: {
      [BUILT_IMAGE]: image,
      [BUILD_CONFIG]: name,
      [BUILD_START]: start,
      ...(inputsOf(spec) !== inputs && { [STORED_INPUTS]: inputsOf(spec) }),
    },
    script: 'build',
    image: 'oc',
    env: {
      NAMESPACE: namespace,
      BUILD_CONFIG: name,
      START: start,
      VERSION: version,
      OUTPUT: to.name,
      ...(builder && { BUILDER: builder.name, BUILDER_NAMESPACE: builder.namespace }),
      ...(sources.length > 0 && { INPUTS: sources.join(' ') }),
      ...(registry && registryEnv(registry)),
    },
    timeoutSeconds,
    settings,
  });
  return {
    image,
    tag,
    buildConfig: {
      apiVersion: `${BUILD}/v1`,
      kind: 'BuildConfig',
      metadata: { name, namespace, labels: { [VERSION_LABEL]: version } },
      spec,
    },
    imageStream: registry ? undefined : outputStream(options),
    builderStream: builderImage === undefined ? undefined : builderStream(options, builderImage),
    hook: withCredentials(hook, registry),
    rights: rightsOf(options),
  };
}

/** The ImageStreamTags that the hook waits for: the builder, and the input images of its own namespace. */
function awaitedTags({ namespace, spec, chained }: BuildOptions): { builder?: NamespacedName; sources: string[] } {
  const isLocal = (from: ObjectReference): boolean => (from.namespace ?? namespace) === namespace;
  const { from } = strategyOf(spec);
  const sources = mapsIn(spec.source?.images).flatMap(({ from }) =>
    from?.kind === 'ImageStreamTag' && isLocal(from) ? String(from.name) : [],
  );
  if (!from || (chained && !isLocal(from))) return { sources };
  return { builder: { name: from.name ?? '', namespace: from.namespace ?? namespace }, sources };
}

function builderStream({ name, namespace }: NamespacedName, image: string): ImageStream {
  return {
    apiVersion: `${IMAGE}/v1`,
    kind: 'ImageStream',
    metadata: { name: builderStreamName(name), namespace },
    spec: {
      tags: [
        {
          name: MOVING_TAG,
          from: { kind: 'DockerImage', name: image },
          // Argo CD compares this list whole, so the server's defaults are written out.
          importPolicy: { importMode: 'Legacy' },
          referencePolicy: { type: 'Source' },
        },
      ],
    },
  };
}

function rightsOf(options: BuildOptions): Manifest[] {
  const { name, namespace, spec, registry, grantAccess } = options;
  const account = hookOf(options);
  const { builder, sources } = awaitedTags(options);
  const streamOf = (tag: string): string => tag.split(':')[0]!;
  const local = [...(builder?.namespace === namespace ? [builder.name] : []), ...sources];
  const streams = new Set([...(registry ? [] : [name]), ...local.map(streamOf)]);
  const own = grant(account, account, [
    ...(streams.size > 0 ? [readStreams(...streams)] : []),
    ...(local.length > 0 ? [rule(['create'], IMAGE, 'imagestreamimports')] : []),
    rule(['get'], BUILD, 'buildconfigs', name),
    rule(['create'], BUILD, 'buildconfigs/instantiate', name),
    rule(['get', 'list'], BUILD, 'builds'),
    rule(['get'], BUILD, 'builds/log'),
    // Only events say why a build cannot start, and such a build is cancelled.
    rule(['list'], '', 'events'),
    rule(['update'], BUILD, 'builds'),
  ]);
  // Every account may read and pull from the namespace `openshift`.
  if (!builder || [namespace, 'openshift'].includes(builder.namespace) || !grantAccess)
    return [hookAccount(account), ...own];

  const there = (suffix: string): NamespacedName => ({ ...builder, name: fitName(`${namespace}-${name}-${suffix}`) });
  const puller = { name: spec.serviceAccount ?? 'builder', namespace };
  return [
    hookAccount(account),
    ...own,
    ...grant(account, there('build'), [readStreams(streamOf(builder.name))]),
    bind(puller, there('pull'), { kind: 'ClusterRole', name: 'system:image-puller' }),
  ];
}
