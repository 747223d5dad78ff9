import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { UserError, codeOf, messageOf } from '../base/errors';

/** Contents by their paths. */
export type Files = ReadonlyMap<string, string | Buffer>;

/** Whether something other than this text is at the path. */
export function holdsOther(file: string, text: string | Buffer): boolean {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  return !!stats && !(stats.isFile() && fs.readFileSync(file).equals(Buffer.from(text)));
}

/** Writes every file under another name first, so that none is ever seen in part, and then renames them in order. */
export function writeFiles(files: Files): void {
  const pending = (file: string): string => `${file}.${process.pid}.tmp`;
  try {
    for (const [file, text] of files) write(pending(file), text);
    for (const file of files.keys()) fs.renameSync(pending(file), file);
  } catch (error) {
    for (const file of [...files.keys()].map(pending).filter(fs.existsSync)) fs.rmSync(file);
    throw error;
  }
}

/** Calls `use` with a temporary folder that holds the files. */
export function withTemporaryFiles<T>(files: Files, use: (dir: string) => T): T {
  let dir: string | undefined;
  try {
    dir = fs.mkdtempSync(path.join(os.tmpdir(), 'cdk8s-stages-convert-'));
    for (const [file, text] of files) write(path.join(dir, file), text);
    return use(dir);
  } catch (error) {
    if (!codeOf(error)) throw error;
    throw new UserError(
      `the temporary folder ${os.tmpdir()} cannot be written (${messageOf(error)}); make room in it, or set TMPDIR to another`,
    );
  } finally {
    if (dir) fs.rmSync(dir, { recursive: true, force: true });
  }
}

function write(file: string, text: string | Buffer): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}
