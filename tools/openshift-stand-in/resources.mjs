// What the stand-in serves: each group's resources with a handler for each verb, and the documents that list them.
import { instantiate } from './build-configs.mjs';
import { streamLog } from './builds.mjs';
import { api } from './cluster.mjs';
import { createMapping, getStreamTag, listStreamTags } from './image-streams.mjs';
import { createImport } from './imports.mjs';
import { createRequest, deleteProject, getProject, listProjects, listRequests } from './projects.mjs';
import { steer } from './steering.mjs';
import { builds, configs, forward, routes, streams, unhide } from './storage.mjs';

const VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'update', 'watch'];

function stored(collection) {
  const handler = (request, response) => forward(collection, request, response);
  const { plural: name, kind, shortNames } = collection;
  return { name, kind, shortNames, handlers: Object.fromEntries(VERBS.map((verb) => [verb, handler])) };
}

export const GROUPS = {
  'build.openshift.io': [
    stored(configs),
    stored(builds),
    { name: 'buildconfigs/instantiate', kind: 'BuildRequest', handlers: { create: instantiate } },
    { name: 'builds/log', kind: 'BuildLog', handlers: { get: streamLog } },
  ],
  'image.openshift.io': [
    stored(streams),
    { name: 'imagestreamimports', kind: 'ImageStreamImport', handlers: { create: createImport } },
    { name: 'imagestreammappings', kind: 'ImageStreamMapping', handlers: { create: createMapping } },
    {
      name: 'imagestreamtags',
      kind: 'ImageStreamTag',
      shortNames: ['istag'],
      handlers: { get: getStreamTag, list: listStreamTags },
    },
  ],
  'route.openshift.io': [stored(routes)],
  'project.openshift.io': [
    {
      name: 'projects',
      kind: 'Project',
      namespaced: false,
      handlers: { delete: deleteProject, get: getProject, list: listProjects },
    },
    {
      name: 'projectrequests',
      kind: 'ProjectRequest',
      namespaced: false,
      handlers: { create: createRequest, list: listRequests },
    },
  ],
  'control.stand-in.test': [{ name: 'steerings', kind: 'Steering', namespaced: false, handlers: { update: steer } }],
};

export const discoveryOf = (group) => ({
  apiVersion: 'v1',
  kind: 'APIResourceList',
  groupVersion: `${group}/v1`,
  resources: GROUPS[group].map(({ handlers, ...resource }) => ({
    singularName: resource.name.includes('/') ? '' : resource.kind.toLowerCase(),
    namespaced: true,
    verbs: Object.keys(handlers),
    ...resource,
  })),
});

export const OPENAPI_INDEX = {
  paths: Object.fromEntries(
    ['build', 'image', 'route']
      .map((group) => `apis/${group}.openshift.io/v1`)
      .map((path) => [path, { serverRelativeURL: `/openapi/v3/${path}` }]),
  ),
};

/** The hidden group's document, renamed, and with the strategic patches that make kubectl act as on OpenShift. */
export async function openApiOf(path) {
  const document = await api('GET', path.replace('openshift.io', 'stand-in.test'));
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
