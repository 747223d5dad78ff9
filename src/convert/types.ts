import { addTo, isPlainMap } from '../base/data';
import { type Shape, knownKinds, structOfKind } from '../k8s/schema';
import { isIdentifier, quote } from './literals';
import { fits, scalarType } from './shapes';
import type { ConstructName, Path } from './construct-spec';

/** Maps with keys of the user's choice. */
export const OPEN_MAPS: ReadonlySet<string> = new Set(
  `labels annotations podLabels podAnnotations selector matchLabels nodeSelector data binaryData files env ports mounts
  volumes sidecars initContainers storage requests limits hard parameters capacity volumeAttributes`.split(/\s+/),
);

/** The type of a prop that has these values, and that the code puts at `path` in a construct's props. */
export function typeFor(given: readonly unknown[], construct: ConstructName | 'Stack', path: Path): string {
  const values = given.filter((value) => value !== undefined);
  const field = String(path.findLast((step) => typeof step === 'string') ?? '');
  const isOwnProp = construct !== 'Resource' && path.length === 1;
  if (isOwnProp && field === 'spread') return 'Spread';
  if (isOwnProp && values.some((value) => typeof value === 'object')) return `${construct}Props[${quote(field)}]`;

  const isUsersKey = typeof path.at(-1) === 'string' && OPEN_MAPS.has(String(path.at(-2)));
  const named =
    isUsersKey || path[0] === 'expose' || typeof path.at(-1) === 'number' ? undefined : namedType(values, field);
  const type = named ?? structuralType(values, isUsersKey ? '' : field);
  const isUntyped = construct === 'HelmChart' || (construct === 'Resource' && path[0] !== 'metadata');
  if (!isUntyped || type.length <= 60) return type;
  return values.every(Array.isArray) ? 'unknown[]' : values.every(isPlainMap) ? 'Record<string, unknown>' : 'unknown';
}

let shapesByField: Map<string, Shape[]> | undefined;

/** The shapes that a field of this name has anywhere in the schemas. */
function shapesOf(field: string): Shape[] {
  if (!shapesByField) {
    const found = (shapesByField = new Map<string, Shape[]>());
    const seen = new Set<Shape>();
    const visit = (shape: Shape | undefined): void => {
      if (!shape || seen.has(shape)) return;
      seen.add(shape);
      if ('item' in shape) visit(shape.item);
      if (shape.form !== 'struct') return;
      for (const [name, inner] of shape.fields) {
        addTo(found, name, inner);
        visit(inner);
      }
    };
    for (const { apiVersion, kind } of knownKinds()) visit(structOfKind(apiVersion, kind));
  }
  return shapesByField.get(field) ?? [];
}

/** The Kubernetes type of the field, if its name and values leave no doubt which it is. */
function namedType(values: readonly unknown[], field: string): string | undefined {
  // The types of these ask for an apiVersion and a kind in a claim template, which the schema does not.
  if (field === 'volumeClaimTemplates' || field === 'spec') return undefined;
  const nameOf = (shape: Shape): string => {
    if (shape.form === 'struct') return `k8s.${shape.name}`;
    if (shape.form === 'enum') return shape.values.map(quote).join(' | ');
    if (!('item' in shape)) return scalarType(shape.form);
    return shape.form === 'list' ? listOf(nameOf(shape.item)) : `Record<string, ${nameOf(shape.item)}>`;
  };
  const possible = shapesOf(field).filter(
    (shape) => shape.form !== 'any' && values.every((value) => fits(value, shape)),
  );
  const [only, ...others] = new Set(possible.map(nameOf));
  // A field of ours may share its name with one of another kind, which takes a number or text alike.
  return others.length === 0 && only !== 'string | number' ? only : undefined;
}

function structuralType(values: readonly unknown[], field: string): string {
  const isChoice = (text: string): boolean =>
    field === 'spread' ||
    (field === 'kind' && ['Ingress', 'Route'].includes(text)) ||
    shapesOf(field)
      .map((shape) => (shape.form === 'list' ? shape.item : shape))
      .some((shape) => shape.form === 'enum' && shape.values.includes(text));
  const lists = values.filter(Array.isArray);
  const types = values.map((value) => {
    if (value === null) return 'null';
    if (typeof value === 'string' && value !== '' && isChoice(value)) return quote(value);
    if (Array.isArray(value)) return value === lists[0] ? listOf(structuralType(lists.flat(), field)) : [];
    if (!isPlainMap(value)) return typeof value;
    const keys = Object.keys(value);
    if (keys.length === 0) return 'Record<string, never>';
    const isText = Object.values(value).every((item) => typeof item === 'string');
    if (isText && /(labels|annotations|nodeSelector)$/i.test(field)) return 'Record<string, string>';
    const member = (key: string): string =>
      `${isIdentifier(key) ? key : quote(key)}: ${structuralType([value[key]], key)}`;
    return `{ ${keys.map(member).join('; ')} }`;
  });
  const distinct = [...new Set(types.flat())];
  const needed = distinct.includes('string') ? distinct.filter((type) => !type.startsWith("'")) : distinct;
  return needed.join(' | ') || 'never';
}

function listOf(item: string): string {
  return item.includes(' | ') ? `(${item})[]` : `${item}[]`;
}
