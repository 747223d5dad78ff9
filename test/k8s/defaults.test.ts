// test/plan/changes.ts has the defaults themselves, which a real API server confirms.
import { normalize } from '../../src/k8s/defaults';
import { changesIn } from '../plan/changes';

const metadata = { name: 'x' };

test('empty maps that mean something stay', () => {
  const spec = { volumes: [{ name: 'tmp', emptyDir: {} }] };
  expect(normalize({ apiVersion: 'v1', kind: 'Pod', metadata, spec }).spec).toEqual(spec);
  const open = { ingress: [{}], egress: [{ to: [{ namespaceSelector: {} }] }] };
  expect(normalize({ apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata, spec: open }).spec).toEqual(
    open,
  );
});

test('a custom resource keeps its nulls and empty lists, even under a familiar kind', () => {
  const spec = { type: 'ClusterIP', ports: [], off: null };
  const custom = { apiVersion: 'serving.example.com/v1', kind: 'Service', metadata: { ...metadata, labels: {} }, spec };
  expect(normalize(custom)).toEqual({ ...custom, metadata });
});

test("users' keys are no field names", () => {
  const data = JSON.parse('{"__proto__": "", "constructor": "", "immutable": "false"}');
  expect(Object.keys(normalize({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data }).data)).toEqual(
    Object.keys(data),
  );
});

test('it leaves its input alone, and changes nothing the second time', () => {
  for (const { after } of changesIn('shop')) {
    const text = JSON.stringify(after);
    const normal = normalize(after);
    expect(JSON.stringify(after)).toBe(text);
    expect(normalize(normal)).toEqual(normal);
  }
});
