// Renames and moves on the real Argo CD: the pods and claims of before are those of after.
import * as sdk from '../../../src';
import { makePlan } from '../../../src/plan/plan';
import { CLI } from '../../support/project';
import {
  APP_IMAGE,
  ArgoApp,
  GitOpsProject,
  KUBECONFIG,
  addVolume,
  command,
  get,
  kubectl,
  list,
  unique,
  until,
} from '../support';

const { App, Claim, Config, EnvStage, Stack, WebApp, movedFrom } = sdk;

class Repository extends GitOpsProject {
  readonly id = unique('m');
  readonly namespace = `shop-${this.id}`;
  readonly apps = { shop: new ArgoApp(this.namespace), front: new ArgoApp(`front-${this.id}`) };
  readonly parent = new ArgoApp(`${this.id}-${this.id}-apps`);
  #version = 0;

  /** Each commit changes a Config of both stacks, so that both sync, and prune what they can. */
  push({ renamed = false, home = 'shop', isTold = false }) {
    const app = new App({ name: this.id, outdir: this.path('dist'), argoCd: { repoUrl: this.url } });
    const stage = new EnvStage(app, renamed ? 'live' : this.id, { movedFrom: renamed ? this.id : undefined });
    const shop = new Stack(stage, renamed ? 'store' : 'shop', { movedFrom: renamed ? 'shop' : undefined });
    const stacks = { shop, front: new Stack(stage, 'front', { namespace: this.namespace }) };
    for (const [name, stack] of Object.entries(stacks)) new Config(stack, name, { data: { version: ++this.#version } });
    const data = new Claim(stacks[home], 'data', { size: '1Mi', storageClassName: '' });
    const web = new WebApp(stacks[home], 'web', { image: APP_IMAGE, port: 8080, mounts: { '/data': data } });
    for (const construct of isTold ? [data, web] : []) movedFrom(construct, shop.name);
    app.synth();
    expect(makePlan(this.path('dist'), 'HEAD').dangers).toEqual([]);
    return this.commit();
  }

  async sync(commit, order) {
    for (const name of order) expect(await this.apps[name].operation(commit)).toMatchObject({ phase: 'Succeeded' });
    for (const app of [this.parent, ...Object.values(this.apps)]) await app.synced(commit);
  }

  async uids() {
    const lists = await Promise.all(
      ['Pod', 'PersistentVolumeClaim', 'Service', 'Deployment'].map((kind) => list(kind, this.namespace)),
    );
    return lists.flat().map(({ metadata }) => [metadata.name, metadata.uid, metadata.deletionTimestamp]);
  }
}

test.concurrent.each([
  ['shop', 'front'],
  ['front', 'shop'],
])('a stack and its stage are renamed, and a WebApp moves out of it, with %s syncing before %s', async (...order) => {
  const repository = new Repository();
  const { namespace } = repository;
  await addVolume('data', namespace);
  repository.commit();
  const first = repository.push({});
  await kubectl(['apply', '-f', repository.path('dist/bootstrap')]);
  await repository.sync(first, order);
  await until('the pod to be ready', async () => (await get('Deployment', 'web', namespace)).status.readyReplicas);
  const before = await repository.uids();
  expect(before).toHaveLength(4);

  for (const change of [{}, { home: 'front', isTold: true }, { home: 'front' }]) {
    await repository.sync(repository.push({ renamed: true, ...change }), order);
    expect(await repository.uids()).toEqual(before);
    const { annotations } = (await get('Deployment', 'web', namespace)).metadata;
    expect(annotations['argocd.argoproj.io/tracking-id']).toMatch(new RegExp(`^${change.home ?? 'shop'}-`));
    const status = [CLI, 'status', 'live', '--wait', '--kubeconfig', KUBECONFIG];
    expect((await command(process.execPath).try(status, { cwd: repository.dir })).stdout).toMatch(
      /^front +ready.*^store +ready/ms,
    );
  }
});
