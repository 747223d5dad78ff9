import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { UserError } from '../base/errors';
import { withoutCredentials } from '../hooks/credentials';

export interface PackageJson {
  readonly name: string;
  readonly version: string;
  readonly dependencies?: Record<string, string>;
  readonly devDependencies?: Record<string, string>;
  readonly [field: string]: unknown;
}

/** How a new project can depend on this very package. */
export interface Dependency {
  readonly spec: string;
  /** The file that `spec` names, where the project has to hold the package itself. */
  readonly archive?: { readonly file: string; readonly bytes: Buffer };
}

// This file runs as lib/src/project/own-package.js.
const ROOT = path.join(__dirname, '../../..');

export function ownPackage(): PackageJson {
  return JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
}

export function specIn(project: Partial<PackageJson>, name: string): string | undefined {
  return project.dependencies?.[name] ?? project.devDependencies?.[name];
}

/** The URL that this package was installed from. If it came from a file or a folder, which CI could not reach, a copy. */
export function dependencyOnSelf(): Dependency {
  const own = ownPackage();
  const installer = path.join(ROOT, '../../package.json');
  const installed = path.basename(path.dirname(ROOT)) === 'node_modules' && fs.existsSync(installer);
  const spec = installed ? specIn(JSON.parse(fs.readFileSync(installer, 'utf8')), own.name) : undefined;
  // Credentials in the URL would be committed.
  if (spec && !/^(?:file:|[./\\]|~\/|[a-z]:[\\/])/i.test(spec)) return { spec: withoutCredentials(spec) };
  const file = `vendor/${own.name}-${own.version}.tgz`;
  return { spec: `file:${file}`, archive: { file, bytes: pack(own) } };
}

function pack({ scripts: _, ...own }: PackageJson): Buffer {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'cdk8s-stages-'));
  try {
    // Without its scripts, npm does not try to build what is built already.
    fs.writeFileSync(path.join(scratch, 'package.json'), JSON.stringify(own, undefined, 2));
    for (const name of [...(own.files as string[]), 'README.md', 'LICENSE']) {
      if (fs.existsSync(path.join(ROOT, name)))
        fs.cpSync(path.join(ROOT, name), path.join(scratch, name), { recursive: true });
    }
    const { status, stderr } = spawnSync('npm pack --silent', { cwd: scratch, shell: true, encoding: 'utf8' });
    if (status !== 0)
      throw new UserError(`"npm pack" failed, and the project needs a copy of this package: ${stderr.trim()}`);
    return fs.readFileSync(path.join(scratch, `${own.name}-${own.version}.tgz`));
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
