// `movedFrom` on a construct. Nothing orders two Applications, so the old one could prune what the new one is to adopt.
import type { IConstruct } from 'constructs';
import { MOVED_TO } from '../assembly/annotations';
import { firstIdOf } from '../assembly/assembly';
import { cached } from '../base/data';
import { nearest } from '../base/text';
import { annotate, idOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { HOOK, isOrdinary } from '../model/hooks';
import type { Drafter, StackDraft } from './draft';
import { trace } from './origin';
import { refuse } from './refusal';
import type { Stack } from './stack';
import { MOVE, type Move, type Tree } from './tree';
import { copy } from './values';

/**
 * Says that a construct was in another stack of its stage, and in the same namespace. Its live objects then stay as
 * they are, whichever stack syncs first. `plan` says when the call can go.
 * @param stackId The id of the stack that it was in.
 */
export function movedFrom(construct: IConstruct, stackId: string): void {
  if (!construct?.node) refuse("movedFrom takes a construct and a stack's id, as in movedFrom(web, 'shop')");
  construct.node.addMetadata(MOVE, { stackId, at: trace() } satisfies Move);
}

/** What a stack keeps of the objects that have left it. */
export interface Handover {
  /** By `idOf` id. */
  readonly stubs: Map<string, Manifest>;
  readonly heirs: Set<string>;
}

/** The stubs that each stack needs. Argo CD neither applies nor prunes an object whose manifest is a `Skip` hook. */
export function handoversIn(
  tree: Tree,
  drafts: ReadonlyMap<Stack, StackDraft>,
  drafter: Drafter,
): Map<Stack, Handover> {
  const handovers = new Map<Stack, Handover>();
  for (const { source, move } of tree.moves) {
    const fail = (message: string, check = 'props'): void =>
      void drafter.problems.push({ severity: 'error', check, source, message, at: move.at });
    const span = tree.spans.get(source);
    if (!span) {
      fail('movedFrom() takes a construct that is in a stack; to rename a stage, give it the prop movedFrom');
      continue;
    }
    const { stack } = span.tree;
    const others = [...drafts.keys()].filter((other) => other.stage === stack.stage && other !== stack);
    const old = others.find(({ name, movedFrom }) => [name, movedFrom].includes(move.stackId));
    if (!old) {
      fail(noSuchStack(move.stackId, stack, others));
      continue;
    }
    const draft = drafts.get(stack)!;
    const own = draft.drafts.slice(span.start, span.end).filter((manifest) => manifest !== undefined);
    const makers = new Set(own.map((manifest) => drafter.sources.get(manifest)));
    // With what the synth has added for them: copies, policies and roles.
    const objects = draft.manifests.filter((other) => makers.has(drafter.sources.get(other)) && isOrdinary(other));
    if (old.namespace !== stack.namespace && objects.some(({ metadata }) => metadata.namespace === stack.namespace)) {
      const fact = `stack ${old.name} is in the namespace ${old.namespace}, and this is in ${stack.namespace}`;
      const fix = `give it, or stack ${stack.name}, namespace: '${old.namespace}'`;
      fail(`${fact}, where it would be a new object; ${fix}`, 'moved-from');
    }
    const { stubs, heirs } = cached(handovers, old, () => ({ stubs: new Map(), heirs: new Set<string>() }));
    heirs.add(stack.name);
    for (const manifest of objects) {
      // A whole copy, since a server-side diff sends it to the API server, which refuses a Deployment with no spec.
      const stub = copy(manifest);
      annotate(stub, HOOK, 'Skip');
      annotate(stub, MOVED_TO, firstIdOf(stack));
      stubs.set(idOf(stub), stub);
      drafter.sources.set(stub, drafter.sources.get(manifest)!);
    }
  }
  return handovers;
}

function noSuchStack(id: unknown, own: Stack, others: readonly Stack[]): string {
  if (typeof id !== 'string') return "movedFrom() takes a stack's id as text, as in movedFrom(web, 'shop')";
  if (id === own.name || id === own.movedFrom)
    return `movedFrom() names "${id}", which it is in; name the stack that it was in`;
  const near = nearest(
    id,
    others.map(({ name }) => name),
  );
  const fix = near
    ? `did you mean "${near}"?`
    : `keep that stack, even empty, until ${own.name} has synced, and then remove it together with this call`;
  return `movedFrom() names "${id}", but stage ${own.stage.name} has no such stack; ${fix}`;
}
