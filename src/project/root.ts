import * as fs from 'node:fs';
import * as path from 'node:path';

/** A line to follow an error, if the current folder lies below the project's. */
export function wrongFolderHint(): string | undefined {
  const above = projectAbove();
  return above && `       This is a subfolder of the project; run "cd ${above}" first.`;
}

function projectAbove(): string | undefined {
  for (let folder = process.cwd(); ; folder = path.dirname(folder)) {
    if (fs.existsSync(path.join(folder, 'cdk8s.yaml'))) return path.relative('.', folder) || undefined;
    if (path.dirname(folder) === folder) return undefined;
  }
}
