import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import * as path from 'node:path';
import { transformSync } from 'esbuild';
import { UserError, messageOf } from '../base/errors';
import type { App, AppProps, RenderResult } from '../core/app';
import { withTemporaryFiles } from './output';
import { dirnameExpression } from './side-files';

/** Modules, and the app that imports them as `./<name>`. */
export interface Program {
  readonly modules: ReadonlyMap<string, string>;
  readonly main: string;
  readonly isEsModule: boolean;
}

/** The package's exports. */
export interface Sdk {
  readonly App: typeof App;
}

/** The folder of a package, as code in `dir` would find it. */
export function findPackage(name: string, dir: string): string | undefined {
  try {
    return path.dirname(createRequire(path.resolve(dir, 'main.js')).resolve(`${name}/package.json`));
  } catch {
    return undefined;
  }
}

/** The copy of the package that is running. */
export const OWN_PACKAGE = path.join(__dirname, '../../..');

export function loadSdk(packageDir: string): Sdk {
  return createRequire(path.join(packageDir, 'package.json'))('cdk8s-stages');
}

/** What the compiler says against the program under `strict`. TypeScript 7 has no API, so this runs its command. */
export function typeErrorsOf(program: Program, typescriptDir: string, packageDir: string): string {
  const compilerOptions = {
    strict: true,
    noUncheckedIndexedAccess: true,
    skipLibCheck: true,
    target: 'es2022',
    lib: ['es2022'],
    module: 'node16',
    types: [],
    noEmit: true,
  };
  const files = {
    ...Object.fromEntries([...program.modules].map(([name, source]) => [`${name}.ts`, source])),
    'main.ts': program.main,
    'node_globals.d.ts': program.isEsModule
      ? 'interface ImportMeta { dirname: string }'
      : 'declare const __dirname: string;',
    'package.json': JSON.stringify({ type: program.isEsModule ? 'module' : 'commonjs' }),
    'tsconfig.json': JSON.stringify({ compilerOptions, include: ['*.ts'] }),
  };
  return withTemporaryFiles(new Map(Object.entries(files)), (dir) => {
    fs.mkdirSync(path.join(dir, 'node_modules'));
    fs.symlinkSync(packageDir, path.join(dir, 'node_modules/cdk8s-stages'), 'junction');
    const args = [path.join(typescriptDir, 'bin/tsc'), '--project', '.', '--pretty', 'false'];
    const options = { cwd: dir, encoding: 'utf8', maxBuffer: 1 << 28 } as const;
    const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
    return status === 0 ? '' : `${stdout}${stderr}`.trim() || 'the compiler stopped without a message';
  });
}

/** Runs a program as if it lay in `dir`, and gives what its `app.synth()` would have published. */
export function renderProgram(program: Program, sdk: Sdk, dir: string, props?: AppProps): RenderResult {
  let result: RenderResult | undefined;
  class DryApp extends sdk.App {
    constructor(own?: AppProps) {
      super({ ...own, ...props });
    }

    override synth(): void {
      result = this.render();
    }
  }
  const define = { [dirnameExpression(program.isEsModule)]: JSON.stringify(dir) };
  const load = (source: string): object => {
    const { code } = transformSync(source, { loader: 'ts', format: 'cjs', define });
    const module = { exports: {} };
    const find = (name: string): object =>
      name === 'cdk8s-stages' ? { ...sdk, App: DryApp } : load(program.modules.get(path.basename(name, '.js'))!);
    new Function('module', 'require', code)(module, find);
    return module.exports;
  };
  try {
    load(program.main);
  } catch (error) {
    throw new UserError(`the written code does not run: ${messageOf(error)}`);
  }
  return result!;
}
