import type { StackAssembly } from '../assembly/assembly';
import type { KubeObject } from '../k8s/kube-object';
import { typeOf } from '../k8s/manifest';
import type { Session } from './session';

/**
 * Gives each manifest the namespace that the cluster will: none for a cluster-scoped kind, and the stack's where a
 * namespaced one names none. Synth can only guess the scope of a custom kind.
 */
export async function correctNamespaces({ objects, model }: Session, stacks: readonly StackAssembly[]): Promise<void> {
  const correct = async (manifest: KubeObject, stack: StackAssembly): Promise<void> => {
    const crd = model.kinds.crdOf(typeOf(manifest));
    const namespaced = (await objects.served(manifest))?.namespaced ?? (crd && crd.spec.scope !== 'Cluster');
    if (namespaced) manifest.metadata.namespace ||= stack.namespace;
    else if (namespaced === false) delete manifest.metadata.namespace;
  };
  await Promise.all(stacks.flatMap((stack) => stack.manifests.map((manifest) => correct(manifest, stack))));
}
