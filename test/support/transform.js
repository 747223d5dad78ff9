// Strips the types for jest, with the compiler that tsx runs users' programs with. Tests are not type-checked.
const { transformSync } = require('esbuild');

module.exports = {
  process(source, sourcefile) {
    const options = { sourcefile, loader: 'ts', format: 'cjs', target: 'node20', sourcemap: true };
    return transformSync(source, { ...options, supported: { 'dynamic-import': false } });
  },
};
