// A stage with `buildsFrom` builds nothing: a hook finds the image that another stage built.
import { BUILT_IMAGE, PROMOTED_FROM } from '../assembly/annotations';
import { hookJob } from '../hooks/job';
import { type NamespacedName, grant, hookAccount, readStreams, rule } from '../hooks/rights';
import type { HookSettings } from '../hooks/settings';
import { fitName } from '../k8s/names';
import type { Job, Manifest } from '../k8s/types';
import { type BuildObjects, IMAGE, hookOf, outputStream } from './objects';
import { type Registry, imageOf, registryEnv, withCredentials } from './output';

/** Stands for the tag of a build that has not been promoted, until that is reported. */
export const NO_TAG = 'unpromoted';

export interface PromotionOptions extends NamespacedName {
  readonly tag: string;
  /** With it, pods pull by digest, so that neither a rebuild nor a node's cache gives them another image. */
  readonly digest?: string;
  /** The stage that has the image. */
  readonly source: string;
  readonly registry?: Registry;
  readonly timeoutSeconds: number;
  readonly settings: HookSettings;
}

/** The hook that fails the sync unless the image exists and, within a cluster, tags it into the stage's own stream. */
export function promotionObjects(options: PromotionOptions): BuildObjects {
  const { name, namespace, tag, digest, source, registry, timeoutSeconds, settings } = options;
  const account = hookOf(options);
  const image = imageOf(options, registry, digest ? `${tag}@${digest}` : tag);
  const annotations = { [BUILT_IMAGE]: image, [PROMOTED_FROM]: source };
  const common = { ...account, part: 'build', image: 'oc', annotations, timeoutSeconds, settings } as const;
  if (registry) {
    const env = { OUTPUT: image, SOURCE_STAGE: source, ...registryEnv(registry) };
    const hook = withCredentials(hookJob({ ...common, script: 'promote-registry', env }), registry);
    const pod = hook.spec!.template.spec!;
    delete pod.serviceAccountName;
    pod.automountServiceAccountToken = false;
    return { image, tag, hook, rights: [] };
  }
  const output = `${name}:${tag}`;
  const env = { NAMESPACE: namespace, OUTPUT: output, ...(digest && { DIGEST: digest }), SOURCE_STAGE: source };
  return {
    image,
    tag,
    imageStream: outputStream(options),
    hook: hookJob({ ...common, script: 'promote', env }),
    rights: [
      hookAccount(account),
      ...grant(account, account, [readStreams(name), rule(['update'], IMAGE, 'imagestreamtags', output)]),
    ],
  };
}

/** Tells the hook of a promotion within a cluster where the source's stream is. */
export function setSourceNamespace(hook: Job, namespace: string): void {
  hook.spec!.template.spec!.containers[0]!.env!.push({ name: 'SOURCE_NAMESPACE', value: namespace });
}

/**
 * Lets a stage's hook read one stream of the source. These belong to the source's stack: in the target's, they would
 * fail each sync once the source's namespace is gone.
 */
export function rightsAtSource(build: NamespacedName, stage: string, sourceNamespace: string): Manifest[] {
  const where = { name: fitName(`${build.name}-to-${stage}`), namespace: sourceNamespace };
  return grant(hookOf(build), where, [
    readStreams(build.name),
    rule(['get'], IMAGE, 'imagestreams/layers', build.name),
  ]);
}
