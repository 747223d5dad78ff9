// Reduces OpenAPI to field names and types. src/k8s/schema.ts describes the notation of a type.
const { INLINE_NAMES } = require('./overrides');

const SCALARS = { Quantity: 'quantity', IntOrString: 'intOrString', Time: 'time', MicroTime: 'time' };

const capitalize = (word) => word[0].toUpperCase() + word.slice(1);
const singular = (word) => word.replace(/ies$/, 'y').replace(/(?<=ch)es$|s$/, '');

class Model {
  /** By `<apiVersion> <kind>`: `{ apiVersion, kind, name, clusterScoped }`. */
  kinds = new Map();
  /** By name: `{ source, fields }`, where `fields` maps a field's name to `{ type, required, checkedType, unenforced }`. */
  structs = new Map();
  #names = new Map();
  #source;
  #definitions;

  addKind(source, { id, ...kind }, definitions) {
    this.#source = source;
    const { status, operation, ...properties } = definitions[id].properties;
    // What controllers write is let through unread.
    if (status) properties.status = {};
    if (operation) properties.operation = {};
    properties.metadata = { $ref: 'io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta' };
    this.#definitions = { ...definitions, [id]: { ...definitions[id], properties } };
    this.kinds.set(`${kind.apiVersion} ${kind.kind}`, { ...kind, name: this.#reference(id) });
  }

  apply({ FIELD_TYPES, LOOSE_ENUMS, OPTIONAL, REQUIRED, UNENFORCED }) {
    for (const [field, type] of Object.entries(FIELD_TYPES)) this.#field(field).type = type;
    for (const field of LOOSE_ENUMS) this.#field(field).checkedType = 'string';
for (const field of OPTIONAL) this.#field(field).required = false;
    for (const field of REQUIRED) this.#field(field).required = true;
    for (const field of UNENFORCED) this.#field(field).unenforced = true;
  }

  #field(dotted) {
    const [name, field] = dotted.split('.');
    const found = this.structs.get(name)?.fields.get(field);
    if (!found) throw new Error(`overrides.js names ${dotted}, which no schema has`);
    return found;
  }

  #reference(id) {
    if (this.#names.has(id)) return this.#names.get(id);
    const [group, version, short] = id.split('.').slice(-3);
    if (SCALARS[short]) return SCALARS[short];
    const schema = this.#definitions[id];
    if (!schema.properties) return 'any';
    if (short === 'LocalObjectReference' && this.structs.has(short)) return short;
    const name = this.structs.has(short) ? capitalize(group) + capitalize(version) + short : short;
    this.#names.set(id, name);
    // Known before its fields are read, since they may lead back to it.
    const struct = { source: this.#source };
    this.structs.set(name, struct);
    struct.fields = this.#fieldsOf(schema, name);
    return name;
  }

  /** A CRD repeats a structure wherever it is used. Each gets one name, from its first place. */
  #inline(schema, place) {
    const name = INLINE_NAMES[place] ?? place;
    const fields = this.#fieldsOf(schema, name);
    const shape = JSON.stringify([...fields]);
    if (!this.#names.has(shape)) {
      if (this.structs.has(name)) throw new Error(`two structures are named ${name}`);
      this.#names.set(shape, name);
      this.structs.set(name, { source: this.#source, fields });
    }
    return this.#names.get(shape);
  }

  #fieldsOf({ properties, required = [] }, owner) {
    return new Map(
      Object.entries(properties).map(([field, schema]) => [
        field,
        { type: this.#typeOf(schema, owner + capitalize(field)), required: required.includes(field) },
      ]),
    );
  }

  #typeOf(schema, place) {
    if (schema.$ref) return this.#reference(schema.$ref.replace('#/definitions/', ''));
    if (schema['x-kubernetes-int-or-string']) return 'intOrString';
    if (schema.enum) return schema.enum.map((value) => `'${value}'`).join('|');
    if (schema.properties) return this.#inline(schema, place);
    if (schema.additionalProperties) return `{${this.#typeOf(schema.additionalProperties, place)}}`;
    if (schema.items) return `[${this.#typeOf(schema.items, singular(place))}]`;
    if (schema.type === 'integer') return schema.format === 'int32' ? 'int32' : 'int64';
    if (schema.format === 'byte') return 'base64';
    return ['string', 'boolean', 'number'].includes(schema.type) ? schema.type : 'any';
  }
}

module.exports = { Model };
