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

// A merged map has no place to say what it was merged over, so these two remember it.
const overNull = new WeakMap<object, Record<string, unknown>>();
const overList = new WeakMap<object, string[]>();

/** @internal If this map was given over a default of `null`: the map as it was before earlier defaults joined it. */
export function mapOverNull<T>(map: T): T | undefined {
  return overNull.get(map as object) as T | undefined;
}

/** @internal If this entry of `expose` replaced a default list: the fields that all entries of that list had set. */
export function fieldsOfReplacedList(entry: object): readonly string[] {
  return overList.get(entry) ?? [];
}

/**
 * The props, over the defaults. Plain maps merge by key, in the defaults' order. Arrays, references, probes and mount
 * sources are replaced whole. `undefined` keeps a default. `null` removes it, and stays in the result, so that it also
 * removes the stage's default and the SDK's. A default for `expose` holds for `true` and for each entry of a list.
 * Neither argument is changed.
 */
export function withDefaults<P>(defaults: Partial<NoInfer<P>>, props: P): P {
  const result = merge(defaults, props);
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
  if (!isPlainMap(props) || !(defaults === null || isPlainMap(defaults))) return props;
  const result = defaults ? mergeKeys(defaults, props, owner) : { ...props };
  const earlier = defaults && overNull.get(defaults);
  const written = overNull.get(props) ?? (earlier ? mergeKeys(earlier, props, owner) : defaults ? undefined : props);
  if (written) overNull.set(result, written);
  const fields = overList.get(props) ?? (defaults && overList.get(defaults));
  if (fields) overList.set(result, fields);
  return result;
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
  const mergeEntry = (entry: unknown): unknown =>
    Array.isArray(usual) ? replaceList(usual, entry) : merge(usual, entry);
  return Array.isArray(value) ? value.map(mergeEntry) : mergeEntry(value);
}

function replaceList(list: readonly unknown[], entry: unknown): unknown {
  if (!isPlainMap(entry)) return entry;
  const defaults = list.filter(isPlainMap);
  const shared = Object.keys(defaults[0] ?? {}).filter((field) => defaults.every((other) => other[field]));
  const result = { ...entry };
  overList.set(result, [...new Set([...fieldsOfReplacedList(entry), ...shared])]);
  return result;
}
