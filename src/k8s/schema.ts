import * as fs from 'node:fs';
import * as path from 'node:path';
import { cached, isPlainMap } from '../base/data';
import { typeOf } from './manifest';

export type Scalar =
  'any' | 'base64' | 'boolean' | 'int32' | 'int64' | 'intOrString' | 'number' | 'quantity' | 'string' | 'time';

export interface Struct {
  readonly form: 'struct';
  /** Empty in the schema of a CRD that a stage defines. */
  readonly name: string;
  readonly fields: ReadonlyMap<string, Shape>;
  readonly required: readonly string[];
  /** Whether the server keeps fields that are not listed. */
  readonly open: boolean;
}

/** What a value must look like. Each field has a Shape of its own unless it is a Struct. */
export type Shape = (
  | Struct
  | { readonly form: 'list' | 'map'; readonly item: Shape }
  | { readonly form: 'enum'; readonly values: readonly string[] }
  | { readonly form: Scalar }
) & {
  /** Set where a CRD has the server keep a null. */
  readonly nullable?: boolean;
};

export interface KnownKind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly clusterScoped: boolean;
}

/**
 * imports/schema.json. A field whose name ends in `!` is required. Its type is a Scalar, a struct's name, `[item]` for
 * a list, `{item}` for a map, or `'A'|'B'`.
 */
interface SchemaFile {
  readonly kubernetes: string;
  readonly kinds: Record<string, { struct: string; clusterScoped: boolean }>;
  readonly structs: Record<string, Record<string, string>>;
}

let schemaFile: SchemaFile | undefined;
let kinds: readonly KnownKind[] | undefined;
let timeZones: ReadonlySet<string> | undefined;
const structs = new Map<string, Struct>();
const structsByKind = new Map<string, Map<string, Struct | undefined>>();

export function readImport<T>(name: string): T {
  return JSON.parse(fs.readFileSync(path.join(__dirname, '../../imports', name), 'utf8'));
}

function schema(): SchemaFile {
  return (schemaFile ??= readImport<SchemaFile>('schema.json'));
}

/** The release of Kubernetes that the schemas describe, as in `1.36`. */
export function schemaRelease(): string {
  return schema().kubernetes;
}

/** The names in the IANA time zone database. Node's own list differs from one release and machine to the next. */
export function timeZoneNames(): ReadonlySet<string> {
  return (timeZones ??= new Set(readImport<string[]>('time-zones.json')));
}

/** Each kind that has a schema: those of Kubernetes, and the usual ones of Argo CD and OpenShift. */
export function knownKinds(): readonly KnownKind[] {
  return (kinds ??= Object.entries(schema().kinds).map(([key, { clusterScoped }]) => {
    const [apiVersion = '', kind = ''] = key.split(' ');
    return { apiVersion, kind, clusterScoped };
  }));
}

export function structOfKind(apiVersion: string, kind: string): Struct | undefined {
  const ofVersion = cached(structsByKind, apiVersion, () => new Map());
  return cached(ofVersion, kind, () => {
    const known = schema().kinds[`${apiVersion} ${kind}`];
    return known && structNamed(known.struct);
  });
}

/** A struct by the name that it has in imports/, such as `Container`. */
export function structNamed(name: string): Struct {
  const known = structs.get(name);
  if (known) return known;
  const written = schema().structs[name];
  if (!written) throw new Error(`The schemas have no ${name}`);
  const fields = new Map<string, Shape>();
  const required: string[] = [];
  const struct: Struct = { form: 'struct', name, fields, required, open: false };
  // Known before its fields are read, since they may lead back to it.
  structs.set(name, struct);
  for (const [key, type] of Object.entries(written)) {
    const field = key.replace('!', '');
    fields.set(field, shapeOfType(type));
    if (field !== key) required.push(field);
  }
  return struct;
}

function shapeOfType(type: string): Shape {
  if (type.startsWith('[')) return { form: 'list', item: shapeOfType(type.slice(1, -1)) };
  if (type.startsWith('{')) return { form: 'map', item: shapeOfType(type.slice(1, -1)) };
  if (type.startsWith("'")) return { form: 'enum', values: type.slice(1, -1).split("'|'") };
  return /^[A-Z]/.test(type) ? structNamed(type) : { form: type as Scalar };
}

/** The struct of a custom resource, from its CRD's `openAPIV3Schema`. Without one, only the metadata is known. */
export function structOfCustomKind(openApi: unknown): Struct {
  const shape = shapeOfOpenApi(openApi);
  const own = shape.form === 'struct' ? shape : { fields: [], required: [], open: true };
  const fields = new Map<string, Shape>(own.fields);
  for (const field of ['apiVersion', 'kind', 'status']) fields.set(field, { form: 'any' });
  fields.set('metadata', structNamed('ObjectMeta'));
  const required = own.required.filter((field) => field !== 'status');
  return { form: 'struct', name: '', fields, required, open: own.open };
}

function shapeOfOpenApi(openApi: unknown): Shape {
  if (!isPlainMap(openApi) || openApi['x-kubernetes-embedded-resource']) return { form: 'any' };
  if (openApi['x-kubernetes-int-or-string']) return { form: 'any' };
  const { type, additionalProperties, required, enum: values } = openApi;
  const open = Boolean(openApi['x-kubernetes-preserve-unknown-fields'] || additionalProperties);
  if (type === 'string' && Array.isArray(values) && values.length > 0) return { form: 'enum', values };
  if (type === 'string' || type === 'boolean' || type === 'number') return { form: type };
  if (type === 'integer') return { form: 'int64' };
  if (type === 'array') return { form: 'list', item: open ? { form: 'any' } : shapeOfOpenApi(openApi.items) };
  if (type !== 'object') return { form: 'any' };
  if (open && !isPlainMap(openApi.properties)) return { form: 'map', item: shapeOfOpenApi(additionalProperties) };
  const properties = isPlainMap(openApi.properties) ? openApi.properties : {};

  const fields = new Map(Object.entries(properties).map(([field, child]) => [field, shapeOfField(child)]));
  const needsValue = (field: string): boolean => {
    const child = fields.has(field) && properties[field];
    return isPlainMap(child) && child.default === undefined && !child.nullable;
  };
  const needed = Array.isArray(required) ? required.filter(needsValue) : [];
  return { form: 'struct', name: '', fields, required: needed, open };
}

function shapeOfField(openApi: unknown): Shape {
  const shape = shapeOfOpenApi(openApi);
  return isPlainMap(openApi) && openApi.nullable ? { ...shape, nullable: true } : shape;
}

let types: string[] | undefined;

/** The `typeOf` types of the kinds that the schemas have. */
export const builtInTypes = (): string[] => (types ??= [...new Set(knownKinds().map(typeOf))]);
