import type { Construct } from 'constructs';
import { problem } from '../core/problems';
import type { Resource } from '../core/resource';
import { copy, resolved } from '../core/values';
import { withDefaults } from '../core/with-defaults';
import { buildObjects, importedBuilder } from '../hooks/build';
import type { BuildStart } from '../hooks/build-inputs';
import { withoutCredentials } from '../hooks/credentials';
import { getKey } from '../k8s/data';
import { parseImage } from '../k8s/image';
import { isDnsLabel } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { Component, nameOfRef } from './component';
import { envVars } from './env';
import { NO_STAGE, REFUSED, addRights, isStreamTag, shown, timeoutOf } from './hook';
import type { BuildSpec, S2IBuildProps } from './s2i-build-props';
import { buildSource } from './s2i-source';

export type { BuildSpec, BuildWebhook, BuilderStreamTag, GitSource, S2IBuildProps } from './s2i-build-props';

const WEBHOOK_TYPES = { github: 'GitHub', gitlab: 'GitLab', bitbucket: 'Bitbucket', generic: 'Generic' } as const;

/** An OpenShift source-to-image build. Whatever runs its `image` is applied only once that image exists. */
export class S2IBuild extends Component {
  /** The built image, by its full path in the cluster's registry. */
  readonly image: string;
  readonly buildConfig: Resource<k8s.BuildConfig>;
  /** The stream that is built into. */
  readonly imageStream: Resource<k8s.ImageStream>;
  /** The stream that imports the builder, unless that is in a stream already. */
  readonly builderStream?: Resource<k8s.ImageStream>;
  /** The Job that waits for the import, and builds. */
  readonly hook: Resource<k8s.Job>;

  constructor(scope: Construct, id: string, props: S2IBuildProps) {
    super(scope, id, props);
    const stack = this._requireStack('an S2IBuild');
    if (stack && stack.stage.platform !== 'openshift') {
      problem(
        this,
        `only OpenShift can build; give stage ${stack.stage.name} platform: 'openshift', or use stage.image()`,
      );
    }
    if (!isDnsLabel(this.name)) {
      problem(
        this,
        `a build's name must be up to 63 lower-case letters, digits and dashes, and ${shown(this.name)} is not`,
      );
    }
    const start = props.start ?? 'hook';
    if (start !== 'hook' && start !== 'triggers') problem(this, `start is ${shown(start)}; write 'hook' or 'triggers'`);
    const timeoutSeconds = timeoutOf(this, props.timeoutSeconds, 1800);
    const { from, ...builder } = builderOf(this, props.builder);
    const spec: k8s.BuildConfigSpec = {
      source: buildSource(this, props.source, start === 'hook' ? stack : undefined),
      strategy: { type: 'Source', sourceStrategy: { from, env: envVars(this, props.env) } },
      triggers: triggersOf(this, start, props.webhook),
      resources: props.resources ?? undefined,
      runPolicy: props.runPolicy ?? (start === 'hook' ? 'Parallel' : 'Serial'),
      completionDeadlineSeconds: timeoutSeconds,
      successfulBuildsHistoryLimit: props.successfulBuildsHistoryLimit ?? 5,
      failedBuildsHistoryLimit: props.failedBuildsHistoryLimit ?? 5,
    };

    const objects = buildObjects({
      ...builder,
      name: this.name,
      namespace: this._namespace ?? 'default',
      start,
      spec: resolved(withExtras(spec, copy(props.spec ?? {}, true))) as k8s.BuildConfigSpec,
      timeoutSeconds,
      settings: stack?.stage._hookSettings ?? NO_STAGE,
    });
    this.image = objects.image;
    stack?.stage._registerBuiltImage(this.image);
    this.buildConfig = this._mainResource<k8s.BuildConfig>('BuildConfig', objects.buildConfig);
    this.imageStream = this._resource<k8s.ImageStream>('ImageStream', objects.imageStream);
    this.builderStream = objects.builderStream && this._resource<k8s.ImageStream>('Builder', objects.builderStream);
    this.hook = this._resource<k8s.Job>('Job', objects.hook);
    addRights(this, objects.rights);
  }
}

function builderOf(
  build: S2IBuild,
  builder: S2IBuildProps['builder'],
): { from: k8s.ObjectReference; builderImage?: string; grantAccess: boolean } {
  const fault = faultOf(builder);
  if (fault) problem(build, fault);
  if (fault || typeof builder === 'string') {
    return { from: importedBuilder(build.name), builderImage: fault ? REFUSED : String(builder), grantAccess: false };
  }
  const { imageStreamTag: name, namespace, grantAccess = true } = builder;
  const elsewhere = namespace === build._namespace ? undefined : namespace;
  return { from: { kind: 'ImageStreamTag', name, namespace: elsewhere }, grantAccess };
}

function faultOf(builder: S2IBuildProps['builder']): string | undefined {
  if (typeof builder === 'object' && builder !== null) {
    const { imageStreamTag, namespace } = builder;
    if (!isStreamTag(imageStreamTag)) {
      return `builder.imageStreamTag is ${shown(imageStreamTag)}; write name:tag, like 'nodejs:20-ubi9', and its namespace apart`;
    }
    if (namespace === undefined || isDnsLabel(namespace)) return undefined;
    return `builder.namespace is ${shown(namespace)}; write a name of lower-case letters, digits and dashes`;
  }
  if (parseImage(builder)) return undefined;
  const fix = String(builder).includes('~')
    ? 'give the part after "~" as source.url'
    : "write an image, like 'registry.access.redhat.com/ubi9/nginx-124', or { imageStreamTag }";
  return `builder is ${withoutCredentials(shown(builder))}; ${fix}`;
}

function triggersOf(
  build: S2IBuild,
  start: BuildStart,
  webhook: S2IBuildProps['webhook'],
): k8s.BuildTriggerPolicy[] | undefined {
  if (start !== 'triggers') {
    if (webhook) problem(build, "a webhook would build again what is pinned; add start: 'triggers', or remove it");
    return undefined;
  }
  const triggers: k8s.BuildTriggerPolicy[] = [{ type: 'ConfigChange' }, { type: 'ImageChange', imageChange: {} }];
  if (!webhook) return triggers;
  const type = getKey(WEBHOOK_TYPES, webhook.type);
  if (!type) {
    problem(build, `webhook.type is ${shown(webhook.type)}; write one of ${Object.keys(WEBHOOK_TYPES).join(', ')}`);
    return triggers;
  }
  const secretReference = { name: nameOfRef(build, webhook.secret, ['Secret'], 'webhook.secret') };
  return [...triggers, { type, [webhook.type]: { secretReference } }];
}

function withExtras(spec: k8s.BuildConfigSpec, extras: BuildSpec): k8s.BuildConfigSpec {
  const { source, strategy } = spec;
  return copy({
    ...spec,
    ...extras,
    resources: extras.resources ? withDefaults(spec.resources ?? {}, extras.resources) : spec.resources,
    source: { ...source, ...extras.source, git: { ...extras.source?.git, ...source!.git! } },
    strategy: { ...strategy, sourceStrategy: { ...strategy.sourceStrategy!, ...extras.strategy?.sourceStrategy } },
  });
}
