import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError, messageOf } from './errors';

/** Whether Node takes a file for an ES module: by its extension, or else by the nearest package.json. */
export function isEsModule(file: string): boolean {
  if (/\.[cm][jt]s$/.test(file)) return file.at(-3) === 'm';
  let dir = path.resolve(file, '..');
  while (!fs.existsSync(path.join(dir, 'package.json'))) {
    if (dir === path.dirname(dir)) return false;
    dir = path.dirname(dir);
  }
  const manifest = path.join(dir, 'package.json');
  try {
    return JSON.parse(new TextDecoder().decode(fs.readFileSync(manifest))).type === 'module';
  } catch (error) {
    throw new UserError(`${manifest} cannot be read: ${messageOf(error)}`);
  }
}
