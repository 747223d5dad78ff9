/** Says why tests were skipped, which jest shows only under --verbose. */
module.exports = class SkipsReporter {
  onRunComplete(_, { testResults }) {
    const names = testResults.flatMap((file) => file.testResults.map(({ fullName }) => fullName));
    const causes = new Set(names.flatMap((name) => /\(skipped: (.*?)\)/.exec(name)?.[1] ?? []));
    for (const cause of causes) console.error(`Some tests are skipped: ${cause}.`);
  }
};
