import * as fs from 'node:fs';
import * as path from 'node:path';

/** The way to the project's folder, if the current one lies below it. */
export function projectAbove(): string | undefined {
  for (let folder = process.cwd(); ; folder = path.dirname(folder)) {
    if (fs.existsSync(path.join(folder, 'cdk8s.yaml'))) return path.relative('.', folder) || undefined;
    if (path.dirname(folder) === folder) return undefined;
  }
}
