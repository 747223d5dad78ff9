// The Kubernetes client library takes most of a second to load its thousand files, in each of hundreds of commands.
// So the test projects get the one class that we use as a single file. The unit tests load the library as it is.
const fs = require('node:fs');
const path = require('node:path');
const { buildSync } = require('esbuild');
const buildPackage = require('../../support/global-setup');

module.exports = async () => {
  await buildPackage();
  const scope = path.join(process.env.TEST_SCRATCH, 'shared/node_modules/@kubernetes');
  fs.unlinkSync(scope);
  buildSync({
    stdin: { contents: "export { KubeConfig } from '@kubernetes/client-node/dist/config.js';", resolveDir: __dirname },
    outfile: path.join(scope, 'client-node/index.js'),
    bundle: true,
    minify: true,
    platform: 'node',
    format: 'cjs',
  });
  fs.writeFileSync(path.join(scope, 'client-node/package.json'), '{"exports": "./index.js"}');
};
