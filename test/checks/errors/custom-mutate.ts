// Seeded edits to custom resources. They follow the CRD's fields, types and bounds, and know nothing of the checks.
const STRINGS = [
  ...[
    '',
    ' ',
    'a',
    'web',
    'http',
    'Web',
    'my_app',
    '-web',
    'two words',
    'naïve',
    '😀😀',
    'a\n',
    'a/b',
    'raw',
    'Service',
  ],
  ...[
    '/',
    '/a/../b',
    '//a',
    '/a%2f',
    '/a#b',
    '*',
    '*.example.com',
    'example.com',
    'example.com/a',
    'https://a.example.com',
  ],
  ...['HTTP', 'HTTPS', 'TLS', 'TCP', 'IPAddress', 'Hostname', '192.0.2.1', '192.0.02.1', '300.1.1.1', '2001:db8::1'],
  ...['0s', '1s', '30s', '2h', '1d', '30 seconds', '10', '50%', '1Gi', '1GB', 'YWJj', 'YQ==', 'YQ'],
  ...['2030-01-31T12:00:00Z', '2030-02-31T12:00:00Z', '2030-01-31'],
];
const NUMBERS = [-1, 0, 1, 2, 10, 80, 101, 302, 443, 65536, 2 ** 31];
const STRANGERS = ['text', '1', 7, 1.5, true, null, [], ['a'], {}, { a: 'b' }];

function valueOf(schema, random, depth = 0) {
  const { pick, chance } = random;
  // Within a larger value most parts are plain, or nearly every such value would be refused for one of them.
  const plain = depth > 0 && chance(0.85);
  const near = (...bounds) => bounds.flatMap((bound) => (bound === undefined ? [] : [bound - 1, bound, bound + 1]));
  if (schema.enum && (plain || chance(0.8))) return pick(schema.enum);
  switch (schema['x-kubernetes-int-or-string'] ? pick(['string', 'integer']) : schema.type) {
    case 'object': {
      if (!schema.properties)
        return { [pick(['a', 'team', 'a b'])]: valueOf(schema.additionalProperties ?? {}, random, depth + 1) };
      const fields = Object.entries(schema.properties);
      const share = depth > 4 ? 0 : Math.min(0.5, 1.5 / fields.length);
      const chosen = fields.filter(([field]) => schema.required?.includes(field) || chance(share));
      return Object.fromEntries(chosen.map(([field, inner]) => [field, valueOf(inner, random, depth + 1)]));
    }
    case 'array': {
      const length = plain ? 1 : pick([1, 1, 2, ...near(schema.maxItems).filter((count) => count < 18)]);
      return Array.from({ length }, () => valueOf(schema.items, random, depth + 1));
    }
    case 'boolean':
      return chance(0.5);
    case 'integer':
    case 'number':
      return plain ? pick([1, 2, 10]) : pick([...NUMBERS, ...near(schema.minimum, schema.maximum)]);
    default:
      if (plain) return pick(['a', 'web', 'shop']);
      return schema.maxLength && chance(0.15) ? 'a'.repeat(pick(near(schema.maxLength))) : pick(STRINGS);
  }
}

function placesIn(holder, key, schema, path) {
  const value = holder[key];
  const inner = (step) => schema.items ?? schema.properties?.[step] ?? schema.additionalProperties;
  const steps = typeof value === 'object' && value !== null ? Object.keys(value).filter(inner) : [];
  return [
    { holder, key, schema, path },
    ...steps.flatMap((step) => placesIn(value, step, inner(step), `${path}.${step}`)),
  ];
}

/** Makes one edit to the spec, and says what it was. It is `typed` if it keeps to the schema's names and types. */
export function mutateCustom(manifest, root, random): { edit: string; typed: boolean } {
  const { pick, chance } = random;
  const { holder, key, schema, path } = pick(placesIn(manifest, 'spec', root.properties.spec, 'spec'));
  const value = holder[key];
  const done = (what, typed = true) => ({
    edit: `${path} ${what}: ${JSON.stringify(holder[key])?.slice(0, 400)}`,
    typed,
  });
  if (path !== 'spec' && chance(0.1)) {
    if (Array.isArray(holder)) holder.splice(Number(key), 1);
    else delete holder[key];
    return done('removed');
  }
  if (path !== 'spec' && chance(0.08)) {
    holder[key] = structuredClone(pick(STRANGERS));
    return done('retyped', false);
  }
  if (Array.isArray(value) && chance(0.8)) {
    pick([
      () => value.push(structuredClone(value[0])),
      () => value.push(valueOf(schema.items, random, 1)),
      () => value.push(valueOf(schema.items, random, 1)),
      () => value.reverse(),
      () => value.splice(0),
    ])();
    return done('rearranged');
  }
  if (schema.properties && value && chance(0.85)) {
    const field = pick(Object.keys(schema.properties));
    const typed = chance(0.95);
    value[typed ? field : `${field}x`] = valueOf(schema.properties[field], random);
    return done(`given ${field}`, typed);
  }
  holder[key] = valueOf(schema, random);
  return done('changed');
}
