// `node -r cdk8s-stages/register src/main.ts` type-checks the project, and then has tsx run it.
/* eslint-disable @typescript-eslint/no-require-imports -- each module must load at its place in this order */
import { isMainThread } from 'node:worker_threads';
import { messageOf } from './base/errors';
import { isEsModule } from './base/module-format';
import { tuneForOneRun } from './base/tune';
import { typeCheck } from './project/type-check';

function register(entry = ''): void {
  tuneForOneRun();
  const tsconfig = typeCheck(entry);
  // tsx turns source maps on. Node then reads the map of each module that it loads, and cdk8s's are large.
  require('./index');

  // The hooks for ES modules add a fifth to a small synth's time. CommonJS needs them only for `import()`, which
  // TypeScript turns into `require` unless `module` is node16 or later.
  const needsEsm = isEsModule(entry) || !/^node/i.test(tsconfig.config.compilerOptions?.module ?? '');
  process.env.TSX_TSCONFIG_PATH = tsconfig.path;
  if (needsEsm && process.features.require_module) require('tsx');
  else require('tsx/cjs');
}

// Node loads this file again in each worker thread, and tsx starts some.
if (isMainThread) {
  try {
    register(process.argv[1]);
  } catch (error) {
    process.stderr.write(`error  ${messageOf(error)}\n`);
    process.exit(1);
  }
}
