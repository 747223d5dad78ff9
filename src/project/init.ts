import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { withoutCredentials } from '../hooks/credentials';
import { slugOf } from '../k8s/names';
import { UserError, messageOf } from '../k8s/user-error';
import { type PackageJson, dependencyOnSelf, ownPackage, specIn } from './own-package';

export interface InitResult {
  readonly written: string[];
  /** What is left for the user to do. */
  readonly notes: string[];
}

const TEMPLATE = path.join(__dirname, 'template');
const PLACEHOLDER_URL = 'https://git.example.com/team/infrastructure.git';
// A repository often has these before it has a project.
const MAY_EXIST = new Set(['README.md', '.gitignore', '.gitattributes']);
const PEERS = ['cdk8s', 'cdk8s-plus-27', 'constructs'];
const TOOLS = ['@types/node', 'cdk8s-cli', 'jest', 'ts-jest', 'ts-node', 'typescript', 'typescript-native'];

/** Writes a new project into a folder. If a file that it needs is there already, it writes nothing. */
export function init(dir: string, repoUrl: string | undefined): InitResult {
  if (fs.existsSync(dir) && !fs.statSync(dir).isDirectory()) throw new UserError(`${dir} is a file; name a folder`);
  const git = gitPlace(dir);
  const given = repoUrl ?? git?.origin;
  const url = given && withoutCredentials(given);
  const notes = url ? [] : ["Set repoUrl in src/app.ts to this repository's git URL."];
  if (git?.folder) notes.push("Move .github/ to the repository's root, where GitHub looks for it.");

  const settings = {
    repoUrl: url ?? PLACEHOLDER_URL,
    revision: git?.branch,
    path: git?.folder && `${git.folder}/dist`,
  };
  const fields = Object.entries(settings).flatMap(([key, value]) => (value ? `${key}: ${literal(value)}` : []));
  const files = templates({ argoCd: `{ ${fields.join(', ')} }`, folder: JSON.stringify(git?.folder || '.') });

  const has = (file: string): boolean => !!fs.lstatSync(path.join(dir, file), { throwIfNoEntry: false });
  const installed = has('package.json') ? installingPackage(path.join(dir, 'package.json')) : undefined;
  const inTheWay = [...files.keys(), ...(installed ? [] : ['package.json'])].filter(
    (file) => has(file) && !MAY_EXIST.has(file),
  );
  if (inTheWay.length > 0) {
    throw new UserError(
      `${dir === '.' ? 'this folder' : dir} has ${inTheWay.join(', ')} already, and init overwrites nothing; name an empty folder`,
    );
  }
  for (const file of [...files.keys()].filter(has)) {
    const present = fs.readFileSync(path.join(dir, file), 'utf8').split(/\r?\n/);
    const lacking = String(files.get(file))
      .split('\n')
      .filter((line) => /^[^#]/.test(line) && !present.includes(line));
    if (file !== 'README.md' && lacking.length > 0) notes.push(`Add to your ${file}: ${lacking.join('  and  ')}`);
    files.delete(file);
  }

  const dependency = installed ? undefined : dependencyOnSelf();
  if (dependency?.archive && !has(dependency.archive.file))
    files.set(dependency.archive.file, dependency.archive.bytes);
  files.set('package.json', `${JSON.stringify(packageJson(dir, dependency?.spec, installed), undefined, 2)}\n`);
  for (const [file, content] of files) {
    fs.mkdirSync(path.dirname(path.join(dir, file)), { recursive: true });
    fs.writeFileSync(path.join(dir, file), content);
  }
  if (!git && runGit(dir, 'init', '--initial-branch=main') === undefined) notes.push('Run "git init".');
  return { written: [...files.keys()].sort(), notes };
}

function templates(values: Record<string, string>): Map<string, string | Buffer> {
  const names = fs
    .readdirSync(TEMPLATE, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.tmpl'));
  return new Map(
    names.map((name) => [
      // npm would act on a .gitignore, or leave it out of the package, so these have no dot there.
      name.slice(0, -'.tmpl'.length).replaceAll(path.sep, '/').replace(/^git/, '.git'),
      fs.readFileSync(path.join(TEMPLATE, name), 'utf8').replace(/\{\{(\w+)\}\}/g, (_, key: string) => values[key]!),
    ]),
  );
}

function literal(text: string): string {
  return /^[\w@:/.~+%-]+$/.test(text) ? `'${text}'` : JSON.stringify(text);
}

/** The package.json that `npm install` of this package made, to which init adds what it lacks; not any other. */
function installingPackage(file: string): Partial<PackageJson> | undefined {
  try {
    const project: Partial<PackageJson> = JSON.parse(fs.readFileSync(file, 'utf8'));
    return specIn(project, ownPackage().name) && project.type !== 'module' ? project : undefined;
  } catch (error) {
    throw new UserError(`${file} cannot be read (${messageOf(error)}); mend it, or name an empty folder`);
  }
}

function packageJson(dir: string, spec: string | undefined, project: Partial<PackageJson> = {}): object {
  const own = ownPackage();
  // The versions that this release was tested with.
  const tested = (names: string[]): object =>
    Object.fromEntries(
      names.filter((name) => !specIn(project, name)).map((name) => [name, own.devDependencies?.[name]]),
    );
  const { test, ...scripts } = (project.scripts ?? {}) as Record<string, string>;
  return {
    name: slugOf(path.basename(path.resolve(dir))) || 'infrastructure',
    private: true,
    type: 'commonjs',
    ...project,
    scripts: {
      synth: 'cdk8s-stages synth',
      ...scripts,
      test: !test || test.includes('no test specified') ? 'jest' : test,
    },
    dependencies: { ...tested(PEERS), [own.name]: spec, ...project.dependencies },
    devDependencies: { ...tested(TOOLS), ...project.devDependencies },
    jest: project.jest ?? { preset: 'ts-jest', roots: ['test', 'src'] },
  };
}

/** Where the folder is, or will be, in a git repository. */
function gitPlace(dir: string): { folder: string; origin?: string; branch?: string } | undefined {
  let existing = path.resolve(dir);
  while (!fs.existsSync(existing)) existing = path.dirname(existing);
  const prefix = runGit(existing, 'rev-parse', '--show-prefix');
  if (prefix === undefined) return undefined;
  const below = path.relative(existing, dir).replaceAll(path.sep, '/');
  const branch =
    runGit(existing, 'symbolic-ref', '--short', 'refs/remotes/origin/HEAD')?.replace(/^origin\//, '') ??
    // The current branch may be one that ends with its pull request.
    ['main', 'master'].find((name) =>
      runGit(existing, 'for-each-ref', `refs/heads/${name}`, `refs/remotes/origin/${name}`),
    ) ??
    runGit(existing, 'symbolic-ref', '--short', 'HEAD');
  return {
    folder: `${prefix}${below}`.replace(/\/$/, ''),
    origin: runGit(existing, 'remote', 'get-url', 'origin'),
    branch: branch === 'main' ? undefined : branch,
  };
}

function runGit(cwd: string, ...args: string[]): string | undefined {
  const { status, stdout } = spawnSync('git', args, { cwd, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}
