// What an S2IBuild and a DockerBuild share: all but the strategy.
import { firstIdOf } from '../assembly/assembly';
import { type BuildPin, IN_STREAM, isCommit } from '../assembly/pins';
import { getKey } from '../base/data';
import type { BuildStart } from '../builds/inputs';
import { type BuildObjects, type BuildOptions, buildObjects, outputStream } from '../builds/objects';
import { NO_TAG, promotionObjects } from '../builds/promotion';
import type { EnvStage } from '../core/env-stage';
import { problem } from '../core/problems';
import type { Resource } from '../core/resource';
import type { Stack } from '../core/stack';
import { copy, resolved } from '../core/values';
import { withDefaults } from '../core/with-defaults';
import { isDnsLabel } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { type Builder, type ReadImage, inputsOf, registryOf, withPullSecret } from './build-images';
import { linkToSource, reachesStreams, sourcesOf } from './build-promotion';
import { type BuildRecord, addRecord, strayPinFaults } from './build-records';
import { type Component, nameOfRef } from './component';
import { NO_STAGE, addRights, shown, timeoutOf } from './hook';
import type { BuildSpec, S2IBuildProps } from './s2i-build-props';
import { buildKey, buildSource } from './s2i-source';

type BuildProps = Omit<S2IBuildProps, 'builder' | 'spec'> & { readonly spec?: Omit<BuildSpec, 'strategy'> | null };

export interface BuildParts {
  readonly image: string;
  readonly buildConfig: Resource<k8s.BuildConfig>;
  readonly imageStream: Resource<k8s.ImageStream>;
  readonly builderStream?: Resource<k8s.ImageStream>;
  readonly hook: Resource<k8s.Job>;
}

const WEBHOOK_TYPES = { github: 'GitHub', gitlab: 'GitLab', bitbucket: 'Bitbucket', generic: 'Generic' } as const;

/** Adds a build's objects to its construct: those that build, or in a stage with `buildsFrom` those that promote. */
export function addBuild(
  build: Component,
  props: BuildProps,
  strategy: k8s.BuildStrategy,
  builder: Builder | undefined,
): BuildParts {
  const stack = build._requireStack(strategy.type === 'Source' ? 'an S2IBuild' : 'a DockerBuild');
  const source = stack?.stage._buildsFrom;
  const { options, git } = optionsOf(build, props, strategy, builder, stack);
  const built = buildObjects(options);
  if (!stack) return addObjects(build, built, built);

  const { stage } = stack;
  const { start, registry } = options;
  const key = buildKey(stack, build);
  const name = `${stack.name}/${build.name}`;
  if (git && !stage._buildPin(key) && (source || !isCommit(git.ref))) {
    build.node.addValidation({ validate: () => strayPinFaults(stage, key) });
  }
  const output = registry?.repository ?? IN_STREAM;
  const known = { construct: build, key, registry };
  if (!source) {
    const commit = options.spec.source?.git?.ref;
    const runs = isCommit(commit) ? { commit, tag: built.tag, output } : undefined;
    if (git && start === 'hook') stage._describeBuild({ key, name, ...git, runs, image: built.image });
    const parts = addObjects(build, built, built);
    stage.app._builtImages.set(built.image, stage);
    addRecord(stage, { ...known, start, image: built.image, tag: built.tag });
    return parts;
  }

  const reachable = registry !== undefined || reachesStreams(stage, source);
  const pin = reachable ? promotedPin(build, stage, key, output) : undefined;
  const { tag = NO_TAG, digest } = pin ?? {};
  const promoted = promotionObjects({ ...options, tag, digest, source: firstIdOf(source) });
  const runs = pin && { commit: pin.commit, tag, output, digest };
  if (git && reachable)
    stage._describeBuild({ key, name, ...git, runs, image: promoted.image, sources: sourcesOf(stage) });
  const parts = addObjects(build, promoted, built);
  if (promoted.imageStream) parts.hook.node.addDependency(parts.imageStream);
  if (!reachable) for (const { node } of build.node.children) build.node.tryRemoveChild(node.id);
  // Whatever runs an image that stays with the source gets the error `foreign-image`.
  stage.app._builtImages.set(promoted.image, reachable ? stage : source);
  const record: BuildRecord = { ...known, start: 'hook', image: promoted.image, tag: promoted.tag };
  addRecord(stage, record);
  linkToSource(record, stage, source, parts.hook);
  return parts;
}

/** The pin of a build in a stage with `buildsFrom`, unless the image that it names cannot be there. */
function promotedPin(build: Component, stage: EnvStage, key: string, output: string): BuildPin | undefined {
  const pin = stage._buildPin(key);
  if (pin?.tag && (pin.output ?? output) === output) return pin;
  const promote = `run "npx cdk8s-stages promote ${stage._buildsFrom!.name} ${stage.name}"`;
  const message = pin?.tag
    ? `${stage.name} runs tag ${pin.tag} of build ${key}, which was promoted in ${pin.output} and may never reach ` +
      `${output}; ${promote}, or copy that image and set the pin's "output" to "${output}"`
    : `no image of build ${key} has been promoted to ${stage.name}; ${promote}`;
  problem(build, message, 'pin');
  return undefined;
}

/** What `objects` lacks is made from `built` and left out of the stack, so that one Stack class can patch it anywhere. */
function addObjects(build: Component, objects: BuildObjects, built: ReturnType<typeof buildObjects>): BuildParts {
  const buildConfig = build._mainResource<k8s.BuildConfig>('BuildConfig', built.buildConfig);
  const stream = outputStream({ name: build.name, namespace: build._namespace ?? 'default' });
  const imageStream = build._resource<k8s.ImageStream>('ImageStream', stream);
  const builderStream = built.builderStream && build._resource<k8s.ImageStream>('Builder', built.builderStream);
  const hook = build._resource<k8s.Job>('Job', objects.hook);
  addRights(build, objects.rights);
  if (!objects.imageStream) build.node.tryRemoveChild('ImageStream');
  if (!objects.buildConfig) {
    for (const id of ['BuildConfig', 'Builder']) build.node.tryRemoveChild(id);
    build.node.defaultChild = hook;
  }
  return { image: objects.image, buildConfig, imageStream, builderStream, hook };
}

function optionsOf(
  build: Component,
  props: BuildProps,
  strategy: k8s.BuildStrategy,
  builder: Builder | undefined,
  stack: Stack | undefined,
): { options: BuildOptions; git?: { url: string; ref: string } } {
  const buildsHere = !stack?.stage._buildsFrom;
  if (stack && buildsHere && stack.stage.platform !== 'openshift') {
    const fix = `give stage ${stack.stage.name} platform: 'openshift' or buildsFrom, or use stage.image()`;
    problem(build, `only OpenShift can build; ${fix}`);
  }
  if (!isDnsLabel(build.name)) {
    problem(
      build,
      `a build's name must be up to 63 lower-case letters, digits and dashes, and ${shown(build.name)} is not`,
    );
  }
  const start: BuildStart = props.start === 'triggers' ? 'triggers' : 'hook';
  if ((props.start ?? start) !== start) problem(build, `start is ${shown(props.start)}; write 'hook' or 'triggers'`);
  const registry = registryOf(build, props.output);
  if (registry && start === 'triggers') {
    problem(build, 'triggers roll out from an ImageStream, and with output there is none; remove one of the two');
  }
  const timeoutSeconds = timeoutOf(build, props.timeoutSeconds, 1800);
  const { source, git } = buildSource(build, props.source, start === 'hook' && buildsHere ? stack : undefined);
  const inputs = inputsOf(build, props.inputs, props.source?.contextDir);
  const chained = builder?.madeBy !== undefined && builder.builderImage === undefined;
  const moving = [...(chained ? [builder] : []), ...inputs].filter(({ madeBy }) => madeBy?.start === 'triggers');
  if (moving[0] && start === 'hook' && buildsHere) {
    const other = moving[0].madeBy!.key;
    problem(
      build,
      `triggers build ${other} into a tag that moves, which this build would not follow; give both the same start`,
    );
  }
  const watched = [...(builder ? [undefined] : []), ...moving.filter((image) => image !== builder)];
  const spec: k8s.BuildConfigSpec = {
    source: { ...source, images: inputs.length > 0 ? inputs.map(({ madeBy, ...image }) => image) : undefined },
    strategy: withPullSecret(build, strategy, props, builder, inputs),
    triggers: triggersOf(build, start, props.webhook, watched),
    resources: props.resources ?? undefined,
    runPolicy: props.runPolicy ?? (start === 'hook' ? 'Parallel' : 'Serial'),
    completionDeadlineSeconds: timeoutSeconds,
    successfulBuildsHistoryLimit: props.successfulBuildsHistoryLimit ?? 5,
    failedBuildsHistoryLimit: props.failedBuildsHistoryLimit ?? 5,
  };
  const options = {
    name: build.name,
    namespace: build._namespace ?? 'default',
    start,
    spec: resolved(withSpecOverrides(spec, copy(props.spec ?? {}, true))) as k8s.BuildConfigSpec,
    builderImage: builder?.builderImage,
    chained,
    grantAccess: builder?.grantAccess ?? false,
    registry,
    timeoutSeconds,
    settings: stack?.stage._hookSettings ?? NO_STAGE,
  };
  return { options, git };
}

/** `watched` has the images that start a build when they change. Undefined stands for the builder. */
function triggersOf(
  build: Component,
  start: BuildStart,
  webhook: S2IBuildProps['webhook'],
  watched: readonly (ReadImage | undefined)[],
): k8s.BuildTriggerPolicy[] | undefined {
  if (start !== 'triggers') {
    if (webhook) problem(build, "a webhook would build again what is pinned; add start: 'triggers', or remove it");
    return undefined;
  }
  const triggers: k8s.BuildTriggerPolicy[] = [
    { type: 'ConfigChange' },
    ...watched.map((image) => ({ type: 'ImageChange' as const, imageChange: { from: image?.from } })),
  ];
  if (!webhook) return triggers;
  const type = getKey(WEBHOOK_TYPES, webhook.type);
  if (!type) {
    problem(build, `webhook.type is ${shown(webhook.type)}; write one of ${Object.keys(WEBHOOK_TYPES).join(', ')}`);
    return triggers;
  }
  const secretReference = { name: nameOfRef(build, webhook.secret, ['Secret'], 'webhook.secret') };
  return [...triggers, { type, [webhook.type]: { secretReference } }];
}

function withSpecOverrides(spec: k8s.BuildConfigSpec, extras: Omit<BuildSpec, 'strategy'>): k8s.BuildConfigSpec {
  const { source, strategy } = spec;
  const images = source?.images ? [...source.images, ...(extras.source?.images ?? [])] : extras.source?.images;
  return copy({
    ...spec,
    ...extras,
    resources: extras.resources ? withDefaults(spec.resources ?? {}, extras.resources) : spec.resources,
    source: { ...source, ...extras.source, images, git: { ...extras.source?.git, ...source!.git! } },
    strategy,
  });
}
