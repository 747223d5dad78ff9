import { isDeepStrictEqual } from 'node:util';
import { getKey, isPlainMap, setKey } from '../base/data';

/**
 * How a prop merges, where that is not by key. A `whole` is a choice between forms, and parts of two would make none.
 * The entries of a `joined` list stand alone. For a `switch`, `true` means "with the defaults". `*` is any key.
 */
type Rule = 'whole' | 'joined' | 'switch' | Rules;
type Rules = { readonly [key: string]: Rule };

const PROBES: Rules = { readinessProbe: 'whole', livenessProbe: 'whole', startupProbe: 'whole' };
const SECURITY: Rules = { seccompProfile: 'whole', appArmorProfile: 'whole' };
const EACH_WHOLE: Rules = { '*': 'whole' };

/** A container or a pod, as Kubernetes writes it. */
const WIRE: Rules = { ...PROBES, securityContext: SECURITY, lifecycle: EACH_WHOLE };

const CONTAINER: Rules = {
  ...PROBES,
  env: EACH_WHOLE,
  mounts: EACH_WHOLE,
  envFrom: 'joined',
  securityContext: SECURITY,
  container: WIRE,
};

const WORKLOAD: Rules = {
  ...CONTAINER,
  sidecars: { '*': CONTAINER },
  initContainers: { '*': CONTAINER },
  volumes: EACH_WHOLE,
  podSecurityContext: SECURITY,
  pod: WIRE,
  imagePullSecrets: 'joined',
  tolerations: 'joined',
  selector: 'whole',
  strategy: 'whole',
  updateStrategy: 'whole',
  disruptionBudget: 'whole',
  serviceAccount: 'whole',
  service: { selector: 'whole' },
  metrics: 'switch',
};

const PROPS: Rules = {
  ...WORKLOAD,
  dependsOn: 'joined',
  builder: 'whole',
  buildArgs: EACH_WHOLE,
  source: { secret: 'whole' },
  webhook: { secret: 'whole' },
  spec: { strategy: 'whole' },
  workloadDefaults: WORKLOAD,
  checks: 'joined',
  existing: 'joined',
};

const EXPOSE: Rules = { tls: 'switch' };

/** Marks a map or list that was given over a default of `null`, so that no earlier default joins it. It is not enumerable. */
const ALONE = Symbol.for('cdk8s-stages.alone');

/** @internal Whether a prop does without all defaults: it is `null`, or a map that was given over a `null`. */
export function removesDefaults(value: unknown): boolean {
  return value === null || (typeof value === 'object' && ALONE in value);
}

/** @internal */
export const alone = <T extends object>(map: T): T => Object.defineProperty(map, ALONE, { value: true });

/** @internal Stands for a field of `expose` that each entry of a default list sets, but not to the same value. */
export class Undecided {}

// These choose the controller. Without them, or without a router's label or an allow list, a host may be public.
const RESTRICTS_ACCESS = new Set(['ingressClassName', 'gateway']);

/**
 * The props, over the defaults. Plain maps merge by key, in the defaults' order. The caller's `dependsOn`, `envFrom`,
 * `imagePullSecrets`, `tolerations`, `checks` and `existing` follow the default's. Other arrays, references, probes and
 * mount sources are replaced whole. `undefined` keeps a default. `null` removes it, and stays in the result, so that it
 * also removes the stage's default and the SDK's. A default for `expose` holds for `true` and for each entry of a list.
 * Of a default list, what all its entries share holds. Neither argument is changed.
 *
 * `selector`, `strategy`, `updateStrategy` and `disruptionBudget` are replaced whole too. A default map for `tls` or
 * `metrics` also holds for `true`. A map or list over a default of `null` stands alone, so
 * `withDefaults({ tolerations: null }, props)` gets none of the stage's. These rules go by a prop's place, so a prop of
 * your own merges by key. If it holds a construct's props, as in `{ web: { env } }`, call this function on that part.
 *
 * Where the result's type is known, as in a call to `super`, a default may supply a required prop.
 */
export function withDefaults<Result extends object = never, Given extends string = never>(
  defaults: NoInfer<Partial<Result>> & { readonly [Key in Given]: Key extends keyof NoInfer<Result> ? unknown : never },
  props: NoInfer<Omit<Result, Given> & Partial<Result>>,
): Result;
/** The props, over the defaults. */
export function withDefaults<P>(defaults: Partial<NoInfer<P>>, props: P): P;
export function withDefaults(defaults: unknown, props: unknown): unknown {
  const result = isPlainMap(defaults) && isPlainMap(props) ? mergeKeys(defaults, props, PROPS) : merge(defaults, props);
  // `port` is short for `ports.http`, and would win over it.
  if (isPlainMap(result) && isPlainMap(props) && typeof result.port === 'number' && props.port === undefined) {
    const http = isPlainMap(props.ports) ? props.ports.http : undefined;
    const port = isPlainMap(http) ? http.containerPort : http;
    if (port !== undefined) result.port = port;
  }
  return result;
}

/** @internal Fields in wire format, over others. Lists are replaced. */
export function withFields(base: Record<string, unknown>, fields: Record<string, unknown>): Record<string, unknown> {
  return mergeKeys(base, fields, WIRE);
}

/** Deeper than this, a value contains itself, which the render reports. */
const DEEPEST = 12;

/** @internal A copy that later changes to the caller's maps and lists do not reach. */
export function snapshot<T>(value: T, depth = 0): T {
  if (typeof value !== 'object' || value === null || depth > DEEPEST) return value;
  let result: unknown[] | Record<string, unknown>;
  if (Array.isArray(value)) result = value.map((item) => snapshot(item, depth + 1));
  else if (!isPlainMap(value)) return value;
  else {
    result = {};
    for (const key in value) setKey(result, key, snapshot(value[key], depth + 1));
  }
  return (ALONE in value ? alone(result) : result) as T;
}

function merge(defaults: unknown, props: unknown, rules?: Rules): unknown {
  if (props === undefined) return defaults;
  if (!isPlainMap(props) || removesDefaults(props) || ('source' in props && 'key' in props)) return props;
  if (defaults === null) return alone({ ...props });
  if (!isPlainMap(defaults)) return props;
  const result = mergeKeys(defaults, props, rules);
  return removesDefaults(defaults) ? alone(result) : result;
}

function mergeKeys(
  defaults: Record<string, unknown>,
  props: Record<string, unknown>,
  rules?: Rules,
): Record<string, unknown> {
  const result = { ...defaults };
  for (const key of Object.keys(props)) {
    if (props[key] !== undefined) setKey(result, key, mergeProp(key, getKey(defaults, key), props[key], rules));
  }
  return result;
}

function mergeProp(key: string, usual: unknown, value: unknown, rules?: Rules): unknown {
  const rule = getKey(rules, key) ?? rules?.['*'];
  if (rule === 'whole') return value;
  if (rule === 'joined') return join(usual, value);
  if (rule === 'switch') return mergeSwitch(usual, value);
  // At any depth, since a composite's part would otherwise lose its internal class, and be public.
  return !rule && key === 'expose' ? mergeSwitch(usual, value, EXPOSE) : merge(usual, value, rule);
}

/** An entry that both have takes the caller's place, since the last of `envFrom` wins. */
function join(usual: unknown, value: unknown): unknown {
  if (!Array.isArray(value) || removesDefaults(value)) return value;
  if (!Array.isArray(usual)) return usual === null ? alone([...value]) : value;
  const isSame = (a: unknown, b: unknown): boolean => a === b || (isPlainMap(a) && isDeepStrictEqual(a, b));
  const list = [...usual.filter((entry) => !value.some((other) => isSame(entry, other))), ...value];
  return removesDefaults(usual) ? alone(list) : list;
}

/** A default such as an internal ingress class must hold however the caller says that it wants the thing. */
function mergeSwitch(usual: unknown, value: unknown, rules?: Rules): unknown {
  if (value === true && typeof usual === 'object' && usual !== null) return usual;
  const shared = Array.isArray(usual) ? { ...sharedBy(usual.filter(isPlainMap)), name: undefined } : usual;
  return Array.isArray(value) ? value.map((entry) => merge(shared, entry, rules)) : merge(shared, value, rules);
}

/** The fields on which all these maps agree. */
function sharedBy(maps: readonly Record<string, unknown>[], owner?: string): Record<string, unknown> {
  const shared: Record<string, unknown> = {};
  for (const [key, first] of Object.entries(maps[0] ?? {})) {
    const values = maps.map((map) => getKey(map, key));
    if (values.every((value) => isDeepStrictEqual(value, first))) setKey(shared, key, first);
    else if (!values.every(Boolean)) continue;
    else if (RESTRICTS_ACCESS.has(key) || owner === 'annotations' || owner === 'labels')
      setKey(shared, key, new Undecided());
    else if (values.every(isPlainMap)) setKey(shared, key, sharedBy(values, key));
    else if (key === 'tls') shared.tls = true;
  }
  const eachHasOne =
    !owner && maps.length > 0 && maps.every(({ ingressClassName, gateway }) => ingressClassName || gateway);
  if (eachHasOne && !shared.gateway) shared.ingressClassName ??= new Undecided();
  return shared;
}
