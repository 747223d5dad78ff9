// Prints how many tests of a jest report passed and how many did not, and on stderr the first lines of each failure.
const fs = require('node:fs');
const { stripVTControlCharacters } = require('node:util');

const [file] = process.argv.slice(2);
const suites = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')).testResults : [];
const results = suites.flatMap(({ name, status, message, assertionResults: tests }) => {
  // A file that does not load, or whose clean-up throws, has no failed test to show for it.
  const isBroken = status === 'failed' && !tests.some((test) => test.status === 'failed');
  return isBroken ? [...tests, { status, fullName: name, failureMessages: [message] }] : tests;
});
if (results.length === 0) results.push({ status: 'failed', fullName: 'no test ran' });

const failures = results.filter(({ status }) => status !== 'passed');
for (const { status, fullName, failureMessages } of failures) {
  console.error(`${status === 'failed' ? status : 'skipped'}: ${fullName}`);
  const lines = stripVTControlCharacters(failureMessages?.[0] ?? '').match(/.+/g) ?? [];
  for (const line of lines.slice(0, 6)) console.error(`  ${line.slice(0, 200)}`);
}
console.log(`${results.length - failures.length} ${failures.length}`);
