// The props that name images: what a build starts from, copies from and pushes to.
import * as path from 'node:path';
import type { Registry } from '../builds/output';
import { importedBuilder } from '../builds/objects';
import { problem } from '../core/problems';
import { EnvStage } from '../core/env-stage';
import { withoutCredentials } from '../hooks/credentials';
import { parseImage } from '../k8s/image';
import { isDnsLabel } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { INTERNAL_REGISTRY, strategyOf } from '../kinds/openshift-builds';
import { type BuildRecord, recordsOf } from './build-records';
import { type Component, nameOfRef } from './component';
import { REFUSED, isStreamTag, shown } from './hook';
import type { BuildInput, S2IBuildProps } from './s2i-build-props';

/** An image that a build reads. */
export interface ReadImage {
  readonly from: k8s.ObjectReference;
  readonly pullSecret?: k8s.LocalObjectReference;
  /** The build of the same stage that makes it. */
  readonly madeBy?: BuildRecord;
}

export type Input = ReadImage & k8s.ImageSource;

export interface Builder extends ReadImage {
  /** The image to import, if its stream is ours to make. */
  readonly builderImage?: string;
  readonly grantAccess: boolean;
}

/** What an S2IBuild's `builder` or a DockerBuild's `from` says. */
export function builderOf(build: Component, strategy: 'Source' | 'Docker', builder: S2IBuildProps['builder']): Builder {
  const imported = { from: importedBuilder(build.name), grantAccess: false };
  const fault = builderError(strategy === 'Source' ? 'builder' : 'from', builder);
  if (fault) {
    problem(build, fault);
    return { ...imported, builderImage: REFUSED };
  }
  if (typeof builder !== 'string') {
    const { imageStreamTag: name, namespace, grantAccess = true } = builder;
    return { from: streamTag(build, name, namespace), grantAccess };
  }
  const image = readImage(build, builder);
  if (image.from.kind === 'ImageStreamTag') return { ...image, grantAccess: false };
  return { ...image, ...imported, builderImage: builder };
}

/** A BuildConfig's `source.images`, each with the build that makes it. */
export function inputsOf(build: Component, inputs: S2IBuildProps['inputs'], contextDir: unknown): Input[] {
  if (inputs === undefined || inputs === null) return [];
  const example = "like [{ image: assets.image, paths: { '/app/dist/.': 'static' } }]";
  if (
    !Array.isArray(inputs as unknown) ||
    !inputs.every((input) => parseImage(input?.image) && (input.paths || input.as))
  ) {
    problem(build, `inputs takes a list in which each entry has an image, and paths or as, ${example}`);
    return [];
  }
  return inputs.map(({ image, paths, as, pullSecret }, at) => {
    const copies = Object.entries(paths ?? {}).map(([sourcePath, destinationDir]) => ({ sourcePath, destinationDir }));
    for (const copy of copies) checkDestination(build, `inputs[${at}].paths`, copy, String(contextDir ?? ''));
    const read = readImage(build, image);
    return {
      ...read,
      pullSecret: secretOf(build, pullSecret, `inputs[${at}].pullSecret`) ?? read.pullSecret,
      paths: paths && copies,
      as: as ? [as] : undefined,
    };
  });
}

/** OpenShift copies into the repository's root, and then builds only what is in `contextDir`. */
function checkDestination(build: Component, prop: string, copy: k8s.ImageSourcePath, contextDir: string): void {
  const [from, to] = [String(copy.sourcePath), String(copy.destinationDir)];
  const [target, context] = [
    path.posix.join('/', to, path.posix.basename(from), '/'),
    path.posix.join('/', contextDir, '/'),
  ];
  if (target.startsWith(context) || context.startsWith(target)) return;
  const fault = `${prop} copies ${from} to ${shown(to)}, outside source.contextDir, where the build would not see it`;
  problem(
    build,
    `${fault}; the folder starts at the repository's root, so write ${shown(path.posix.join(contextDir, to))}`,
  );
}

/** OpenShift pulls the builder, each `FROM` and each input that has `as` with one Secret: the strategy's. */
export function withPullSecret(
  build: Component,
  strategy: k8s.BuildStrategy,
  props: Pick<S2IBuildProps, 'pullSecret' | 'inputs'>,
  builder: Builder | undefined,
  inputs: readonly Input[],
): k8s.BuildStrategy {
  const named = inputs.filter(({ as }) => as);
  // A stream's image may be in the cluster's registry, whose login the build gets only if it names no Secret.
  const readsStream = [builder?.builderImage ? undefined : builder, ...named].some(
    (image) => image?.from.kind === 'ImageStreamTag',
  );
  const pullSecret =
    strategyOf({ strategy }).pullSecret ??
    secretOf(build, props.pullSecret, 'pullSecret') ??
    builder?.pullSecret ??
    (readsStream ? undefined : named.find((input) => input.pullSecret)?.pullSecret);
  inputs.forEach(({ as, pullSecret: own }, at) => {
    if (!as || !props.inputs![at]!.pullSecret || own?.name === pullSecret?.name) return;
    const fault = `inputs[${at}].pullSecret would not be used, since the builder and each input with "as" share one Secret`;
    problem(build, `${fault}; give the build a pullSecret with all their logins, or copy the files with paths`);
  });
  const key = strategy.type === 'Source' ? 'sourceStrategy' : 'dockerStrategy';
  return { ...strategy, [key]: { ...strategy[key], pullSecret } };
}

function secretOf(build: Component, ref: BuildInput['pullSecret'], prop: string): k8s.LocalObjectReference | undefined {
  return ref ? { name: nameOfRef(build, ref, ['Secret'], prop) } : undefined;
}

/** What `output` says, if it is given and valid. */
export function registryOf(build: Component, output: S2IBuildProps['output']): Registry | undefined {
  if (typeof output !== 'object' || output === null) return undefined;
  const parsed = parseImage(output.repository);
  const hasHost = /^(?:localhost|[^/]*[.:][^/]*)\//.test(output.repository);
  let fix: string | undefined;
  if (!parsed || !hasHost) fix = "write a registry and a path, as in output: { repository: 'quay.io/team/site' }";
  else if (parsed.tag || parsed.digest)
    fix = `write ${shown(parsed.repository)}, since the tag is a hash of the inputs`;
  else if (parsed.repository.startsWith(`${INTERNAL_REGISTRY}/`))
    fix = "leave out output to use the cluster's own registry";
  if (fix) problem(build, `output.repository is ${withoutCredentials(shown(output.repository))}; ${fix}`);

  const secret = (prop: 'pushSecret' | 'pullSecret'): string[] =>
    output[prop] ? [nameOfRef(build, output[prop], ['Secret'], `output.${prop}`)] : [];
  const stage = EnvStage._find(build);
  const pushSecrets = secret('pushSecret');
  const pullSecrets = stage?._buildsFrom
    ? [...secret('pullSecret'), ...(stage._hookSettings.pod.imagePullSecrets ?? []).flatMap(({ name }) => name ?? [])]
    : [];
  return {
    repository: fix ? `${REFUSED}/image` : output.repository,
    pushSecret: pushSecrets[0],
    secrets: [...new Set([...pullSecrets, ...pushSecrets])],
    insecure: output.insecure === true,
  };
}

function readImage(build: Component, image: string): ReadImage {
  const stage = EnvStage._find(build);
  const madeBy = stage && recordsOf(stage).find((other) => other.image === image);
  const from = { kind: 'DockerImage', name: image };
  if (!madeBy) return { from };
  madeBy.isInput = true;
  const { construct, registry, tag } = madeBy;
  if (!registry) return { madeBy, from: streamTag(build, `${construct.name}:${tag}`, construct._namespace) };
  const name = construct._namespace === build._namespace ? registry.pushSecret : undefined;
  return { madeBy, from, pullSecret: name ? { name } : undefined };
}

function streamTag(build: Component, name: string, namespace: string | undefined): k8s.ObjectReference {
  return { kind: 'ImageStreamTag', name, namespace: namespace === build._namespace ? undefined : namespace };
}

function builderError(prop: string, builder: S2IBuildProps['builder']): string | undefined {
  if (typeof builder === 'object' && builder !== null) {
    const { imageStreamTag, namespace } = builder;
    if (!isStreamTag(imageStreamTag)) {
      return `${prop}.imageStreamTag is ${shown(imageStreamTag)}; write name:tag, like 'nodejs:20-ubi9', and its namespace apart`;
    }
    if (namespace === undefined || isDnsLabel(namespace)) return undefined;
    return `${prop}.namespace is ${shown(namespace)}; write a name of lower-case letters, digits and dashes`;
  }
  if (parseImage(builder)) return undefined;
  const fix = String(builder).includes('~')
    ? 'give the part after "~" as source.url'
    : "write an image, like 'registry.access.redhat.com/ubi9/nginx-124', or { imageStreamTag }";
  return `${prop} is ${withoutCredentials(shown(builder))}; ${fix}`;
}
