// Runs compiled samples, all in this one process, and writes what went wrong in each to results.json.
const fs = require('node:fs');
const path = require('node:path');
const { Node } = require('constructs');
const { expect } = require('expect');

// A sample need not export or synthesize its App, so note the root of every construct that is made.
const apps = new Set();
const { addChild } = Node.prototype;
Node.prototype.addChild = function (...args) {
  apps.add(this.root);
  return addChild.apply(this, args);
};

const tests = [];
function withEach(register) {
  const each = (rows) => (name, body) => rows.forEach((row) => register(name, () => body(...[row].flat())));
  return Object.assign(register, { each });
}
const test = withEach((_name, body) => tests.push(body));
Object.assign(globalThis, { expect, test, it: test, describe: withEach((_name, body) => body()) });

async function errorsOf(folder, file) {
  process.chdir(folder);
  apps.clear();
  for (const loaded of Object.keys(require.cache))
    if (loaded.startsWith(folder + path.sep)) delete require.cache[loaded];
  try {
    require(path.join(folder, file));
    // A test says itself what it expects of the Apps that it makes.
    const made = [...apps];
    for (const body of tests.splice(0)) await body();
    return made.flatMap((app) => {
      if (!app.render) return (app.charts ?? []).flatMap((chart) => chart.toJson() && []);
      const errors = app.render().findings.filter(({ severity }) => severity === 'error');
      return errors.map((finding) => `${finding.path}: ${finding.message} [${finding.check}]`);
    });
  } catch (error) {
    return [String(error)];
  }
}

(async () => {
  const results = [];
  for (const { folder, file } of JSON.parse(process.argv[2])) {
    results.push(await errorsOf(path.join(__dirname, folder), file.replace(/\.ts$/, '.js')));
  }
  fs.writeFileSync(path.join(__dirname, 'results.json'), JSON.stringify(results));
})();
