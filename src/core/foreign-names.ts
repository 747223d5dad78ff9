import { ApiObject } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { compareText, hashOf, mapsIn } from '../base/data';
import { fitName, slugOf } from '../k8s/names';
import type { Manifest, Subject } from '../k8s/types';

// cdk8s-plus puts hashes of construct paths in the ids of its roles, bindings and network policies.
const ADDRESSES = /(?:c8[0-9a-f]{40})+$/;
// The id that a ClusterRole's `bindInNamespace` gives holds only the namespace.
const NAMESPACE_OR_ADDRESSES = new RegExp(`(?<=^RoleBinding)-.*|${ADDRESSES.source}`);
const PROVISIONAL = /^(.*)-by-path-[0-9a-f]{8}$/;

/** The name of an object that is not ours and has none: its id, or its owner's where the id only says what it is. */
export function foreignName(object: ApiObject, stack: IConstruct): string {
  const nameFor = (construct: IConstruct): string => {
    const { id, scope } = construct.node;
    const owner = scope === stack ? undefined : scope;
    if (owner && ['Resource', 'Default', object.kind, kindOf(construct)].includes(id)) return nameFor(owner);
    const unsettled = owner && kindOf(owner) === 'ClusterRole' ? NAMESPACE_OR_ADDRESSES : ADDRESSES;
    if (!owner || !unsettled.test(id)) return /[A-Z]/.test(id) ? slugOf(id) : id;
    const stem = `${nameFor(owner).replace(PROVISIONAL, '$1')}-${slugOf(id.replace(unsettled, ''))}`;
    return `${stem}-by-path-${hashOf(construct.node.path, 8)}`;
  };
  return nameFor(object);
}

function kindOf({ node }: IConstruct): string | undefined {
  const object = node.tryFindChild('Resource');
  return object && ApiObject.isApiObject(object) ? object.kind : undefined;
}

/** Replaces the names that still follow construct paths with names from what the finished objects say. */
export function settleForeignNames(manifests: readonly Manifest[]): void {
  const provisional = manifests.filter(({ metadata }) => metadata.name?.includes('-by-path-'));
  const isBinding = (manifest: Manifest): boolean => manifest.kind.endsWith('RoleBinding');
  const subjectsOf = (binding: Manifest): string =>
    mapsIn<Subject>(binding.subjects)
      .map(({ kind, name, namespace = binding.metadata.namespace }) => {
        const own = kind === 'ServiceAccount' && namespace === binding.metadata.namespace;
        return slugOf(own ? name : `${kind === 'ServiceAccount' ? namespace : kind} ${name}`);
      })
      .sort(compareText)
      .join('-');

  const bindings = new Map(provisional.filter(isBinding).map((binding) => [binding.roleRef?.name, binding]));
  for (const manifest of provisional.filter((other) => !isBinding(other))) {
    const { metadata, ...content } = manifest;
    const stem = PROVISIONAL.exec(metadata.name!)?.[1];
    if (stem === undefined) continue;
    const binding = bindings.get(metadata.name);
    metadata.name = fitName(`${stem}-${hashOf([content, binding && subjectsOf(binding)], 8)}`);
    if (binding) binding.roleRef.name = metadata.name;
  }
  for (const binding of provisional.filter((other) => isBinding(other) && PROVISIONAL.test(other.metadata.name!))) {
    binding.metadata.name = fitName(`${slugOf(String(binding.roleRef?.name))}-${subjectsOf(binding)}`);
  }
}
