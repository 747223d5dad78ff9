// OpenShift's published schemas, in the form that a custom resource takes. Without them, any field is accepted.
import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';

const folder = process.argv[3];
const read = (name) => readFileSync(`${folder}/${name}`, 'utf8');
const definitions = existsSync(folder) && JSON.parse(read('openshift-4.20-definitions.json')).definitions;
const ANYTHING = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

function structural({ $ref, type, properties, required, items, additionalProperties, ...rest }) {
  if (/\.(IntOrString|Quantity)$/.test($ref)) return { 'x-kubernetes-int-or-string': true };
  if ($ref?.endsWith('.ObjectMeta')) return { type: 'object' };
  if ($ref) return structural(definitions[$ref.split('/').pop()]);
  if (properties) return { type, required, properties: mapValues(properties, structural) };
  if (additionalProperties) return { type, nullable: true, additionalProperties: structural(additionalProperties) };
  if (type === 'array') return { type, nullable: true, items: structural(items) };
  return type === 'object' ? ANYTHING : { type, enum: rest.enum };
}

export function schemaOf({ group, kind }) {
  if (!definitions) return ANYTHING;
  const schema =
    kind === 'Route'
      ? parse(read('openshift-route-crd.yaml')).spec.versions[0].schema.openAPIV3Schema
      : structural(definitions[`com.github.openshift.api.${group}.v1.${kind}`]);
  schema.properties.generation = { type: 'integer' };
  const { tags } = schema.properties.spec.properties;
  if (tags) Object.assign(tags, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] });
  return schema;
}
