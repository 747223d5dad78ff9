import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { load, loadAll } from 'js-yaml';
import { readStage } from '../../src/model/read-stage';
import { PRUNE_LAST, SYNC_OPTIONS } from '../../src/model/applications';
import { lastingNameOf } from '../../src/assembly/annotations';
import { waveOf } from '../../src/model/hooks';
import { SHARED, describeWithProgram, describeWithShared } from '../support/optional';
import { ROOT } from '../support/project';

const stackOf = (stage, name) => readStage(path.join(ROOT, 'dist'), stage, [name]).stacks[0];
const byKind = (objects) => Object.fromEntries(objects.map((object) => [object.kind, object]));

describeWithShared('the demo-web scenario', () => {
  const scenario = path.join(SHARED, 'scenarios/demo-web');

  describeWithProgram('kustomize')('beside kustomize', () => {
    test.each(['dev', 'prod'])(
      '%s has every field of the overlay, but for the seccomp profile, the order, a fixed tag and a rollout that needs no spare node',
      (stage) => {
        const wanted = byKind(
          loadAll(execFileSync('kustomize', ['build', path.join(scenario, 'overlays', stage)], { encoding: 'utf8' })),
        );
        wanted.Deployment.spec.template.spec.securityContext.seccompProfile = { type: 'RuntimeDefault' };
        const [container] = wanted.Deployment.spec.template.spec.containers;
        container.image = container.image.replace(/:(dev|latest)$/, stage === 'dev' ? ':2.1.0' : ':2.0.3');
        if (stage === 'prod') {
          const { strategy, template } = wanted.Deployment.spec;
          strategy.rollingUpdate = { maxSurge: 0, maxUnavailable: 1 };
          const [term] = template.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution;
          term.matchLabelKeys = ['pod-template-hash'];
        }
        for (const { metadata } of [wanted.Deployment, wanted.Service])
          metadata.annotations = {
            ...metadata.annotations,
            [SYNC_OPTIONS]: PRUNE_LAST,
            'argocd.argoproj.io/sync-wave': '-1',
          };
        expect(byKind(stackOf(stage, 'demo-web').manifests)).toEqual(wanted);
      },
    );
  });

  test.each(['dev', 'prod'])("%s's Application has every field of the scenario's, but for the path", (stage) => {
    const wanted = load(fs.readFileSync(path.join(scenario, `applications/demo-web-${stage}.yml`), 'utf8'));
    wanted.spec.source.path = `dist/manifests/${stage}/demo-web`;
    expect(stackOf(stage, 'demo-web').application).toMatchObject(wanted);
  });
});

function waves(stage, stack) {
  const result = {};
  for (const manifest of stackOf(stage, stack).manifests)
    (result[waveOf(manifest)] ??= []).push(`${manifest.kind} ${lastingNameOf(manifest)}`);
  return result;
}

test('the site goes in waves: streams and BuildConfig, the build hook, the migration, the app', () => {
  expect(waves('ocp', 'site')).toEqual({
    '-4': [
      'BuildConfig site',
      'ImageStream site-builder',
      'ImageStream site',
      'Role site-to-ocp-prod',
      'RoleBinding site-to-ocp-prod',
    ],
    '-3': ['Job site-build', 'Role site-build', 'RoleBinding site-build', 'ServiceAccount site-build'],
    '-2': ['Job migrate'],
    '-1': ['ConfigMap migrate-passed', 'Deployment web', 'Service web'],
    0: ['ConfigMap site-digest', 'CronJob report', 'Route web'],
  });
});

test('production is promoted to: it has no BuildConfig, and its hook comes before the migration', () => {
  expect(waves('ocp-prod', 'site')).toMatchObject({
    '-4': ['ImageStream site'],
    '-3': expect.arrayContaining(['Job site-build']),
    '-2': ['Job migrate'],
  });
});

test('the shop goes in waves: project and database, the migration, the rest', () => {
  expect(waves('prod', 'shop')).toMatchObject({
    '-3': expect.arrayContaining(['Namespace shop-prod', 'ResourceQuota shop', 'StatefulSet db', 'Service db']),
    '-2': ['ConfigMap settings-task-copy', 'Job migrate'],
    '-1': expect.arrayContaining(['ConfigMap settings-copy', 'Deployment api', 'Deployment worker']),
    0: expect.arrayContaining(['CronJob report', 'Ingress api']),
  });
});
