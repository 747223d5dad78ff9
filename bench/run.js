// Times synth beside Helm, Kustomize and plain cdk8s:
//   npm run bench -- [--runs N] [--quick] [--only REGEX] [--keep] [--chart FILE]
// Needs GNU time, helm and kustomize (tools/install-cluster-tools). --quick leaves out what takes minutes,
// --only picks cases by name, --keep leaves the projects for profiling, and --chart draws docs/images/speed.svg.
const assert = require('node:assert');
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { loadAll } = require('js-yaml');
const { build } = require('../scripts/build');
const { chart } = require('./chart');
const fleet = require('./fleet');
const growth = require('./growth');
const helmCharts = require('./helm-charts');

const ROOT = path.join(__dirname, '..');
const APPS = 1000;
const ORDER_ANNOTATIONS = ['argocd.argoproj.io/sync-options', 'argocd.argoproj.io/sync-wave'];
const { values: flags } = parseArgs({
  options: {
    runs: { type: 'string', default: '7' },
    quick: { type: 'boolean' },
    only: { type: 'string', default: '' },
    keep: { type: 'boolean' },
    chart: { type: 'string' },
  },
});
const work = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'cdk8s-stages-bench-')));
const env = {
  ...process.env,
  CDK8S_CHECK_UPGRADE: 'false',
  // With this set, every Node process parses all root certificates as it starts.
  NODE_EXTRA_CA_CERTS: undefined,
  PATH: [path.join(ROOT, '.tools/bin'), process.env.PATH].join(path.delimiter),
};
const installed = path.join(work, 'node_modules/cdk8s-stages');
const CLI = `node ${installed}/lib/src/cli/main.js`;
const shell = (cwd, command) => execFileSync('sh', ['-ec', command], { cwd, env, stdio: ['ignore', 'ignore', 'pipe'] });

function install() {
  fs.mkdirSync(installed, { recursive: true });
  for (const name of fs.readdirSync(path.join(ROOT, 'node_modules'))) {
    fs.symlinkSync(path.join(ROOT, 'node_modules', name), path.join(work, 'node_modules', name));
  }
  fs.copyFileSync(path.join(ROOT, 'package.json'), path.join(installed, 'package.json'));
  assert(build(path.join(installed, 'lib')), 'the source does not compile');
  shell(work, `${CLI} init template`);
}

function project(name, files, from) {
  const dir = path.join(work, name);
  if (from) fs.cpSync(path.join(work, from), dir, { recursive: true });
  fleet.write(dir, files);
  fs.symlinkSync(path.join(work, 'node_modules'), path.join(dir, 'node_modules'));
  return dir;
}

function cases() {
  const tsconfig = fs.readFileSync(path.join(work, 'template/tsconfig.json'), 'utf8');
  const peer = (tool, apps, more) => {
    const { files, command } = fleet[tool](apps, tsconfig);
    return { dir: project(`${tool}-${apps}`, files), command, apps, ...more };
  };
  const ours = (name, files, more) => ({ dir: project(name, files, 'template'), command: `${CLI} synth`, ...more });
  const sized = (name, apps, more) => ours(name, fleet.stages(apps), { apps, ...more });
  const commit = 'git add -A dist && git -c user.name=bench -c user.email=bench@example.com commit -qm fleet';
  const bumped = (name, command) =>
    ours(name, fleet.stages(APPS), {
      setup: `${CLI} synth && ${commit} && sed -i.old 's/\\.0"/.1"/' pins/*.json && rm pins/*.old && ${CLI} synth`,
      command,
    });
  const templated = helmCharts.helm();
  const charts = (state) => {
    const { files, ...rest } = helmCharts.ours(CLI, state);
    return ours(`charts-${state}`, files, rest);
  };
  // One tag is that of a whole stage, so each of these changes 1,000 files.
  const retag = (stage) => `sed -i.old "s/\\"1\\.[0-9]*\\.0\\"/\\"1.$$.0\\"/" pins/${stage}.json && rm pins/*.old`;
  const committed = (name, more) => ours(name, fleet.stages(APPS), { setup: `${CLI} synth && ${commit}`, ...more });
  const origin = 'git init -q --bare .git/origin && git remote add origin "$PWD/.git/origin"';
  const all = {
    'synth, a new project': ours('new', {}),
    'npx cdk8s synth, 1 app': sized('npx', 1, { command: 'npx cdk8s synth' }),
    'synth, 1 app': sized('one', 1),
    'plain cdk8s, 1 app': peer('cdk8s', 1),
    'Helm, 1 app': peer('helm', 1),
    'Kustomize, 1 app': peer('kustomize', 1),
    'synth, 100 apps': sized('hundred', APPS / 10),
    'synth, 1,000 apps': sized('again', APPS),
    'npx cdk8s synth, 1,000 apps': sized('npx-again', APPS, { command: 'npx cdk8s synth' }),
    'synth with one pin changed, 1,000 apps': committed('retagged', { before: retag('dev') }),
    'the same in a fresh clone, 1,000 apps': committed('fresh', {
      before: `rm -rf node_modules dist && mkdir node_modules && git checkout -q dist && ${retag('dev')}`,
    }),
    'pin, 1,000 apps': committed('pin', { command: `${CLI} pin dev ${fleet.IMAGE}=1.$$.0` }),
    'promote, 1,000 apps': committed('promote', {
      before: `${retag('dev')} && ${CLI} synth && ${commit}`,
      command: `${CLI} promote dev staging`,
    }),
    'synth from empty, 1,000 apps': sized('empty', APPS, { before: 'rm -rf dist' }),
    'synth of JavaScript with warnings, 1,000 apps': ours('warned', fleet.warned(APPS)),
    'Helm, 1,000 apps': peer('helm', APPS),
    'plain cdk8s, 1,000 apps': peer('cdk8s', APPS, { slow: true }),
    'Kustomize, 1,000 apps': peer('kustomize', APPS, { slow: true }),
    'synth, 10,000 apps': ours('ten-thousand', fleet.stages(APPS * 10), { slow: true, setup: `${CLI} synth` }),
    'synth, 20 dependencies each': ours('sparse', growth.dependencies(20)),
    'synth, 200 dependencies each': ours('dense', growth.dependencies(200)),
    'synth, 1,000 custom resources': ours('few-custom', growth.customResources(1000)),
    'synth, 10,000 custom resources': ours('many-custom', growth.customResources(10_000)),
    'synth, 1,000 connections': ours('few-uses', growth.connections(1000)),
    'synth, 10,000 connections': ours('many-uses', growth.connections(10_000)),
    'synth, 100 readers of a Config': ours('few-readers', growth.configReaders(100)),
    'synth, 1,000 readers of a Config': ours('many-readers', growth.configReaders(1000)),
    ...Object.fromEntries(
      [40, APPS].flatMap((apps) => [
        [
          `preview up, ${apps} apps`,
          ours(`preview-${apps}`, fleet.stages(apps, { previews: true }), {
            setup: origin,
            command: `${CLI} preview up 1 ${fleet.IMAGE}=1.$$.0`,
          }),
        ],
        [
          `synth of one stage, ${apps} apps`,
          ours(`stage-${apps}`, fleet.stages(apps, { only: 'dev' }), { before: retag('dev') }),
        ],
      ]),
    ),
    'synth with no cache, 6 charts': charts('cold'),
    'synth with a new CRD, 6 charts': charts('crd'),
    'synth, 6 charts': charts('warm'),
    'Helm, 6 charts': { dir: project('helm-charts', templated.files), command: templated.command },
    'plan, 1,000 apps, one changed': ours('plan', fleet.stages(APPS), {
      setup: `${CLI} synth && ${commit} && FIRST_PORT=8081 ${CLI} synth`,
      command: `${CLI} plan`,
    }),
    'plan, 1,000 apps, all changed': bumped('plan-all', `${CLI} plan`),
    'git diff, 1,000 apps, all changed': bumped('diff-all', 'git diff dist'),
  };
  return Object.entries(all).filter(([name, { slow }]) => new RegExp(flags.only).test(name) && !(slow && flags.quick));
}

/** CPU seconds of the command and all its children, and the peak memory of the largest of them. */
function measure({ dir, command, before }) {
  if (before) shell(dir, before);
  const report = path.join(work, 'time');
  const options = { cwd: dir, env, encoding: 'utf8', stdio: ['ignore', 'ignore', 'pipe'] };
  const { status, stderr, error } = spawnSync(
    'time',
    ['-o', report, '-f', '%U %S %e %M', 'sh', '-ec', command],
    options,
  );
  assert(status === 0, `${command} failed in ${dir}: ${error?.message ?? stderr}`);
  const [user, system, wall, kilobytes] = fs.readFileSync(report, 'utf8').trim().split(' ').map(Number);
  return { cpu: user + system, wall, megabytes: kilobytes / 1024 };
}

/** No tool is timed on less work than another: each must have written exactly the fleet. */
function assertWroteFleet(name, { dir, apps }) {
  const files = fs.readdirSync(path.join(dir, 'dist'), { recursive: true }).filter((file) => file.endsWith('.yaml'));
  const written = files.flatMap((file) => loadAll(fs.readFileSync(path.join(dir, 'dist', file), 'utf8')));
  // Only ours tells Argo CD in which order to apply and prune.
  for (const { metadata } of written.filter((item) => item?.metadata.annotations)) {
    for (const key of ORDER_ANNOTATIONS) delete metadata.annotations[key];
    if (Object.keys(metadata.annotations).length === 0) delete metadata.annotations;
  }
  const wanted = fleet.STAGES.flatMap((stage) => fleet.namesOf(apps).flatMap((app) => fleet.manifests(app, stage)));
  const byId = (objects) =>
    Object.fromEntries(objects.map((item) => [`${item.kind} ${item.metadata.namespace}/${item.metadata.name}`, item]));
  assert.deepStrictEqual(byId(written.filter((item) => item && item.kind !== 'Application')), byId(wanted), name);
}

function measureAll(all) {
  const samples = new Map(all.map(([name]) => [name, []]));
  for (const [, { dir, setup }] of all) if (setup) shell(dir, setup);
  // Round 0 warms up and is dropped. Every round runs every case, so that a busy spell slows them alike.
  for (let round = 0; round <= Number(flags.runs); round++) {
    for (const [name, each] of all) {
      if (each.slow && round !== 1) continue;
      console.error(`round ${round}: ${name}`);
      const sample = measure(each);
      if (round > 0) samples.get(name).push(sample);
      if (round === 1 && each.apps) assertWroteFleet(name, each);
    }
  }
  const median = (list, key) => list.map((sample) => sample[key]).sort((a, b) => a - b)[list.length >> 1];
  return new Map(
    [...samples].map(([name, list]) => [
      name,
      { cpu: median(list, 'cpu'), wall: median(list, 'wall'), megabytes: median(list, 'megabytes') },
    ]),
  );
}

/** Returns whether every target that was measured is met. */
function report(results) {
  console.log('| Case | CPU s | Wall s | Peak MB |\n| --- | --: | --: | --: |');
  for (const [name, { cpu, wall, megabytes }] of results) {
    console.log(`| ${name} | ${cpu.toFixed(2)} | ${wall.toFixed(2)} | ${megabytes.toFixed(0)} |`);
  }
  const targets = [
    ['npx cdk8s synth, 1 app', 'plain cdk8s, 1 app', 'cpu', 0.5],
    ['synth, a new project', undefined, 'cpu', 1],
    ['pin, 1,000 apps', 'synth with one pin changed, 1,000 apps', 'cpu', 1.2],
    ['promote, 1,000 apps', 'synth with one pin changed, 1,000 apps', 'cpu', 1.2],
    ['synth with one pin changed, 1,000 apps', 'Helm, 1,000 apps', 'cpu', 1],
    ['the same in a fresh clone, 1,000 apps', 'Helm, 1,000 apps', 'cpu', 1.3],
    ...['synth with one pin changed', 'synth from empty', 'synth of JavaScript with warnings', 'promote'].map(
      (name) => [`${name}, 1,000 apps`, undefined, 'megabytes', 250],
    ),
    ['synth from empty, 1,000 apps', 'Kustomize, 1,000 apps', 'cpu', 0.05],
    ...['cpu', 'megabytes'].flatMap((key) => [
      ['synth, 1,000 apps', 'synth, 100 apps', key, 11],
      ['synth, 10,000 apps', 'synth, 1,000 apps', key, 11],
      ['synth, 10,000 custom resources', 'synth, 1,000 custom resources', key, 11],
      ['synth, 1,000 readers of a Config', 'synth, 100 readers of a Config', key, 11],
      ['synth, 10,000 connections', 'synth, 1,000 connections', key, 11],
      ['synth, 200 dependencies each', 'synth, 20 dependencies each', key, 11],
    ]),
    ['synth with no cache, 6 charts', 'Helm, 6 charts', 'cpu', 2.5],
    ['synth with a new CRD, 6 charts', 'Helm, 6 charts', 'cpu', 0.6],
    ['synth, 6 charts', 'Helm, 6 charts', 'cpu', 0.4],
    ['plan, 1,000 apps, one changed', 'synth, 1,000 apps', 'cpu', 0.5],
    ['plan, 1,000 apps, all changed', 'git diff, 1,000 apps, all changed', 'cpu', 4],
  ].filter(([name, other]) => results.has(name) && (!other || results.has(other)));

  console.log('\n| Case | Against | In | Result | Target |\n| --- | --- | --- | --: | --: |');
  const met = targets.map(([name, other, key, most]) => {
    const value = results.get(name)[key] / (other ? results.get(other)[key] : 1);
    const unit = key === 'cpu' ? 'CPU time' : 'memory';
    const amount = key === 'cpu' ? `${value.toFixed(2)} s` : `${value.toFixed(0)} MB`;
    const shown = other ? `${value.toPrecision(3)}×` : amount;
    console.log(`| ${name} | ${other ?? ''} | ${unit} | ${shown} | ${most}${value <= most ? '' : ', missed'} |`);
    return value <= most;
  });
  return met.every(Boolean);
}

function draw(results) {
  const panel = (size) => ({
    title: `CPU time for ${size} in three stages`,
    bars: [...results]
      .filter(([name]) => name.endsWith(`, ${size}`) && !/JavaScript|clone|^pin|^promote/.test(name))
      .map(([name, { cpu }]) => ({
        label: name
          .slice(0, -`, ${size}`.length)
          .replace(/^synth/, 'cdk8s-stages synth')
          .replace(/^npx.*/, '$&, with cdk8s-stages'),
        seconds: cpu,
        ours: name.includes('synth'),
      })),
  });
  fs.writeFileSync(flags.chart, chart([panel('1 app'), panel('1,000 apps')]));
}

try {
  install();
  const results = measureAll(cases());
  console.log(`${os.cpus()[0].model}, ${os.availableParallelism()} cores, Node ${process.version}\n`);
  process.exitCode = report(results) ? 0 : 1;
  if (flags.chart) draw(results);
} finally {
  if (flags.keep) console.error(`The projects are in ${work}`);
  else fs.rmSync(work, { recursive: true, force: true });
}
