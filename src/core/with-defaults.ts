import { isDeepStrictEqual } from 'node:util';
import { getKey, isPlainMap, setKey } from '../base/data';

// Each of these is a choice between forms, and parts of two would make none.
const WHOLE = new Set([
  'readinessProbe',
  'livenessProbe',
  'startupProbe',
  'preStop',
  'postStart',
  'selector',
  'strategy',
  'updateStrategy',
  'disruptionBudget',
  'seccompProfile',
  'appArmorProfile',
  'serviceAccount',
  'builder',
  'secret',
]);
// For these, `true` means "with the defaults".
const SWITCHES = new Set(['expose', 'tls', 'metrics']);
// These map names of the user's choice to references and sources.
const OF_WHOLES = new Set(['env', 'mounts', 'volumes']);
// These map names of the user's choice to further props.
const OF_PROPS = new Set(['sidecars', 'initContainers', 'ports', 'storage']);

/** Marks a map that was given over a default of `null`, so that no earlier default joins it. It is not enumerable. */
const ALONE = Symbol.for('cdk8s-stages.alone');

/** @internal Whether a prop does without all defaults: it is `null`, or a map that was given over a `null`. */
export function removesDefaults(value: unknown): boolean {
  return value === null || (typeof value === 'object' && ALONE in value);
}

const alone = (map: object): object => Object.defineProperty(map, ALONE, { value: true });

/** @internal Stands for a field of `expose` that each entry of a default list sets, but not to the same value. */
export class Undecided {}

// These choose the controller. Without them, or without a router's label or an allow list, a host may be public.
const RESTRICTS_ACCESS = new Set(['ingressClassName', 'gateway']);

/**
 * The props, over the defaults. Plain maps merge by key, in the defaults' order. Arrays, references, probes and mount
 * sources are replaced whole. `undefined` keeps a default. `null` removes it, and stays in the result, so that it also
 * removes the stage's default and the SDK's. A default for `expose` holds for `true` and for each entry of a list.
 * Of a default list, what all its entries share holds. Neither argument is changed.
 */
export function withDefaults<P>(defaults: Partial<NoInfer<P>>, props: P): P {
  const result = isPlainMap(defaults) && isPlainMap(props) ? mergeKeys(defaults, props) : merge(defaults, props);
  // `port` is short for `ports.http`, and would win over it.
  if (isPlainMap(result) && isPlainMap(props) && typeof result.port === 'number' && props.port === undefined) {
    const http = isPlainMap(props.ports) ? props.ports.http : undefined;
    const port = isPlainMap(http) ? http.containerPort : http;
    if (port !== undefined) result.port = port;
  }
  return result as P;
}

/** `owner` is the prop whose value these maps are, if its keys are the user's. */
function merge(defaults: unknown, props: unknown, owner?: string): unknown {
  if (props === undefined) return defaults;
  if (!isPlainMap(props) || removesDefaults(props)) return props;
  if (defaults === null) return alone({ ...props });
  if (!isPlainMap(defaults)) return props;
  const result = mergeKeys(defaults, props, owner);
  return removesDefaults(defaults) ? alone(result) : result;
}

function mergeKeys(
  defaults: Record<string, unknown>,
  props: Record<string, unknown>,
  owner?: string,
): Record<string, unknown> {
  const result = { ...defaults };
  for (const key of Object.keys(props)) {
    const value = props[key];
    if (value === undefined) continue;
    const whole = owner ? OF_WHOLES.has(owner) : WHOLE.has(key);
    const named = !owner && (OF_WHOLES.has(key) || OF_PROPS.has(key));
    const usual = getKey(defaults, key);
    if (whole) setKey(result, key, value);
    else if (!owner && SWITCHES.has(key)) setKey(result, key, mergeSwitch(usual, value));
    else setKey(result, key, merge(usual, value, named ? key : undefined));
  }
  return result;
}

/** A default such as an internal ingress class must hold however the caller says that it wants the thing. */
function mergeSwitch(usual: unknown, value: unknown): unknown {
  if (value === true && typeof usual === 'object' && usual !== null) return usual;
  const shared = Array.isArray(usual) ? { ...sharedBy(usual.filter(isPlainMap)), name: undefined } : usual;
  return Array.isArray(value) ? value.map((entry) => merge(shared, entry)) : merge(shared, value);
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
