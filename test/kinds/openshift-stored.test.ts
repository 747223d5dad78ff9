import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, EnvStage, Resource, S2IBuild, Stack } from '../../src';
import { typeOf } from '../../src/k8s/manifest';
import { STORED_SPECS } from '../../src/kinds/openshift-stored';
import { manifestOf, testStack } from '../../src/testing';
import { SHARED, describeWithShared } from '../support/optional';
import { findingsOf } from '../support/stacks';

/** Whether Argo CD finds each field of the first in the second. It compares lists by position. */
function isWithin(written, live) {
  if (written === null || written === undefined) return true;
  if (typeof written !== 'object') return written === live;
  if (!live || (Array.isArray(written) && written.length !== live.length)) return false;
  return Object.keys(written).every((key) => isWithin(written[key], live[key]));
}

function warningsFor(manifest, stack = testStack({ platform: 'openshift' })) {
  new Resource(stack, 'object', manifest);
  return findingsOf(stack, 'rewritten-field').map(({ message }) => message);
}

describeWithShared('each object that the real server accepted', () => {
  const accepted = () =>
    fs
      .readFileSync(path.join(SHARED, 'facts/openshift-builds/verdicts.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter(({ object, stored }) => stored && object.spec);

  test('is rewritten as the server did, and gets a warning only if that changed it', () => {
    const lines = accepted();
    expect(lines.filter(({ object, stored }) => !isWithin(object.spec, stored)).length).toBeGreaterThan(15);
    const wrong = lines.filter(
      ({ object, stored }) =>
        !isWithin(STORED_SPECS.get(typeOf(object))(object.spec), stored) ||
        (warningsFor(object).length === 0) !== isWithin(object.spec, stored),
    );
    expect(wrong).toEqual([]);
  });
});

const route = { apiVersion: 'route.openshift.io/v1', kind: 'Route', spec: { host: '', to: { name: 'web' } } };
const stream = (spec) => ({ apiVersion: 'image.openshift.io/v1', kind: 'ImageStream', spec });

test.each([
  [route, 'leave out spec.host'],
  [{ ...route, spec: { tls: { termination: 'Edge' } } }, 'write spec.tls.termination as "edge"'],
  [stream({ tags: [{ name: 'b' }, { name: 'a' }] }), 'make spec.tags exactly a, b, in that order'],
  [
    stream({ tags: [{ name: 'a', importPolicy: { scheduled: false } }] }),
    'leave out spec.tags[0].importPolicy.scheduled',
  ],
])('a hand-written %j is told to %s', (manifest, fix) => {
  expect(warningsFor(manifest)).toEqual([expect.stringContaining(fix)]);
});

test.each([{ jsonPointers: ['/spec/host'] }, { jqPathExpressions: ['.spec.host'] }])(
  'a field that the Application ignores by %j gets no warning',
  (paths) => {
    const app = new App({ argoCd: { repoUrl: 'https://git.example.com/infra.git' } });
    const stack = new Stack(new EnvStage(app, 'dev', { platform: 'openshift' }), 'web');
    stack.patchApplication(
      ({ spec }) => (spec.ignoreDifferences = [{ group: 'route.openshift.io', kind: 'Route', ...paths }]),
    );
    expect(warningsFor(route, stack)).toEqual([]);
  },
);

test.each([
  ['hook', '4566187823a7', '2ccceff3f8ff'],
  ['triggers', 'latest', '21110dbdb27e'],
])("with start: '%s', a build is written as stored, under release 1.0's tag and version", (start, tag, version) => {
  const stack = testStack({ platform: 'openshift' });
  const build = new S2IBuild(stack, 'site', {
    builder: 'registry.example.com/nginx:1',
    source: { url: 'https://git.example.com/site.git', ref: '1'.repeat(40), contextDir: './app' },
    env: { A: '' },
    resources: { limits: { cpu: 1, memory: '2048Mi' } },
    start,
  });
  const { metadata, spec } = manifestOf(stack, 'BuildConfig', 'site');
  expect([spec.source.contextDir, spec.strategy.sourceStrategy.env, spec.resources]).toEqual([
    'app',
    [{ name: 'A' }],
    { limits: { cpu: '1', memory: '2Gi' } },
  ]);
  expect([spec.output.to.name, metadata.labels['cdk8s-stages/version']]).toEqual([`site:${tag}`, version]);
  expect(findingsOf(stack)).toEqual([]);
  build.buildConfig.patch(({ spec }) => (spec.source.contextDir = 'www'));
  expect(findingsOf(stack, 'patched-build')).toHaveLength(1);
});
