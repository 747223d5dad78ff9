import { canonicalJson, getKey, isPlainMap } from '../base/data';
import { normalize } from '../k8s/defaults';
import { type FieldChange, diffManifests } from '../k8s/diff';
import type { KubeObject } from '../k8s/kube-object';
import { annotationOf, LAST_APPLIED } from '../k8s/manifest';
import { NAME_LABEL } from '../k8s/names';
import { DEPLOYED_BY, fieldsTakenOver, REPOSITORY } from './ownership';

const BOOKKEEPING = new Set([
  DEPLOYED_BY,
  REPOSITORY,
  LAST_APPLIED,
  'deployment.kubernetes.io/revision',
  'deprecated.daemonset.template.generation',
]);

/** A live object without what changes by itself, or only records who wrote it. */
function contentOf({ status, metadata, ...rest }: KubeObject): KubeObject {
  const annotations = Object.fromEntries(
    Object.entries(metadata.annotations ?? {}).filter(([key]) => !BOOKKEEPING.has(key)),
  );
  const { name, labels = {}, finalizers } = metadata;
  return { ...rest, metadata: { name, labels, annotations, finalizers } } as KubeObject;
}

/** How two states of a live object differ, with secrets hidden. */
export function changesBetween(before: KubeObject, after: KubeObject): FieldChange[] {
  return diffManifests(contentOf(before), contentOf(after));
}

/** Whether a live object already has all that a manifest says. For when the user may not ask the server. */
export function isCovered(wanted: KubeObject, live: KubeObject): boolean {
  // These only steer a sync, or repeat the object's name.
  const meant = (map: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(
      Object.entries(map).filter(([key]) => key !== NAME_LABEL && !/^(argocd\.argoproj\.io|cdk8s-stages)\//.test(key)),
    );
  const { labels, annotations } = wanted.metadata;
  const { metadata, ...rest } = normalize(wanted);
  return contains(normalize(live), { ...rest, metadata: { labels: meant(labels), annotations: meant(annotations) } });
}

function contains(whole: unknown, part: unknown): boolean {
  if (isPlainMap(part)) {
    const map = isPlainMap(whole) ? whole : {};
    return Object.entries(part).every(([key, value]) => value == null || contains(getKey(map, key), value));
  }
  if (!Array.isArray(part)) return String(whole) === String(part);
  const list = Array.isArray(whole) ? whole : [];
  return list.length === part.length && part.every((item, index) => contains(list[index], item));
}

/**
 * A dry run's result without what a client-side apply once wrote and dist/ no longer has. A real deploy takes those
 * fields over first and so removes them, but a dry run cannot take anything over.
 */
export function withoutStaleFields(result: KubeObject, live: KubeObject, wanted: KubeObject): KubeObject {
  let applied: unknown;
  try {
    applied = fieldsTakenOver(live) && JSON.parse(annotationOf(live, LAST_APPLIED) ?? 'null');
  } catch {
    return result;
  }
  if (!isPlainMap(applied) || !isPlainMap(applied.metadata)) return result;
  // What was written with its default value comes back by itself.
  return prune(result, normalize(applied as KubeObject), wanted) as KubeObject;
}

function prune(value: unknown, before: unknown, now: unknown): unknown {
  if (isPlainMap(value) && isPlainMap(before)) {
    const entries = Object.entries(value).flatMap(([key, item]) => {
      const [old, current] = [getKey(before, key), isPlainMap(now) ? getKey(now, key) : undefined];
      const rest = old === undefined ? item : prune(item, old, current);
      const emptied = typeof rest !== 'object' || rest === null || Object.keys(rest).length === 0;
      return old !== undefined && current === undefined && (emptied || canonicalJson(item) === canonicalJson(old))
        ? []
        : [[key, rest]];
    });
    return Object.fromEntries(entries);
  }
  if (!Array.isArray(value) || !Array.isArray(before)) return value;
  const keyOf = (item: Record<string, unknown> | null): unknown =>
    item?.mountPath ?? item?.containerPort ?? item?.port ?? item?.name;
  const sameItemIn = (list: unknown, item: Record<string, unknown>): unknown =>
    Array.isArray(list) && keyOf(item) !== undefined ? list.find((other) => keyOf(other) === keyOf(item)) : undefined;
  return value
    .filter((item) => !sameItemIn(before, item) || sameItemIn(now, item))
    .map((item) => prune(item, sameItemIn(before, item), sameItemIn(now, item)));
}
