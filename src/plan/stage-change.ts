import { typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { ObjectIndex } from '../model/object-index';
import { Policies } from '../model/reach';
import { leadsTo } from '../model/stack-order';
import type { Outcome } from './effects';
import type { Leaving } from './outages';
import type { Placed } from './renames';
import type { Pair, StackState } from './states';

/** What a commit does to one stack. */
export interface StackChange extends Pair<StackState> {
  readonly outcomes: readonly Outcome[];
  readonly leaving: readonly Leaving[];
}

/** The stacks of one stage that a commit changes. */
export class StageChange {
  readonly before: ObjectIndex;
  readonly after: ObjectIndex;
  readonly outcomes = new Map<Manifest, { change: StackChange; outcome: Outcome }>();
  readonly pruned = new Map<Manifest, StackChange>();
  #policies?: Pair<Policies>;
  readonly #earlier: Map<string, readonly string[]>;

  constructor(changes: readonly StackChange[]) {
    const indexOf = (side: keyof Pair<unknown>): ObjectIndex => {
      const manifests = changes.flatMap((change) => change[side].manifests);
      return new ObjectIndex(manifests, changes[0]![side].stage.kinds);
    };
    [this.before, this.after] = [indexOf('before'), indexOf('after')];
    for (const change of changes) {
      for (const outcome of change.outcomes) this.outcomes.set(outcome.manifest, { change, outcome });
      for (const { manifest, action } of change.leaving) if (action === 'prune') this.pruned.set(manifest, change);
    }
    this.#earlier = new Map(changes[0]!.after.stage.entry?.stacks.map(({ name, dependsOn }) => [name, dependsOn]));
  }

  get policies(): Pair<Policies> {
    return (this.#policies ??= { before: new Policies(this.before), after: new Policies(this.after) });
  }

  /** What serves a route's host after the commit, whatever its kind and its name. */
  heirOf(route: Manifest): Placed | undefined {
    const hosts = this.hostsOf(route);
    const manifest =
      hosts.length === 0
        ? undefined
        : this.after.having('addresses').find((other) => this.hostsOf(other).some((host) => hosts.includes(host)));
    return manifest && { manifest, stack: this.outcomes.get(manifest)!.change.after };
  }

  hostsOf(manifest: Manifest): string[] {
    return (this.after.kindOf(manifest).addresses?.(manifest) ?? []).map(({ host, path }) => `${host}${path ?? '/'}`);
  }

  isNew(manifest: Manifest): boolean {
    return this.outcomes.get(manifest)?.outcome.result === 'created';
  }

  stays(old: Manifest): boolean {
    return this.after.find(typeOf(old), old.metadata.namespace, old.metadata.name) !== undefined;
  }

  follows(stack: StackChange, other: StackChange): boolean {
    return stack !== other && leadsTo(this.#earlier, stack.after.name, other.after.name);
  }
}
