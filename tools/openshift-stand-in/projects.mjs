// Projects, which are a view of namespaces, and the builder account that a project gets a moment late.
import { api, ensure, may } from './cluster.mjs';
import { Collection, control, once } from './collection.mjs';
import { bind } from './roles.mjs';
import { forbidden, Status, SUCCESS } from './status.mjs';
import { steeringOf } from './steering.mjs';
import { configs, streams } from './storage.mjs';

const GROUP = 'project.openshift.io';
const REQUESTER = 'openshift.io/requester';
const namespaces = new Collection('/api/v1', 'namespaces');

const projectOf = (namespace) => ({ ...namespace, apiVersion: `${GROUP}/v1`, kind: 'Project' });
const maySee = (user, name) => may(user, { verb: 'get', resource: 'namespaces', namespace: name, name });

function refusal({ username }, verb, name) {
  const why = `User "${username}" cannot ${verb} resource "projects" in API group "${GROUP}" in the namespace "${name}"`;
  return forbidden(`projects.${GROUP}`, name, why);
}

export async function getProject({ name, user }) {
  if (!(await maySee(user, name))) throw refusal(user, 'get', name);
  return projectOf(await api('GET', namespaces.path(undefined, name)));
}

export async function deleteProject({ name, user, url }) {
  // Everyone holds `delete` on projects here (see roles.mjs), so this asks for a right that only admins have.
  if (
    !(await may(user, {
      verb: 'create',
      group: 'rbac.authorization.k8s.io',
      resource: 'rolebindings',
      namespace: name,
    }))
  ) {
    throw refusal(user, 'delete', name);
  }
  await api('DELETE', namespaces.path(undefined, name) + url.search);
  return SUCCESS;
}

export async function listProjects({ user }) {
  const items = [];
  for (const namespace of (await api('GET', namespaces.path())).items) {
    if (await maySee(user, namespace.metadata.name)) items.push(projectOf(namespace));
  }
  return { apiVersion: `${GROUP}/v1`, kind: 'ProjectList', metadata: {}, items };
}

/** Listing requests says whether the user may make one. */
export async function listRequests({ user }) {
  if (await may(user, { verb: 'create', group: GROUP, resource: 'projectrequests' })) return SUCCESS;
  throw new Status(403, 'Forbidden', 'You may not request a new project via this API.');
}

export async function createRequest({ body: { metadata, displayName = '', description = '' }, user, url }) {
  const { name } = metadata;
  const reserved = /^(openshift|kube|kubernetes)-/.exec(name)?.[0];
  if (reserved) throw forbidden(`project.${GROUP}`, name, `cannot request a project starting with "${reserved}"`);
  const annotations = {
    'openshift.io/description': description,
    'openshift.io/display-name': displayName,
    [REQUESTER]: user.username,
  };
  const isDryRun = url.searchParams.has('dryRun');
  const namespace = await ensure(namespaces.path() + (isDryRun ? '?dryRun=All' : ''), {
    metadata: { name, annotations },
  });
  if (!namespace) {
    const details = { name, group: GROUP, kind: 'project' };
    throw new Status(409, 'AlreadyExists', `project.${GROUP} "${name}" already exists`, details);
  }
  if (!isDryRun) await bind('admin', 'admin', { kind: 'User', name: user.username }, name);
  return projectOf(namespace);
}

const furnished = new Set();
/** The namespaces whose accounts some binding lets pull. */
const pullers = new Set();

control(new Collection('/apis/rbac.authorization.k8s.io/v1', 'rolebindings'), ({ roleRef, subjects = [] }) => {
  if (roleRef.name === 'system:image-puller') for (const { namespace } of subjects) pullers.add(namespace);
});

/** Tests of plain Kubernetes share the cluster, so only a namespace that shows signs of OpenShift is furnished. */
export function isProject(name) {
  const { metadata } = namespaces.cached(undefined, name) ?? {};
  if (!metadata || metadata.deletionTimestamp) return false;
  const hasBuilds = () => streams.all(name).length > 0 || configs.all(name).length > 0;
  return furnished.has(metadata.uid) || pullers.has(name) || metadata.annotations?.[REQUESTER] || hasBuilds();
}

control(namespaces, ({ metadata: { name, uid, creationTimestamp } }) => {
  if (furnished.has(uid)) return;
  const due = Date.parse(creationTimestamp) + (steeringOf(name).builderAccountSeconds ?? 0) * 1000;
  if (!isProject(name) || Date.now() < due) return;
  once(`furnish ${name}`, async () => {
    await ensure(`/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: 'builder' } });
    await bind('system:image-builders', 'system:image-builder', { kind: 'ServiceAccount', name: 'builder' }, name);
    await bind(
      'system:image-pullers',
      'system:image-puller',
      { kind: 'Group', name: `system:serviceaccounts:${name}` },
      name,
    );
    furnished.add(uid);
  });
});
