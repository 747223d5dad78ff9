// An operator's chart and a stack that uses it, on the real Argo CD, with no retry.
import * as path from 'node:path';
import { Project } from '../../support/project';
import { Scenario, addWaitImages } from '../support/scenario';
import { command, deleteAfterAll, kubectl, makeImage } from '../support';

const image = 'example.test/webhook:1';

async function certificateFor(host) {
  const folder = new Project();
  const args = 'req -config /dev/null -x509 -newkey rsa:2048 -nodes -subj /CN=webhook -keyout key -out crt'.split(' ');
  await command('openssl')([...args, '-addext', `subjectAltName=DNS:${host}`], { cwd: folder.dir });
  return { key: folder.read('key'), certificate: folder.read('crt') };
}

test('a chart with a CRD, a webhook and hooks, and a stack that uses it, sync at the first try', async () => {
  await Promise.all([makeImage(image, ['node', 'kubectl']), addWaitImages()]);
  const scenario = new Scenario('kubernetes', ({ HelmChart, Resource, Stack, suppress }, stage, { chart, values }) => {
    const operator = new Stack(stage, 'operator');
    const widgets = new HelmChart(operator, 'widgets', { chart, values });
    suppress(widgets.get('Job', 'certificate-create'), 'secret-value', 'the key is made for this test');
    const shop = new Stack(stage, 'shop', { dependsOn: [operator] });
    new Resource(shop, 'small', { apiVersion: `${values.group}/v1`, kind: 'Widget', spec: { size: 1 } });
  });
  const group = `${scenario.stage}.example.com`;
  for (const type of [
    'admissionregistration.k8s.io/v1/mutatingwebhookconfigurations',
    'rbac.authorization.k8s.io/v1/clusterroles',
    'rbac.authorization.k8s.io/v1/clusterrolebindings',
  ]) {
    deleteAfterAll(`/apis/${type}/${scenario.namespace('operator')}`);
  }

  const values = { group, image, ...(await certificateFor(`webhook.${scenario.namespace('operator')}.svc`)) };
  const commit = await scenario.commit({ chart: path.join(__dirname, 'chart'), values });
  await scenario.install();
  await Promise.all(['operator', 'shop'].map((stack) => scenario.succeeds(stack, commit)));
  for (const stack of ['operator', 'shop']) {
    expect((await scenario.app(stack).get()).status.operationState.retryCount ?? 0).toBe(0);
  }

  const widget = [`widgets.${group}`, 'small', '-n', scenario.namespace('shop')];
  expect((await kubectl.json(['get', ...widget])).spec).toEqual({ size: 1, admittedBy: 'webhook' });
  const grown = await kubectl.try(['patch', ...widget, '--type=merge', '-p', '{"spec": {"size": 11}}']);
  expect(grown.stderr).toContain('a Widget is at most 10');
});
