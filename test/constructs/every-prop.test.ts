import * as path from 'node:path';
import ts from 'typescript';
import * as sdk from '../../src';
import { testStack } from '../../src/testing';
import { ROOT } from '../support/project';
import { image } from '../support/stacks';

const secret = sdk.existingSecret('s');
const source = { url: 'https://git.example.com/a.git', ref: 'main' };

/** The least that each construct needs. */
const BASES = {
  WebApp: { image, port: 8080 },
  Worker: { image },
  StatefulApp: { image },
  NodeAgent: { image },
  Task: { image },
  CronTask: { image, schedule: '@daily' },
  Config: {},
  Claim: { size: '1Gi' },
  Project: { quota: { pods: 1 } },
  S2IBuild: { builder: image, source },
  DockerBuild: { source },
};

/** A value for each prop: 0, false or '' wherever that is legal and not the default. */
// prettier-ignore
const SAMPLES = {
  name: 'other', namespace: 'other', labels: { a: '' }, annotations: { a: '' }, adopt: true, dependsOn: 'an earlier construct',
  image: 'other:1', imagePullPolicy: 'Never', command: [''], args: [''], env: { A: '' }, envFrom: [secret], ports: { a: 1 },
  mounts: { '/a': secret }, resources: { requests: { cpu: 0 } }, securityContext: { readOnlyRootFilesystem: false },
  readinessProbe: { path: '/', port: 1 }, livenessProbe: { path: '/', port: 1 }, startupProbe: { path: '/', port: 1 },
  drainSeconds: 1, container: { stdin: false }, podLabels: { a: '' }, podAnnotations: { a: '' }, selector: { a: 'b' },
  sidecars: { s: { image } }, initContainers: { i: { image } }, volumes: { v: secret }, serviceAccount: 'a',
  imagePullSecrets: ['a'], podSecurityContext: { fsGroup: 0 }, nodeSelector: { a: '' }, tolerations: [{ value: '' }],
  affinity: { nodeAffinity: {} }, terminationGracePeriodSeconds: 0, enableServiceLinks: false,
  pod: { automountServiceAccountToken: false }, hardening: 'none', replicas: 0, spread: 'prefer-zones',
  disruptionBudget: { minAvailable: 0 }, revisionHistoryLimit: 0, minReadySeconds: 0, autoscale: { max: 2 },
  strategy: { type: 'Recreate' }, progressDeadlineSeconds: 5, port: 1, service: { publishNotReadyAddresses: false }, expose: {},
  podManagementPolicy: 'Parallel', updateStrategy: { rollingUpdate: { maxUnavailable: 0 } }, storage: { a: { size: '1Gi' } },
  run: 'on-change', restartPolicy: 'OnFailure', backoffLimit: 0, backoffLimitPerIndex: 0, activeDeadlineSeconds: 5,
  completionMode: 'Indexed', completions: 0, parallelism: 0, maxFailedIndexes: 0, podFailurePolicy: { rules: [] },
  podReplacementPolicy: 'Failed', successPolicy: { rules: [] }, ttlSecondsAfterFinished: 0, schedule: '@hourly',
  timeZone: 'UTC', concurrencyPolicy: 'Allow', startingDeadlineSeconds: 0, successfulJobsHistoryLimit: 0,
  failedJobsHistoryLimit: 0, suspend: false, data: { a: '' }, files: [path.join(ROOT, 'LICENSE')], envFile: path.join(ROOT, '.npmrc'),
  size: '2Gi', volumeName: 'a', volumeMode: 'Block', podMetadata: { name: '' }, storageClassName: '', accessModes: ['ReadWriteMany'], displayName: '', description: '', quota: { pods: 0 },
  limits: { min: { cpu: 0 } }, admins: ['a'], podSecurity: 'baseline', builder: 'other:1', source: { ...source, contextDir: 'a' },
  runPolicy: 'Serial', successfulBuildsHistoryLimit: 0, failedBuildsHistoryLimit: 0, timeoutSeconds: 77, start: 'triggers',
  webhook: { type: 'github', secret }, spec: { postCommit: { script: 'true' } },
  metrics: { port: 9100 },
  isolate: true,
  inputs: [{ image, as: 'a' }], pullSecret: secret, output: { repository: 'r.example.com/a' }, dockerfile: 'a', buildArgs: { A: 'a' }, from: image,
};

/** What a prop needs beside it. */
const COMPANIONS = { adopt: { selector: { a: 'b' } }, webhook: { start: 'triggers' } };

// The props come from the types, so that a new one cannot be forgotten here.
const program = ts.createProgram([path.join(ROOT, 'src/index.ts')], {
  noLib: false,
  lib: ['lib.es5.d.ts'],
  types: [],
  module: ts.ModuleKind.Node16,
});
const checker = program.getTypeChecker();
const exported = checker.getExportsOfModule(
  checker.getSymbolAtLocation(program.getSourceFile(program.getRootFileNames()[0])),
);
const propsOf = (construct) =>
  checker
    .getDeclaredTypeOfSymbol(checker.getAliasedSymbol(exported.find(({ name }) => name === `${construct}Props`)))
    .getProperties()
    .map(({ name }) => name);

function output(construct, props) {
  const stack = testStack({ platform: 'openshift' });
  const earlier = new sdk.Config(stack, 'earlier', {});
  new sdk[construct](stack, 'x', { ...BASES[construct], ...props, dependsOn: props.dependsOn && [earlier] });
  return JSON.stringify(stack.toJson());
}

/** How many values in the text are 0, false or empty. */
const falsyIn = (json) => json.match(/[:[](?:0|false|"")(?=[,\]}])/g)?.length ?? 0;

test.each(Object.keys(BASES))('every prop of %s changes the output, and 0, false and "" are kept', (construct) => {
  const props = propsOf(construct);
  expect(props).toEqual(expect.arrayContaining(['name', 'labels', 'annotations', 'dependsOn']));
  expect(props.filter((prop) => !(prop in SAMPLES))).toEqual([]);
  const lost = props.filter((prop) => {
    const [before, after] = [{}, { [prop]: SAMPLES[prop] }].map((given) =>
      output(construct, {
        ...(prop.startsWith('backoffLimit') && construct === 'Task' && { run: 'post-sync' }),
        ...(!['Config', 'Claim', 'Project'].includes(construct) && COMPANIONS[prop]),
        ...given,
      }),
    );
    // OpenShift stores an empty variable by its name alone, and a quantity as text.
    const isRewritten = construct.endsWith('Build') && ['env', 'resources'].includes(prop);
    const isFalsy = !isRewritten && falsyIn(JSON.stringify({ value: SAMPLES[prop] })) > 0;
    return before === after || (isFalsy && falsyIn(after) <= falsyIn(before));
  });
  expect(lost).toEqual([]);
});
