import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';

export const ROOT = path.join(__dirname, '../..');
export const MODULES = path.join(process.env.TEST_SCRATCH, 'shared/node_modules');
/** The compiled `cdk8s-stages` command, for `node`. */
export const CLI = path.join(MODULES, 'cdk8s-stages/lib/src/cli/main.js');

/** An empty folder that is removed when the run ends. */
export const scratch = () => fs.mkdtempSync(path.join(process.env.TEST_SCRATCH, 't-'));

/** Every file under a folder, as text, by its path with forward slashes. */
export function filesIn(dir) {
  const names = fs.existsSync(dir) ? fs.readdirSync(dir, { recursive: true, encoding: 'utf8' }).sort() : [];
  return Object.fromEntries(
    names
      .filter((name) => fs.statSync(path.join(dir, name)).isFile())
      .map((name) => [name.replaceAll(path.sep, '/'), fs.readFileSync(path.join(dir, name), 'utf8')]),
  );
}

/** A user's repository with the built package installed. Its app is `main.js` unless `cdk8s.yaml` is given. */
export class Project {
  readonly dir = scratch();

  constructor(files = {}) {
    fs.symlinkSync(MODULES, this.path('node_modules'), 'junction');
    this.write({
      'cdk8s.yaml': 'language: typescript\napp: node main.js\noutput: .cdk8s.out\n',
      '.gitignore': 'node_modules\n.cdk8s.out\n',
      ...files,
    });
  }

  path(...parts) {
    return path.join(this.dir, ...parts);
  }

  read(file) {
    return fs.readFileSync(this.path(file), 'utf8');
  }

  write(files: Record<string, string | Buffer>) {
    for (const [file, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(this.path(file)), { recursive: true });
      fs.writeFileSync(this.path(file), content);
    }
  }

  run(command, args, env = {}) {
    const options = { cwd: this.dir, env: { ...process.env, ...env }, maxBuffer: 1 << 28 };
    const { status, stdout, stderr } = spawnSync(command, args, { ...options, encoding: 'utf8' });
    return { status, stdout, stderr };
  }

  cli(...args) {
    return this.run(process.execPath, [CLI, ...args]);
  }

  git(...args) {
    const settings = [
      'user.name=test',
      'user.email=test@example.com',
      'init.defaultBranch=main',
      'commit.gpgsign=false',
    ];
    return execFileSync('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], {
      cwd: this.dir,
      encoding: 'utf8',
    }).trim();
  }

  /** Commits everything, making the repository first if need be, and returns the commit. */
  commit(message = 'change') {
    if (!fs.existsSync(this.path('.git'))) this.git('init', '-q');
    this.git('add', '-A');
    this.git('commit', '-q', '--allow-empty', '-m', message);
    return this.git('rev-parse', 'HEAD');
  }
}

/** Commits a project, and gives it a bare repository as its origin, with main pushed. */
export function withOrigin(project: Project, origin = new Project()) {
  origin.git('init', '-q', '--bare');
  project.commit();
  project.git('remote', 'add', 'origin', origin.dir);
  project.git('push', '-q', 'origin', 'main');
  return origin;
}
