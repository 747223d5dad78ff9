// A Build has no pod here. The API server says whether it would admit one, and events say what a kubelet would.
import { api, find, now } from './cluster.mjs';

function warn(namespace, kind, name, reason, message) {
  const event = { involvedObject: { kind, name, namespace }, type: 'Warning', reason, message, lastTimestamp: now() };
  return api('POST', `/api/v1/namespaces/${namespace}/events`, { metadata: { generateName: `${name}.` }, ...event });
}

/** Whether a quota or a LimitRange refuses the pod. The first refusal becomes an event. */
export async function isPodRefused({ metadata: { name, namespace }, spec, status }) {
  // OpenShift exempts build pods from Pod Security, so this one meets it.
  const securityContext = {
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'] },
    seccompProfile: { type: 'RuntimeDefault' },
  };
  const containers = [{ name: 'sti-build', image: 'builder', resources: spec.resources, securityContext }];
  const pod = { metadata: { name: `${name}-build` }, spec: { serviceAccountName: spec.serviceAccount, containers } };
  const refusal = await api('POST', `/api/v1/namespaces/${namespace}/pods?dryRun=All`, pod).then(
    () => undefined,
    (error) => error,
  );
  if (refusal?.code !== 403) return false;
  if (!status.reason)
    await warn(namespace, 'Build', name, 'FailedCreate', `Error creating build pod: ${refusal.message}`);
  return true;
}

export const lacksSecret = async (namespace, secret) =>
  Boolean(secret) && !(await find(`/api/v1/namespaces/${namespace}/secrets/${secret.name}`));

export function reportUnmounted({ metadata: { name, namespace } }, secret, use) {
  const message = `MountVolume.SetUp failed for volume "${secret.name}-${use}" : secret "${secret.name}" not found`;
  return warn(namespace, 'Pod', `${name}-build`, 'FailedMount', message);
}

/** No pod is made, and no event, while a Secret of `source.secrets` is missing. */
export async function missingSources({ metadata, spec }) {
  const missing = [];
  for (const { secret } of spec.source?.secrets ?? [])
    if (await lacksSecret(metadata.namespace, secret)) missing.push(secret.name);
  const message = `These resources do not exist: Secrets [${missing.join(' ')}]`;
  return missing.length > 0 ? { reason: 'GenericBuildFailed', message } : undefined;
}
