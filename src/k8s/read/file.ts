import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError, codeOf, messageOf } from '../../base/errors';
import { decodeText } from './text';

/** A file's bytes, or undefined if it has more than `limit`. It reads in pieces, since a pipe has no size to ask for. */
export function readAtMost(file: string, limit: number): Buffer | undefined {
  return withFileErrors(file, () => {
    // Without O_NONBLOCK, opening a named pipe that has no writer never returns.
    const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    try {
      const pieces: Buffer[] = [];
      const buffer = Buffer.allocUnsafe(1 << 16);
      for (let total = 0, count; (count = readPiece(descriptor, buffer)) > 0;) {
        if ((total += count) > limit) return undefined;
        pieces.push(Buffer.from(buffer.subarray(0, count)));
      }
      if (pieces.length === 0 && fs.fstatSync(descriptor).isFIFO()) {
        throw new UserError(`${file} is a pipe, and nothing was written to it; give a file`);
      }
      return Buffer.concat(pieces);
    } finally {
      fs.closeSync(descriptor);
    }
  });
}

/** Waits while a pipe's writer has nothing to give yet. */
function readPiece(descriptor: number, buffer: Buffer): number {
  for (;;) {
    try {
      return fs.readSync(descriptor, buffer);
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/** What is at a path, with links followed; undefined if nothing is. */
export function statOf(file: string): fs.Stats | undefined {
  return withFileErrors(file, () => fs.statSync(file, { throwIfNoEntry: false }));
}

/** The text of a file's bytes. The error names the file. */
export function textOf(bytes: Buffer, file: string): string {
  try {
    return decodeText(bytes);
  } catch (error) {
    throw new UserError(`${file} ${messageOf(error)}`);
  }
}

/** Turns a failure of the file system into an error that names the file and the fix. */
export function withFileErrors<T>(file: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof UserError) throw error;
    const causes: Record<string, string> = {
      ENOENT: `does not exist (looked for ${path.resolve(String(file))})`,
      ELOOP: 'is a symbolic link that leads back to itself; remove it, or point it at a file',
      EACCES: 'cannot be read: permission denied; give this user access to it and to its folder',
    };
    throw new UserError(`${file} ${causes[codeOf(error) ?? ''] ?? `cannot be read: ${messageOf(error)}`}`);
  }
}
