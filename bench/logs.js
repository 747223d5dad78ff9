// How fast `deploy` passes a hook's log on: the delay of single lines, and the time and memory of a million.
// Run it on a test cluster, after `npm run build`:  tools/test-cluster exec DIR node bench/logs.js
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { createInterface } = require('node:readline');

const lib = path.resolve(process.argv[2] ?? path.join(__dirname, '../lib'));
const { App, EnvStage, Stack, Task } = require(path.join(lib, 'src'));

const kubeconfig = process.env.KUBECONFIG ?? '';
if (!fs.existsSync(path.join(path.dirname(kubeconfig), 'local-cluster.pids'))) {
  console.error('This deploys to a cluster, so it runs only under `tools/test-cluster exec DIR`.');
  process.exit(1);
}

const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'bench-logs-'));
const stage = `bench-${process.pid}`;
const preload = path.join(dir, 'usage.js');
fs.writeFileSync(
  preload,
  `process.on('exit', () => require('fs').writeSync(3, JSON.stringify(process.resourceUsage())));`,
);

/** Runs the command, and returns what it used. */
async function run(args, onLine = () => {}) {
  const command = ['-r', preload, path.join(lib, 'src/cli/main.js'), ...args, '--kubeconfig', kubeconfig];
  const child = spawn(process.execPath, command, { cwd: dir, stdio: ['ignore', 'pipe', 'inherit', 'pipe'] });
  let usage = '';
  child.stdio[3].on('data', (text) => (usage += text));
  createInterface({ input: child.stdout }).on('line', onLine);
  const [status] = await once(child, 'close');
  if (status !== 0) throw new Error(`${args[0]} exited with ${status}`);
  return JSON.parse(usage);
}

function deploy(script, format, onLine) {
  const app = new App({ outdir: path.join(dir, 'dist') });
  const resources = { requests: { cpu: '100m', memory: '64Mi' }, limits: { memory: '64Mi' } };
  new Task(new Stack(new EnvStage(app, stage), 'logs'), 'talk', {
    image: 'example.test/tools:1',
    command: ['bash', '-c', script],
    resources,
  });
  app.synth();
  return run(['deploy', stage, '--format', format], onLine);
}

async function main() {
  const delays = [];
  await deploy('for i in {1..100}; do echo $EPOCHREALTIME; sleep 0.1; done', 'text', (line) => {
    const written = /^logs\/talk \| (.*)/.exec(line)?.[1];
    if (written) delays.push(Math.round(Date.now() - written * 1000));
  });
  const first = delays[0];
  delays.sort((a, b) => a - b);
  console.log(`delay of ${delays.length} lines: median ${delays[50]} ms, first ${first} ms, worst ${delays.at(-1)} ms`);

  for (const format of ['text', 'json']) {
    let lines = 0;
    // containerd drops what it has not yet read of a flood when the container ends.
    const usage = await deploy('seq 1000000; sleep 10', format, (line) => {
      if (/^logs\/talk \||"type":"log"/.test(line)) lines++;
      else if (/warning|dropped/.test(line)) console.log(line);
    });
    const cpu = (usage.userCPUTime + usage.systemCPUTime) / 1e6;
    console.log(`${format}: ${lines} lines, ${cpu.toFixed(1)} s of CPU, ${Math.round(usage.maxRSS / 1024)} MB at most`);
  }
}

main().finally(async () => {
  await run(['destroy', stage, '--yes', '--delete-namespaces']);
  fs.rmSync(dir, { recursive: true });
});
