// The order in which jest starts the files. Those that are not named here follow in its own order.
const path = require('node:path');

const FIRST = [
  // These add CRDs under Argo CD, which must be over before any test runs a hook for the second time: CONTRIBUTING.md.
  'pipeline-later-commits',
  'upgrade',
  'chart-sync',
  'data',
  // The longest, so that none is left to run alone at the end.
  'pipeline-builds',
  'pipeline-promotion',
  'pipeline-order',
  'application',
  'corpus',
  'pipeline-hook',
  'deploy-neighbours',
];

function rankOf(test) {
  const rank = FIRST.indexOf(path.basename(test.path, '.test.ts'));
  return rank < 0 ? FIRST.length : rank;
}

module.exports = class extends require('@jest/test-sequencer').default {
  sort(tests) {
    return super.sort(tests).sort((a, b) => rankOf(a) - rankOf(b));
  }
};
