import fc from 'fast-check';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { readManifests } from '../../../src/k8s/read/read';
import { SHARED, describeWithShared } from '../../support/optional';
import { WITH_ARGO_CD, findings, hook, inWave, object } from './fixtures';

/** Every finding in each public app, by check. Each was read, and is a fault of the app as Argo CD would sync it. */
const EXPECTED = {
  'gitops-catalog/installplan-approver': { 'job-rerun': 1 },
  'gitops-catalog/nexus2': { 'single-writer-claim': 1 },
  'gitops-catalog/rhsso': { 'missing-reference': 2, 'moving-tag': 2 },
  'gitops-catalog/selenium': { 'build-start': 1 },
  'gitops-catalog/wait-for-servicemesh': { 'missing-reference': 1, 'untracked-hook': 1 },
  'k8s-examples/cassandra': {},
  'k8s-examples/cockroachdb': { 'disruption-budget': 1 },
  'k8s-examples/guestbook': {},
  'k8s-examples/tf-serving': {},
  'k8s-examples/vllm': { 'autoscaler-replicas': 1, 'missing-reference': 1 },
  'kube-prometheus/app': { 'missing-reference': 2 },
  'kube-prometheus/setup': {},
  'online-boutique/app': { 'moving-tag': 1 },
  'podinfo/dev': {},
  'podinfo/production': {},
  'podinfo/simple': {},
  'podinfo/staging': {},
  'podinfo/webapp': {},
  'sclorg-nodejs-ex/nodejs': { 'build-start': 1, 'rewritten-field': 2, 'secret-value': 1 },
  'sclorg-nodejs-ex/nodejs-postgresql-persistent': { 'build-start': 1, 'rewritten-field': 2, 'secret-value': 2 },
  'sock-shop/app': { 'autoscaler-replicas': 7, 'autoscaler-target': 1, 'moving-tag': 1, 'secret-value': 1 },
};

const CORPUS = path.join(SHARED, 'corpus');
const read = (app) => readManifests(path.join(CORPUS, app)).objects.map(({ manifest }) => manifest);

function findingsOf(app, manifests) {
  const namespace = manifests.find(({ metadata }) => typeof metadata.namespace === 'string')?.metadata.namespace;
  const platform = /^(gitops-catalog|sclorg)/.test(app) ? 'openshift' : 'kubernetes';
  const metadata = { name: 'shop-dev', namespace: platform === 'openshift' ? 'openshift-gitops' : 'argocd' };
  return findings(manifests, {
    application: { ...WITH_ARGO_CD.application, metadata },
    namespace,
    stage: { platform },
  });
}

/** Each field below an object's `apiVersion`, `kind` and `metadata`, as its holder and its key. */
function fieldsOf(value, top = true) {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [
    ...(top && ['apiVersion', 'kind', 'metadata'].includes(key) ? [] : [[value, key]]),
    ...fieldsOf(value[key], false),
  ]);
}

describeWithShared('public apps', () => {
  test('all are listed here', () => {
    const apps = fs
      .readdirSync(CORPUS, { withFileTypes: true })
      .filter((source) => source.isDirectory())
      .flatMap(({ name }) => fs.readdirSync(path.join(CORPUS, name)).map((app) => `${name}/${app}`));
    expect(apps.filter((app) => !/\/(LICENSE\.txt|templates)$/.test(app)).sort()).toEqual(Object.keys(EXPECTED));
  });

  test.each(Object.entries(EXPECTED))('%s gives its known findings and no others', (app, expected) => {
    const counts = {};
    for (const finding of findingsOf(app, read(app))) {
      const id = finding.slice(1, finding.indexOf(']'));
      counts[id] = (counts[id] ?? 0) + 1;
    }
    expect(counts).toEqual(expected);
  });

  test('no check throws, whatever a field holds', () => {
    const surroundings = [
      object('ResourceQuota', 'q', {
        spec: { hard: { cpu: 1, pods: 9, 'limits.memory': '1Gi', 'requests.storage': 1 } },
      }),
      object('LimitRange', 'r', { spec: { limits: [{ type: 'Container', max: { cpu: 1 } }] } }),
      object('Namespace', 'shop', { metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } } }),
      inWave(1, hook('Sync', 'late')),
    ];
    const apps = ['gitops-catalog/rhsso', 'k8s-examples/cockroachdb', 'podinfo/webapp', 'sclorg-nodejs-ex/nodejs'];
    const texts = apps.map((app) => JSON.stringify([...surroundings, ...read(app)]).replace(/"namespace":/g, '"x":'));
    const junk = fc.constantFrom(null, undefined, 0, -1, true, '', 'text', [], [null], ['text'], {}, [{}], { name: 7 });
    const edits = fc.array(fc.tuple(fc.nat(), junk), { minLength: 5, maxLength: 20 });
    const run = (app, chosen) => {
      const manifests = JSON.parse(texts[app]);
      const fields = manifests.flatMap((manifest) => fieldsOf(manifest));
      for (const [which, value] of chosen) {
        const [holder, key] = fields[which % fields.length];
        holder[key] = value;
      }
      expect(findingsOf(apps[app], manifests).filter((text) => text.includes('could not be checked'))).toEqual([]);
    };
    fc.assert(fc.property(fc.nat(apps.length - 1), edits, run), { seed: 1, numRuns: 300 });
  });
});
