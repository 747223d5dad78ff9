// Writes the reference of the API and of the checks, as Markdown, into reference/. It ships in the package.
// `node scripts/reference.js LIB` reads a build that exists, in place of making one.
const fs = require('node:fs');
const path = require('node:path');
const { build } = require('./build');
const { apiPages } = require('./reference/api');
const { checksPage, checksOf, descriptionsIn } = require('./reference/checks');

const root = path.join(__dirname, '..');

/** Each page's text by its file name. Throws if a check has no description. */
function referenceOf(lib) {
  return { ...apiPages(lib), 'checks.md': checksPage(checksOf(lib), descriptionsIn(path.join(root, 'src'))) };
}

function main(given) {
  const lib = path.resolve(given ?? path.join(root, '.cache/reference/lib'));
  if (!given && !build(lib)) throw new Error('the source does not compile');
  const pages = referenceOf(lib);
  const out = path.join(root, 'reference');
  fs.rmSync(out, { recursive: true, force: true });
  fs.mkdirSync(out);
  for (const [name, text] of Object.entries(pages)) fs.writeFileSync(path.join(out, name), text);
}

module.exports = { referenceOf };
if (require.main === module) {
  try {
    main(process.argv[2]);
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
