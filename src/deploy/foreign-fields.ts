import { triggeredFields } from '../argocd/image-triggers';
import type { StackAssembly } from '../assembly/assembly';
import { getKey, mapsIn, setKey } from '../k8s/data';
import { groupOf } from '../k8s/manifest';
import type { KubeObject } from './kube-object';
import { fieldOwnersOf, holds, isApplier } from './ownership';

/** A key or an index, every item of a list, or the items with a given value in a field. */
type Hop = string | { field?: string; value?: string };
type Fields = Record<string, unknown>;

interface IgnoreRule {
  readonly group?: string;
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly jsonPointers?: string[];
  readonly jqPathExpressions?: string[];
  readonly managedFieldsManagers?: string[];
}

const JQ_HOP =
  /^\s*(?:\.?\[\]\??\s*\|\s*select\(\s*\.(\w+)\s*==\s*"([^"\\]*)"\s*\)|\.?(\[\])|\.?\[(\d+)\]|\.?\["([^"\\]*)"\]|\."([^"\\]*)"|\.(\w+))\??\s*\|?/;

/** Reads the jq paths that people write in `ignoreDifferences`. None for anything cleverer. */
export function parseJqPath(text: string): Hop[] | undefined {
  const hops: Hop[] = [];
  for (let rest = text.trim(); rest !== '';) {
    const match = JQ_HOP.exec(rest);
    if (!match) return undefined;
    const [whole, field, value, every, ...keys] = match;
    hops.push(field || every ? { field, value } : keys.find((key) => key !== undefined)!);
    rest = rest.slice(whole.length);
  }
  return hops.length > 0 ? hops : undefined;
}

/**
 * Copies into a manifest the live values that others own: images that a trigger writes, the replicas of what an
 * autoscaler scales, and what the stack's Application has Argo CD leave alone. Returns whether any was copied.
 */
export function keepForeignFields(
  manifest: KubeObject,
  live: KubeObject,
  stack: StackAssembly,
  warn: (message: string) => void,
): boolean {
  const paths = rulesFor(manifest, stack).flatMap((rule) => {
    const unread = (what: string): [] => {
      warn(
        `stack ${stack.name}: deploy cannot honour ${what} in ignoreDifferences, and applies those fields as in dist/`,
      );
      return [];
    };
    if (rule.managedFieldsManagers?.length) unread('managedFieldsManagers');
    return [
      ...(rule.jsonPointers ?? []).map((pointer) =>
        pointer
          .split('/')
          .slice(1)
          .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')),
      ),
      ...(rule.jqPathExpressions ?? []).map((path) => parseJqPath(path) ?? unread(JSON.stringify(path))),
    ];
  });
  // Until the autoscaler first writes the count it is ours, and to leave it out would reset it to one.
  const isOurs = fieldOwnersOf(live).some((owner) => isApplier(owner) && holds(owner.fieldsV1, ['spec', 'replicas']));
  if ((isOurs || manifest.spec?.replicas !== undefined) && isAutoscaled(manifest, stack)) {
    // An autoscaler leaves a count of zero alone, so that count is the user's to set and to lift.
    if (manifest.spec?.replicas !== 0 && live.spec?.replicas !== 0) paths.push(['spec', 'replicas']);
  }
  return paths.filter((path) => copy(path, live, manifest)).length > 0;
}

function rulesFor(manifest: KubeObject, { application }: StackAssembly): IgnoreRule[] {
  const respected = application?.spec?.syncPolicy?.syncOptions?.includes('RespectIgnoreDifferences=true');
  const matches = (pattern: string | undefined, value: string): boolean => pattern === '*' || (pattern ?? '') === value;
  const { name, namespace } = manifest.metadata;
  const written = mapsIn<IgnoreRule>(respected ? application?.spec.ignoreDifferences : []).filter(
    (rule) =>
      matches(rule.group, groupOf(manifest.apiVersion)) &&
      matches(rule.kind, manifest.kind) &&
      (!rule.name || rule.name === name) &&
      (!rule.namespace || rule.namespace === namespace),
  );
  return [...written, ...triggeredFields([manifest])];
}

function isAutoscaled({ kind, metadata }: KubeObject, stack: StackAssembly): boolean {
  return stack.manifests.some((other) => {
    const target = other.spec?.scaleTargetRef;
    return (
      target?.name === metadata.name &&
      (target.kind ?? 'Deployment') === kind &&
      other.metadata.namespace === metadata.namespace
    );
  });
}

function copy([hop, ...rest]: readonly Hop[], from: unknown, to: unknown): boolean {
  if (hop === undefined || typeof from !== 'object' || typeof to !== 'object' || !from || !to) return false;
  if (typeof hop === 'string') {
    const value = getKey(from as Fields, hop);
    if (rest.length > 0) return copy(rest, value, getKey(to as Fields, hop));
    if (value === undefined || (Array.isArray(to) && !(hop in to))) return false;
    setKey<unknown>(to as Fields, hop, value);
    return true;
  }
  if (!Array.isArray(from) || !Array.isArray(to)) return false;
  const copied = (to as Fields[]).filter((item, index) => {
    if (hop.field && item?.[hop.field] !== hop.value) return false;
    const field = hop.field ?? (item?.name === undefined ? undefined : 'name');
    const source: unknown = field ? from.find((other) => other?.[field] === item[field]) : from[index];
    if (rest.length > 0) return copy(rest, source, item);
    if (source !== undefined) to[index] = source;
    return source !== undefined;
  });
  return copied.length > 0;
}
