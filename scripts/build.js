// Compiles the package into lib/, or into the folder given, with the files that it reads at run time.
const { spawnSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

const root = path.join(__dirname, '..');

/** Returns whether the source compiled without an error. */
function build(out, flags = []) {
  fs.rmSync(out, { recursive: true, force: true });
  const tsc = path.join(root, 'node_modules/typescript-native/bin/tsc');
  const { status } = spawnSync(process.execPath, [tsc, '-p', 'tsconfig.build.json', '--outDir', out, ...flags], {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });
  for (const folder of ['src', 'imports']) {
    fs.cpSync(path.join(root, folder), path.join(out, folder), {
      recursive: true,
      filter: (file) => !file.endsWith('.ts') && file !== path.join(root, 'src/stacks'),
    });
  }
  fs.writeFileSync(path.join(out, 'imports/build.json'), JSON.stringify(hashOfCode(out)));
  fs.chmodSync(path.join(out, 'src/cli/main.js'), 0o755);
  return status === 0;
}

/** The charts' cache is valid for one such hash. package.json stands for the dependencies. */
function hashOfCode(out) {
  const hash = createHash('sha256').update(fs.readFileSync(path.join(root, 'package.json')));
  for (const file of fs.readdirSync(out, { recursive: true }).sort())
    if (/\.js(on)?$/.test(file)) hash.update(fs.readFileSync(path.join(out, file)));
  return hash.digest('hex');
}

module.exports = { build };
if (require.main === module) process.exitCode = build(path.resolve(process.argv[2] ?? path.join(root, 'lib'))) ? 0 : 1;
