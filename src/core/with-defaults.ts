import { getKey, isPlainMap, setKey } from '../k8s/data';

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
const SWITCHES = new Set(['expose', 'tls']);
// These map names of the user's choice to references and sources.
const OF_WHOLES = new Set(['env', 'mounts', 'volumes']);
// These map names of the user's choice to further props.
const OF_PROPS = new Set(['sidecars', 'initContainers', 'ports', 'storage']);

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
  if (!isPlainMap(defaults) || !isPlainMap(props)) return props;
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
  return Array.isArray(value) ? value.map((entry) => merge(usual, entry)) : merge(usual, value);
}
