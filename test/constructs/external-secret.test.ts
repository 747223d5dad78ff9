import { App, EnvStage, ExternalSecret, Stack, Task, WebApp, Worker } from '../../src';
import { testStack } from '../../src/testing';
import { errorsOf, findingsOf, image, wavesOf } from '../support/stacks';

const store = { kind: 'ClusterSecretStore', name: 'vault' };
const data = { url: { key: 'shop/db', property: 'url' } };

test('it writes out the defaults that would drift, and merges its spec', () => {
  const spec = { target: { deletionPolicy: 'Delete' } };
  const db = new ExternalSecret(testStack(), 'db', { store, data, refreshInterval: '5m', spec });
  const defaults = { conversionStrategy: 'Default', decodingStrategy: 'None', metadataPolicy: 'None' };
  expect(db.externalSecret.toJson().spec).toEqual({
    secretStoreRef: store,
    refreshInterval: '5m',
    data: [{ secretKey: 'url', remoteRef: { ...data.url, ...defaults } }],
    ...spec,
  });
});

test.each([
  ['env', (db) => ({ env: { URL: db.key('url') } })],
  ['envFrom', (db) => ({ envFrom: [db] })],
  ['a folder', (db) => ({ mounts: { '/db': db } })],
  ['a file', (db) => ({ mounts: { '/db/url': db.key('url') } })],
  ['a pull Secret', (db) => ({ imagePullSecrets: [db] })],
  ['its name alone', () => ({ envFrom: [{ secretRef: { name: 'db' } }] })],
])('it is in an earlier wave than what reads it as %s', (_, propsOf) => {
  const stack = testStack();
  const db = new ExternalSecret(stack, 'db', { store, data });
  new Task(stack, 'migrate', { image, ...propsOf(db) });
  new Worker(stack, 'mailer', { image, ...propsOf(db) });
  const waves = wavesOf(stack);
  expect(waves['ExternalSecret db']).toBeLessThan(Math.min(waves['Job migrate'], waves['Deployment mailer']));
  expect(findingsOf(stack)).toEqual([]);
});

test("it serves as an Ingress's certificate", () => {
  const stack = testStack();
  const tls = { secretName: new ExternalSecret(stack, 'cert', { store, data }) };
  const web = new WebApp(stack, 'web', { image, port: 8080, expose: { host: 'a.example.com', tls } });
  expect(web.ingresses[0].toJson().spec.tls[0].secretName).toBe('cert');
  expect(findingsOf(stack)).toEqual([]);
});

test('a reader in another stack waits for a digest that follows it', () => {
  const stage = new EnvStage(new App(), 'dev', { namespace: 'shop' });
  const [secrets, shop] = ['secrets', 'shop'].map((name) => new Stack(stage, name));
  new Worker(shop, 'mailer', { image, envFrom: [new ExternalSecret(secrets, 'db', { store, data })] });
  expect(wavesOf(secrets)['ExternalSecret db']).toBeLessThan(wavesOf(secrets)['ConfigMap secrets-digest']);
  expect(wavesOf(shop)['Job shop-after-secrets']).toBeLessThan(wavesOf(shop)['Deployment mailer']);
  expect(findingsOf(shop)).toEqual([]);
});

test.each([
  [{ data }, 'store must name'],
  [{ store: { kind: 'Vault', name: 'a' }, data }, 'store must name'],
  [{ store }, 'fetches nothing'],
  [{ store, data: { url: 'hunter2' } }, 'data.url holds a string'],
  [{ store, data, spec: { target: { name: 'other' } } }, "write name: 'other'"],
])('%j is an error', (props, text) => {
  const stack = testStack();
  new ExternalSecret(stack, 'db', props);
  expect(errorsOf(stack)).toEqual([expect.stringContaining(text)]);
});

describe('beside a migration', () => {
  function wavesWith(migrationReads, { mailerWaits = true, annotations = {} } = {}) {
    const stack = testStack();
    const [db, mail] = ['db', 'mail'].map((name) => new ExternalSecret(stack, name, { store, data }));
    const migrate = new Task(stack, 'migrate', { image, envFrom: migrationReads ? [db] : [] });
    const api = new Worker(stack, 'api', { image, envFrom: [db, mail], dependsOn: [migrate], annotations });
    new Worker(stack, 'mailer', { image: 'mailer:1', envFrom: [mail], dependsOn: mailerWaits ? [api] : [] });
    expect(errorsOf(stack)).toEqual([]);
    const waves = wavesOf(stack);
    const order = ['ExternalSecret db', 'ExternalSecret mail', 'Job migrate', 'Deployment api', 'Deployment mailer'];
    return order.map((title) => waves[title] - waves['Job migrate']);
  }

  test('it changes only after a migration for which all its readers wait', () => {
    expect(wavesWith(false)).toEqual([1, 1, 0, 2, 3]);
  });

  test('it comes first if the migration reads it', () => {
    expect(wavesWith(true)).toEqual([-1, 1, 0, 2, 3]);
  });

  test('it does not hold back a reader that waits for no migration', () => {
    const [, mail, migrate] = wavesWith(false, { mailerWaits: false });
    expect(mail).toBeLessThanOrEqual(migrate);
  });

  test('it stays ahead of a reader whose wave is written', () => {
    const [db, , , api] = wavesWith(false, { annotations: { 'argocd.argoproj.io/sync-wave': '0' } });
    expect(db).toBeLessThan(api);
  });
});
