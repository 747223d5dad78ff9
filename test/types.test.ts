import * as path from 'node:path';
import { MODULES, Project } from './support/project';

const PROGRAM = `
import * as sdk from 'cdk8s-stages';
import { testStack } from 'cdk8s-stages/testing';
import type { Construct } from 'constructs';

const stack = testStack();
const image = 'app:1';

${[
  'WebApp',
  'Worker',
  'StatefulApp',
  'NodeAgent',
  'Task',
  'CronTask',
  'S2IBuild',
  'Wait',
  'Config',
  'Claim',
  'Project',
  'Include',
]
  .map(
    (name) => `class My${name} extends sdk.${name} {
  constructor(scope: Construct, id: string, props: sdk.${name}Props) {
    super(scope, id, sdk.withDefaults({ dependsOn: [] }, props));
  }
  resource(): void {}
}`,
  )
  .join('\n')}

const typed = new sdk.Config(stack, 'a', { data: { LEVEL: 'info' } });
const mixed = new sdk.Config(stack, 'b', { data: { LEVEL: 'info' }, files: ['a.conf'], envFile: '.env' });
const all: sdk.Config[] = [typed, mixed, new MyConfig(stack, 'c', { files: { a: 'a.conf' } })];
[typed.key('LEVEL'), mixed.key('a.conf'), all[0].key('any')];

const store = { kind: 'ClusterSecretStore', name: 'vault' };
const db = new sdk.ExternalSecret(stack, 'db', { store, data: { url: { key: 'db' } }, spec: { refreshPolicy: 'Periodic' } });
const whole = new sdk.ExternalSecret(stack, 'all', { store, data: { url: { key: 'db' } }, spec: { dataFrom: [] } });
const secrets: ReturnType<typeof sdk.existingSecret>[] = [db, whole];
const externals: sdk.ExternalSecret[] = [db, whole];
const env = { A: db.key('url'), B: whole.key('any'), C: secrets[0].key('any'), D: externals[0].key('any') };
new sdk.WebApp(stack, 'c', { image, env, envFrom: [db], metrics: { port: 1 }, expose: { gateway: { name: 'a' } } });

// @ts-expect-error
db.key('uri');
// @ts-expect-error
new sdk.ExternalSecret(stack, 'a', { store, data: { url: { key: 'db' } } }).key('uri');
// @ts-expect-error
new sdk.Task(stack, 'a', { image, metrics: true });
// @ts-expect-error
typed.key('LEVLE');
// @ts-expect-error
new sdk.WebApp(stack, 'a', { port: 80 });
// @ts-expect-error
new sdk.WebApp(stack, 'a', { image, port: 80, replica: 2 });
// @ts-expect-error
new sdk.Worker(stack, 'a', { image, port: 80 });
// @ts-expect-error
new sdk.Worker(stack, 'a', { image, env: { URL: sdk.existingSecret('db') } });
// @ts-expect-error
new sdk.Worker(stack, 'a', { image, imagePullPolicy: 'always' });
// @ts-expect-error
new sdk.Worker(stack, 'a', { image, mounts: { '/a': { emptydir: {} } } });
// @ts-expect-error
new sdk.Worker(stack, 'a', { image, readinessProbe: { path: '/', initialDelay: 5 } });
// @ts-expect-error
new sdk.Worker(stack, 'a', { image }).deployment.patch((deployment) => (deployment.spec.replica = 1));
// @ts-expect-error
new sdk.Worker(stack, 'a', sdk.withDefaults<sdk.WorkerProps>({ replicas: '2' }, { image }));
// @ts-expect-error
new sdk.EnvStage(stack.stage.app, 'a', { workloadDefaults: { selector: {} } });
// @ts-expect-error
new sdk.Resource<sdk.k8s.Service>(stack, 'a', { apiVersion: 'v1', kind: 'Service', spec: { prots: [] } });
new sdk.Resource<sdk.k8s.Service>(stack, 'a', { apiVersion: 'v1', kind: 'Service', spec: { ports: [] } });
new sdk.Resource(stack, 'a', { apiVersion: 'example.com/v1', kind: 'Any', metadata: { labels: {} }, spec: { a: 1 } });
`;

test.each(['typescript', 'typescript-native'])(
  '%s takes subclasses of every construct, and refuses mistakes',
  (compiler) => {
    const compilerOptions = {
      strict: true,
      module: 'node16',
      lib: ['ES2022'],
      types: [],
      skipLibCheck: true,
      noEmit: true,
    };
    const project = new Project({
      'main.ts': PROGRAM,
      'tsconfig.json': JSON.stringify({ compilerOptions, files: ['main.ts'] }),
    });
    expect(project.run(process.execPath, [path.join(MODULES, compiler, 'bin/tsc')])).toMatchObject({
      status: 0,
      stdout: '',
    });
  },
);
