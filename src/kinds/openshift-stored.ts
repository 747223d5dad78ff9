// How OpenShift's API server rewrites what it is given. Argo CD compares these kinds as text, so a rewritten field
// stays OutOfSync. Fields that the server only adds are left out here, since Argo CD ignores those.
import { posix } from 'node:path';
import { compareText, isPlainMap, mapsIn } from '../base/data';
import { asStored } from '../k8s/defaults';
import type { BuildConfigSpec, BuildTriggerPolicy, ImageStreamSpec, RouteSpec } from '../k8s/types';
import { BUILD_CONFIG_TYPE, IMAGE_STREAM, strategyOf } from './openshift-builds';

const DROPPED_IF_FALSE = /^(?:forcePull|noCache|exposeDockerSocket|allowEnv|paused|reference|insecure|scheduled)$/;
const DROPPED_IF_NO_KEYS = /^(?:annotations|limits|requests|volumeAttributes)$/;
const KEPT_IF_EMPTY = /^(?:dockerfile|httpProxy|httpsProxy|noProxy|paths\.destinationDir)$/;
const USERS_MAPS = /^(?:annotations|nodeSelector|volumeAttributes)$/;
const TRIGGER_TYPES = ['Bitbucket', 'ConfigChange', 'Generic', 'GitHub', 'GitLab', 'ImageChange'] as const;

/** A deep copy without the fields that are not stored when they are empty. */
function withoutEmpty<T>(value: T, parent = ''): T {
  if (Array.isArray(value)) return value.map((item) => withoutEmpty(item, parent)) as T;
  if (!isPlainMap(value) || USERS_MAPS.test(parent)) return value;
  const isDropped = ([key, field]: [string, unknown]): boolean => {
    if (field === '') return !KEPT_IF_EMPTY.test(key) && !KEPT_IF_EMPTY.test(`${parent}.${key}`);
    if (field === false) return DROPPED_IF_FALSE.test(key);
    if (Array.isArray(field)) return field.length === 0;
    return isPlainMap(field) && Object.keys(field).length === 0 && DROPPED_IF_NO_KEYS.test(key);
  };
  const kept = Object.entries(value).filter((entry) => !isDropped(entry));
  return Object.fromEntries(kept.map(([key, field]) => [key, withoutEmpty(field, key)])) as T;
}

function cleanPath(owner: unknown, key: string): void {
  if (!isPlainMap(owner) || typeof owner[key] !== 'string') return;
  owner[key] = posix.normalize(owner[key]).replace(/(?<=.)\/$/, '');
  if (owner[key] === '.') delete owner[key];
}

function storedTriggers(spec: BuildConfigSpec): BuildTriggerPolicy[] {
  return mapsIn(spec.triggers).flatMap((trigger) => {
    const type = TRIGGER_TYPES.find((known) => known.toLowerCase() === String(trigger.type).toLowerCase());
    const watchesNothing =
      type === 'ImageChange' && !trigger.imageChange?.from && strategyOf(spec).from?.kind !== 'ImageStreamTag';
    return type && !watchesNothing ? { ...trigger, type } : [];
  });
}

/** A BuildConfig's spec as the server stores it. */
export function storedBuildSpec(given: BuildConfigSpec): BuildConfigSpec {
  const spec = withoutEmpty(given);
  cleanPath(spec.source, 'contextDir');
  cleanPath(spec.source?.binary, 'asFile');
  cleanPath(spec.strategy?.dockerStrategy, 'dockerfilePath');
  for (const amounts of [spec.resources?.limits, spec.resources?.requests]) {
    if (!isPlainMap(amounts)) continue;
    for (const [name, amount] of Object.entries(amounts)) Object.assign(amounts, { [name]: asStored(amount) });
  }
  const to = spec.output?.to;
  if (isPlainMap(to) && (to.kind ?? 'ImageStream') === 'ImageStream') {
    Object.assign(to, { kind: 'ImageStreamTag', name: `${to.name}:latest` });
  }
  const from = strategyOf(spec).from;
  if (from?.kind === 'ImageStream') Object.assign(from, { kind: 'ImageStreamTag', name: `${from.name}:latest` });
  if (spec.triggers) spec.triggers = storedTriggers(spec);
  return withoutEmpty(spec);
}

function storedStreamSpec(given: ImageStreamSpec): ImageStreamSpec {
  const spec = withoutEmpty(given);
  const tags = new Map(mapsIn(spec.tags).map((tag) => [String(tag.name), tag]));
  return tags.size > 0 ? { ...spec, tags: [...tags.keys()].sort(compareText).map((name) => tags.get(name)!) } : spec;
}

function storedRouteSpec(given: RouteSpec): RouteSpec {
  const spec = withoutEmpty(given);
  if (typeof spec.tls?.termination === 'string')
    Object.assign(spec.tls, { termination: spec.tls.termination.toLowerCase() });
  return spec;
}

/** By `typeOf` type: a spec as the server stores it. The spec may be malformed. */
export const STORED_SPECS: ReadonlyMap<string, (spec: never) => object> = new Map<string, (spec: never) => object>([
  [BUILD_CONFIG_TYPE, storedBuildSpec],
  [IMAGE_STREAM, storedStreamSpec],
  ['Route.route.openshift.io', storedRouteSpec],
]);
