import { ignoredDifferences } from '../argocd/ignored-differences';
import type { StackAssembly } from '../assembly/assembly';
import { fieldOfEach, getKey, mapsIn, setKey } from '../base/data';
import type { KubeObject } from '../k8s/kube-object';
import { idOf, typeOf } from '../k8s/manifest';
import { DOCKERCFG } from '../kinds/openshift';
import { applicationHasOption } from '../model/applications';
import { type IgnoreRule, REPLICAS_UNLESS_ZERO, ignoreRulesFor } from '../model/ignore-rules';
import { ObjectIndex, idOfTarget } from '../model/object-index';
import { fieldOwnersOf, holds, isApplier } from './ownership';

/** A key or an index, every item of a list, or the items with a given value in a field. */
type PathPart = string | { field?: string; value?: string };
type Fields = Record<string, unknown>;

const JQ_PART =
  /^\s*(?:\.?\[\]\??\s*\|\s*select\(\s*\.(\w+)\s*==\s*"([^"\\]*)"\s*\)|\.?(\[\])|\.?\[(\d+)\]|\.?\["([^"\\]*)"\]|\."([^"\\]*)"|\.(\w+))\??\s*\|?/;

/** Reads the jq paths that people write in `ignoreDifferences`. None for anything cleverer. */
export function parseJqPath(text: string): PathPart[] | undefined {
  const parts: PathPart[] = [];
  for (let rest = text.trim(); rest !== '';) {
    const match = JQ_PART.exec(rest);
    if (!match) return undefined;
    const [whole, field, value, every, ...keys] = match;
    parts.push(field || every ? { field, value } : keys.find((key) => key !== undefined)!);
    rest = rest.slice(whole.length);
  }
  return parts.length > 0 ? parts : undefined;
}

/**
 * Copies into a manifest the live values that others own: images that a trigger writes, the replicas of what an
 * autoscaler scales, and what the stack's Application has Argo CD leave alone. Returns whether any was copied.
 */
export function keepForeignFields(
  manifest: KubeObject,
  live: KubeObject,
  { stack, model }: { stack: StackAssembly; model: ObjectIndex },
  warn: (message: string) => void,
): boolean {
  const rules = rulesFor(manifest, stack);
  const paths = rules.flatMap((rule) => {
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
      ...(rule.jqPathExpressions ?? [])
        .filter((path) => path !== REPLICAS_UNLESS_ZERO && !path.includes(DOCKERCFG))
        .map((path) => parseJqPath(path) ?? unread(JSON.stringify(path))),
    ];
  });
  // Until the autoscaler first writes the count it is ours, and to leave it out would reset it to one.
  const isOurs = fieldOwnersOf(live).some((owner) => isApplier(owner) && holds(owner.fieldsV1, ['spec', 'replicas']));
  const isScaled =
    model.scalerOf(manifest) || rules.some((rule) => rule.jqPathExpressions?.includes(REPLICAS_UNLESS_ZERO));
  if (isScaled && (isOurs || manifest.spec?.replicas !== undefined)) {
    // An autoscaler leaves a count of zero alone, so that count is the user's to set and to lift.
    if (manifest.spec?.replicas !== 0 && live.spec?.replicas !== 0) paths.push(['spec', 'replicas']);
  }
  for (const owner of manifest.spec?.selector ? model.having('narrowsServicesBy') : []) {
    const isNamed = model.needsOf(owner).some((need) => need.type === 'Service' && idOfTarget(need) === idOf(manifest));
    if (isNamed) paths.push(['spec', 'selector', model.kindOf(owner).narrowsServicesBy!]);
  }
  return paths.filter((path) => copy(path, live, manifest)).length + keepAddedPullSecrets(manifest, live) > 0;
}

/** Returns how many entries OpenShift has added to the account. */
function keepAddedPullSecrets(manifest: KubeObject, live: KubeObject): number {
  if (typeOf(manifest) !== 'ServiceAccount' || !Array.isArray(manifest.imagePullSecrets)) return 0;
  const own = fieldOfEach(manifest.imagePullSecrets, 'name');
  const added = mapsIn<{ name?: string }>(live.imagePullSecrets).filter(
    ({ name }) => name?.includes(DOCKERCFG) && !own.includes(name),
  );
  manifest.imagePullSecrets.push(...added);
  return added.length;
}

function rulesFor(manifest: KubeObject, { application }: StackAssembly): IgnoreRule[] {
  const respected = applicationHasOption(application, 'RespectIgnoreDifferences=true');
  return [...(respected ? ignoreRulesFor(manifest, application) : []), ...ignoredDifferences([manifest])];
}

function copy([part, ...rest]: readonly PathPart[], from: unknown, to: unknown): boolean {
  if (part === undefined || typeof from !== 'object' || typeof to !== 'object' || !from || !to) return false;
  if (typeof part === 'string') {
    const value = getKey(from as Fields, part);
    if (rest.length > 0) return copy(rest, value, getKey(to as Fields, part));
    if (value === undefined || (Array.isArray(to) && !(part in to))) return false;
    setKey<unknown>(to as Fields, part, value);
    return true;
  }
  if (!Array.isArray(from) || !Array.isArray(to)) return false;
  const copied = (to as Fields[]).filter((item, index) => {
    if (part.field && item?.[part.field] !== part.value) return false;
    const field = part.field ?? (item?.name === undefined ? undefined : 'name');
    const source: unknown = field ? from.find((other) => other?.[field] === item[field]) : from[index];
    if (rest.length > 0) return copy(rest, source, item);
    if (source !== undefined) to[index] = source;
    return source !== undefined;
  });
  return copied.length > 0;
}
