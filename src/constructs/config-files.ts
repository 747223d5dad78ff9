import * as fs from 'node:fs';
import * as path from 'node:path';
import type { Construct } from 'constructs';
import { UserError } from '../base/errors';
import { problem } from '../core/problems';
import { readAtMost, statOf, textOf, withFileErrors } from '../k8s/read/file';
import { parseEnvFile } from './env-file';
import { shown } from './hook';

// Well above the cluster's 1 MiB, since a patch may shrink the data. A check holds the final object to the exact limit.
const MAX_BYTES = 16 * 2 ** 20;

/** Reads the files of one Config, and records a problem for each that it cannot. */
export class ConfigFiles {
  #room = MAX_BYTES;

  constructor(private readonly config: Construct) {}

  list(files: readonly string[] | Readonly<Record<string, string>> | null | undefined): [key: string, file: string][] {
    if (files && typeof files !== 'object') {
      problem(this.config, `files is ${shown(files)}; put it in [ ]`);
      return [];
    }
    if (!Array.isArray(files)) return Object.entries(files ?? {});
    return files.flatMap((file: string) => this.#attempt(() => entriesAt(file)) ?? []);
  }

  read(file: string): Buffer | undefined {
    return this.#attempt(() => {
      const stats = statOf(file);
      if (!stats) throw new UserError(`${file} is not there; give its path from the project's folder`);
      if (stats.isDirectory())
        throw new UserError(`${file} is a folder, and a ConfigMap has none; name the files in it`);
      const bytes = readAtMost(file, this.#room);
      if (!bytes) {
        throw new UserError(
          `${file} does not fit, since a ConfigMap holds at most 1 MiB; put it in an image or on a volume`,
        );
      }
      this.#room -= bytes.length;
      return bytes;
    });
  }

  readEnv(file: string): Map<string, string> | undefined {
    const bytes = this.read(file);
    const parsed = bytes && this.#attempt(() => parseEnvFile(textOf(bytes, file)));
    for (const fault of parsed?.faults ?? []) problem(this.config, `${file}:${fault}`);
    return parsed?.values;
  }

  #attempt<T>(action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      problem(this.config, error.message);
      return undefined;
    }
  }
}

function entriesAt(file: string): [key: string, file: string][] {
  if (typeof file !== 'string') throw new UserError(`files holds ${String(file)}; give a path as text`);
  if (!statOf(file)?.isDirectory()) return [[path.basename(file), file]];
  // Editors and file managers leave hidden files, which would make dist/ differ between machines.
  return withFileErrors(file, () => fs.readdirSync(file))
    .filter((name) => !name.startsWith('.') && name !== 'Thumbs.db')
    .map((name) => [name, path.join(file, name)]);
}
