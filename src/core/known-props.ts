// The compiler misses a wrong prop that comes through a spread, or from JavaScript. It would then do nothing.
import type { IConstruct } from 'constructs';
import { getKey, isPlainMap } from '../base/data';
import { nearest } from '../base/text';
import { readImport } from '../k8s/schema';
import { fault, problem } from './problems';

/**
 * The keys that a map may have, with the shape of each value or of its items. `*` is any key, and 0 any value. Under `|`
 * are the scalar types that may stand in the map's place.
 */
type Shape = { readonly [key: string]: Shape | string | 0 };

/** By class. `npm run api` writes the file from the types. */
const SHAPES = readImport<Record<string, Shape>>('props.json');

const ALL_PROPS = new Set(Object.values(SHAPES).flatMap(Object.keys));

const PROPS_BY_KUBERNETES_FIELD: Record<string, string> = {
  serviceAccountName: 'serviceAccount',
  volumeMounts: 'mounts',
  containerPort: 'port',
  storageClass: 'storageClassName',
};

/**
 * Reports each key of `props` that the class `name` lacks. Many subclasses hand their own props to `super`, so of theirs
 * only a near miss of ours counts.
 */
export function checkProps(construct: Checked, name: string, props: object, isSubclass: boolean): void {
  construct._knownProps = SHAPES[name];
  checkKeys(construct, name, props, isSubclass);
}

/** The same for props that come after the constructor's. */
export function checkKeys(construct: IConstruct, name: string, props: object, isSubclass = false): void {
  const visit = (map: Record<string, unknown>, shape: Shape, at: string): void => {
    for (const key in map) {
      const value = map[key];
      if (value === undefined || value === null) continue;
      const inner = getKey(shape, key) ?? shape['*'];
      if (inner === 'boolean') {
        // The text 'false' would count as true.
        if (typeof value !== 'boolean')
          problem(construct, `${at}${key} is no boolean; write true or false, without quotes`);
      } else if (typeof inner === 'object') visitValue(value, inner, `${at}${key}`);
      else if (inner === undefined) reportKey(key, shape, at);
    }
  };
  const visitValue = (value: unknown, shape: Shape, prop: string): void => {
    // `false` is what `condition && { … }` gives.
    if (value === false || String(shape['|']).includes(typeof value)) return;
    for (const item of Array.isArray(value) ? value : [value]) {
      if (isPlainMap(item)) visit(item, shape, `${prop}.`);
      else if (item && typeof item !== 'object') {
        const [first] = keysOf(shape);
        problem(
          construct,
          `${prop} holds a ${typeof item}; write a map${first === '*' ? '' : `, as in { ${first}: … }`}`,
        );
      }
    }
  };
  const reportKey = (key: string, shape: Shape, at: string): void => {
    const meant = meantProp(key, shape);
    if (isSubclass && at === '' && (!meant || ALL_PROPS.has(key))) return;
    const own = isSubclass && at === '' ? " If it is the subclass's own, take it out before calling super" : '';
    const fix = meant ? `did you mean "${at}${meant}"?${own}` : adviceFor(key, shape, at);
    fault(construct, 'unknown-prop', `${name} has no prop "${at}${key}", so it would do nothing; ${fix}`);
  };
  visit(props as Record<string, unknown>, SHAPES[name]!, '');
}

/** A construct on which `checkProps` notes the props of our class that it is or extends. */
type Checked = IConstruct & { _knownProps?: object };

/** Whether any of our classes has a prop of this name. */
export const isKnownProp = (key: string): boolean => ALL_PROPS.has(key);

const keysOf = (shape: Shape): string[] => Object.keys(shape).filter((key) => key !== '|');

function meantProp(key: string, shape: Shape): string | undefined {
  const ours = getKey(PROPS_BY_KUBERNETES_FIELD, key);
  return ours && ours in shape ? ours : nearest(key, keysOf(shape), key.length < 8 ? 1 : 2);
}

function adviceFor(key: string, shape: Shape, at: string): string {
  const keys = keysOf(shape);
  if (key === 'movedFrom') return "keep its old name with `name`, or call movedFrom(construct, 'old-stack')";
  if (at !== '' && keys.length <= 15) return `${at.slice(0, -1)} takes ${keys.join(', ')}`;
  const owners = at === '' ? Object.keys(SHAPES).filter((other) => Object.hasOwn(SHAPES[other]!, key)) : [];
  return owners.length > 0 && owners.length <= 3
    ? `remove it, or use ${owners.join(' or ')}, which has it`
    : 'remove it';
}
