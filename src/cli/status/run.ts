import { readPreviews } from '../../assembly/previews';
import { paint } from '../../base/color';
import { UserError } from '../../base/errors';
import type { RunEvent } from '../../cluster/events';
import { readIndex } from '../../model/read-stage';
import { PreviewBranch } from '../../project/preview-branch';
import { Status } from '../../status/status';
import type { RunOptions } from '../deploy/options';
import { printable } from '../field-change';
import { runInView, viewFor } from '../progress/run';
import { PlainView, View } from '../progress/views';
import type { Paint } from '../progress/wording';
import { causeOf, notReady, tableOf } from './report';

export interface Options extends Pick<RunOptions, 'dist' | 'kubeconfig' | 'context' | 'timeout' | 'format'> {
  readonly wait?: boolean;
}

/** One of the usual views, ended by the report. Without `--wait`, JSON is the result alone: one document. */
class StatusView extends View {
  constructor(
    readonly view: View,
    readonly options: Options,
  ) {
    super(view.sink);
  }

  override aside<T>(work: () => Promise<T>): Promise<T> {
    return this.view.aside(work);
  }

  emit(event: RunEvent): void {
    const { format, wait } = this.options;
    if (format === 'text' || wait || event.type === 'result') this.view.emit(event);
    else if (event.type === 'warning') console.error(`warning  ${printable(event.message)}`);
    if (format === 'json' || event.type !== 'result' || !event.stacks) return;
    const colour: Paint = (style, text) => paint(process.stdout, style, text);
    const blocks = [tableOf(event.stacks, colour), ...notReady(event.stacks).map((stack) => causeOf(stack, colour))];
    this.sink.write(
      `${blocks.map((lines) => `\n${lines.join('\n')}\n`).join('')}${event.status === 'succeeded' ? '' : '\n'}`,
    );
  }
}

/** Runs `status`, and then ends the process. */
export function run(stage: string, stacks: string[], options: Options): Promise<never> {
  const { format, wait, timeout } = options;
  const view = new StatusView(wait || format === 'json' ? viewFor(format) : new PlainView(process.stdout), options);
  return runInView('status', { view, timeout }, async (run) => {
    const status = new Status(
      { ...options, dist: await distOf(stage, options.dist), stage, stacks, hasTimeout: timeout !== undefined },
      run.reporter,
      run.connect,
    );
    run.stop = () => {
      status.close();
      return { running: [], stacks: status.stacks.length > 0 ? status.stacks : undefined };
    };
    await status.run();
    const names = notReady(status.stacks).map(({ name }) => name);
    if (names.length > 0) throw new UserError(`not ready in stage ${stage}: ${names.join(', ')}`);
  });
}

/** A preview's dist/ is on its branch. */
async function distOf(stage: string, dist: string): Promise<string> {
  const [previews] = readPreviews(dist)
    .filter(({ name }) => stage.startsWith(`${name}-`))
    .sort((a, b) => b.name.length - a.name.length);
  return previews && !readIndex(dist).some(({ name }) => name === stage)
    ? new PreviewBranch(previews).checkOut(stage)
    : dist;
}
