// The defaults that keep a rollout from failing requests.
import {
  App,
  Claim,
  CronTask,
  EnvStage,
  ExternalSecret,
  Resource,
  Stack,
  StatefulApp,
  WebApp,
  Worker,
} from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { argoCd } from '../plan/planning';
import { findingsOf, image } from '../support/stacks';

function specOf(props, stageProps = {}, Class: typeof Worker | typeof WebApp = WebApp) {
  const stack = testStack(stageProps);
  new Class(stack, 'web', {
    image,
    ...(Class === WebApp && { port: 8080 }),
    ...(typeof props === 'function' ? props(stack) : props),
  });
  expect(findingsOf(stack)).toEqual([]);
  return manifestOf(stack, 'Deployment', 'web').spec;
}
const podOf = (...args: Parameters<typeof specOf>) => specOf(...args).template.spec;
const probesOf = (props) =>
  podOf(props).containers.map(({ readinessProbe }) => readinessProbe?.tcpSocket?.port ?? readinessProbe?.httpGet.path);
const drainsOf = (...args: Parameters<typeof specOf>) => {
  const { containers, terminationGracePeriodSeconds } = podOf(...args);
  const sleeps = containers.map(
    ({ lifecycle }) => lifecycle?.preStop.sleep?.seconds ?? lifecycle?.preStop.exec.command.at(-1),
  );
  return [...sleeps, terminationGracePeriodSeconds];
};
const proxy = { sidecars: { proxy: { image, ports: { auth: 4180 } } } };

test.each([
  [{}, ['http']],
  [{ port: undefined, ports: { dns: { containerPort: 53, protocol: 'UDP' }, metrics: 9090, grpc: 9000 } }, ['grpc']],
  [{ port: undefined, ports: { dns: { containerPort: 53, protocol: 'UDP' } } }, [undefined]],
  [{ readinessProbe: '/ready' }, ['/ready']],
  [{ readinessProbe: null }, [undefined]],
  [proxy, ['http', undefined]],
  [{ ...proxy, expose: { host: 'a.example.com', port: 'auth' } }, [undefined, 'auth']],
])('a WebApp with %j is probed on %j', (props, probes) => expect(probesOf(props)).toEqual(probes));

test.each([
  [{}, [5, 35]],
  [proxy, [5, 5, 35]],
  [{ ...proxy, drainSeconds: 40 }, ['sleep 40', 40, 70]],
  [{ terminationGracePeriodSeconds: 4 }, [2, 4]],
  [{ terminationGracePeriodSeconds: 0 }, [undefined, 0]],
  [{ drainSeconds: null }, [undefined, undefined]],
  [{ drainSeconds: 0 }, [undefined, undefined]],
  [{ container: { lifecycle: { preStop: { exec: { command: ['stop'] } } } } }, ['stop', undefined]],
])('a WebApp with %j has the drains and the grace period %j', (props, drains) =>
  expect(drainsOf(props)).toEqual(drains),
);

test('there is no drain before Kubernetes 1.30, nor for a Worker', () => {
  expect(drainsOf({}, { kubernetesVersion: '1.29' })).toEqual([undefined, undefined]);
  expect(drainsOf({}, {}, Worker)).toEqual([undefined, undefined]);
  expect(drainsOf({ drainSeconds: 30 }, {}, Worker)).toEqual(['sleep 30', 60]);
});

test.each([
  ['stops its pod first', (stack) => ({ mounts: { '/data': new Claim(stack, 'data', { size: '1Gi' }) } })],
  ['is adopted', { adopt: true, selector: { app: 'web' } }],
])('a WebApp that %s gains nothing', (_, props) => {
  expect([probesOf(props), drainsOf(props)]).toEqual([[undefined], [undefined, undefined]]);
});

test('pods that require nodes of their own need no spare one', () => {
  const props = { spread: 'require-nodes', replicas: 3 };
  const [term] = podOf(props).affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution;
  expect(term.matchLabelKeys).toEqual(['pod-template-hash']);
  expect(specOf(props, { kubernetesVersion: '1.30' }).strategy.rollingUpdate).toEqual({
    maxSurge: 0,
    maxUnavailable: 1,
  });
});

test("a change to an ExternalSecret's keys restarts its rolling readers, and no other", () => {
  const templatesOf = (key, refreshInterval = '1h') => {
    const stack = testStack();
    const envFrom = [
      new ExternalSecret(stack, 'db', { store: { name: 'vault' }, data: { A: { key } }, refreshInterval }),
    ];
    new Worker(stack, 'w', { image, envFrom });
    new StatefulApp(stack, 's', { image, envFrom });
    return [manifestOf(stack, 'Deployment', 'w'), manifestOf(stack, 'StatefulSet', 's')].map(
      ({ spec }) => spec.template,
    );
  };
  const [deployment, set] = templatesOf('a');
  expect(templatesOf('a', '5m')).toEqual([deployment, set]);
  expect(templatesOf('b')[0]).not.toEqual(deployment);
  expect(templatesOf('b')[1]).toEqual(set);
});

test.each([
  [{}, 86400],
  [{ activeDeadlineSeconds: null }, undefined],
  [{ concurrencyPolicy: 'Allow' }, undefined],
])('a run of a CronTask with %j ends after %s s', (props, seconds) => {
  const stack = testStack();
  new CronTask(stack, 'c', { image, schedule: '@daily', ...(props as object) });
  expect(manifestOf(stack, 'CronJob', 'c').spec.jobTemplate.spec.activeDeadlineSeconds).toBe(seconds);
});

describe('under an autoscaler and our Application', () => {
  function render(props, more = (stack) => stack) {
    const stack = more(new Stack(new EnvStage(new App({ argoCd }), 'dev'), 'shop'));
    new Worker(stack, 'w', { image, resources: { requests: { cpu: '1' } }, ...props });
    const { objects, findings } = stack.stage.app.render();
    expect(findings).toEqual([]);
    const { spec } = objects.find(({ file }) => file === 'applications/dev/shop.yaml').manifest;
    return [manifestOf(stack, 'Deployment', 'w').spec.replicas, spec.ignoreDifferences?.[0].jqPathExpressions[0]];
  }
  const UNLESS_ZERO = '.spec.replicas | select(. != 0)';

  test.each([
    [undefined, [2, UNLESS_ZERO]],
    [3, [3, UNLESS_ZERO]],
    [9, [5, UNLESS_ZERO]],
    [null, [undefined, UNLESS_ZERO]],
    [0, [0, undefined]],
  ])('replicas: %s is written and ignored as %j', (replicas, expected) => {
    expect(render({ replicas, autoscale: { min: 2, max: 5 } })).toEqual(expected);
  });

  test('a zero is ignored too where KEDA sets it', () => {
    const spec = { scaleTargetRef: { name: 'w' } };
    const scale = (stack) =>
      Stack.of(new Resource(stack, 'scaled', { apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledObject', spec }));
    expect(render({}, scale)).toEqual([1, '.spec.replicas']);
  });
});
