import { isSyncSupport } from '../assembly/annotations';
import { firstIdOf } from '../assembly/assembly';
import { addTo, addToSet, compareText } from '../base/data';
import { nameOf, titleOf } from '../k8s/manifest';
import { isSkipped } from '../model/hooks';
import { ObjectIndex, isRequired } from '../model/object-index';
import { leadsTo } from '../model/stack-order';
import { Drafter, type StackDraft } from './draft';
import type { StackGraph } from './plumbing';
import { Stack } from './stack';

/** Has each stack wait for the stacks whose objects it needs, or its pods could start with their old values. */
export function linkReaders(drafts: readonly StackDraft[], graph: StackGraph, drafter: Drafter): void {
  if (drafts.length < 2) return;
  const owners = new Map(
    drafts.flatMap(({ stack, manifests }) => manifests.map((manifest) => [manifest, stack] as const)),
  );
  const index = new ObjectIndex([...owners.keys()], drafts[0]!.kinds);
  const creators = new Map<string | undefined, Stack[]>();
  for (const { stack } of drafts) addTo(creators, stack.namespace, stack);
  for (const namespace of index.ofType('Namespace')) addTo(creators, nameOf(namespace), owners.get(namespace)!);
  const byName = (a: Stack, b: Stack): number => compareText(firstIdOf(a), firstIdOf(b));

  /** Returns the provider that it cannot wait for, since that waits for this stack. */
  const link = (stack: Stack, providers: readonly Stack[]): Stack | undefined => {
    if (providers.length === 0 || providers.some((provider) => leadsTo(graph, stack, provider))) return undefined;
    const [first] = providers.toSorted(byName) as [Stack];
    if (leadsTo(graph, first, stack)) return first;
    addToSet(graph, stack, first);
    return undefined;
  };
  const users = drafts
    .toSorted((a, b) => byName(a.stack, b.stack))
    .flatMap(({ stack, manifests }) =>
      manifests.flatMap((manifest) => (isSyncSupport(manifest) || isSkipped(manifest) ? [] : { stack, manifest })),
    );
  for (const { stack, manifest } of users.filter((user) => !index.kindOf(user.manifest).goesLast)) {
    // A need with no `use` is a custom resource's, whose operator tries again until the object is there.
    for (const need of index.needsOf(manifest).filter((other) => other.use && isRequired(other))) {
      // An account named "default" is there before any stack writes it.
      if (need.kind === 'ServiceAccount' && need.name === 'default') continue;
      const later = link(
        stack,
        index.providersOf(need).map((provider) => owners.get(provider)!),
      );
      if (!later) continue;
      const fault = `${titleOf(manifest)} needs ${need.kind} ${need.name} of stack ${later.name}, which in turn waits for this stack`;
      const message = `${fault}; move the ${need.kind} here, or to a stack of its own`;
      drafter.problems.push({ severity: 'error', check: 'cycle', source: drafter.sources.get(manifest)!, message });
    }
  }
  // A stack creates its namespace before it waits, so a cycle here does no harm.
  for (const { stack, manifest } of users) {
    const { namespace = stack.namespace } = manifest.metadata;
    if (namespace !== stack.namespace) link(stack, creators.get(namespace) ?? []);
  }
}
