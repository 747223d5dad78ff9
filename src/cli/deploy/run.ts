import { constants } from 'node:os';
import { findNamed } from '../../assembly/assembly';
import { plural } from '../../assembly/plural';
import { readStage } from '../../assembly/read';
import { type DeployEvent, type ResultEvent, secondsSince } from '../../deploy/events';
import { connect } from '../../deploy/kubeconfig';
import { Session } from '../../deploy/session';
import { UserError, messageOf } from '../../k8s/user-error';
import { paint } from '../../assembly/color';
import type { RunOptions } from './options';
import { confirm } from './prompt';
import { Sink } from './sink';
import { TerminalView } from './terminal-view';
import { JsonView, PlainView, type View } from './views';
import { describeDropped, describeEnd, duration } from './wording';

interface Ending extends Pick<ResultEvent, 'status' | 'message'> {
  readonly exitCode: number;
}

function viewFor({ format }: RunOptions): View {
  if (format === 'json') return new JsonView(process.stdout);
  return process.stdout.isTTY && process.env.TERM !== 'dumb'
    ? new TerminalView(process.stdout)
    : new PlainView(process.stdout);
}

/** Runs `deploy` or `destroy` with its output, questions, time limit and signals, and then ends the process. */
export async function run(
  command: 'deploy' | 'destroy',
  { stageName, stacks, options }: { stageName: string; stacks: string[]; options: RunOptions },
  work: (session: Session) => Promise<void>,
): Promise<never> {
  const view = viewFor(options);
  const errors = new Sink(process.stderr, describeDropped);
  let started = performance.now();
  let session: Session | undefined;
  let ended = false;
  let end: (ending: Ending) => void;
  const ending = new Promise<Ending>((resolve) => (end = resolve));

  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    const exitCode = 128 + constants.signals[signal];
    process.on(signal, () =>
      ended ? process.exit(exitCode) : end({ status: 'interrupted', message: `${command} was stopped`, exitCode }),
    );
  }
  // The time that a question waits for its answer is not the run's.
  let timer: NodeJS.Timeout | undefined;
  const startClock = (): void => {
    const { timeout } = options;
    started = performance.now();
    if (timeout)
      timer = setTimeout(end, timeout * 1000, {
        status: 'failed',
        message: `timed out after ${duration(timeout)}`,
        exitCode: 1,
      });
  };

  const main = async (): Promise<void> => {
    startClock();
    const stage = readStage(options.dist, stageName);
    // `destroy` also takes the name of a stack that has left dist/.
    if (command === 'deploy') for (const name of stacks) findNamed(stage.stacks, name, 'stack', `stage ${stage.name}`);
    const connection = await connect(options);
    const wanted = stage.cluster.context;
    if (wanted !== undefined && wanted !== connection.context) {
      throw new UserError(
        `stage ${stage.name} belongs to context "${wanted}", not "${connection.context}"; pass --context ${wanted}`,
      );
    }
    const ask = async (question: string, details: readonly string[]): Promise<void> => {
      if (options.yes) return;
      clearTimeout(timer);
      await confirm(question, details, `context ${connection.context}, ${connection.server}`);
      startClock();
    };
    const reporter = { emit: (event: DeployEvent) => void (ended || view.emit(event)), room: () => view.room() };
    const { dryRun, takeOver, timeout } = options;
    session = new Session(connection, reporter, {
      stage,
      stacks,
      dryRun,
      takeOver,
      patient: timeout !== undefined,
      confirm: ask,
    });
    if (!ended) await work(session);
  };
  main().then(
    () => end({ status: 'succeeded', exitCode: 0 }),
    (error) =>
      end({
        status: 'failed',
        message: error instanceof UserError ? error.message : (error?.stack ?? messageOf(error)),
        exitCode: 1,
      }),
  );

  const { exitCode, status, message } = await ending;
  ended = true;
  session?.api.close();
  const running = status === 'succeeded' ? [] : (session?.running ?? []);
  const result: ResultEvent = { type: 'result', status, seconds: secondsSince(started), message, running };
  view.emit(result);
  const stop =
    status === 'interrupted'
      ? new Promise<number>((resolve) => setTimeout(resolve, 500, 0))
      : new Promise<never>(() => {});
  const unread = await Promise.race([view.sink.flush(), stop]);
  const lines = [
    ...(unread > 0 ? [`warning  the last ${plural(unread, 'line')} of output went unread`] : []),
    ...(status === 'succeeded'
      ? []
      : describeEnd(result, command, (style, text) => paint(process.stderr, style, text))),
  ];
  errors.write(lines.map((line) => `${line}\n`).join(''));
  await errors.flush(1000);
  // A pipe that nobody reads, or a credential plugin, would keep the process alive.
  process.exit(exitCode);
}
