// What the real server changes in a spec, by decoding it into Go's types and by validating it.
import { posix } from 'node:path';
import { api } from './cluster.mjs';

const OMITTED = {
  '': [
    'value',
    'contextDir',
    'dockerfilePath',
    'ref',
    'scripts',
    'kind',
    'namespace',
    'path',
    'insecureEdgeTerminationPolicy',
  ],
  false: ['forcePull', 'noCache', 'paused', 'reference', 'insecure', 'scheduled'],
  '{}': ['annotations', 'limits', 'requests'],
};

/** Drops, in place, the empty values of fields that Go marks `omitempty`. */
export function omitEmpty(object) {
  for (const [key, value] of Object.entries(object)) {
    const text = value === '' ? '' : JSON.stringify(value);
    if (text === '[]' || (Object.hasOwn(OMITTED, text) && OMITTED[text].includes(key))) delete object[key];
    else if (value && typeof value === 'object') omitEmpty(value);
  }
}

export function cleanPath(owner, key) {
  if (owner?.[key]) owner[key] = posix.join(owner[key], '.').replace(/^\.$/, '');
}

/** Has the Kubernetes API server spell the quantities, since OpenShift's uses the same code. */
export async function spellQuantities(resources) {
  for (const key of ['limits', 'requests'].filter((key) => resources[key])) {
    const quota = { metadata: { name: 'spelling' }, spec: { hard: resources[key] } };
    resources[key] = (await api('POST', '/api/v1/namespaces/default/resourcequotas?dryRun=All', quota)).spec.hard;
  }
}
