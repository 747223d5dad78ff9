const base = require('./jest.config');

/** The slow tests. `tools/test-cluster` runs them, and points `roots` at test/package for the package tests. */
module.exports = {
  ...base,
  roots: ['<rootDir>/test/cluster'],
  testPathIgnorePatterns: ['/test/fixtures/'],
  testTimeout: 600_000,
  // These tests mostly wait, so more of them run at once than there are cores.
  maxWorkers: 3,
  maxConcurrency: 8,
};
