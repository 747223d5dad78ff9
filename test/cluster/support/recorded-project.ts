// The objects with which the recordings were made, and a namespace in which to repeat them.
import { create, get, namespace, oc, request, steer, until } from '.';
import { comparable, recorded, transcript } from './recordings';

export const NGINX = '127.0.0.1:5000/demo/nginx';
export const FIRST = 'sha256:2241ce368354faa0f1ae6c3f571d2782400632d7f3f4d322f10d6a5ded0cf478';
export const SECOND = 'sha256:d0619d7acb22f5a5c6e5a9d1d8dddb535bc6d5fc122e2f4352ef8c63fc435683';
export const HELD = { imports: [{ seconds: 600 }] };
export const imports = [
  { match: '5002', fail: 'registry-down' },
  { match: ':unknown', fail: 'unknown-tag' },
  { match: ':2', digest: SECOND },
  { match: 'nginx:', digest: FIRST },
];

export const stream = (name, from?, more = {}) => ({
  apiVersion: 'image.openshift.io/v1',
  kind: 'ImageStream',
  metadata: { name },
  spec: from && {
    tags: [{ name: 'latest', from: { kind: 'DockerImage', name: from }, importPolicy: { insecure: true }, ...more }],
  },
});
export const tag = (name) => ({ kind: 'ImageStreamTag', name });
export const from = (name) => ({ strategy: { sourceStrategy: { from: tag(name) } } });
export const config = (name, spec = {}) => ({
  apiVersion: 'build.openshift.io/v1',
  kind: 'BuildConfig',
  metadata: { name, labels: { app: 'shop', inputs: 'b-1234' }, annotations: { note: 'example' } },
  spec: {
    source: { git: { uri: 'http://127.0.0.1:5001/shop.git', ref: 'dev_1.0' } },
    output: { to: tag('shop:latest') },
    ...from('nginx:latest'),
    ...spec,
  },
});
export const route = (name, spec = {}) => ({
  apiVersion: 'route.openshift.io/v1',
  kind: 'Route',
  metadata: { name },
  spec: { to: { kind: 'Service', name: 'shop' }, port: { targetPort: 'http' }, tls: { termination: 'edge' }, ...spec },
});

/** A namespace with the recordings' registry, and shorthands for working in it. */
export async function project(...objects) {
  const ns = await namespace('stand-in');
  await steer(ns, { imports });
  for (const object of objects) await create(object, ns);
  const instantiate = (name) =>
    request('POST', `/apis/build.openshift.io/v1/namespaces/${ns}/buildconfigs/${name}/instantiate`, {
      triggeredBy: [{ message: 'Manually triggered' }],
    });
  return {
    ns,
    instantiate,
    start: (name) =>
      until(`a build of ${name}`, async () => (({ status, body }) => status === 201 && body)(await instantiate(name))),
    phase: (name, phase) =>
      until(`${name} to be ${phase}`, async () => (await get('Build', name, ns)).status.phase === phase),
    /** Waits until an object equals a recording. The recorded builds had settings of their own in `env`. */
    async becomes(recording) {
      const expected = recorded(recording, ns);
      delete expected.spec?.strategy?.sourceStrategy.env;
      const check = async () =>
        expect(comparable(await get(expected.kind, expected.metadata.name, ns))).toEqual(expected);
      await until(recording, () => check().then(() => true));
    },
    async says(args, file, line, options = {}) {
      const { status, stdout, stderr } = await oc.try([...args, '-n', ns], options);
      const output = (stdout + stderr).trim().replaceAll(ns, 'shop');
      expect({ status, output }).toEqual(transcript(file, line));
    },
  };
}
