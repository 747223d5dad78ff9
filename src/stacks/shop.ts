import {
  type Autoscale,
  Config,
  CronTask,
  type EnvStage,
  NodeAgent,
  Project,
  Stack,
  StatefulApp,
  Task,
  WebApp,
  Worker,
  existingSecret,
} from '../index';

export interface ShopProps {
  readonly host: string;
  readonly logLevel: 'debug' | 'info';
  readonly diskSize: string;
  readonly workers: number;
  readonly quota: { readonly cpu: number; readonly memory: string };
  readonly autoscale?: Autoscale;
}

/** A team's whole service: its project, a database, a migration, an API, a worker, a report and a node agent. */
export class Shop extends Stack {
  constructor(stage: EnvStage, { host, logLevel, diskSize, workers, quota, autoscale }: ShopProps) {
    super(stage, 'shop');
    new Project(this, 'shop', {
      description: 'Orders and payments',
      podSecurity: 'restricted',
      admins: [{ kind: 'Group', name: 'shop-team' }],
      quota: { 'requests.cpu': quota.cpu, 'requests.memory': quota.memory },
      limits: { defaultRequest: { cpu: '50m', memory: '64Mi' }, default: { memory: '256Mi' } },
    });

    const password = existingSecret('db').key('password');
    const db = new StatefulApp(this, 'db', {
      image: stage.image('docker.io/library/postgres'),
      isolate: true,
      ports: { postgres: 5432 },
      env: { POSTGRES_DB: 'shop', POSTGRES_PASSWORD: password, PGDATA: '/var/lib/postgresql/data/pgdata' },
      storage: { data: { path: '/var/lib/postgresql/data', size: diskSize } },
      mounts: { '/var/run/postgresql': { emptyDir: {} } },
      resources: { requests: { cpu: '250m', memory: '512Mi' }, limits: { memory: '512Mi' } },
      readinessProbe: { exec: { command: ['pg_isready', '-h', 'localhost', '-U', 'postgres'] } },
      podSecurityContext: { runAsUser: 999, runAsGroup: 999, fsGroup: 999 },
    });

    const settings = new Config(this, 'settings', {
      data: { PGDATABASE: 'shop', PGUSER: 'postgres', LOG_LEVEL: logLevel },
    });
    const app = {
      image: stage.image('registry.example.com/shop/app'),
      isolate: true,
      envFrom: [settings],
      env: { PGPASSWORD: password },
      resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '256Mi' } },
    };
    const migrate = new Task(this, 'migrate', { ...app, args: ['migrate'] });
    const api = new WebApp(this, 'api', {
      ...app,
      args: ['serve'],
      port: 8080,
      expose: { host, ingressClassName: 'nginx', tls: true },
      readinessProbe: '/ready',
      drainSeconds: 5,
      autoscale,
      disruptionBudget: stage.production,
      spread: 'prefer-nodes',
      dependsOn: [migrate],
    });
    const worker = new Worker(this, 'worker', { ...app, args: ['work'], replicas: workers, dependsOn: [migrate] });
    const report = new CronTask(this, 'report', {
      ...app,
      args: ['report'],
      schedule: '30 3 * * *',
      timeZone: 'Europe/Oslo',
      activeDeadlineSeconds: 3600,
      dependsOn: [migrate],
    });
    for (const client of [migrate, api, worker, report]) client.use(db, { env: { PGHOST: 'host' } });

    new NodeAgent(this, 'metrics-agent', {
      image: stage.image('registry.example.com/platform/metrics-agent'),
      env: { NODE_NAME: { fieldRef: { fieldPath: 'spec.nodeName' } } },
      tolerations: [{ operator: 'Exists', effect: 'NoSchedule' }],
    }).grant('read', 'Pod');
  }
}
