// Applications that run on the real Argo CD are converted, and handed over with the commands that `convert` prints.
import { CLI } from '../../support/project';
import { application } from '../../convert/support';
import { APP_IMAGE, ArgoApp, GitOpsProject, command, get, kubectl, list, unique, until } from '../support';

const workload = (name, text) => `apiVersion: apps/v1
kind: Deployment
metadata: { name: ${name} }
spec:
  selector: { matchLabels: { app: ${name} } }
  template:
    metadata: { labels: { app: ${name} } }
    spec:
      terminationGracePeriodSeconds: 1
      containers: [{ name: main, image: '${APP_IMAGE}', command: [sleep, '3600'], env: [{ name: TEXT, value: '${text}' }] }]
`;

test('Helm, Kustomize and by-hand Applications under an app of apps are taken over, and no pod restarts', async () => {
  const id = unique('m');
  const project = new GitOpsProject({
    'cdk8s.yaml': 'app: node -r cdk8s-stages/register src/main.ts\n',
    'tsconfig.json': '{ "compilerOptions": { "module": "node16", "types": ["node"], "skipLibCheck": true } }',
    'chart/Chart.yaml': '{ apiVersion: v2, name: web, version: 1.0.0 }',
    'chart/templates/web.yaml': workload('{{ .Release.Name }}', '{{ .Values.a }} {{ .Values.b }} {{ .Values.c }}'),
    'values/web.yaml': 'a: on\nb: file\nc: file',
    'base/kustomization.yaml': 'resources: [api.yaml]',
    'base/api.yaml': workload('api', 'base'),
    'plain/db.yaml': workload('db', 'plain'),
  });
  const repoURL = project.url;
  const syncOptions = ['CreateNamespace=true'];
  const automated = { prune: true, selfHeal: true };
  const app = (name, source, spec = {}) =>
    application(
      `${id}-${name}`,
      { repoURL, ...source },
      { syncPolicy: { automated, syncOptions }, ...spec },
      { finalizers: ['resources-finalizer.argocd.argoproj.io'] },
    );
  const helm = {
    valueFiles: ['$values/values/web.yaml'],
    values: 'b: inline',
    parameters: [{ name: 'c', value: '3' }],
  };
  const sources = [
    { repoURL, path: 'chart', helm },
    { repoURL, ref: 'values' },
  ];
  const children = [
    app('helm', {}, { source: undefined, sources }),
    app('kustomize', { path: 'base', kustomize: { namePrefix: 'my-', commonLabels: { team: 'a' } } }),
    app('manual', { path: 'plain' }, { syncPolicy: { syncOptions } }),
  ];
  // A server-side apply leaves no record from which a later apply would remove the old source's fields.
  const syncPolicy = { automated, syncOptions: ['ServerSideApply=true'] };
  const root = app('root', { path: 'apps' }, { destination: { name: 'in-cluster', namespace: 'argocd' }, syncPolicy });
  project.write({ 'root.json': JSON.stringify(root) });
  project.write(Object.fromEntries(children.map((child, at) => [`apps/${at}.json`, JSON.stringify(child)])));
  project.commit();
  project.git('remote', 'add', 'origin', repoURL);

  const [oldRoot, ...apps] = [root, ...children].map(({ metadata }) => new ArgoApp(metadata.name));
  await kubectl(['apply', '-f', project.path('root.json')]);
  await apps[2].sync();
  const stateOf = async ({ name }) => ({
    pods: (await list('Pod', name)).map(({ metadata, status }) => [
      metadata.uid,
      metadata.deletionTimestamp,
      status.phase,
    ]),
    deployments: (await list('Deployment', name)).map(({ metadata, spec }) => [metadata.uid, spec]),
    application: (await get('Application', name, 'argocd'))?.metadata.uid,
  });
  for (const one of apps) await until('a pod to run', async () => (await stateOf(one)).pods[0]?.[2] === 'Running');
  const before = await Promise.all(apps.map(stateOf));

  const args = [CLI, 'convert', `${id}=root.json`, '--out', 'src'];
  const output = await command(process.execPath)(args, { cwd: project.dir });
  const commit = await project.publish();
  const newRoot = new ArgoApp(/name: (\S+)/.exec(project.read(`dist/bootstrap/${id}.yaml`))[1]);
  await command('sh')(['-c', output.slice(output.indexOf('  kubectl '))], { cwd: project.dir });

  await Promise.all([newRoot, apps[0], apps[1]].map((one) => one.synced(commit)));
  const manual = await apps[2].refresh();
  expect([manual.spec.syncPolicy.automated, manual.status.operationState]).toEqual([undefined, undefined]);
  expect((await apps[2].sync()).phase).toBe('Succeeded');
  for (const one of apps) {
    const { spec, metadata } = await one.synced(commit);
    expect([spec.sources, Object.keys(spec.source).sort()]).toEqual([undefined, ['path', 'repoURL', 'targetRevision']]);
    expect([spec.source.path, metadata.finalizers]).toEqual([
      expect.stringMatching(/^dist\//),
      root.metadata.finalizers,
    ]);
  }
  expect(await oldRoot.get()).toBeUndefined();
  expect(await Promise.all(apps.map(stateOf))).toEqual(before);
  await kubectl(['delete', '-f', project.path('dist/bootstrap')]);
});
