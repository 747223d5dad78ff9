/** The quick tests, which need only Node. The others run through `npm run test:cluster`. */
module.exports = {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testPathIgnorePatterns: ['/test/cluster/', '/test/package/', '/test/soak/', '/test/fixtures/'],
  modulePathIgnorePatterns: ['/test/fixtures/'],
  transform: { '\\.ts$': '<rootDir>/test/support/transform.js' },
  globalSetup: '<rootDir>/test/support/global-setup.js',
  globalTeardown: '<rootDir>/test/support/global-teardown.js',
  reporters: ['default', '<rootDir>/test/support/skips-reporter.js'],
  // Each look-up of a global is slow in jest's sandbox, so the usual ones become local variables.
  sandboxInjectedGlobals: ['Array', 'Boolean', 'JSON', 'Map', 'Math', 'Number', 'Object', 'Set', 'String', 'Symbol'],
  testTimeout: 120_000,
  // Many tests wait for a child process or a server.
  maxWorkers: require('node:os').availableParallelism() + 1,
};
