import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError, messageOf } from '../base/errors';
import { askGit } from '../base/git';
import { withoutCredentials } from '../hooks/credentials';
import { slugOf } from '../k8s/names';
import { newAppName } from './app-name';
import { gitLocation } from './git-location';
import { type PackageJson, dependencyOnSelf, ownPackage, specIn } from './own-package';

export interface InitResult {
  readonly written: string[];
  /** What is left for the user to do. */
  readonly notes: string[];
}

const TEMPLATE = path.join(__dirname, 'template');
const WORKFLOWS = ['.github/workflows/plan', '.github/workflows/preview'];
const PLACEHOLDER_URL = 'https://git.example.com/team/infrastructure.git';
// A repository often has these before it has a project.
const MAY_EXIST = new Set(['README.md', '.gitignore', '.gitattributes', '.prettierignore']);
const PRETTIER_CONFIG = /^(\.prettierrc|prettier\.config\.)/;
const PEERS = ['cdk8s', 'cdk8s-plus-27', 'constructs'];
const TOOLS = ['@types/node', 'cdk8s-cli', 'jest', 'ts-jest', 'typescript', 'typescript-native'];

/** Writes a new project into a folder. If a file that it needs is there already, it writes nothing. */
export function init(dir: string, repoUrl: string | undefined): InitResult {
  if (fs.existsSync(dir) && !fs.statSync(dir).isDirectory()) throw new UserError(`${dir} is a file; name a folder`);
  const git = gitLocation(dir);
  const given = repoUrl ?? git?.origin;
  const url = given && withoutCredentials(given);
  const notes = url ? [] : ["Set repoUrl in src/app.ts to this repository's git URL."];
  if (git?.folder) {
    notes.push("Move .github/ to the repository's root, where GitHub looks for it.");
    notes.push(`If you run Prettier from the repository's root, add ${git.folder}/dist/ to the .prettierignore there.`);
  }

  const settings = {
    repoUrl: url ?? PLACEHOLDER_URL,
    revision: git?.branch,
    path: git?.folder && `${git.folder}/dist`,
  };
  const fields = Object.entries(settings).flatMap(([key, value]) => (value ? `${key}: ${literal(value)}` : []));
  const oneLine = `{ ${fields.join(', ')} }`;
  const files = templates({
    name: literal(newAppName(dir, url, git?.folder)),
    argoCd: oneLine.length < 100 ? oneLine : `{\n${fields.map((field) => `      ${field},\n`).join('')}    }`,
    folder: git?.folder ? JSON.stringify(git.folder) : '.',
    workflow: git?.folder ? JSON.stringify(`plan ${git.folder}`) : 'plan',
    previewWorkflow: git?.folder ? JSON.stringify(`preview ${git.folder}`) : 'preview',
    branch: `'${(git?.branch ?? 'main').replaceAll("'", "''")}'`,
  });
  // The workflows of all of a repository's projects share one folder.
  for (const workflow of git?.folder ? WORKFLOWS : []) {
    files.set(`${workflow}-${slugOf(git!.folder!)}.yaml`, files.get(`${workflow}.yaml`)!);
    files.delete(`${workflow}.yaml`);
  }
  // A subfolder follows its repository's style.
  if (git?.folder || (fs.existsSync(dir) && fs.readdirSync(dir).some((name) => PRETTIER_CONFIG.test(name))))
    files.delete('.prettierrc.json');

  const has = (file: string): boolean => !!fs.lstatSync(path.join(dir, file), { throwIfNoEntry: false });
  const installed = has('package.json') ? installingPackage(path.join(dir, 'package.json')) : undefined;
  const inTheWay = [...files.keys(), ...(installed ? [] : ['package.json'])].filter(
    (file) => has(file) && !MAY_EXIST.has(file),
  );
  if (inTheWay.length > 0) {
    throw new UserError(
      `${dir === '.' ? 'this folder' : dir} has ${inTheWay.join(', ')} already, and init overwrites nothing; move that away for now, or name an empty folder`,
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
  if (!git && askGit(dir, 'init', '--initial-branch=main') === undefined) notes.push('Run "git init".');
  return { written: [...files.keys()].sort(), notes };
}

function templates(values: Record<string, string>): Map<string, string | Buffer> {
  const names = fs
    .readdirSync(TEMPLATE, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.tmpl'));
  return new Map(
    names.map((name) => [
      // npm would act on a .gitignore, or leave it out of the package, so these have no dot there.
      name
        .slice(0, -'.tmpl'.length)
        .replaceAll(path.sep, '/')
        .replace(/^(?=git|prettier)/, '.'),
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
    throw new UserError(`${file} cannot be read (${messageOf(error)}); fix it, or name an empty folder`);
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
