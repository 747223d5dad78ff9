// Seeded edits to manifests. They follow the schema alone, and know nothing of what the checks look for.
import { structOfKind } from '../../../src/k8s/schema';

const STRINGS = [
  ...[
    '',
    ' ',
    'a',
    'web',
    'shop',
    'tmp',
    'api',
    'http',
    'Web',
    'my_app',
    'my.app',
    '-web',
    'web-',
    '9lives',
    'two words',
  ],
  ...[
    'a/b',
    'example.com/gpu',
    'a/b/c',
    'a:b',
    'a=b',
    'naïve',
    '$(HOME)',
    '.',
    '..',
    '../up',
    '/',
    '/var/data',
    '/a//b',
  ],
  ...['0', '1', '8080', '1-3', '2,1', '0%', '50%', '150%', 'true', 'None', 'Always', 'cpu', 'memory', 'v1', '*'],
  ...[
    '*.example.com',
    'https://example.com',
    'example.com.',
    '10.1.2.3',
    '10.0.0.0/24',
    '300.1.1.1',
    '::1',
    'fd00::/8',
  ],
  ...['*/5 * * * *', '0 9 * * 7', '0 0 9 * * *', '@daily', '61 * * * *', 'UTC', 'Asia/Kolkata', 'utc', 'status.podIP'],
  ...[16, 53, 60, 64, 254].map((length) => 'x'.repeat(length)),
];
const INTEGERS = [-1, 0, 0, 1, 1, 2, 3, 10, 80, 101, 420, 644, 3601, 30080, 65536, 2 ** 31 - 1];
const QUANTITIES = [
  0,
  1,
  0.5,
  '2',
  '-1',
  '50m',
  '1500m',
  '64Mi',
  '1.5Gi',
  '8Gi',
  '1G',
  '1e3',
  '256m',
  '1GB',
  '1 Gi',
  '',
];
const STRANGERS = ['text', '1', 7, 1.5, 2 ** 31, true, [], ['a'], {}, { a: 'b' }];

export function randomOf(seed: number) {
  let state = seed >>> 0;
  // A 32-bit counter through MurmurHash3's finalizer.
  const next = () => {
    let bits = (state = (state + 0x9e3779b9) >>> 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
  return { chance: (share) => next() < share, pick: (list) => list[Math.floor(next() * list.length)] };
}

/** A value of the right type, which may or may not make sense. */
function valueOf(shape, random, depth = 0) {
  const { pick, chance } = random;
  const deeper = (inner) => valueOf(inner, random, depth + 1);
  // Within a larger value most strings are plain, or nearly every such value would be refused for one of them.
  const text = () => (depth > 0 && chance(0.7) ? pick(['a', 'web', 'shop']) : pick(STRINGS));
  const integer = () => (depth > 0 && chance(0.6) ? pick([1, 2, 10]) : pick(INTEGERS));
  switch (shape.form) {
    case 'struct': {
      const share = depth > 4 ? 0 : Math.min(0.5, 1.5 / shape.fields.size);
      const fields = [...shape.fields].filter(([field]) => shape.required.includes(field) || chance(share));
      return Object.fromEntries(fields.map(([field, inner]) => [field, deeper(inner)]));
    }
    case 'list':
      return Array.from({ length: pick([1, 1, 1, 2]) }, () => deeper(shape.item));
    case 'map':
      return { [chance(0.5) ? pick(['cpu', 'memory', 'storage']) : text()]: deeper(shape.item) };
    case 'enum':
      return pick(shape.values);
    case 'boolean':
      return chance(0.5);
    case 'quantity':
      return pick(QUANTITIES);
    case 'intOrString':
      return chance(0.5) ? integer() : text();
    case 'base64':
      return pick(['', 'YQ==', 'e30=', 'YQ', 'plain text']);
    case 'time':
      return '2031-04-05T00:00:00Z';
    default:
      return shape.form === 'string' ? text() : integer();
  }
}

// The first three are in the request's URL. The server writes the others.
const FIXED = /^(apiVersion|kind|metadata\.namespace|metadata)$|(^|\.)(status|resourceVersion|managedFields)$/;

/** Each value in a manifest, and each field that its maps could have and lack. */
function placesIn(holder, shape, path = []) {
  // An earlier edit may have left a list where a map belongs.
  if (Array.isArray(holder) !== (shape.form === 'list')) return [];
  const entries =
    shape.form === 'struct' ? [...shape.fields] : shape.item ? Object.keys(holder).map((key) => [key, shape.item]) : [];
  return entries.flatMap(([key, inner]) => {
    const place = { holder, key, shape: inner, path: [...path, key].join('.'), within: shape.form, value: holder[key] };
    const below = typeof place.value === 'object' && place.value ? placesIn(place.value, inner, [...path, key]) : [];
    return FIXED.test(place.path) ? below : [place, ...below];
  });
}

const isSet = ({ value }) => value != null;
const isLeaf = (place) => isSet(place) && typeof place.value !== 'object';
const remove = ({ holder, key }) => (Array.isArray(holder) ? holder.splice(key, 1) : delete holder[key]);
const rename = (place, key) => remove(place) && (place.holder[key] = place.value);
const set = ({ holder, key }, value) => (holder[key] = structuredClone(value));

/** `typed` edits are those that TypeScript would let through, or nearly. */
const EDITS = [
  { name: 'change', weight: 6, typed: true, fits: isLeaf, run: (at, random) => set(at, valueOf(at.shape, random)) },
  {
    name: 'add',
    weight: 6,
    typed: true,
    fits: (at) => !isSet(at),
    run: (at, random) => set(at, valueOf(at.shape, random)),
  },
  { name: 'remove', weight: 2, typed: true, fits: isSet, run: remove },
  { name: 'null', weight: 1, typed: true, fits: isSet, run: (at) => set(at, null) },
  {
    name: 'empty',
    weight: 1,
    typed: true,
    fits: (at) => isSet(at) && !isLeaf(at),
    run: (at) => set(at, Array.isArray(at.value) ? [] : {}),
  },
  {
    name: 'repeat',
    weight: 1,
    typed: true,
    fits: (at) => at.within === 'list',
    run: (at) => at.holder.push(structuredClone(at.value)),
  },
  {
    name: 'borrow',
    weight: 1,
    typed: true,
    fits: isLeaf,
    run: (at, random, places) =>
      set(at, random.pick(places.filter((other) => isLeaf(other) && typeof other.value === typeof at.value)).value),
  },
  {
    name: 'rekey',
    weight: 1,
    typed: true,
    fits: (at) => at.within === 'map',
    run: (at, random) => rename(at, random.pick(STRINGS)),
  },
  { name: 'retype', weight: 1, typed: false, fits: isSet, run: (at, random) => set(at, random.pick(STRANGERS)) },
  {
    name: 'misspell',
    weight: 1,
    typed: false,
    fits: (at) => isSet(at) && at.within === 'struct',
    run: (at, random) => rename(at, random.pick([at.key.toLowerCase(), at.key.slice(0, -1), `${at.key}s`])),
  },
].flatMap((edit) => Array(edit.weight).fill(edit));

/** Makes one edit, in place. */
export function mutate(manifest, random): { edit: string; typed: boolean } {
  const places = placesIn(manifest, structOfKind(manifest.apiVersion, manifest.kind));
  for (;;) {
    const { name, typed, fits, run } = random.pick(EDITS);
    const place = random.pick(places.filter(fits));
    if (!place) continue;
    run(place, random, places);
    return { edit: `${name} ${place.path} = ${JSON.stringify(place.holder[place.key])}`, typed };
  }
}
