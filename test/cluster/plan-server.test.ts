import { changesIn, plannedVerdict } from '../plan/changes';
import {
  addVolume,
  apply,
  create,
  createNamespace,
  deleteAfterAll,
  get,
  kubectl,
  list,
  unique,
  until,
} from './support';

const namespace = unique('plan');
const changes = changesIn(namespace);
const HISTORY = { Deployment: 'ReplicaSet', StatefulSet: 'ControllerRevision', DaemonSet: 'ControllerRevision' };

const live = ({ kind, metadata }) => get(kind, metadata.name, namespace);

/** How many pod templates a workload's controller has made, once it has seen the workload as it is now. */
async function templatesOf(manifest) {
  if (!HISTORY[manifest.kind]) return 0;
  const { metadata } = await until(`the controller of ${manifest.metadata.name}`, async () => {
    const object = await live(manifest);
    return object.status.observedGeneration === object.metadata.generation && object;
  });
  const history = await list(HISTORY[manifest.kind], namespace, `app=${metadata.name}`);
  return history.filter((item) => item.metadata.ownerReferences[0].uid === metadata.uid).length;
}

/** The object as stored, without what controllers and kubectl write. The server keeps a quantity's notation. */
function contentOf({ metadata, status, ...content }) {
  return JSON.stringify({ labels: metadata.labels, ...content }).replaceAll('"1073741824"', '"1Gi"');
}

const stored = new Map();
let refusals;

beforeAll(async () => {
  await createNamespace(namespace);
  const metadata = { name: namespace };
  const provisioner = 'example.test/none';
  await create({
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata,
    provisioner,
    allowVolumeExpansion: true,
  });
  deleteAfterAll(`/apis/storage.k8s.io/v1/storageclasses/${namespace}`);
  for (const { apiVersion, kind, metadata } of changes.map(({ before }) => before)) {
    const plural = `${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`;
    if (!metadata.namespace)
      deleteAfterAll(`/api${apiVersion === 'v1' ? '' : 's'}/${apiVersion}/${plural}/${metadata.name}`);
    if (kind === 'PersistentVolumeClaim') await addVolume(metadata.name, namespace, namespace);
  }

  await apply(changes.map(({ before }) => before));
  for (const { before } of changes) {
    if (before.kind === 'PersistentVolumeClaim') {
      await until('a claim to be bound', async () => (await live(before)).status.phase === 'Bound');
    }
    if (before.kind === 'CustomResourceDefinition') {
      const isEstablished = ({ type, status }) => type === 'Established' && status === 'True';
      await until('a definition to be served', async () => (await live(before)).status.conditions.some(isEstablished));
    }
    expect(await templatesOf(before)).toBe(HISTORY[before.kind] ? 1 : 0);
    stored.set(before, contentOf(await live(before)));
  }
  // Argo CD applies as kubectl does by default. kubectl goes on after an object that is refused.
  const input = changes.map(({ after }) => JSON.stringify(after)).join('\n');
  refusals = (await kubectl.try(['apply', '-f', '-'], { input })).stderr;
});

test.each(changes)('the API server agrees with plan on $title', async ({ before, after }) => {
  let seen;
  if (new RegExp(`"${after.metadata.name}" is (invalid|forbidden)`).test(refusals)) seen = 'refused';
  else if ((await templatesOf(after)) > 1) seen = 'a new template';
  else seen = contentOf(await live(after)) === stored.get(before) ? 'nothing' : 'accepted';

  const planned = plannedVerdict({ before, after });
  // This one is accepted and changes nothing, which plan says in a note.
  const ignored = before.spec?.clusterIP === 'None' && planned === 'accepted';
  expect(seen).toBe(planned === 'restarts' || planned === 'held' ? 'a new template' : ignored ? 'nothing' : planned);
});
