import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import * as path from 'node:path';
import { type TsConfigResult, createFilesMatcher, parseTsconfig } from 'get-tsconfig';
import { UserError, messageOf } from '../base/errors';

/**
 * Type-checks the project in the current folder and its entry file, and leaves no file behind. The compiler prints the
 * type errors. Returns the tsconfig that applies to the entry file.
 */
export function typeCheck(entry: string): TsConfigResult {
  if (!fs.existsSync('tsconfig.json'))
    throw new UserError('there is no tsconfig.json here; add one, as "cdk8s-stages init" writes it');
  const source = /\.[cm]?tsx?$/.test(entry) ? entry : undefined;
  if (source && !fs.existsSync(source))
    throw new UserError(`${path.relative('.', source)} is not there; name your app's file after "app:" in cdk8s.yaml`);
  const root = readTsconfig(path.resolve('tsconfig.json'));
  const owner = source ? tsconfigIncluding(source, root) : root;
  if (owner && !owner.config.references?.length) runCompiler(owner);
  else checkFromSources(owner ?? root, source ? [source] : []);
  return owner ?? root;
}

/**
 * Checks a project with more files, and without its references: the compiler wants those built, while tsx runs their
 * sources. A tsconfig that extends another inherits no references.
 */
function checkFromSources({ path: base, config }: TsConfigResult, more: readonly string[]): void {
  const { files = [], include = config.files ? [] : ['**/*'] } = config;
  const absolute = (name: string): string => path.resolve(base, '..', name);
  // From this folder the compiler finds the project's `types`, and neither git nor `synth --watch` sees the file.
  const derived = absolute(`node_modules/.cache/cdk8s-stages/tsconfig.${process.pid}.json`);
  const content = { extends: base, include: include.map(absolute), files: [...files.map(absolute), ...more] };
  fs.mkdirSync(path.dirname(derived), { recursive: true });
  try {
    fs.writeFileSync(derived, JSON.stringify(content));
    runCompiler({ path: derived, config });
  } finally {
    fs.rmSync(derived, { force: true });
  }
}

function readTsconfig(file: string): TsConfigResult {
  try {
    return { path: file.replaceAll(path.sep, '/'), config: parseTsconfig(file) };
  } catch (error) {
    throw new UserError(`${path.relative('.', file)} cannot be read: ${messageOf(error)}`);
  }
}

/** This tsconfig, or the first that it references, if that includes the file. */
function tsconfigIncluding(
  file: string,
  tsconfig: TsConfigResult,
  seen = new Set<string>(),
): TsConfigResult | undefined {
  if (seen.has(tsconfig.path)) return undefined;
  seen.add(tsconfig.path);
  if (createFilesMatcher(tsconfig, true)(file)) return tsconfig;
  for (const reference of tsconfig.config.references ?? []) {
    const target = path.resolve(tsconfig.path, '..', reference.path);
    const referenced = readTsconfig(target.endsWith('.json') ? target : path.join(target, 'tsconfig.json'));
    const found = tsconfigIncluding(file, referenced, seen);
    if (found) return found;
  }
  return undefined;
}

function runCompiler({ path: project, config }: TsConfigResult): void {
  const [program, ...args] = compilerCommand();
  const flags = {
    project,
    noEmit: true,
    emitDeclarationOnly: false,
    // Each of these would write a file in spite of noEmit, perhaps into dist/.
    composite: false,
    incremental: false,
    tsBuildInfoFile: null,
    // Options such as declarationDir need this, and composite implied it.
    ...(config.compilerOptions?.composite && { declaration: true }),
    rootDir: path.parse(project).root,
    pretty: Boolean(process.stderr.isTTY && !process.env.NO_COLOR),
  };
  const { status, error } = spawnSync(
    program!,
    [...args, ...Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, String(value)])],
    // The native compiler is gone in a moment, so collecting its garbage is wasted work.
    { stdio: ['ignore', 2, 2], env: { GOGC: 'off', GOMEMLIMIT: '1GiB', ...process.env } },
  );
  if (status !== 0) throw new UserError(`${error?.message ?? 'the project does not compile'}; nothing was synthesized`);
}

/** The project's compiler. A native one is started directly, since its launcher would cost a second Node process. */
function compilerCommand(): string[] {
  const project = path.resolve('package.json');
  const manifest = manifestOf('typescript-native', project) ?? manifestOf('typescript', project);
  if (!manifest) throw new UserError('there is no TypeScript here; run "npm install --save-dev typescript"');
  const binary = `@typescript/typescript-${process.platform}-${process.arch}`;
  const { optionalDependencies } = JSON.parse(fs.readFileSync(manifest, 'utf8'));
  const native = optionalDependencies?.[binary] && manifestOf(binary, manifest);
  if (!native) return [process.execPath, path.join(manifest, '../bin/tsc')];
  return [path.join(native, '../lib', process.platform === 'win32' ? 'tsc.exe' : 'tsc'), '--singleThreaded'];
}

function manifestOf(name: string, from: string): string | undefined {
  try {
    return createRequire(from).resolve(`${name}/package.json`);
  } catch {
    return undefined;
  }
}
