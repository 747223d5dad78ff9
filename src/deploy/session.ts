import { firstIdOf, type StageAssembly } from '../assembly/assembly';
import { Client } from '../cluster/client';
import type { Reporter } from '../cluster/events';
import type { Connection } from '../cluster/kubeconfig';
import { StageModel } from '../model/stage-model';
import { swapId } from './inventory';
import type { Repository } from './repository';

export interface SessionOptions {
  /** The whole stage, also where only some of its stacks are named. */
  readonly stage: StageAssembly;
  /** The first ids of all the stages of dist/. */
  readonly stageNames: readonly string[];
  /** The stage's folders of generated manifests that dist/index.json does not list. */
  readonly unlistedStacks: readonly string[];
  readonly repository: Repository;
  /** The stacks that the user named; none for all. */
  readonly stacks: readonly string[];
  readonly dryRun?: boolean;
  /** Acts on objects that Argo CD, Helm, a controller or another repository manages. */
  readonly takeOver?: boolean;
  /** Whether the caller limits the whole run, so that an object may make no progress for longer than usual. */
  readonly hasTimeout?: boolean;
  /** Asks the user, and throws unless the answer is yes. */
  confirm(question: string, details: readonly string[]): Promise<void>;
}

/** One run of `deploy` or `destroy`. */
export class Session extends Client {
  readonly model: StageModel;

  constructor(
    connection: Connection,
    reporter: Reporter,
    readonly options: SessionOptions,
  ) {
    super(connection, reporter);
    this.model = new StageModel(options.stage);
  }

  /** The name by which live objects know a stack of this stage. */
  ownerName(stack: string): string {
    return `${firstIdOf(this.options.stage)}/${swapId(this.options.stage, stack)}`;
  }
}
