import { isPlumbing } from '../../assembly/annotations';
import { addTo } from '../../base/data';
import { nameOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { isRequired } from '../../model/object-index';
import type { ModelStack } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';

/** An object needs an object of another stack, and nothing makes that stack sync first. */
export const stackDependency: BuiltInCheck = {
  id: 'stack-dependency',
  severity: 'warning',
  stage({ model, stage, report }) {
    const byName = new Map(stage.stacks.map((stack) => [stack.name, stack]));
    const creators = new Map<string | undefined, ModelStack[]>();
    for (const stack of stage.stacks) addTo(creators, stack.namespace, stack);
    for (const namespace of model.ofType('Namespace')) addTo(creators, nameOf(namespace), model.stackOf(namespace));

    for (const stack of stage.stacks) {
      const seen = new Set<ModelStack>();
      const vet = (user: Manifest, kind: string, name: string, owners: readonly ModelStack[]): void => {
        const [owner] = owners;
        if (!owner || owners.includes(stack) || seen.has(owner)) return;
        seen.add(owner);
        if (owners.some((other) => syncsAfter(stack, other, byName))) return;
        const fix = `add that stack to this one's dependsOn, or move ${kind === 'Namespace' ? 'this there' : `the ${kind} here`}`;
        report(user, `needs ${kind} ${name} of stack ${owner.name}, which Argo CD may sync later; ${fix}`);
      };
      for (const manifest of stack.manifests.filter((other) => !isPlumbing(other))) {
        const { namespace = stack.namespace } = manifest.metadata;
        if (namespace !== stack.namespace) vet(manifest, 'Namespace', namespace, creators.get(namespace) ?? []);
        if (model.kindOf(manifest).goesLast) continue;
        // A need with no `use` is a custom resource's, whose operator tries again until the object is there.
        for (const need of model.needsOf(manifest).filter((other) => other.use && isRequired(other))) {
          // An account named "default" is there before any stack writes it.
          if (need.kind === 'ServiceAccount' && need.name === 'default') continue;
          const owners = model.providersOf(need).map((provider) => model.stackOf(provider));
          vet(manifest, need.kind, need.name, owners);
        }
      }
    }
  },
};

function syncsAfter(stack: ModelStack, earlier: ModelStack, byName: ReadonlyMap<string, ModelStack>): boolean {
  // A Set visits what is added to it during the loop.
  const reached = new Set([stack]);
  for (const { dependsOn } of reached) {
    if (dependsOn.includes(earlier.name)) return true;
    for (const name of dependsOn) reached.add(byName.get(name) ?? stack);
  }
  return false;
}
