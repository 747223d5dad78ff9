import type { Construct } from 'constructs';
import { checkProps } from '../core/known-props';
import type { Resource } from '../core/resource';
import { copy } from '../core/values';
import type * as k8s from '../k8s/types';
import { addBuild } from './build';
import { builderOf } from './build-images';
import { Component } from './component';
import { envVars } from './env';
import type { S2IBuildProps } from './s2i-build-props';

export type {
  BuildInput,
  BuildRegistry,
  BuildSpec,
  BuildWebhook,
  BuilderStreamTag,
  GitSource,
  S2IBuildProps,
} from './s2i-build-props';

/** An OpenShift source-to-image build. Whatever runs its `image` is applied only once that image exists. */
export class S2IBuild extends Component {
  /** The built image, by its full path in its registry. */
  readonly image: string;
  /** A stage with `buildsFrom` does not get it, and a patch then changes nothing. */
  readonly buildConfig: Resource<k8s.BuildConfig>;
  /** The stream that holds the image. A build with `output` does not get it, and a patch then changes nothing. */
  readonly imageStream: Resource<k8s.ImageStream>;
  /** The stream that imports the builder, unless that is in a stream already. */
  readonly builderStream?: Resource<k8s.ImageStream>;
  /** The Job that waits for the import and builds, or that finds the promoted image. */
  readonly hook: Resource<k8s.Job>;

  constructor(scope: Construct, id: string, props: S2IBuildProps) {
    super(scope, id, props);
    checkProps(this, 'S2IBuild', props, new.target !== S2IBuild);
    const builder = builderOf(this, 'Source', props.builder);
    const sourceStrategy = {
      from: builder.from,
      env: envVars(this, props.env),
      ...copy(props.spec?.strategy?.sourceStrategy, true),
    };
    const parts = addBuild(this, props, { type: 'Source', sourceStrategy }, builder);
    this.image = parts.image;
    this.buildConfig = parts.buildConfig;
    this.imageStream = parts.imageStream;
    this.builderStream = parts.builderStream;
    this.hook = parts.hook;
  }
}
