// OpenShift's published schemas, in the form that a custom resource takes. Without them, any field is accepted.
import { existsSync, readFileSync } from 'node:fs';

const file = process.argv[3];
const definitions = file && existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).definitions : undefined;
const ANYTHING = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

// `required` is left out: it lists fields that the server fills in.
function structural({ $ref, type, properties, items, additionalProperties, ...rest }) {
  if (/\.(IntOrString|Quantity)$/.test($ref)) return { 'x-kubernetes-int-or-string': true };
  if ($ref?.endsWith('.ObjectMeta')) return { type: 'object' };
  if ($ref) return structural(definitions[$ref.split('/').pop()]);
  if (properties) return { type, properties: mapValues(properties, structural) };
  if (additionalProperties) return { type, nullable: true, additionalProperties: structural(additionalProperties) };
  if (type === 'array') return { type, nullable: true, items: structural(items) };
  return type === 'object' ? ANYTHING : { type, enum: rest.enum };
}

export function schemaOf({ group, kind }) {
  if (!definitions) return ANYTHING;
  const schema = structural(definitions[`com.github.openshift.api.${group}.v1.${kind}`]);
  schema.properties.generation = { type: 'integer' };
  const { tags } = schema.properties.spec.properties;
  if (tags) {
    Object.assign(tags, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] });
    tags.items.required = ['name'];
  }
  return schema;
}
