// `node -r cdk8s-stages/register src/main.ts` type-checks the project and runs it, as ts-node does. Where the project
// has TypeScript's native compiler, as `typescript-native`, that does the work in a fraction of the time.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import Module, { createRequire } from 'node:module';
import * as os from 'node:os';
import * as path from 'node:path';
import { pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';

type Loader = (module: NodeJS.Module, file: string) => void;

const fromProject = createRequire(path.resolve('package.json'));
const { root } = path.parse(process.cwd());

function find(request: string, from = fromProject): string | undefined {
  try {
    return from.resolve(request);
  } catch {
    return undefined;
  }
}

function fail(message: string): never {
  process.stderr.write(`${message}\n`);
  process.exit(1);
}

/** The native compiler's command. Its own launcher would cost a second Node process. */
function nativeCompiler(): string[] | undefined {
  const manifest = find('typescript-native/package.json');
  if (!manifest) return undefined;
  const platform = find(
    `@typescript/typescript-${process.platform}-${process.arch}/package.json`,
    createRequire(manifest),
  );
  const program = platform && path.join(platform, '../lib', process.platform === 'win32' ? 'tsc.exe' : 'tsc');
  return program && fs.existsSync(program) ? [program] : [process.execPath, path.join(manifest, '../bin/tsc')];
}

/** Compiles the project into a folder that lasts as long as this process, or ends it with the type errors. */
function compile([program, ...args]: string[]): string {
  const out = fs.mkdtempSync(path.join(os.tmpdir(), 'cdk8s-stages-'));
  process.once('exit', () => fs.rmSync(out, { recursive: true, force: true }));
  const off = [
    'noEmit',
    'emitDeclarationOnly',
    'declaration',
    'declarationMap',
    'composite',
    'incremental',
    'inlineSourceMap',
  ];
  const flags = [...off.flatMap((flag) => [`--${flag}`, 'false']), '--sourceMap', '--outDir', out, '--rootDir', root];
  const pretty = process.stderr.isTTY && !process.env.NO_COLOR;
  const { status, error } = spawnSync(
    program!,
    [...args, '-p', '.', '--singleThreaded', ...flags, '--pretty', `${!!pretty}`],
    {
      stdio: ['ignore', 2, 2],
      // The compiler is gone in a moment, so collecting its garbage is wasted work.
      env: { GOGC: 'off', GOMEMLIMIT: '1GiB', ...process.env },
    },
  );
  if (status !== 0) fail(`error  ${error?.message ?? 'the project does not compile'}; nothing was synthesized`);
  return out;
}

/** Node would take an old `.js` or a `.json` beside the `.ts` file that was checked, and so run other code. */
function preferSources(): void {
  type Resolve = (request: string, parent?: NodeJS.Module | null, ...rest: unknown[]) => string;
  const loader = Module as unknown as { _resolveFilename: Resolve };
  const resolve = loader._resolveFilename;
  loader._resolveFilename = (request, parent, ...rest) => {
    if (request.startsWith('.') && parent?.filename?.endsWith('.ts')) {
      const stem = path.resolve(parent.filename, '..', request.replace(/\.js$/, ''));
      const isFolder = /(?:^|\/)\.{0,2}$/.test(request);
      request = [...(isFolder ? [] : [`${stem}.ts`]), path.join(stem, 'index.ts')].find(fs.existsSync) ?? request;
    }
    return resolve.call(loader, request, parent, ...rest);
  };
}

function registerTsNode(): Loader {
  if (!find('ts-node')) fail('error  there is no TypeScript here; run "npm install --save-dev ts-node typescript@5"');
  fromProject('ts-node').register();
  return require.extensions['.ts']!;
}

function registerNative(out: string): void {
  let fallback: Loader | undefined;
  const load: Loader = (module, file) => {
    const compiled = path.join(out, path.relative(root, file)).replace(/\.ts$/, '.js');
    if (!fs.existsSync(compiled)) {
      // tsconfig.json leaves this file out, so it has not been checked.
      if (!fallback) {
        // ts-node would wrap this loader, and so call it again.
        delete require.extensions['.ts'];
        fallback = registerTsNode();
        require.extensions['.ts'] = load;
      }
      return fallback(module, file);
    }
    const sourceMap = { ...JSON.parse(fs.readFileSync(`${compiled}.map`, 'utf8')), sources: [pathToFileURL(file)] };
    const map = `//# sourceMappingURL=data:application/json;base64,${Buffer.from(JSON.stringify(sourceMap)).toString('base64')}`;
    const code = fs.readFileSync(compiled, 'utf8').replace(/\/\/# sourceMappingURL=.*\s*$/, () => map);
    // Under its own name, the file's `__dirname` and relative imports are what its author sees.
    (module as NodeJS.Module & { _compile(code: string, file: string): void })._compile(code, file);
  };
  require.extensions['.ts'] = load;
  // Node reads the source map of each module that it loads from here on, and cdk8s's are large.
  createRequire(__filename)('./index');
  process.setSourceMapsEnabled(true);
}

// A synth lasts seconds, and by default V8 spends a third of its CPU time optimizing code that is about to end. These
// flags are those of Node 20's V8, which is the one that they were measured on.
if (process.versions.v8.startsWith('11.3.')) setFlagsFromString('--no-turbo-inlining --interrupt-budget=1000000');

if (!fs.existsSync('tsconfig.json'))
  fail('error  there is no tsconfig.json here; add one, as "cdk8s-stages init" writes it');
const compiler = nativeCompiler();
if (compiler) registerNative(compile(compiler));
else registerTsNode();
preferSources();
