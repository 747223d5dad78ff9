import { quickProject } from '../convert/support';
import { APP_IMAGE, addVolume, describeNamespace, kubectl, list, namespace, until } from './support';

const pod = (name, extra = '') => `
  selector: { matchLabels: { app: ${name} } }
  template:
    metadata: { labels: { app: ${name} } }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: ${APP_IMAGE}
          command: [sleep, '3600']
          ports: [{ name: http, containerPort: 8080 }]
          env:
            - { name: EMPTY, value: '' }
            - { name: MODE, valueFrom: { configMapKeyRef: { name: settings, key: mode } } }
            - { name: PASSWORD, valueFrom: { secretKeyRef: { name: db, key: password } } }
          resources: { requests: { cpu: 0.001, memory: 8Mi } }
          volumeMounts: [{ name: settings, mountPath: /settings }]
      volumes:
        - { name: settings, configMap: { name: settings, defaultMode: 0440 } }
        ${extra}`;

const ORIGINALS = `
apiVersion: v1
kind: ConfigMap
metadata: { name: settings }
data: { mode: 'on', script: "echo \`id\` \${HOME}\\nexit \\n" }
---
apiVersion: v1
kind: Secret
metadata: { name: db }
stringData: { password: hunter2 }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: uploads }
spec: { accessModes: [ReadWriteOnce], storageClassName: '', resources: { requests: { storage: 1Mi } } }
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec: { selector: { app: web }, ports: [{ port: 80, targetPort: 8080 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec: ${pod('web', '- { name: uploads, persistentVolumeClaim: { claimName: uploads } }')}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  serviceName: db ${pod('db')}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: agent }
spec: ${pod('agent')}
`;

test('converted files, and a converted export, take over running workloads and restart no pod', async () => {
  const ns = await namespace('convert');
  const project = quickProject({ 'originals.yaml': ORIGINALS });
  await addVolume('uploads', ns);
  await kubectl(['apply', '-n', ns, '-f', project.path('originals.yaml')]);

  const podsNow = async () =>
    (await list('Pod', ns)).map(({ metadata, status }) => ({
      uid: metadata.uid,
      leaving: Boolean(metadata.deletionTimestamp),
      containers: status.containerStatuses?.map(({ ready, containerID }) => ({ ready, containerID })),
    }));
  const allReady = async () => (await podsNow()).filter(({ containers }) => containers?.[0].ready).length === 3;
  await until('three pods to run', allReady, { explain: () => describeNamespace(ns) });

  // A controller replaces pods only for a changed template, so this is known as soon as an apply returns.
  const state = async () => {
    const { items } = await kubectl.json(['get', 'deploy,sts,ds,svc,pvc,cm', '-n', ns]);
    return { objects: items.map(({ metadata, spec, data }) => [metadata.uid, spec, data]), pods: await podsNow() };
  };
  const before = await state();
  project.write({ 'export.yaml': await kubectl(['get', 'all,cm,secret,pvc,sa,endpoints', '-n', ns, '-o', 'yaml']) });

  for (const source of ['originals', 'export']) {
    const args = [`live=${source}.yaml`, '--name', 'shop', '--out', source, '--namespace', ns];
    expect(project.cli('convert', ...args)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('all 6 objects'),
    });
    const code = project.read(`${source}/shop.ts`);
    expect(code.match(/(?<=new )\w+/g)!.sort()).toEqual(['Claim', 'Config', 'NodeAgent', 'StatefulApp', 'WebApp']);
    expect(code).not.toMatch(/hunter2|aHVudGVyMg|uid|resourceVersion|clusterIP|last-applied/);

    const flags = ['--module', 'node16', '--target', 'es2022', '--noCheck', `${source}/main.ts`];
    expect(project.run(process.execPath, ['node_modules/typescript/bin/tsc', ...flags]).stdout).toBe('');
    expect(project.run(process.execPath, [`${source}/main.js`], { CDK8S_OUTDIR: `${source}/dist` })).toMatchObject({
      status: 0,
    });
    await kubectl(['apply', '-f', project.path(source, 'dist/manifests/live/shop')]);
    expect(await state()).toEqual(before);
  }
});
