import { type StackAssembly, type StageAssembly, findNamed } from '../assembly/assembly';
import { readStage } from '../model/read-stage';
import { UserError } from '../base/errors';
import { Client, STALL_MS } from '../cluster/client';
import type { Reporter, StackStatus } from '../cluster/events';
import type { Connection, connect } from '../cluster/kubeconfig';
import { clusterIdOf } from '../model/cluster';
import { ObjectIndex } from '../model/object-index';
import { kindsOf } from '../model/stage-kinds';
import { runningDigest } from './digests';
import { Clone } from './git';
import { Progress } from './progress';
import { type Reading, StageReader } from './stage';
import { Workloads } from './workloads';

const POLL_MS = 1000;
/** A large stage is read less often, to about 20 requests a second. */
const POLL_MS_PER_STACK = 50;

export interface StatusOptions {
  readonly dist: string;
  readonly stage: string;
  /** None for all. */
  readonly stacks: readonly string[];
  readonly kubeconfig?: string;
  /** That of the cluster which Argo CD runs on. */
  readonly context?: string;
  /** Follows each stack until it is ready, or cannot become so without a person. */
  readonly wait?: boolean;
  /** Whether the caller limits the whole run, so that a stack may make no progress for longer than usual. */
  readonly hasTimeout?: boolean;
}

/** One run of `status`. It only reads. */
export class Status {
  readonly #clients: Client[] = [];
  readonly #latest = new Map<string, StackStatus>();

  constructor(
    readonly options: StatusOptions,
    readonly reporter: Reporter,
    readonly connectTo: typeof connect,
  ) {}

  /** What was last seen of each stack. */
  get stacks(): StackStatus[] {
    return [...this.#latest.values()];
  }

  close(): void {
    for (const { api } of this.#clients) api.close();
  }

  async run(): Promise<void> {
    const { dist, wait = false } = this.options;
    const stage = readStage(dist, this.options.stage, [], () => {});
    const named = [...new Set(this.options.stacks)].map((name) =>
      findNamed(stage.stacks, name, 'stack', `stage ${stage.name}`),
    );
    const stacks = named.length > 0 ? named : stage.stacks;
    if (stacks.length === 0)
      throw new UserError(`stage ${stage.name} has no stack; add one, and run "cdk8s-stages synth"`);
    const lacking = stage.stacks.find(({ application }) => !application);
    if (lacking) {
      const fix = 'give the App argoCd.repoUrl and synth, or without Argo CD use "cdk8s-stages deploy --dry-run"';
      throw new UserError(`${dist} has no Application for ${stage.name}/${lacking.name}; ${fix}`);
    }

    const { argoCd, connectToPods } = await this.#connect(stage);
    const workloads = new Workloads(connectToPods, kindsOf(stage), (message) => argoCd.warn(message), wait);
    const reader = new StageReader(stage, argoCd, new Clone(dist), workloads);

    const progress = new Map(stacks.map((stack) => [stack, new Progress(stack, this.reporter)]));
    this.reporter.emit({
      type: 'start',
      command: 'status',
      stage: stage.name,
      context: argoCd.api.connection.context,
      server: argoCd.api.connection.server,
      dryRun: false,
      stacks: [...progress].map(([{ name }, { waves }]) => ({ name, waves })),
    });
    await (wait ? this.#follow(reader, progress) : this.#read(reader, stacks));
  }

  /** The digest that the stage runs as one of its built images. */
  async digestOf(image: string): Promise<string> {
    const stage = readStage(this.options.dist, this.options.stage, [], () => {});
    const index = new ObjectIndex(
      stage.stacks.flatMap(({ manifests }) => manifests),
      kindsOf(stage),
    );
    const { objects } = await (await this.#connect(stage)).connectToPods();
    return runningDigest(image, index, objects);
  }

  async #connect({ name, cluster }: StageAssembly): Promise<{ argoCd: Client; connectToPods: () => Promise<Client> }> {
    const { kubeconfig, context } = this.options;
    const isRemote = clusterIdOf(cluster) !== '';
    const argoCd = this.#open(
      await this.connectTo({ kubeconfig, context: context ?? (isRemote ? undefined : cluster.context) }),
    );
    const connectToPods = async (): Promise<Client> => {
      const { connection } = argoCd.api;
      if (!isRemote || cluster.context === connection.context || clusterIdOf(connection) === clusterIdOf(cluster))
        return argoCd;
      if (!cluster.context) throw new UserError(`stage ${name} runs on another cluster; give it a cluster.context`);
      return this.#open(await this.connectTo({ kubeconfig, context: cluster.context }));
    };
    return { argoCd, connectToPods };
  }

  #open(connection: Connection): Client {
    const client = new Client(connection, this.reporter);
    this.#clients.push(client);
    return client;
  }

  async #read(reader: StageReader, stacks: readonly StackAssembly[]): Promise<Reading[]> {
    const readings = await reader.read(stacks);
    for (const { status } of readings) this.#latest.set(status.name, status);
    return readings;
  }

  async #follow(reader: StageReader, pending: Map<StackAssembly, Progress>): Promise<void> {
    const stallMs = this.options.hasTimeout ? Infinity : STALL_MS;
    for (;;) {
      const stacks = [...pending.keys()];
      const readings = await this.#read(reader, stacks);
      for (const [at, stack] of stacks.entries()) {
        const [{ status, patienceMs = stallMs }, progress] = [readings[at]!, pending.get(stack)!];
        const isFinal = status.state === 'ready' || patienceMs === 0;
        await reader.workloads.finishLogs(stack.name, isFinal ? [] : status.objects.map(({ object }) => object));
        progress.note(status, isFinal);
        if (!isFinal && progress.idleMs < patienceMs) continue;
        if (!isFinal && patienceMs === STALL_MS)
          reader.argoCd.warn(`${stack.name}: no progress for ten minutes; --timeout sets another limit`);
        progress.end(status);
        pending.delete(stack);
      }
      if (pending.size === 0) return;
      await reader.argoCd.api.pause(Math.max(POLL_MS, pending.size * POLL_MS_PER_STACK));
    }
  }
}
