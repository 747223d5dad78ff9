// The part of OpenShift's default policy that concerns builds, images, routes and projects.
import { ensure } from './cluster.mjs';
import { CLIENTS, hidden } from './storage.mjs';

const RBAC = 'rbac.authorization.k8s.io';
const READ = ['get', 'list', 'watch'];
const WRITE = ['create', 'delete', 'deletecollection', 'patch', 'update'];

const rule = (group, verbs, ...resources) => ({ apiGroups: [`${group}.openshift.io`], verbs, resources });
const layers = (...verbs) => rule('image', verbs, 'imagestreams/layers');
const readImages = rule('image', READ, 'imagestreams', 'imagestreamtags');

const ROLES = {
  'system:openshift:aggregate-to-view': [
    readImages,
    rule('build', READ, 'buildconfigs', 'builds', 'builds/log'),
    rule('route', READ, 'routes'),
  ],
  'system:openshift:aggregate-to-edit': [
    rule('image', WRITE, 'imagestreams', 'imagestreamtags', 'imagestreammappings'),
    rule('image', ['create'], 'imagestreamimports'),
    layers('get', 'update'),
    rule('build', WRITE, 'buildconfigs', 'builds'),
    rule('build', ['create'], 'buildconfigs/instantiate'),
    rule('build', [...READ, ...WRITE], 'buildconfigs/webhooks'),
    rule('route', WRITE, 'routes'),
    rule('route', ['create'], 'routes/custom-host'),
  ],
  'system:image-puller': [layers('get')],
  'system:image-builder': [layers('get', 'update'), rule('image', ['create'], 'imagestreams')],
  'system:webhook': [rule('build', ['get', 'create'], 'buildconfigs/webhooks')],
  'shared-resource-viewer': [readImages, layers('get')],
  'self-provisioner': [rule('project', ['create'], 'projectrequests')],
  // OpenShift's own API server checks these in the project's namespace. The stock one cannot, so the stand-in does.
  'basic-user': [rule('project', ['delete', 'get', 'list'], 'projects'), rule('project', ['list'], 'projectrequests')],
  [CLIENTS]: [{ apiGroups: ['build', 'image', 'route'].map(hidden), verbs: ['*'], resources: ['*'] }],
};

/** Binds a cluster role, in a namespace or everywhere. */
export function bind(name, role, subject, namespace) {
  const path = namespace ? `namespaces/${namespace}/rolebindings` : 'clusterrolebindings';
  const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name: role };
  return ensure(`/apis/${RBAC}/v1/${path}`, { metadata: { name }, roleRef, subjects: [subject] });
}

export async function installRoles() {
  for (const [name, rules] of Object.entries(ROLES)) {
    const aggregate = /aggregate-to-\w+/.exec(name)?.[0];
    const labels = aggregate && { [`${RBAC}/${aggregate}`]: 'true' };
    await ensure(`/apis/${RBAC}/v1/clusterroles`, { metadata: { name, labels }, rules });
  }
  const group = (name) => ({ kind: 'Group', name });
  await ensure('/api/v1/namespaces', { metadata: { name: 'openshift' } });
  await bind('shared-resource-viewers', 'shared-resource-viewer', group('system:authenticated'), 'openshift');
  await bind('basic-users', 'basic-user', group('system:authenticated'));
  await bind('self-provisioners', 'self-provisioner', group('system:authenticated:oauth'));
  await bind(CLIENTS, CLIENTS, group(CLIENTS));
}
