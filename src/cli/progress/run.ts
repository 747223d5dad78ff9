import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { paint } from '../../base/color';
import { UserError, messageOf } from '../../base/errors';
import { plural } from '../../base/text';
import { type Reporter, type ResultEvent, type StartEvent, secondsSince } from '../../cluster/events';
import { type Connection, connect } from '../../cluster/kubeconfig';
import { withoutSecrets } from '../../k8s/secrets';
import { Sink } from './sink';
import { TerminalView } from './terminal-view';
import { JsonView, PlainView, type View } from './views';
import { describeDropped, describeEnd, duration } from './wording';

/** What a command's work gets from the run around it. */
export interface Run {
  readonly reporter: Reporter;
  readonly ended: () => boolean;
  /** The board makes way for the prompts of this connection's credential plugin. */
  connect(options: Parameters<typeof connect>[0]): Promise<Connection>;
  /** The time spent waiting for the user's answer does not count towards --timeout. */
  offTheClock(ask: () => Promise<void>): Promise<void>;
  /** Called at the end, however that comes. It stops the work, and gives what the result says of it. */
  stop?: () => Pick<ResultEvent, 'running' | 'stacks'>;
}

interface Ending extends Pick<ResultEvent, 'status' | 'message'> {
  readonly exitCode: number;
}

export function viewFor(format: 'text' | 'json'): View {
  if (format === 'json') return new JsonView(process.stdout);
  return process.stdout.isTTY && process.env.TERM !== 'dumb'
    ? new TerminalView(process.stdout)
    : new PlainView(process.stdout);
}

/** Runs a command with its output, time limit in seconds and signals, and then ends the process. */
export async function runInView(
  command: StartEvent['command'],
  { view, timeout }: { view: View; timeout?: number },
  work: (run: Run) => Promise<void>,
): Promise<never> {
  const errors = new Sink(process.stderr, describeDropped);
  let started = performance.now();
  let ended = false;
  let end: (ending: Ending) => void;
  const ending = new Promise<Ending>((resolve) => (end = resolve));
  const fail = (message: string): void => end({ status: 'failed', message: withoutSecrets(message), exitCode: 1 });

  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    const exitCode = 128 + constants.signals[signal];
    process.on(signal, () =>
      ended ? process.exit(exitCode) : end({ status: 'interrupted', message: `${command} was stopped`, exitCode }),
    );
  }
  let timer: NodeJS.Timeout | undefined;
  const startClock = (): void => {
    started = performance.now();
    if (timeout) timer = setTimeout(fail, timeout * 1000, `timed out after ${duration(timeout)}`);
  };

  const run: Run = {
    reporter: { emit: (event) => void (ended || view.emit(event)), room: () => view.room() },
    ended: () => ended,
    async connect(options) {
      const connection = await connect(options);
      return { ...connection, authenticate: () => view.aside(connection.authenticate) };
    },
    async offTheClock(ask) {
      clearTimeout(timer);
      await ask();
      startClock();
    },
  };
  startClock();
  work(run).then(
    () => end({ status: 'succeeded', exitCode: 0 }),
    (error) => fail(error instanceof UserError ? error.message : (error?.stack ?? messageOf(error))),
  );

  const { exitCode, status, message } = await ending;
  ended = true;
  const { running = [], stacks } = run.stop?.() ?? {};
  const result: ResultEvent = {
    type: 'result',
    status,
    seconds: secondsSince(started),
    message,
    running: status === 'succeeded' ? [] : running,
    stacks,
  };
  view.emit(result);
  const unread = await Promise.race([view.sink.flush(), ...(status === 'interrupted' ? [sleep(500, 0)] : [])]);
  const lines = unread > 0 ? [`warning  the last ${plural(unread, 'line')} of output went unread`] : [];
  if (status !== 'succeeded')
    lines.push(...describeEnd(result, command, (style, text) => paint(process.stderr, style, text)));
  errors.write(lines.map((line) => `${line}\n`).join(''));
  await errors.flush(1000);
  // A pipe that nobody reads, or a credential plugin, would keep the process alive.
  process.exit(exitCode);
}
