const base = require('./jest.config');

/** The slow tests. `tools/test-cluster` runs them, and points `roots` at test/package or test/soak for those. */
module.exports = {
  ...base,
  roots: ['<rootDir>/test/cluster'],
  testPathIgnorePatterns: ['/test/fixtures/'],
  testSequencer: '<rootDir>/test/cluster/support/sequencer.js',
  testTimeout: 900_000,
  // These tests mostly wait, so more of them run at once than there are cores.
  maxWorkers: 3,
  maxConcurrency: 8,
};
