// Whether a build could pull the images that it reads. A registry whose name starts with "private." wants a login.
import { strategyOf } from './build-configs.mjs';
import { find } from './cluster.mjs';
import { REGISTRY } from './image-streams.mjs';
import { mayPull } from './internal-registry.mjs';

async function hasLogin(namespace, secrets, host) {
  for (const { name } of secrets) {
    const { data = {} } = (await find(`/api/v1/namespaces/${namespace}/secrets/${name}`)) ?? {};
    if (Object.values(data).some((config) => atob(config).includes(`"${host}"`))) return true;
  }
  return false;
}

/** A Secret that the build names takes the place of its account's. */
async function canPull({ metadata: { namespace }, spec }, from, secret) {
  const [host, home, name] = from?.name.split(/[/@]/) ?? [];
  if (host !== REGISTRY && !host?.startsWith('private.')) return true;
  if (secret) return hasLogin(namespace, [secret], host);
  if (host !== REGISTRY) {
    const account = await find(`/api/v1/namespaces/${namespace}/serviceaccounts/${spec.serviceAccount}`);
    return hasLogin(namespace, account?.imagePullSecrets ?? [], host);
  }
  const groups = ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${namespace}`];
  const user = { username: `system:serviceaccount:${namespace}:${spec.serviceAccount}`, groups };
  return home === namespace || mayPull(user, home, name);
}

/** An input with `as` is pulled as the builder is. */
export async function canPullAll(build) {
  const { from, pullSecret } = strategyOf(build.spec) ?? {};
  const inputs = (build.spec.source?.images ?? []).flatMap((input) => [
    !input.paths || canPull(build, input.from, input.pullSecret),
    !input.as || canPull(build, input.from, pullSecret),
  ]);
  return (await Promise.all([canPull(build, from, pullSecret), ...inputs])).every(Boolean);
}
