import type { WriteStream } from 'node:tty';
import type { RunEvent } from '../../cluster/events';
import { Board } from './board';
import { PlainView } from './views';

const FRAME_MS = 100;
const WRAP_OFF = '\x1b[?7l';
const WRAP_ON = '\x1b[?7h';

/** Logs and changes scroll by as in a pipe, above a board of waves that is redrawn in place. */
export class TerminalView extends PlainView {
  readonly #board = new Board(this.wording.paint);
  #drawn: string[] = [];
  #timer?: NodeJS.Timeout;
  #guests = 0;

  constructor(readonly terminal: WriteStream) {
    super(terminal);
  }

  override emit(event: RunEvent): void {
    if (event.type === 'start' && !event.dryRun) {
      // Node writes to a terminal with blocking calls, so Ctrl-S or a slow link would halt the deploy itself.
      (this.terminal as { _handle?: { setBlocking?(blocking: boolean): void } })._handle?.setBlocking?.(false);
      this.#timer = setInterval(() => this.sink.idle && this.#guests === 0 && this.#draw(), FRAME_MS).unref();
    }
    if (this.#timer && this.#board.note(event, performance.now())) {
      if (event.type !== 'log' && event.type !== 'result') this.wording.lines(event);
      return;
    }
    if (event.type === 'result' && this.#timer) {
      clearInterval(this.#timer);
      // The report of `status` takes the board's place.
      if (event.stacks) this.#erase();
      else this.#draw(Infinity);
      this.#drawn = [];
    }
    this.#erase();
    super.emit(event);
  }

  override async aside<T>(work: () => Promise<T>): Promise<T> {
    this.#guests++;
    this.#erase();
    await this.sink.flush(1000);
    return work().finally(() => this.#guests--);
  }

  #draw(rows = Math.floor((this.terminal.rows || 24) * 0.6)): void {
    // The last column stays empty, since terminals differ in what they do on reaching it.
    const lines = ['', ...this.#board.render(performance.now(), Math.min(this.terminal.columns || 80, 100) - 1, rows)];
    if (lines.length === 1 || lines.join('\n') === this.#drawn.join('\n')) return;
    // One write, which leaves the terminal in its usual state even if we are killed straight after.
    this.sink.write(`${this.#eraser()}${WRAP_OFF}${lines.join('\n')}\n${WRAP_ON}`);
    this.#drawn = lines;
  }

  #erase(): void {
    if (this.#drawn.length > 0) this.sink.write(this.#eraser());
    this.#drawn = [];
  }

  #eraser(): string {
    return this.#drawn.length > 0 ? `\r\x1b[${this.#drawn.length}A\x1b[J` : '';
  }
}
