// The OpenAPI documents from which kubectl learns how to patch and validate these kinds.
import { api, eventually } from './cluster.mjs';
import { STORED, unhide } from './storage.mjs';

/** Each document, and their index, by its path. */
export const DOCUMENTS = new Map();

/** The hidden group's document, renamed, and with the strategic patches that make kubectl act as on OpenShift. */
async function documentOf(path, kinds) {
  const document = await api('GET', path.replace('openshift.io', 'stand-in.test'));
  if (!kinds.every((kind) => Object.keys(document.components.schemas).some((name) => name.endsWith(`.v1.${kind}`)))) {
    throw new Error(`${path} is not complete yet`);
  }
  for (const { patch } of Object.values(document.paths)) {
    const content = patch?.requestBody.content;
    if (content) content['application/strategic-merge-patch+json'] = content['application/merge-patch+json'];
  }
  for (const schema of Object.values(document.components.schemas)) {
    const tags = schema.properties?.spec?.properties?.tags;
    if (tags) Object.assign(tags, { 'x-kubernetes-patch-merge-key': 'name', 'x-kubernetes-patch-strategy': 'merge' });
  }
  // kubectl takes every allOf for a reference, and cannot work out a patch through one that only validates.
  const withoutRules = (key, value) => (key === 'allOf' && !value[0].$ref ? undefined : value);
  return JSON.parse(unhide(JSON.stringify(document, withoutRules)));
}

// They are fetched beforehand: the API server holds a lock while it asks for one, and asking back could deadlock it.
export async function loadDocuments() {
  const paths = {};
  for (const group of new Set(STORED.map(({ group }) => group))) {
    const name = `apis/${group}.openshift.io/v1`;
    const path = `/openapi/v3/${name}`;
    const kinds = STORED.filter((each) => each.group === group).map(({ kind }) => kind);
    DOCUMENTS.set(path, await eventually(() => documentOf(path, kinds)));
    paths[name] = { serverRelativeURL: path };
  }
  DOCUMENTS.set('/openapi/v3', { paths });
}
