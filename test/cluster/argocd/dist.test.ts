// The committed dist/, in dry runs. Other tests sync it for real, so here every object moves to a namespace of ours.
import * as path from 'node:path';
import { parse } from 'yaml';
import { describeWithShared } from '../../support/optional';
import { filesIn, ROOT } from '../../support/project';
import { kubectl, namespace, request } from '../support';

const ENFORCE = 'pod-security.kubernetes.io/enforce';

const files = Object.entries(filesIn(path.join(ROOT, 'dist')))
  .filter(([file]) => file.endsWith('.yaml'))
  .map(([file, text]) => ({ file, folder: path.posix.dirname(file), text, manifest: parse(text) }));
const folders = [...new Set(files.map(({ folder }) => folder))];
const firstOf = (kind) => files.find(({ manifest }) => manifest.kind === kind);

const namespaces = {};
// Dry runs leave nothing behind, so one namespace serves for each Pod Security level.
const namespaceAt = (level) => (namespaces[level] ??= namespace('dist', { [ENFORCE]: level }));

// The text goes to kubectl as it is in git, so that kubectl's own parser reads it.
async function dryRun(texts: string[]) {
  const ns = await namespaceAt('privileged');
  const moved = (text) =>
    /^kind: Namespace$/m.test(text)
      ? text.replace(/^ {2}name: .*/m, `  name: ${ns}-new`)
      : text.replace(/^ {2}namespace: .*/m, `  namespace: ${ns}`);
  const input = texts
    .map(moved)
    .join('')
    .replace(/^ {2}generateName: (.*)/gm, (_, prefix) => `  name: ${prefix}3aabd73-sync-1798798998`);
  const flags = ['--server-side', '--force-conflicts', '--dry-run=server', '--validate=strict'];
  return kubectl.try(['apply', ...flags, '-n', ns, '-o', 'name', '-f', '-'], { input });
}

/** The pod that a workload's controller would make, if it is a workload. */
function podOf({ kind, spec }) {
  const template = kind === 'Pod' ? { spec } : (spec?.jobTemplate?.spec ?? spec)?.template;
  if (!template) return undefined;
  const claims = (spec.volumeClaimTemplates ?? []).map(({ metadata: { name } }) => ({
    name,
    persistentVolumeClaim: { claimName: name },
  }));
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...template.metadata, generateName: 'pod-' },
    spec: { ...template.spec, volumes: [...(template.spec.volumes ?? []), ...claims] },
  };
}

/** Gives the API server's refusal of a pod under a Pod Security level, or undefined. */
async function refusalOf(pod, level) {
  const ns = await namespaceAt(level);
  const { serviceAccountName: name = 'default' } = pod.spec;
  await request('POST', `/api/v1/namespaces/${ns}/serviceaccounts`, { metadata: { name } });
  const { status, body } = await request(
    'POST',
    `/api/v1/namespaces/${ns}/pods?dryRun=All&fieldValidation=Strict`,
    pod,
  );
  return status === 201 ? undefined : body.message;
}

function levelOf({ metadata }) {
  const own = files.find(
    ({ manifest }) => manifest.kind === 'Namespace' && manifest.metadata.name === metadata.namespace,
  );
  return own?.manifest.metadata.labels?.[ENFORCE] ?? 'restricted';
}

test.concurrent.each(folders)('the API server accepts dist/%s under strict validation', async (name) => {
  const texts = files.filter(({ folder }) => folder === name).map(({ text }) => text);
  const { status, stdout, stderr } = await dryRun(texts);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(stdout.trim().split('\n')).toHaveLength(texts.length);
});

test.concurrent.each(
  files
    .filter(({ manifest }) => podOf(manifest))
    .map(({ file, manifest }) => [file, levelOf(manifest), podOf(manifest)]),
)('the pod of %s is admitted under Pod Security %s', async (_, level, pod) => {
  expect(await refusalOf(pod, level)).toBeUndefined();
});

/** Dry-runs the first object of a kind with one edit, and gives the refusal. */
async function refusalOfEdited(kind, pattern, replacement) {
  const { text } = firstOf(kind);
  expect(text).toMatch(pattern);
  const { status, stderr } = await dryRun([text.replace(pattern, replacement)]);
  expect(status).toBe(1);
  return stderr;
}

describe('these checks can fail', () => {
  test.concurrent.each([
    ['an unknown field', 'Deployment', /^spec:$/m, 'spec:\n  replica: 1', 'replica'],
    ['a wrong type', 'Service', /\bport: \d+/, 'port: http', 'port'],
    ['an invalid value', 'CronJob', /schedule: .*/, 'schedule: never', 'spec.schedule'],
  ])('on %s in a %s', async (_, kind, pattern, replacement, named) => {
    expect(await refusalOfEdited(kind, pattern, replacement)).toContain(named);
  });

  test.concurrent('on a pod that keeps its capabilities', async () => {
    const pod = structuredClone(podOf(firstOf('Deployment').manifest));
    delete pod.spec.containers[0].securityContext.capabilities;
    expect(await refusalOf(pod, 'restricted')).toContain('violates PodSecurity "restricted');
  });
});

describeWithShared("OpenShift's and Argo CD's kinds are held to their schemas", () => {
  test.concurrent.each([
    ['a misspelt field', 'BuildConfig', /\bsourceStrategy:/, 'sourceStrategie:', 'sourceStrategie'],
    ['a missing field', 'BuildConfig', /^ +uri: .*\n/m, '', 'spec.source.git.uri'],
    ['an unknown field', 'ImageStream', /^kind: .*/m, '$&\nspecs: {}', 'specs'],
    ['an unknown value', 'Route', /^spec:$/m, 'spec:\n  wildcardPolicy: All', 'spec.wildcardPolicy'],
    ['a misspelt field', 'Application', /\btargetRevision:/, 'targetRevison:', 'targetRevison'],
    ['a wrong type', 'Application', /\bpath: .*/, 'path: y', 'spec.source.path'],
  ])('%s in a committed %s is refused', async (_, kind, pattern, replacement, named) => {
    expect(await refusalOfEdited(kind, pattern, replacement)).toContain(named);
  });
});
