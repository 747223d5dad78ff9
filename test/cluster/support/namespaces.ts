import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { scratch } from '../../support/project';
import { create, get, list, request } from './api';
import { CLUSTER, KUBECONFIG } from './cluster';
import { until } from './until';

/** A name that no other test has, nor an earlier run on the same cluster. */
export const unique = (prefix: string) => `${prefix}-${randomBytes(3).toString('hex')}`;

const doomed = new Set<string>();

/** Deletes an object, by its API path, when the test file ends. */
export const deleteAfterAll = (url: string) => void doomed.add(url);

// Idle pods and Applications would slow down the files that run later. Applications go first, or they would heal.
afterAll(async () => {
  if (process.env.TEST_CLUSTER_KEEP) return;
  for (const url of [...doomed].sort().reverse()) await request('DELETE', url);
});

/** Makes a namespace of exactly this name, ready for pods. It is deleted when the test file ends. */
export async function createNamespace(name: string, labels: Record<string, string> = {}) {
  await create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
  deleteAfterAll(`/api/v1/namespaces/${name}`);
  await until(`the default account of ${name}`, () => get('ServiceAccount', 'default', name));
  return name;
}

/** The same with a unique name, which it returns. */
export const namespace = (prefix: string, labels?: Record<string, string>) => createNamespace(unique(prefix), labels);

/** The path of a kubeconfig that acts as an ordinary user, or as `system:serviceaccount:NAMESPACE:NAME`. */
export function kubeconfigOf(user: string) {
  const groups = user.startsWith('system:') ? [] : ['system:authenticated', 'system:authenticated:oauth'];
  const file = path.join(scratch(), 'kubeconfig');
  const admin = fs.readFileSync(KUBECONFIG, 'utf8');
  fs.writeFileSync(file, `${admin}    as: ${JSON.stringify(user)}\n    as-groups: ${JSON.stringify(groups)}\n`);
  return file;
}

/** A new ordinary user who holds a cluster role in the given namespaces, and nothing else. */
export async function ordinaryUser(namespaces: string[] = [], role = 'admin') {
  const name = unique('user');
  const apiGroup = 'rbac.authorization.k8s.io';
  for (const namespace of namespaces) {
    await create({
      apiVersion: `${apiGroup}/v1`,
      kind: 'RoleBinding',
      metadata: { name, namespace },
      roleRef: { apiGroup, kind: 'ClusterRole', name: role },
      subjects: [{ apiGroup, kind: 'User', name }],
    });
  }
  return { name, kubeconfig: kubeconfigOf(name) };
}

/** Makes a volume for one claim, since the cluster has no provisioner. */
export async function addVolume(claim: string, namespace: string, storageClassName = '') {
  const name = unique('volume');
  const folder = path.join(CLUSTER, 'volumes', name);
  fs.mkdirSync(folder, { recursive: true });
  fs.chmodSync(folder, 0o777);
  await create({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name },
    spec: {
      capacity: { storage: '1Ti' },
      accessModes: ['ReadWriteOnce', 'ReadWriteMany', 'ReadOnlyMany'],
      claimRef: { name: claim, namespace },
      hostPath: { path: folder },
      storageClassName,
    },
  });
}

/** A namespace's pods and warnings in a few lines, for `until`'s `explain`. */
export async function describeNamespace(name: string) {
  const pods = (await list('Pod', name)).map(({ metadata, status }) => {
    const states = (status.containerStatuses ?? []).map((container) => JSON.stringify(container.state));
    return `pod ${metadata.name}: ${status.phase} ${states.join(' ')}`;
  });
  const warnings = (await list('Event', name))
    .filter((event) => event.type === 'Warning')
    .map((event) => `${event.involvedObject.kind} ${event.involvedObject.name}: ${event.message}`);
  return [...pods, ...warnings].join('\n');
}
