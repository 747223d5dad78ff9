// Builds the package once for the run, into a node_modules that every test project links to.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { build } = require('../../scripts/build');

module.exports = async () => {
  const root = path.join(__dirname, '../..');
  const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'cdk8s-stages-')));
  const modules = path.join(scratch, 'shared/node_modules');
  const installed = path.join(modules, 'cdk8s-stages');
  fs.mkdirSync(installed, { recursive: true });
  for (const name of fs.readdirSync(path.join(root, 'node_modules'))) {
    if (name !== '.cache') fs.symlinkSync(path.join(root, 'node_modules', name), path.join(modules, name), 'junction');
  }
  fs.copyFileSync(path.join(root, 'package.json'), path.join(installed, 'package.json'));
  build(path.join(installed, 'lib'), ['--noCheck']);
  process.env.TEST_SCRATCH = scratch;
  process.env.CDK8S_CHECK_UPGRADE = 'false';
  // With this set, every Node process parses all root certificates as it starts. Only the package tests need them.
  process.env.TEST_EXTRA_CA_CERTS = process.env.NODE_EXTRA_CA_CERTS ?? '';
  delete process.env.NODE_EXTRA_CA_CERTS;
};
