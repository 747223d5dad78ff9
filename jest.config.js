/** The tests that need only Node. Those under test/cluster/ run through `npm run test:cluster`. */
module.exports = {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testPathIgnorePatterns: ['/test/cluster/', '/test/package/', '/test/fixtures/'],
  modulePathIgnorePatterns: ['/test/fixtures/'],
  transform: { '\\.ts$': ['ts-jest', { diagnostics: false }] },
  globalSetup: '<rootDir>/test/support/global-setup.js',
  globalTeardown: '<rootDir>/test/support/global-teardown.js',
  reporters: ['default', '<rootDir>/test/support/skips-reporter.js'],
  testTimeout: 120_000,
  maxWorkers: '100%',
};
