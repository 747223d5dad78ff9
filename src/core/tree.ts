import { ApiObject, Helm } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { messageOf } from '../base/errors';
import { checkCdk8sHelm } from './cdk8s-helm';
import { EnvStage } from './env-stage';
import { EXISTING } from './existing';
import type { Trace } from './origin';
import { PROBLEM, type Problem, SUPPRESSION, type Suppression } from './problems';
import { MANIFEST_SET } from './releases';
import { renameFaults } from './renames';
import { Stack } from './stack';

export const MOVE = 'cdk8s-stages.move';

/** One call of `movedFrom`. */
export interface Move {
  readonly stackId: string;
  readonly at: Trace;
}

export interface StackTree {
  readonly stack: Stack;
  /** In the order of a walk, so that each construct's objects are one run of them. */
  readonly objects: ApiObject[];
  readonly existing: Set<string>;
}

export interface StageTree {
  readonly stage: EnvStage;
  readonly stacks: StackTree[];
}

/** Where a construct's objects are among those of its stack. */
export interface Span {
  readonly tree: StackTree;
  readonly start: number;
  readonly end: number;
}

/** All that rendering needs of the constructs. */
export interface Tree {
  readonly stages: StageTree[];
  readonly spans: Map<IConstruct, Span>;
  /** The constructs that depend on others. */
  readonly dependents: Map<IConstruct, IConstruct[]>;
  readonly suppressions: { readonly source: IConstruct; readonly suppression: Suppression }[];
  readonly moves: { readonly source: IConstruct; readonly move: Move }[];
  readonly problems: Problem[];
}

/** A construct that reads some of its props only at the synth, and may then record problems and dependencies. */
interface Late {
  _settle?(): void;
}

/** Visits each construct under the root once. */
export function walk(root: IConstruct): Tree {
  const all: Tree = { stages: [], spans: new Map(), dependents: new Map(), suppressions: [], moves: [], problems: [] };
  const fail = (source: IConstruct, message: string, leavesNoGap?: boolean): void =>
    void all.problems.push({ severity: 'error', check: 'construct', source, message, leavesNoGap });
  const named = new Set<string>();
  const claim = (source: IConstruct, path: string): void => {
    if (named.has(path) && !source.node.id.includes('~')) fail(source, `${path} is defined twice; rename one of them`);
    named.add(path);
  };

  const visited: [IConstruct & Late, StackTree | undefined][] = [];
  const visit = (construct: IConstruct, stage?: StageTree, tree?: StackTree): void => {
    const { node } = construct;
    if (!stage && EnvStage._is(construct)) {
      all.stages.push((stage = { stage: construct, stacks: [] }));
      claim(construct, construct.name);
    } else if (stage && !tree && Stack._is(construct)) {
      stage.stacks.push((tree = { stack: construct, objects: [], existing: new Set() }));
      claim(construct, `${stage.stage.name}/${construct.name}`);
    }

    if (tree && construct instanceof Helm) all.problems.push(checkCdk8sHelm(construct));
    const start = tree?.objects.length ?? 0;
    if (ApiObject.isApiObject(construct)) {
      if (tree) tree.objects.push(construct as ApiObject);
      else fail(construct, 'this object is in no Stack, so it has no place in dist/; move it, or its Chart, into one');
    }
    try {
      // A chart that fails has no objects.
      for (const message of node.validate()) fail(construct, message, !(MANIFEST_SET in construct));
    } catch (error) {
      fail(construct, messageOf(error));
    }
    visited.push([construct, tree]);

    for (const child of node.children) visit(child, stage, tree);
    if (tree) all.spans.set(construct, { tree, start, end: tree.objects.length });
  };
  visit(root);

  // Only now is the last of the user's code done that may add to a construct.
  for (const [construct, tree] of visited) {
    const { node } = construct;
    try {
      construct._settle?.();
      const { dependencies } = node;
      if (dependencies.length > 0) all.dependents.set(construct, dependencies);
    } catch (error) {
      fail(construct, messageOf(error));
    }
    for (const { type, data } of node.metadata) {
      if (type === PROBLEM) all.problems.push(data);
      else if (type === EXISTING) tree?.existing.add(data);
      else if (type === MOVE) all.moves.push({ source: construct, move: data });
      else if (type === SUPPRESSION) all.suppressions.push({ source: construct, suppression: data });
    }
  }
  all.problems.push(
    ...renameFaults(all.stages.map(({ stage }) => stage)),
    ...all.stages.flatMap(({ stacks }) => renameFaults(stacks.map(({ stack }) => stack))),
  );
  return all;
}
