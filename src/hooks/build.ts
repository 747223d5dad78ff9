import { BUILD_CONFIG, BUILD_START, BUILT_IMAGE, INTERNAL_REGISTRY } from '../assembly/annotations';
import { hashOf } from '../k8s/data';
import { fitName } from '../k8s/names';
import type { BuildConfig, BuildConfigSpec, ImageStream, Job, Manifest, ObjectReference } from '../k8s/types';
import { MOVING_TAG, VERSION_LABEL, builderOf, builderStreamName, inputsHash, type BuildStart } from './build-inputs';
import { hookJob } from './job';
import { bind, grant, hookAccount, readStreams, rule, type Place } from './rights';
import type { HookSettings } from './settings';

export interface BuildOptions extends Place {
  readonly start: BuildStart;
  /** All but the output, with `sourceStrategy.from` an ImageStreamTag. */
  readonly spec: BuildConfigSpec;
  /** The image to import, if the builder's stream is ours to make. */
  readonly builderImage?: string;
  /** Whether to give the hook and the builds their rights on a builder in another namespace. */
  readonly grantAccess: boolean;
  readonly timeoutSeconds: number;
  readonly settings: HookSettings;
}

export interface BuildObjects {
  /** The output, by its full registry path. */
  readonly image: string;
  readonly buildConfig: BuildConfig;
  readonly imageStream: ImageStream;
  readonly builderStream?: ImageStream;
  readonly hook: Job;
  readonly rights: readonly Manifest[];
}

const BUILD = 'build.openshift.io';
const IMAGE = 'image.openshift.io';

/** What a BuildConfig's `from` says for a builder that we import. */
export function importedBuilder(name: string): ObjectReference {
  return { kind: 'ImageStreamTag', name: `${builderStreamName(name)}:${MOVING_TAG}` };
}

/** The streams, the BuildConfig and the hook that together give an image before anything runs it. */
export function buildObjects(options: BuildOptions): BuildObjects {
  const { name, namespace, start, builderImage, timeoutSeconds, settings } = options;
  const tag = start === 'hook' ? inputsHash(options.spec, builderOf(name, options.spec, builderImage)) : MOVING_TAG;
  const output = `${name}:${tag}`;
  const image = `${INTERNAL_REGISTRY}/${namespace}/${output}`;
  const spec = { ...options.spec, output: { ...options.spec.output, to: { kind: 'ImageStreamTag', name: output } } };
  // Under a hashed tag, a commit that mends a stuck build's resources or secret must not adopt that build.
  // Under a moving tag the version alone says what an image holds, and a trigger answers for the builder.
  const version = start === 'hook' ? hashOf(spec, 12) : inputsHash(spec);
  const from = spec.strategy.sourceStrategy?.from;
  const builder = { name: from?.name ?? '', namespace: from?.namespace ?? namespace };
  const account = { name: fitName(`${name}-build`), namespace };

  return {
    image,
    buildConfig: {
      apiVersion: `${BUILD}/v1`,
      kind: 'BuildConfig',
      metadata: { name, namespace, labels: { [VERSION_LABEL]: version } },
      spec,
    },
    // With no tags in its spec, a push changes only its status, and Argo CD sees no drift.
    imageStream: { apiVersion: `${IMAGE}/v1`, kind: 'ImageStream', metadata: { name, namespace } },
    builderStream: builderImage === undefined ? undefined : builderStream(options, builderImage),
    hook: hookJob({
      ...account,
      part: 'build',
      annotations: { [BUILT_IMAGE]: image, [BUILD_CONFIG]: name, [BUILD_START]: start },
      script: 'build',
      image: 'oc',
      env: {
        NAMESPACE: namespace,
        BUILD_CONFIG: name,
        START: start,
        VERSION: version,
        OUTPUT: output,
        BUILDER: builder.name,
        BUILDER_NAMESPACE: builder.namespace,
      },
      timeoutSeconds,
      settings,
    }),
    rights: rightsOf(options, account, builder),
  };
}

function builderStream({ name, namespace }: Place, image: string): ImageStream {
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

function rightsOf({ name, namespace, spec, grantAccess }: BuildOptions, account: Place, builder: Place): Manifest[] {
  const [stream = ''] = builder.name.split(':');
  const local = builder.namespace === namespace;
  const own = grant(account, account, [
    readStreams(name, ...(local && stream !== name ? [stream] : [])),
    ...(local ? [rule(['create'], IMAGE, 'imagestreamimports')] : []),
    rule(['get'], BUILD, 'buildconfigs', name),
    rule(['create'], BUILD, 'buildconfigs/instantiate', name),
    rule(['get', 'list'], BUILD, 'builds'),
    rule(['get'], BUILD, 'builds/log'),
  ]);
  // Every account may read and pull from the namespace `openshift`.
  if (local || builder.namespace === 'openshift' || !grantAccess) return [hookAccount(account), ...own];

  const there = (suffix: string): Place => ({ ...builder, name: fitName(`${namespace}-${name}-${suffix}`) });
  const puller = { name: spec.serviceAccount ?? 'builder', namespace };
  return [
    hookAccount(account),
    ...own,
    ...grant(account, there('build'), [readStreams(stream)]),
    bind(puller, there('pull'), { kind: 'ClusterRole', name: 'system:image-puller' }),
  ];
}
