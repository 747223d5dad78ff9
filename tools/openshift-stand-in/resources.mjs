// What the stand-in serves: each group's resources with a handler for each verb, and their discovery.
import { instantiate } from './build-configs.mjs';
import { streamLog } from './builds.mjs';
import { createMapping, getStreamTag, listStreamTags } from './image-streams.mjs';
import { createImport } from './imports.mjs';
import { createRequest, deleteProject, getProject, listProjects, listRequests } from './projects.mjs';
import { steer } from './steering.mjs';
import { builds, configs, forward, routes, streams } from './storage.mjs';
import { putStreamTag } from './tagging.mjs';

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
      handlers: { get: getStreamTag, list: listStreamTags, update: putStreamTag },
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
