import { createInterface } from 'node:readline';
import { UserError } from '../../base/errors';
import { printable } from '../field-change';

/** Asks on the terminal, and throws unless the answer is yes. `details` are the objects that would be deleted. */
export async function confirm(question: string, details: readonly string[], where: string): Promise<void> {
  const list = details.map((detail) => `- ${detail}`);
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    const advice = 'There is no terminal to ask on, so nothing was changed; pass --yes to agree.';
    throw new UserError([`${question} (${where})?`, ...list, advice].join('\n'));
  }
  process.stderr.write([...list, `On ${where}:`].map((line) => `${printable(line)}\n`).join(''));
  process.stderr.write(`${question}? [y/N] `);
  // The terminal does the editing, and so Ctrl-C stays a signal.
  const reader = createInterface({ input: process.stdin, terminal: false });
  const answer = await new Promise<string>((resolve) => reader.once('line', resolve).once('close', () => resolve('')));
  reader.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new UserError('you did not agree, so nothing was changed');
}
