import * as fs from 'node:fs';
import * as path from 'node:path';
import { load } from 'js-yaml';
import { UserError, codeOf, messageOf } from '../base/errors';
import { decodeText } from '../k8s/read/text';

/** The `app` of a folder's cdk8s.yaml. Undefined if there is no such file, and empty if it names no app. */
export function readAppCommand(dir: string): string | undefined {
  const file = path.join(dir, 'cdk8s.yaml');
  try {
    const config = load(decodeText(fs.readFileSync(file))) as { app?: unknown } | undefined;
    return typeof config?.app === 'string' && config.app.trim() ? config.app : '';
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw new UserError(`${file} cannot be read: ${messageOf(error).split('\n')[0]}`);
  }
}

/** The command that runs the app of the current folder. */
export function appCommand(): string {
  const command = readAppCommand('.');
  if (command === undefined) {
    throw new UserError(
      `there is no cdk8s.yaml here; go to your project's folder, or start one with "cdk8s-stages init"`,
    );
  }
  if (!command) {
    throw new UserError('cdk8s.yaml has no app; add a line like "app: node -r cdk8s-stages/register src/main.ts"');
  }
  return command;
}
