// CPU time of the error checks on 12,000 objects, from cold: node bench/checks.js [LIB]. Run `npm run build` first.
const path = require('node:path');

const lib = path.resolve(process.argv[2] ?? path.join(__dirname, '../lib'));
const { App, EnvStage, Stack, WebApp } = require(path.join(lib, 'src/index.js'));
const { ERROR_CHECKS } = require(path.join(lib, 'src/checks/errors/index.js'));
const { typeOf } = require(path.join(lib, 'src/k8s/manifest.js'));

const stack = new Stack(new EnvStage(new App(), 'prod'), 'shop');
new WebApp(stack, 'app', {
  image: 'registry.example.com/shop/app:1.2',
  port: 8080,
  env: { MODE: 'live', WORKERS: 4 },
  resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '256Mi' } },
  readinessProbe: '/ready',
  livenessProbe: '/',
  expose: { host: 'app.example.com' },
  replicas: 2,
  disruptionBudget: { maxUnavailable: 1 },
});
const app = JSON.stringify(stack.toJson());
const stacks = Array.from({ length: 3000 }, (_, n) => ({
  manifests: JSON.parse(app.replaceAll('"app"', `"app-${n}"`)),
}));
const stage = { name: 'prod', platform: 'kubernetes', cluster: {}, stacks };

let errors = 0;
const scope = { stages: [stage], stage, report: () => errors++, placeOf: () => '' };
const [forObjects, forStacks, forApps] = ['object', 'stack', 'app'].map((level) =>
  ERROR_CHECKS.filter((check) => check[level]),
);
const before = process.cpuUsage();
for (const stack of stacks) {
  const own = { ...scope, stack };
  for (const manifest of stack.manifests) {
    const type = typeOf(manifest);
    for (const check of forObjects) if (check.types?.includes(type) ?? true) check.object(manifest, own);
  }
  for (const check of forStacks) check.stack(own);
}
for (const check of forApps) check.app(scope);
const { user, system } = process.cpuUsage(before);
const objects = stacks.length * stacks[0].manifests.length;
console.log(`${objects} objects, ${errors} errors, ${((user + system) / 1e6).toFixed(2)} s of CPU`);
