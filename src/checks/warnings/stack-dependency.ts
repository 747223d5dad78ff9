import type { BuiltInCheck, CheckedStack } from '../check';
import { StageIndex } from './stage-index';

/** A pod needs an object of another stack, and nothing makes that stack sync first. */
export const stackDependency: BuiltInCheck = {
  id: 'stack-dependency',
  severity: 'warning',
  stage({ stage, report }) {
    const index = StageIndex.of(stage);
    const byName = new Map(stage.stacks.map((stack) => [stack.name, stack]));
    const judged = new Set<string>();
    for (const { manifest, stack, references } of index.workloads) {
      for (const { kind, name } of references) {
        const owner = index.locate(kind, manifest.metadata.namespace, name)?.stack;
        // An account named "default" is there before any stack writes it.
        if (!owner || owner === stack || (kind === 'ServiceAccount' && name === 'default')) continue;
        const pair = `${stack.name}/${owner.name}`;
        if (judged.has(pair)) continue;
        judged.add(pair);
        if (follows(stack, owner.name, byName)) continue;
        report(
          manifest,
          `needs ${kind} ${name} of stack ${owner.name}, which Argo CD may sync later; ` +
            `add that stack to this one's dependsOn, or move the ${kind} here`,
        );
      }
    }
  },
};

/** For each stack asked about, whether others lead to it: each edge is walked once for it. */
const verdicts = new WeakMap<CheckedStack, Map<CheckedStack, boolean>>();

function follows(stack: CheckedStack, earlier: string, byName: ReadonlyMap<string, CheckedStack>): boolean {
  const target = byName.get(earlier)!;
  const known = verdicts.get(target) ?? new Map<CheckedStack, boolean>();
  verdicts.set(target, known);
  // A Set visits what is added to it during the loop.
  const reached = new Set([stack]);
  for (const current of reached) {
    if (known.get(current) === false) continue;
    if (known.get(current) || current.dependsOn.includes(earlier)) {
      known.set(stack, true);
      return true;
    }
    for (const name of current.dependsOn) reached.add(byName.get(name) ?? stack);
  }
  for (const current of reached) known.set(current, false);
  return false;
}
