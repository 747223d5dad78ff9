import { Claim, EnvStage, Resource, Stack, StatefulApp, Worker } from '../../src';
import { dangersIn, planApps } from './planning';

const image = 'shop:1';

/** The plan for removing the stage `old`. `more` adds to it, and to the stage that stays. */
const removal = (more: (old: EnvStage | undefined, dev: EnvStage) => unknown, props?: object) =>
  planApps((app, first) => {
    const dev = new EnvStage(app, 'dev');
    new Worker(new Stack(dev, 'own'), 'mail', { image });
    const old = first ? new EnvStage(app, 'old') : undefined;
    if (old) new Worker(new Stack(old, 'shop'), 'mail', { image });
    more(old, dev);
  }, props);

test('each Application is a danger, and one command deletes them all, wherever they are', () => {
  const plan = removal(
    (old) => old && new Worker(new Stack(old, 'blog', { argoCd: { namespace: 'team' } }), 'w', { image }),
  );
  expect(dangersIn(plan)).toEqual(['orphaned Application blog-old', 'orphaned Application shop-old']);
  const cascade =
    "--type merge -p 'metadata: {finalizers: [resources-finalizer.argocd.argoproj.io]}' -o json | kubectl delete -f -";
  expect(plan.notes.join().match(/"kubectl .*?"/g)).toEqual([
    '"kubectl delete --ignore-not-found applications.argoproj.io -n argocd infra-gitops-old-apps' +
      ` && kubectl patch applications.argoproj.io -n team blog-old ${cascade}` +
      ` && kubectl patch applications.argoproj.io -n argocd shop-old ${cascade}"`,
  ]);
});

test('the notes say which data the command deletes, and which stays', () => {
  const { notes } = removal((old) => {
    if (!old) return;
    const stack = new Stack(old, 'data');
    new Claim(stack, 'uploads', { size: '1Gi' });
    new StatefulApp(stack, 'db', { image, port: 5432, storage: { data: { size: '1Gi', path: '/data' } } });
    const annotations = { 'argocd.argoproj.io/sync-options': 'Delete=true' };
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    new Resource(stack, 'cache', {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'cache', annotations },
      spec,
    });
  });
  expect(notes.slice(1)).toEqual([
    'that command deletes, with their data: PersistentVolumeClaim cache in data-old',
    expect.stringMatching(/stay: PersistentVolumeClaim uploads in data-old, the claims of StatefulSet db in data-old$/),
  ]);
});

test('the command spares an Application that another stage takes over, and waits for that', () => {
  const props = { namespace: 'blog', argoCd: { name: 'blog' } };
  const { notes } = removal((old, dev) => new Worker(new Stack(old ?? dev, 'blog', props), 'w', { image }));
  expect(notes[0]).toMatch(/once dev has synced what moves there.* -n argocd shop-old --type/);
});

test('without Argo CD, the command is destroy', () => {
  const { dangers, notes } = removal(() => {}, {});
  expect(dangers).toMatchObject([{ fix: expect.stringContaining('"cdk8s-stages destroy old"') }]);
  expect(notes).toEqual([]);
});
