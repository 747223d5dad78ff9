import * as path from 'node:path';
import { App, Config, EnvStage, Resource, Stack, Task, Worker } from '../../src';
import { readStage } from '../../src/model/read-stage';
import { graphText } from '../../src/cli/graph-text';
import { kindsOf } from '../../src/model/stage-kinds';
import { scratch } from '../support/project';
import { errorsOf, findingsOf, image, wavesOf } from '../support/stacks';

const QUEUE = {
  type: 'Queue.mq.example.org',
  needs: (queue) => [{ kind: 'ConfigMap', name: queue.spec.tuning }],
  makes: (queue) => [{ kind: 'Secret', name: `${queue.metadata.name}-login`, keys: ['url'] }],
  readyWhen: 'Ready',
};

function stackWith(kinds, props = {}) {
  return new Stack(new EnvStage(new App({ kinds, ...props }), 'dev'), 'shop');
}

const queue = (stack, spec = {}) =>
  new Resource(stack, 'jobs', { apiVersion: 'mq.example.org/v1', kind: 'Queue', spec });

const reader = (stack, name) =>
  new Worker(stack, 'reader', { image }).deployment.patch(({ spec }) => {
    spec.template.spec.containers[0].envFrom = [{ secretRef: { name } }];
  });

test('what a kind needs holds it back, and it holds back the readers of what it makes', () => {
  const stack = stackWith([QUEUE]);
  new Config(stack, 'tuning', { data: { a: 'b' }, dependsOn: [new Task(stack, 'first', { image })] });
  queue(stack, { tuning: 'tuning' });
  reader(stack, 'jobs-login');
  expect(wavesOf(stack)).toMatchObject({
    'Job first': -1,
    'ConfigMap tuning': 0,
    'Queue jobs': 0,
    'Deployment reader': 0,
  });
  expect(findingsOf(stack)).toEqual([]);
});

test('a missing need is reported, and a name that the kind does not make is no longer guessed', () => {
  const stack = stackWith([QUEUE]);
  queue(stack, { tuning: 'tuning' });
  reader(stack, 'jobs-tpyo');
  expect(findingsOf(stack).map(({ message }) => message)).toEqual([
    expect.stringContaining('Queue jobs: names ConfigMap tuning'),
    expect.stringContaining('Deployment reader: names Secret jobs-tpyo'),
  ]);
});

test('scope and goesLast decide the namespace and the wave', () => {
  const stack = stackWith([{ type: QUEUE.type, scope: 'cluster', goesLast: true }]);
  queue(stack);
  new Worker(stack, 'w', { image, dependsOn: [new Task(stack, 't', { image })] });
  expect(stack.toJson().find(({ kind }) => kind === 'Queue').metadata).toEqual({ name: 'jobs' });
});

test("a user's entry wins over ours", () => {
  const stack = stackWith([{ type: 'SealedSecret.bitnami.com', makes: () => [{ kind: 'Secret', name: 'other' }] }]);
  new Resource(stack, 'sealed', { apiVersion: 'bitnami.com/v1alpha1', kind: 'SealedSecret', spec: {} });
  reader(stack, 'sealed');
  expect(findingsOf(stack, 'missing-reference')).toHaveLength(1);
});

test('commands learn the kind from dist/, which lists only the kinds that a stage uses', () => {
  const outdir = path.join(scratch(), 'dist');
  const stack = stackWith([QUEUE, { type: 'Topic.mq.example.org' }], { outdir });
  new Config(stack, 'tuning', { data: { a: 'b' } });
  queue(stack, { tuning: 'tuning' });
  reader(stack, 'jobs-login');
  stack.stage.app.synth();
  const stage = readStage(outdir, 'dev');
  expect(stage.kinds.map(({ type }) => type)).toEqual([QUEUE.type]);
  expect(kindsOf(stage).of(QUEUE.type).readyWhen).toBe('Ready');
  expect(graphText([stage], {})).toMatch(/Queue jobs\n +needs: ConfigMap tuning\n.*reads: Queue jobs/s);
});

test.each([
  [
    { type: 'mq.example.org/v1/Queue' },
    "write the kind and its API group, with no version, as in 'Queue.mq.example.org'",
  ],
  [{ ...QUEUE, scope: 'Cluster' }, "write 'namespace' or 'cluster'"],
  [{ ...QUEUE, readywhen: 'Ready' }, 'has the unknown field "readywhen"'],
  [{ ...QUEUE, needs: [] }, 'the needs of Queue.mq.example.org must be a function'],
  [
    { ...QUEUE, needs: (queue) => queue.spec.a.b },
    'needs of kind Queue.mq.example.org failed on Queue jobs: Cannot read',
  ],
  [{ ...QUEUE, makes: () => [{ name: 'a' }] }, 'an entry has no kind'],
])('a mistake in an entry is an error: %#', (kind, message) => {
  const stack = stackWith([kind]);
  queue(stack);
  expect(errorsOf(stack)).toEqual([expect.stringContaining(message)]);
});
