import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { createRequire } from 'node:module';
import * as os from 'node:os';
import * as path from 'node:path';
import type { App, AppProps, RenderResult } from '../core/app';
import { UserError, messageOf } from '../k8s/user-error';

/** A stack's module, and the app that imports it as `./<name>`. */
export interface Program {
  readonly name: string;
  readonly stack: string;
  readonly main: string;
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

/**
 * Checks the program under `strict` and compiles it, in a temporary folder.
 * It runs the compiler's command, since TypeScript 7 has no API for JavaScript.
 */
export function compile(program: Program, typescriptDir: string, packageDir: string): { js: Program; errors: string } {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'cdk8s-stages-convert-'));
  try {
    const compilerOptions = {
      strict: true,
      noUncheckedIndexedAccess: true,
      skipLibCheck: true,
      target: 'es2022',
      lib: ['es2022'],
      module: 'node16',
      types: [],
      outDir: 'out',
    };
    const files = {
      [`${program.name}.ts`]: program.stack,
      'main.ts': program.main,
      'node_globals.d.ts': 'declare const __dirname: string;\n',
      'package.json': '{}',
      'tsconfig.json': JSON.stringify({ compilerOptions, include: ['*.ts'] }),
    };
    for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(dir, name), text);
    fs.mkdirSync(path.join(dir, 'node_modules'));
    fs.symlinkSync(packageDir, path.join(dir, 'node_modules/cdk8s-stages'), 'junction');

    const args = [path.join(typescriptDir, 'bin/tsc'), '--project', '.', '--pretty', 'false'];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, {
      cwd: dir,
      encoding: 'utf8',
      maxBuffer: 1 << 28,
    });
    const errors = status === 0 ? '' : `${stdout}${stderr}`.trim() || 'the compiler stopped without a message';
    const output = (name: string): string => {
      const file = path.join(dir, 'out', `${name}.js`);
      if (!fs.existsSync(file)) throw new UserError(`the TypeScript in ${typescriptDir} compiled nothing: ${errors}`);
      return fs.readFileSync(file, 'utf8');
    };
    return { js: { name: program.name, stack: output(program.name), main: output('main') }, errors };
  } finally {
    fs.rmSync(dir, { recursive: true, force: true });
  }
}

/** Runs a compiled program as if it lay in `dir`, and gives what its `app.synth()` would have published. */
export function renderProgram(program: Program, sdk: Sdk, dir: string, props?: AppProps): RenderResult {
  let result: RenderResult | undefined;
  class DryApp extends sdk.App {
    constructor() {
      super(props);
    }

    override synth(): void {
      result = this.render();
    }
  }
  const load = (code: string): object => {
    const exports = {};
    const find = (name: string): object => (name === 'cdk8s-stages' ? { ...sdk, App: DryApp } : load(program.stack));
    new Function('exports', 'require', '__dirname', code)(exports, find, path.resolve(dir));
    return exports;
  };
  try {
    load(program.main);
  } catch (error) {
    throw new UserError(`the written code does not run: ${messageOf(error)}`);
  }
  return result!;
}
