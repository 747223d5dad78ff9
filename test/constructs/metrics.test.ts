import { NodeAgent, StatefulApp, Task, WebApp, Worker } from '../../src';
import { testStack } from '../../src/testing';
import { errorsOf, findingsOf, image } from '../support/stacks';

const selector = { matchLabels: { 'app.kubernetes.io/name': 'api' } };

function synth(Construct, props, stage = {}) {
  const stack = testStack(stage);
  const app = new Construct(stack, 'api', { image, ...props });
  return { stack, app, ...Object.fromEntries(stack.toJson().map((manifest) => [manifest.kind, manifest])) };
}

test('a new port is scraped through the Service, and is neither exposed nor probed', () => {
  const metrics = { port: 9100, interval: '15s', labels: { release: 'prometheus' } };
  const props = { ports: { grpc: 9000 }, readinessProbe: '/', expose: { host: 'a.example.com' }, metrics };
  const { stack, app, ServiceMonitor, Service, Deployment, Ingress } = synth(WebApp, props);
  expect(ServiceMonitor.spec).toEqual({
    selector,
    endpoints: [{ port: 'metrics', path: '/metrics', interval: '15s' }],
  });
  expect(ServiceMonitor.metadata.labels.release).toBe('prometheus');
  expect(Service.spec.ports[1]).toEqual({ name: 'metrics', port: 9100, targetPort: 'metrics' });
  const [main] = Deployment.spec.template.spec.containers;
  expect(main.ports[1]).toEqual({ name: 'metrics', containerPort: 9100 });
  expect(main.readinessProbe.httpGet.port).toBe('grpc');
  expect(Ingress.spec.rules[0].http.paths[0].backend.service.port).toEqual({ name: 'grpc' });
  expect(app.url).toMatch(/:9000$/);
  expect(findingsOf(stack)).toEqual([]);
});

test.each([
  [true, 'http'],
  [{ port: 8080 }, 'http'],
  [{ port: 'admin' }, 'admin'],
])('%j, a port that is declared, changes neither pods nor Service', (metrics, port) => {
  const [before, after] = [undefined, metrics].map((metrics) =>
    synth(WebApp, { port: 8080, ports: { admin: 9000 }, metrics }),
  );
  expect([after.Deployment, after.Service]).toEqual([before.Deployment, before.Service]);
  expect(after.ServiceMonitor.spec.endpoints[0].port).toBe(port);
});

test.each([
  ['a Worker', Worker, {}],
  ['a NodeAgent', NodeAgent, {}],
  ['a Service that is reached from outside', WebApp, { port: 8080, service: { type: 'NodePort' } }],
  ['a Service with ports of its own', WebApp, { port: 8080, service: { ports: [{ port: 80, targetPort: 8080 }] } }],
  ['a Service without our label', WebApp, { port: 8080, labels: null }],
  ['a Service that has that number', WebApp, { port: 8080, service: { port: 9100 } }],
  ["a sidecar's port", StatefulApp, { port: 5432, sidecars: { exporter: { image, ports: { metrics: 9100 } } } }],
])('%s gets a PodMonitor', (_, Construct, props) => {
  const { stack, PodMonitor, Service } = synth(Construct, { ...props, metrics: { port: 9100 } });
  expect(PodMonitor.spec).toEqual({ selector, podMetricsEndpoints: [{ port: 'metrics', path: '/metrics' }] });
  expect(Service?.spec.ports.length ?? 1).toBe(1);
  expect(findingsOf(stack)).toEqual([]);
});

test("a stage's defaults reach only the workloads that have metrics", () => {
  const stage = { workloadDefaults: { metrics: { port: 9100, labels: { release: 'prometheus' } } } };
  expect(synth(Worker, { metrics: true }, stage).PodMonitor.metadata.labels.release).toBe('prometheus');
  for (const Construct of [Worker, Task])
    expect(synth(Construct, {}, stage).stack.toJson()).toEqual(synth(Construct, {}).stack.toJson());
});

test.each([
  [true, 'metrics has no port'],
  [9100, 'write a map, as in { port: … }'],
  [{ port: 'prom' }, 'which no container of the props has'],
  [{ port: 1, interval: 30 }, 'write a duration'],
  [{ port: 1, path: 'metrics' }, 'start it with "/"'],
])('%j is an error', (metrics, text) => {
  const stack = testStack();
  new Worker(stack, 'api', { image, metrics });
  expect(errorsOf(stack)).toEqual([expect.stringContaining(text)]);
});
