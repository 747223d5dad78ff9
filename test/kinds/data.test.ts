import { App, EnvStage, Resource, Stack } from '../../src';
import { manifestOf } from '../../src/testing';
import { actionsIn, planStack } from '../plan/planning';

const KEPT = {
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
  'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
};

function annotationsOf(type, more = {}, kinds = undefined) {
  const [kind, ...group] = type.split('.');
  const app = new App({ kinds, argoCd: { repoUrl: 'https://git.example.com/infra.git' } });
  const stack = new Stack(new EnvStage(app, 'dev'), 'shop');
  new Resource(stack, 'x', { apiVersion: group.length > 0 ? `${group.join('.')}/v1` : 'v1', kind, ...more });
  return manifestOf(stack, kind, 'x').metadata.annotations;
}

const generated = (kind) => ({ spec: { dataFrom: [{ sourceRef: { generatorRef: { kind, name: 'g' } } }] } });

test.each([
  ['Cluster.postgresql.cnpg.io'],
  ['Database.postgresql.cnpg.io'],
  ['KafkaTopic.kafka.strimzi.io'],
  ['Kafka.kafka.strimzi.io'],
  ['postgresql.acid.zalan.do'],
  ['RabbitmqCluster.rabbitmq.com'],
  ['PerconaServerMongoDB.psmdb.percona.com'],
  ['DBInstance.rds.services.k8s.aws'],
  ['Key.kms.aws.upbound.io'],
  ['ObjectBucketClaim.objectbucket.io'],
  ['VolumeSnapshot.snapshot.storage.k8s.io'],
  ['PersistentVolume'],
  ['Account.storage.azure.upbound.io'],
  ['CephBlockPool.ceph.rook.io'],
  ['SGCluster.stackgres.io'],
  ['VirtualMachine.kubevirt.io', { spec: { dataVolumeTemplates: [{}] } }],
  [
    'Grafana.grafana.integreatly.org',
    { spec: { persistentVolumeClaim: { spec: { resources: { requests: { storage: '1Gi' } } } } } },
  ],
  ['ExternalSecret.external-secrets.io', generated('Password')],
  ['Ledger.example.org', { spec: { storage: { size: '1Gi' } } }],
  ['Ledger.example.org', { spec: { nodes: [{ dataVolumeClaimSpec: {} }] } }],
  ['ConfigMap', { metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } } }],
])('%s (%#) survives a prune and the deletion of its Application', (...[type, more]) => {
  expect(annotationsOf(type, more)).toMatchObject(KEPT);
});

test.each([
  ['KafkaUser.kafka.strimzi.io'],
  ['Pooler.postgresql.cnpg.io'],
  ['Permission.rabbitmq.com'],
  ['AccessKey.iam.aws.upbound.io'],
  ['BucketPolicy.s3.aws.upbound.io'],
  ['Certificate.cert-manager.io'],
  ['DeployKey.repo.github.upbound.io'],
  ['RouteTable.ec2.aws.upbound.io'],
  ['Policy.kyverno.io', { spec: { pattern: { storageClassName: 'fast' } } }],
  ['ExternalSecret.external-secrets.io', generated('ECRAuthorizationToken')],
  ['Ledger.example.org', { spec: { persistence: { enabled: false, storageClass: 'fast' } } }],
  ['Pipeline.tekton.dev', { spec: { workspaces: [{ volumeClaimTemplate: {} }] } }],
])('%s (%#) is pruned', (...[type, more]) => {
  expect(annotationsOf(type, more)).toEqual({ 'argocd.argoproj.io/sync-options': 'PruneLast=true' });
});

test("the App's kinds decide, either way", () => {
  const saying = (type, holdsData) => annotationsOf(type, {}, [{ type, holdsData }]);
  expect(saying('Ledger.example.org', true)).toEqual(KEPT);
  expect(saying('postgresql.acid.zalan.do', false)).toEqual({ 'argocd.argoproj.io/sync-options': 'PruneLast=true' });
  expect(saying('KafkaTopic.kafka.strimzi.io', false)).not.toMatchObject(KEPT);
  expect(saying('KafkaTopic.kafka.strimzi.io', undefined)).toEqual(KEPT);
});

test('plan says that a removed database stays', () => {
  const plan = planStack((stack, first) => {
    new Resource(stack, 'stays', { apiVersion: 'v1', kind: 'ConfigMap' });
    if (first) new Resource(stack, 'db', { apiVersion: 'postgresql.cnpg.io/v1', kind: 'Cluster' });
  });
  expect([actionsIn(plan), plan.dangers]).toEqual([['keep Cluster db'], []]);
});

test('a database that is renamed and resized at once is a danger', () => {
  const plan = planStack((stack, first) => {
    const spec = { instances: first ? 1 : 3, storage: { size: first ? '1Gi' : '2Gi' } };
    new Resource(stack, first ? 'db' : 'main', { apiVersion: 'postgresql.cnpg.io/v1', kind: 'Cluster', spec });
  });
  expect(plan.dangers).toMatchObject([{ type: 'orphaned', fix: "to go on using it, set name: 'db'" }]);
});
