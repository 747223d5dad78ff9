// OpenShift's registry wants a login, which it adds to each ServiceAccount. A pod that lists `imagePullSecrets` gets
// none of its account's, and the login's name is random, so such a pod must list none.
import { PART, partOf } from '../assembly/annotations';
import { cached, hashOf, mapsIn } from '../base/data';
import { needsAccountLogin } from '../hooks/internal-registry';
import { idFor } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import { accountNameOf } from '../k8s/pods';
import type { LocalObjectReference, Manifest } from '../k8s/types';
import { isHook } from '../model/hooks';
import type { ObjectIndex } from '../model/object-index';
import { podsOf } from '../kinds/pods';

export interface PullLogins {
  /** The accounts that the stack gains. */
  readonly accounts: Manifest[];
  /** The workloads that need two logins, and whose account cannot be given the second. */
  readonly refused: [workload: Manifest, message: string][];
}

/** Takes the pull Secrets off each of a stack's pods that needs its account's login, and gives them to its account. */
export function keepAccountLogins(
  stack: { name: string; manifests: readonly Manifest[] },
  stage: ObjectIndex,
  isBuilt: (image: string) => boolean,
): PullLogins {
  const made = new Map<string | undefined, Manifest>();
  const refused: PullLogins['refused'] = [];
  for (const workload of stack.manifests) {
    const spec = podsOf(workload, stage)?.spec;
    const secrets = mapsIn(spec?.imagePullSecrets);
    if (!spec || secrets.length === 0 || secrets.some(({ name }) => name?.includes('-dockercfg-'))) continue;
    const { namespace } = workload.metadata;
    const images = [...stage.imagesOf(workload)];
    const internal = images.filter((image) => needsAccountLogin(image, namespace, isBuilt(image)));
    if (internal.length === 0) continue;

    if (internal.length < images.length) {
      const name = accountNameOf(spec);
      let account = stage.find('ServiceAccount', namespace, name);
      // Stacks share `default`, and others link Secrets to it. Pods may leave it if it has no rights to lose.
      if (!account && name === 'default' && !stage.bindings.has(idFor('ServiceAccount', namespace, name))) {
        account = cached(made, namespace, () => pullAccount(stack.name, namespace));
        spec.serviceAccountName = account.metadata.name;
        if (spec.serviceAccount !== undefined) spec.serviceAccount = account.metadata.name;
      }
      if (!account) {
        refused.push([workload, refusal(internal[0]!, name, secrets)]);
        continue;
      }
      const listed = mapsIn<LocalObjectReference>(account.imagePullSecrets);
      account.imagePullSecrets = [...new Map([...listed, ...secrets].map((secret) => [secret.name, secret])).values()];
    }
    delete spec.imagePullSecrets;
    // A Job's pods cannot change, so a Task that runs on change is named after them.
    if (partOf(workload) === 'task' && !isHook(workload))
      workload.metadata.name = workload.metadata.name?.replace(/-[\da-f]{8}$/, `-${hashOf(workload.spec, 8)}`);
  }
  return { accounts: [...made.values()], refused };
}

/** As `rights`, it need not wait for other stacks, and OpenShift adds its login meanwhile. */
function pullAccount(stack: string, namespace: string | undefined): Manifest {
  const metadata = { name: fitName(`${stack}-pull`), namespace, annotations: { [PART]: 'rights' } };
  return { apiVersion: 'v1', kind: 'ServiceAccount', metadata };
}

function refusal(image: string, account: string, secrets: readonly LocalObjectReference[]): string {
  const link = `oc secrets link ${account} ${secrets.map(({ name }) => name).join(' ')} --for=pull`;
  return (
    `its imagePullSecrets hide the login of ServiceAccount ${account}, without which ${image} cannot be pulled; ` +
    `define that account in this stage, or run "${link}" and set imagePullSecrets: null`
  );
}
