import type { Job } from '../k8s/types';
import { INTERNAL_REGISTRY } from '../kinds/openshift-builds';
import type { NamespacedName } from '../hooks/rights';

/** A repository outside the cluster that takes the place of a build's ImageStream. */
export interface Registry {
  readonly repository: string;
  readonly pushSecret?: string;
  /** The Secrets with which the hook asks the registry, in the order in which it tries them. */
  readonly secrets: readonly string[];
  readonly insecure: boolean;
}

const CREDENTIALS = '/var/run/registry';

/** The full name by which pods pull a build's image. */
export function imageOf({ name, namespace }: NamespacedName, registry: Registry | undefined, tag: string): string {
  return `${registry?.repository ?? `${INTERNAL_REGISTRY}/${namespace}/${name}`}:${tag}`;
}

/** What scripts/registry.sh reads. */
export function registryEnv({ secrets, insecure }: Registry): Record<string, string> {
  return { REGISTRY_SECRETS: secrets.join(' '), CREDENTIALS, INSECURE: String(insecure) };
}

/** Mounts the registry's Secrets. Each is optional, so that the hook starts and can say which one is missing. */
export function withCredentials(hook: Job, registry: Registry | undefined): Job {
  const pod = hook.spec!.template.spec!;
  for (const [at, secretName] of registry?.secrets.entries() ?? []) {
    const name = `registry-${at}`;
    pod.volumes!.push({ name, secret: { secretName, optional: true } });
    pod.containers[0]!.volumeMounts!.push({ name, mountPath: `${CREDENTIALS}/${secretName}`, readOnly: true });
  }
  return hook;
}
