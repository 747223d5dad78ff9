// This repository's own dist/, from nothing, on the real Argo CD.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { parse } from 'yaml';
import { isSyncSupport } from '../../../src/assembly/annotations';
import { containersOf } from '../../../src/k8s/pods';
import { podsOf } from '../../../src/kinds/pods';
import { OUTSIDE_STAGES } from '../../../src/model/stage-kinds';
import { isHook } from '../../../src/model/hooks';
import { ROOT, filesIn, scratch } from '../../support/project';
import { addOcImage } from '../support/scenario';
import {
  ArgoApp,
  GitOpsProject,
  REGISTRY,
  addImages,
  addVolume,
  apply,
  create,
  createNamespace,
  fetchService,
  get,
  kubectl,
  hookLog,
  makeImage,
  oc,
  steer,
  unique,
  until,
} from '../support';

const files = filesIn(path.join(ROOT, 'dist'));
const manifests = Object.entries(files).flatMap(([file, text]) => (file.endsWith('.yaml') ? parse(text) : []));
const ofKind = (wanted) => manifests.filter(({ kind }) => kind === wanted);
const [buildConfig] = ofKind('BuildConfig');

/** One image under every name that the stacks use, with the commands and the path that they expect. */
async function addAppImages() {
  const root = scratch();
  const commands = {
    migrate: 'true',
    report: 'true',
    pg_isready: 'true',
    serve: 'exec /app/start',
    work: 'exec /app/start',
  };
  for (const folder of ['bin', 'app/www']) fs.mkdirSync(path.join(root, folder), { recursive: true });
  for (const [name, line] of Object.entries(commands)) {
    fs.writeFileSync(path.join(root, 'bin', name), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  }
  fs.writeFileSync(path.join(root, 'app/www/ready'), 'ready');
  const image = `example.test/${unique('shop')}:1`;
  await makeImage(image, [path.join(ROOT, 'tools/app-image'), root]);
  const pods = manifests
    .filter((manifest) => !isSyncSupport(manifest))
    .flatMap((manifest) => podsOf(manifest, OUTSIDE_STAGES) ?? []);
  const names = new Set<string>(pods.flatMap(({ spec }) => containersOf(spec).map((container) => container.image)));
  await addImages(
    [...names].filter((name) => !name.startsWith(REGISTRY)),
    image,
  );
}

/** What a provisioner and a secret store would add once the namespace is there. */
async function provide(namespace) {
  await until(`namespace ${namespace}`, () => get('Namespace', namespace), { seconds: 400 });
  const stringData = { password: 'test', url: 'postgres://db/test' };
  await create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, stringData }, namespace);
  for (const { metadata, spec } of ofKind('StatefulSet').filter(({ metadata }) => metadata.namespace === namespace)) {
    for (const claim of spec.volumeClaimTemplates)
      await addVolume(`${claim.metadata.name}-${metadata.name}-0`, namespace);
  }
}

async function expectFirstSyncToPass(app) {
  const isDecided = ({ status }) => status?.operationState?.finishedAt || status?.operationState?.retryCount;
  const { phase, retryCount } = (await app.until('its first sync', isDecided, { seconds: 500 })).status.operationState;
  if (phase !== 'Succeeded' || retryCount) throw new Error(`${app.name} needed a retry:\n${await app.describe()}`);
}

/**
 * Under RespectIgnoreDifferences, Argo CD copies the live status into what it applies. So kubectl rewrites its own
 * annotation and reports "configured", for an object that is as git has it.
 */
async function wasAppliedWithStatus({ group, kind, name, namespace }) {
  const { metadata } = await kubectl.json(['get', `${kind}.${group}`, name, '-n', namespace]);
  return 'status' in JSON.parse(metadata.annotations['kubectl.kubernetes.io/last-applied-configuration']);
}

test.concurrent(
  'dist/bootstrap syncs every Application with no retry and no diff, although an import is slow',
  async () => {
    const applications = ofKind('Application');
    const { repoURL } = applications[0].spec.source;
    const repository = new GitOpsProject();
    for (const [file, text] of Object.entries(files)) {
      // The cluster has one node, and a sync waits for pods that would each require their own.
      const spread = text.replaceAll('topologyKey: kubernetes.io/hostname', 'topologyKey: example.test/none');
      repository.write({ [`dist/${file}`]: spread.replaceAll(repoURL, repository.url) });
    }
    const commit = repository.commit();
    const site = buildConfig.metadata.namespace;
    await Promise.all([addOcImage(), addAppImages(), steer(site, { imports: [{ seconds: 15 }] })]);
    const apps = applications.map(({ metadata }) => new ArgoApp(metadata.name, metadata.namespace));
    const namespaces = new Set(manifests.filter(isHook).map(({ metadata }) => metadata.namespace));
    for (const namespace of namespaces) expect(await get('Namespace', namespace)).toBeUndefined();

    const bootstrap = async (stages, isPromoted) => {
      await kubectl(['apply', ...stages.flatMap((stage) => ['-f', repository.path(`dist/bootstrap/${stage}.yaml`)])]);
      await Promise.all(apps.filter(({ name }) => name.includes('ocp-prod') === isPromoted).map(expectFirstSyncToPass));
    };
    try {
      // A stage that is promoted to needs the image that its source has built.
      const synced = bootstrap(['dev', 'prod', 'ocp'], false).then(() => bootstrap(['ocp-prod'], true));
      await Promise.all([...[...namespaces].map(provide), synced]);
      for (const app of apps) {
        const { history, operationState, conditions } = (await app.synced(commit)).status;
        expect([app.name, history.length, conditions]).toEqual([app.name, 1, undefined]);
        // Just after a sync, Argo CD's cache may lag and set off a self-heal. That must have found nothing to change.
        const healed = operationState.operation.sync.resources ? operationState.syncResult.resources : [];
        // Argo CD applies the Namespace that it manages on the server side, which never reports "unchanged".
        const objects = healed.filter(({ kind, syncPhase }) => kind !== 'Namespace' || syncPhase !== 'PreSync');
        for (const object of objects.filter(({ message }) => !message.endsWith('unchanged')))
          expect([object, await wasAppliedWithStatus(object)]).toEqual([object, true]);
      }
    } finally {
      // First, or they would bring back their Applications as the file's objects are deleted.
      await kubectl(['delete', '--ignore-not-found', '--wait=false', '-f', repository.path('dist/bootstrap')]);
    }

    expect(await hookLog(site, 'site-build')).toMatch(/Started build site-1\.[^]*Built site:/);
    const page = await until('the site', () => fetchService('web', site));
    expect(JSON.stringify(page)).toContain(buildConfig.spec.source.git.ref);
  },
);

test.concurrent(
  'with a bare `oc start-build` in place of the hook, the same objects race the import and lose',
  async () => {
    const namespace = unique('race');
    await steer(namespace, { imports: [{ seconds: 3600 }] });
    await createNamespace(namespace);
    const objects = [...ofKind('ImageStream'), buildConfig];
    await apply(objects.map((object) => ({ ...object, metadata: { ...object.metadata, namespace } })));
    await until('the builder account', () => get('ServiceAccount', 'builder', namespace));
    expect(await oc.try(['start-build', buildConfig.metadata.name, '-n', namespace])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('unable to find latest tagged image'),
    });
  },
);
