// The login to the internal registry, which each ServiceAccount of a project gets as a Secret of a random name.
import { randomBytes } from 'node:crypto';
import { api } from './cluster.mjs';
import { Collection, control, once } from './collection.mjs';
import { REGISTRY } from './image-streams.mjs';
import { isProject } from './projects.mjs';

const accounts = new Collection('/api/v1', 'serviceaccounts');
/** The name of each account's Secret, by the account's uid. */
const secrets = new Map();

async function createSecret({ metadata: { name, namespace, uid } }) {
  const request = { spec: { expirationSeconds: 7 * 24 * 3600 } };
  const { token } = (await api('POST', `${accounts.path(namespace, name)}/token`, request)).status;
  const secret = await api('POST', `/api/v1/namespaces/${namespace}/secrets`, {
    metadata: {
      name: `${name}-dockercfg-${randomBytes(3).toString('hex').slice(1)}`,
      ownerReferences: [{ apiVersion: 'v1', kind: 'ServiceAccount', name, uid }],
    },
    type: 'kubernetes.io/dockercfg',
    stringData: { '.dockercfg': JSON.stringify({ [REGISTRY]: { auth: btoa(`<token>:${token}`) } }) },
  });
  secrets.set(uid, secret.metadata.name);
}

const hasLogin = ({ metadata, imagePullSecrets = [] }) =>
  imagePullSecrets.some(({ name }) => name === secrets.get(metadata.uid));

// An entry that someone removes is put back.
control(accounts, (account) => {
  const { namespace, name, uid } = account.metadata;
  if (!isProject(namespace) || hasLogin(account)) return;
  once(`log in ${namespace}/${name}`, async () => {
    if (!secrets.has(uid)) await createSecret(account);
    await accounts.update(account, (live) => {
      if (live.metadata.uid !== uid || hasLogin(live)) return false;
      return (live.imagePullSecrets ??= []).push({ name: secrets.get(uid) });
    });
  });
});
