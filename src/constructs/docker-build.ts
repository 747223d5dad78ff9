import type { Construct } from 'constructs';
import { isPlainMap } from '../base/data';
import { checkProps } from '../core/known-props';
import { problem } from '../core/problems';
import type { Resource } from '../core/resource';
import { copy } from '../core/values';
import type * as k8s from '../k8s/types';
import { addBuild } from './build';
import { builderOf } from './build-images';
import { Component } from './component';
import { envVars } from './env';
import { shown } from './hook';
import type { BuildSpec, BuilderStreamTag, S2IBuildProps } from './s2i-build-props';

/** A BuildConfig's spec, without the fields that a DockerBuild must decide itself. */
export interface DockerBuildSpec extends Omit<BuildSpec, 'strategy'> {
  /**
   * Such as `noCache`, `pullSecret` and `volumes`. A field here replaces the one that a prop gives.
   * @default only what the props give
   */
  strategy?: { dockerStrategy?: Omit<k8s.DockerBuildStrategy, 'from'> };
}

/** Which Dockerfile is built, and what starts a build. */
export interface DockerBuildProps extends Omit<S2IBuildProps, 'builder' | 'spec'> {
  /**
   * The Dockerfile's path within `source.contextDir`.
   * @default 'Dockerfile'
   */
  readonly dockerfile?: string | null;
  /**
   * Values for the Dockerfile's `ARG`s. They can be read from the image, so a secret belongs in a build volume.
   * @default none
   */
  readonly buildArgs?: Readonly<Record<string, string | number | boolean | null | undefined>> | null;
  /**
   * The image that replaces the last `FROM`, such as another build's `image`.
   * @default as the Dockerfile says
   */
  readonly from?: string | BuilderStreamTag | null;
  /**
   * Any other field of the BuildConfig's spec. Unlike a patch, it starts a build if it changes what is built.
   * @default none
   */
  readonly spec?: DockerBuildSpec | null;
}

/** An OpenShift build of a Dockerfile. Whatever runs its `image` is applied only once that image exists. */
export class DockerBuild extends Component {
  /** The built image, by its full path in its registry. */
  readonly image: string;
  /** A stage with `buildsFrom` does not get it, and a patch then changes nothing. */
  readonly buildConfig: Resource<k8s.BuildConfig>;
  /** The stream that holds the image. A build with `output` does not get it, and a patch then changes nothing. */
  readonly imageStream: Resource<k8s.ImageStream>;
  /** The stream that imports `from`, unless that is in a stream already. */
  readonly builderStream?: Resource<k8s.ImageStream>;
  /** The Job that waits for the import and builds, or that finds the promoted image. */
  readonly hook: Resource<k8s.Job>;

  constructor(scope: Construct, id: string, props: DockerBuildProps) {
    super(scope, id, props);
    checkProps(this, 'DockerBuild', props, new.target !== DockerBuild);
    const builder = props.from === undefined || props.from === null ? undefined : builderOf(this, 'Docker', props.from);
    const dockerStrategy = {
      from: builder?.from,
      dockerfilePath: dockerfileOf(this, props.dockerfile),
      buildArgs: buildArgsOf(this, props.buildArgs),
      env: envVars(this, props.env),
      ...copy(props.spec?.strategy?.dockerStrategy, true),
    };
    const parts = addBuild(this, props, { type: 'Docker', dockerStrategy }, builder);
    this.image = parts.image;
    this.buildConfig = parts.buildConfig;
    this.imageStream = parts.imageStream;
    this.builderStream = parts.builderStream;
    this.hook = parts.hook;
  }
}

function dockerfileOf(build: Component, path: unknown): string | undefined {
  if (path === undefined || path === null) return undefined;
  if (typeof path === 'string' && !/\n|^FROM\s/i.test(path)) return path;
  problem(
    build,
    "dockerfile takes a path, like 'docker/Dockerfile'; give a Dockerfile's text as spec.source.dockerfile",
  );
  return undefined;
}

function buildArgsOf(build: Component, args: DockerBuildProps['buildArgs']): k8s.EnvVar[] | undefined {
  if (args === undefined || args === null) return undefined;
  if (!isPlainMap(args)) {
    problem(
      build,
      `buildArgs is ${Array.isArray(args) ? 'a list' : shown(args)}; write a map, like { VERSION: '1.2' }`,
    );
    return undefined;
  }
  return Object.entries(args).flatMap(([name, value]) => {
    if (value === undefined || value === null) return [];
    if (typeof value !== 'object') return { name, value: String(value) };
    const fix = 'mount a Secret or ConfigMap with spec.strategy.dockerStrategy.volumes';
    problem(build, `buildArgs.${name} is a reference, which OpenShift would ignore; write its value, or ${fix}`);
    return [];
  });
}
