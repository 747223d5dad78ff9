import { getKey, isPlainMap, mapsIn } from '../base/data';
import { typeOf } from '../k8s/manifest';
import { parseQuantity } from '../k8s/quantity';
import type { Container, LimitRangeItem, Manifest, PodSpec } from '../k8s/types';
import type { Kinds } from '../kinds/kind';
import { BUILD_CONFIG_TYPE } from '../kinds/openshift-builds';
import { podsOf } from '../kinds/pods';
import { StageModel } from './stage-model';

export type Bound = 'requests' | 'limits';

/** The pod that quotas and LimitRanges judge for an object. Each container of a build gets the build's resources. */
export function admittedPodOf(manifest: Manifest, kinds: Kinds): PodSpec | undefined {
  if (typeOf(manifest) !== BUILD_CONFIG_TYPE) return podsOf(manifest, kinds)?.spec;
  return { containers: [{ name: 'build', resources: manifest.spec?.resources }] };
}

/** What the stage's LimitRanges say about each container, or each pod, of a namespace. */
export function limitsIn(model: StageModel, namespace: string | undefined, of: 'Container' | 'Pod'): LimitRangeItem[] {
  return model
    .ofTypeIn('LimitRange', namespace)
    .flatMap(({ spec }) => mapsIn<LimitRangeItem>(spec?.limits))
    .filter(({ type }) => type === of);
}

/** A container's request or limit once the API server has filled in its own defaults and those of LimitRanges. */
export function admittedAmount(
  { resources }: Container,
  bound: Bound,
  resource: string,
  ranges: readonly LimitRangeItem[],
): string | number | undefined {
  const written = getKey(resources?.[bound], resource) ?? getKey(resources?.limits, resource);
  if (written != null) return written;
  for (const range of ranges) {
    const limit = getKey(range.default, resource) ?? getKey(range.max, resource);
    const request = getKey(range.defaultRequest, resource) ?? limit ?? getKey(range.min, resource);
    const amount = bound === 'limits' ? limit : request;
    if (amount != null) return amount;
  }
  return undefined;
}

/** A whole pod's request or limit. Init containers run one at a time, beside the sidecars that started before them. */
export function podAmount(spec: PodSpec, bound: Bound, resource: string, ranges: readonly LimitRangeItem[]): number {
  const amountOf = (container: Container): number =>
    parseQuantity(admittedAmount(container, bound, resource, ranges)) ?? 0;
  let running = 0;
  let peak = 0;
  for (const container of mapsIn(spec.initContainers)) {
    if (container.restartPolicy === 'Always') running += amountOf(container);
    else peak = Math.max(peak, running + amountOf(container));
  }
  for (const container of mapsIn(spec.containers)) running += amountOf(container);
  return parseQuantity(getKey(spec.resources?.[bound], resource)) ?? Math.max(peak, running);
}

/** A quota's hard limits. None if it has a scope, and so does not count every pod of its namespace. */
export function hardLimitsOf({ spec }: Manifest): Readonly<Record<string, unknown>> {
  return isPlainMap(spec?.hard) && !spec.scopes?.length && !spec.scopeSelector ? spec.hard : {};
}

/** What a key of a quota counts in containers, if it does. */
export function containerKey(key: string): { bound: Bound; resource: string } | undefined {
  const [, bound = 'requests', resource] =
    /^(?:(requests|limits)\.)?(cpu|memory|ephemeral-storage|(?<=\.)[^/]+\/.+)$/.exec(key) ?? [];
  return resource && !resource.includes('.storageclass.') ? { bound: bound as Bound, resource } : undefined;
}
