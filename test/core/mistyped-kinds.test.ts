import { App, EnvStage, Resource, Stack } from '../../src';
import { typoBetween } from '../../src/checks/typos';
import { Project } from '../support/project';
import { findingsOf } from '../support/stacks';

const CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'queues.mq.example.org' },
  spec: {
    group: 'mq.example.org',
    scope: 'Namespaced',
    names: { kind: 'Queue', plural: 'queues' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};
const crds = [new Project({ 'queue.json': JSON.stringify(CRD) }).path('queue.json')];
const of = (kind, group = 'mq.example.org') => ({ apiVersion: `${group}/v1`, kind });
const entry = (kind) => ({ kinds: [{ type: `${kind}.mq.example.org`, readyWhen: 'Ready' }] });

function found(props, ...manifests) {
  const stack = new Stack(new EnvStage(new App(props), 'dev'), 'mail');
  manifests.forEach((manifest, at) => new Resource(stack, `r${at}`, manifest));
  return findingsOf(stack).map(({ check, message }) => `[${check}] ${message}`);
}

test.each([
  ["the stage's CRD", {}, [CRD, of('Queu')], 'Queue'],
  ["the App's crds", { crds }, [of('Queu'), of('Queu')], 'Queue'],
  ['an entry that is in use', entry('Queue'), [of('Queue'), of('Qeuue')], 'Queue'],
  ['a group', { crds }, [of('Queue', 'mq.exmaple.org')], 'the API group mq.example.org'],
  ['a known operator', {}, [of('Clustr', 'postgresql.cnpg.io')], 'Cluster'],
  ['a CRD, in an entry', { crds, ...entry('Queues') }, [of('Queue')], 'Queue.mq.example.org'],
  ['an object, in an entry', entry('Queues'), [of('Queue')], 'Queue.mq.example.org'],
])('a typo of %s gets one warning', (_, props, manifests, meant) => {
  expect(found(props, ...manifests)).toEqual([
    expect.stringMatching(new RegExp(`^\\[unknown-kind\\] .*did you mean ${meant}\\?`)),
  ]);
});

test.each([
  ['another kind of the group', { crds }, [of('Topic')]],
  ['a kind of another group', { crds }, [of('Queu', 'other.example.org')]],
  ['a similar kind that has an entry', { crds, ...entry('Queues') }, [of('Queues')]],
  ['an entry that the app does not use', entry('Topic'), [of('Queue')]],
  ['an entry for a CRD with no objects', { crds, ...entry('Queue') }, [of('Topic')]],
])('%s gets none', (_, props, manifests) => {
  expect(found(props, ...manifests)).toEqual([]);
});

test('a kind that has an error gets no warning too', () => {
  expect(found({}, { apiVersion: 'argoproj.io/v1alpha1', kind: 'Applicaton' })).toEqual([
    expect.stringContaining('[api-version]'),
  ]);
});

test.each([
  ['ServiceMonitor', 'PodMonitor'],
  ['TCPRoute', 'TLSRoute'],
  ['TCPRoute', 'UDPRoute'],
  ['Issuer', 'ClusterIssuer'],
  ['VMAgent', 'VLAgent'],
  ['Role', 'Rule'],
  ['ComputeRoute', 'ComputeRouter'],
  ['BucketV2', 'BucketV3'],
  ['Cluster.ecs.aws.upbound.io', 'Cluster.eks.aws.upbound.io'],
])('%s and %s are two names', (a, b) => {
  expect([typoBetween(a, b), typoBetween(b, a)]).toEqual([undefined, undefined]);
});
