import * as fs from 'node:fs';
import * as path from 'node:path';
import { statusOf, withProxy } from './deploy/proxy';
import { GATE, Run, Site, configMap, task, web } from './deploy/site';
import { get, list, until } from './support';

const numbers = (count, prefix = '') => Array.from({ length: count }, (_, index) => `${prefix}${index + 1}`);

test.concurrent('streams logs while they are written, each line whole, apart and harmless', async () => {
  // containerd drops what it has not yet read of a burst when the container ends, so each waits at a gate after it.
  const site = new Site().synth((shop) => {
    for (const name of ['left', 'right'])
      task(shop, name, `echo ready; printf half; ${GATE}; echo ' a line'; seq 2000 | sed s/^/${name}/; ${GATE}`);
    task(
      shop,
      'odd',
      String.raw`printf '\033[2J\033[31mred\033]0;title\007\nbad \377 \302\233 \b\r\n'; head -c 100000 /dev/zero | tr '\0' x; printf '\nend\n'; ${GATE}; printf 'no break'`,
    );
  });
  const run = site.start('deploy');
  await Promise.all([run.shows('shop/left | ready'), run.shows('shop/right | ready')]);
  await Promise.all([site.openGate('left'), site.openGate('right')]);
  for (const [name, last] of Object.entries({ left: 'left2000', right: 'right2000', odd: 'end' })) {
    await run.shows(`shop/${name} | ${last}\n`);
    await site.openGate(name);
  }
  await run.exits(0);
  for (const name of ['left', 'right'])
    expect(run.linesOf(`shop/${name}`)).toEqual(['ready', 'half a line', ...numbers(2000, name)]);
  const [red, bad, ...rest] = run.linesOf('shop/odd');
  expect([red, bad, ...rest.splice(-2)]).toEqual(['red', 'bad \ufffd \\u009b \\u0008', 'end', 'no break']);
  expect(rest.join('')).toBe('x'.repeat(100_000));
  expect(run.stdout).not.toMatch(/[^\P{Cc}\n]|warning/u);
});

test.concurrent('a million lines pass in under 300 MB', async () => {
  const site = new Site().synth((shop) => task(shop, 'flood', `seq 1000000; ${GATE}`));
  const [preload, output] = ['peak.js', 'output'].map((name) => path.join(site.dir, name));
  fs.writeFileSync(
    preload,
    `process.on('exit', () => require('fs').writeSync(2, String(process.resourceUsage().maxRSS)));`,
  );
  const script = 'set -o pipefail; "${@:2}" | cat >"$1"';
  const run = new Run('bash', ['-c', script, '-', output, process.execPath, '-r', preload, ...site.argsOf('deploy')], {
    cwd: site.dir,
  });
  await until('the last line', () => run.status !== undefined || fs.readFileSync(output).includes('| 1000000\n'));
  await site.openGate('flood');
  await run.exits(0);
  run.stdout = fs.readFileSync(output, 'utf8');
  const lines = run.linesOf('shop/flood');
  expect([lines.length, run.stdout.match(/^(warning|\().*/gm)]).toEqual([1_000_000, null]);
  expect(lines.findIndex((line, index) => line !== String(index + 1))).toBe(-1);
  expect(Number(run.stderr) / 1024).toBeLessThan(300);
});

test.concurrent('a reader that leaves, or never reads, neither fails nor holds up the deploy', async () => {
  const site = new Site();
  const define = (version) => (shop) =>
    configMap(shop, 'last', { version }).node.addDependency(task(shop, 'talk', 'seq 30000'));
  const version = async () => (await get('ConfigMap', 'last', site.namespace)).data.version;
  const args = [
    '-c',
    'set -o pipefail; "$@" | head -1',
    '-',
    process.execPath,
    ...site.synth(define('1')).argsOf('deploy'),
  ];
  const closed = await new Run('bash', args, { cwd: site.dir }).exits(0);
  expect([closed.stdout, closed.stderr, await version()]).toEqual([expect.stringMatching(/^deploy .*\n$/), '', '1']);

  const stalled = site.synth(define('2')).start('deploy', '--format=json');
  stalled.child.stdout.pause();
  await until('the last wave', async () => (await version()) === '2');
  await until('the command to give up on its reader', () => stalled.child.exitCode !== null);
  stalled.child.stdout.resume();
  expect((await stalled.exits(0)).stderr).toMatch(/the last \d+ lines of output went unread/);
});

test.concurrent('loses and doubles nothing through cut connections, expired watches, 429 and 5xx', async () => {
  const site = new Site().synth((shop) => {
    const migrate = task(
      shop,
      'migrate',
      `for i in $(seq 30); do seq $((i * 100 - 99)) $((i * 100)); sleep 0.1; done; ${GATE}`,
    );
    web(shop, 'web', { dependsOn: [migrate] });
  });
  const faults = { 429: 0, 500: 0, 503: 0, lost: 0, expired: 0, cut: 0, ended: 0 };
  let [requests, logs, watches] = [0, 0, 0];
  const handle = (request, response, forward) => {
    const code = [429, 500, 503][++requests % 11];
    if (code) {
      faults[code]++;
      return response
        .writeHead(code, code === 429 ? { 'retry-after': 1 } : {})
        .end(code === 503 ? '<html>' : JSON.stringify(statusOf(code, 'busy')));
    }
    if (request.url.includes('watch=true')) {
      if (watches++ % 2 > 0) return forward();
      faults.expired++;
      return response.end(`${JSON.stringify({ type: 'ERROR', object: statusOf(410, 'too old resource version') })}\n`);
    }
    if (request.url.includes('/log?') && logs < 8) {
      // Each stream gets further than the last, and stops in the middle of a line: with an error, or as if complete.
      let budget = ++logs * 5003;
      const fault = logs % 2 ? 'cut' : 'ended';
      return forward((upstream) =>
        upstream
          .on('end', () => response.end())
          .on('data', (chunk) => {
            if (budget <= 0) return;
            const part = chunk.subarray(0, budget);
            budget -= part.length;
            if (budget > 0) return response.write(part);
            faults[fault]++;
            response.write(part, () => (fault === 'cut' ? response.destroy() : response.end()));
          }),
      );
    }
    // Every kind of write takes effect once without its answer arriving.
    const write = `${request.method} ${request.url}`;
    if (request.method === 'GET' || written.has(write)) return forward();
    written.add(write);
    faults.lost++;
    forward(() => response.destroy());
  };
  const written = new Set();
  await withProxy(handle, async (kubeconfig) => {
    const run = Object.assign(site, { kubeconfig }).start('deploy');
    await run.shows('shop/migrate | 3000\n');
    await site.openGate('migrate');
    await run.exits(0);
    expect(run.linesOf('shop/migrate')).toEqual(numbers(3000));
    expect(run.stdout).not.toContain('lines may be missing');
  });
  expect(Object.keys(faults).filter((fault) => faults[fault] === 0)).toEqual([]);
  expect(await list('Pod', site.namespace, 'job-name=migrate')).toHaveLength(1);
  expect((await get('Deployment', 'web', site.namespace)).status.availableReplicas).toBe(1);
});

test.concurrent('killed in each wave and run again, it attaches to the running hook and finishes', async () => {
  const site = new Site().synth((shop) => {
    const database = web(shop, 'db', { env: { START_DELAY: 2 }, readinessProbe: { path: '/', periodSeconds: 1 } });
    const migrate = task(shop, 'migrate', `echo begun; ${GATE}; echo ended`, { dependsOn: [database] });
    web(shop, 'web', { dependsOn: [migrate] });
  });
  const stopAt = async (text, signal) => {
    const run = site.start('deploy');
    await run.shows(text);
    run.child.kill(signal);
    return run.done;
  };
  const hook = async () => (await get('Job', 'migrate', site.namespace)).metadata.uid;
  await stopAt('Deployment db created', 'SIGKILL');
  await stopAt('migrate | begun', 'SIGKILL');
  const first = await hook();

  const interrupted = await stopAt(/Job migrate attached[^]*migrate \| begun/, 'SIGINT');
  expect(interrupted.status).toBe(130);
  expect(interrupted.stderr).toContain(`Still running in the cluster:\n  Job migrate in ${site.namespace}: `);

  const fourth = site.start('deploy');
  await fourth.shows('Job migrate attached');
  await site.openGate('migrate');
  await fourth.shows('Deployment web created');
  fourth.child.kill('SIGKILL');
  expect([fourth.linesOf('shop/migrate'), await hook()]).toEqual([['begun', 'ended'], first]);

  const last = site.start('deploy');
  await last.shows('migrate | begun');
  await site.openGate('migrate');
  await last.exits(0);
  expect(await list('ReplicaSet', site.namespace)).toHaveLength(2);
  expect((await get('Deployment', 'web', site.namespace)).status.availableReplicas).toBe(1);
});

test.concurrent('an object applied in the instant of a kill is still pruned later', async () => {
  const site = new Site().synth((shop) => [configMap(shop, 'stays'), configMap(shop, 'orphan')]);
  let run;
  const handle = (request, _response, forward) =>
    request.method === 'PATCH' && !request.url.includes('dryRun') && request.url.includes('/orphan?')
      ? forward(() => run.child.kill('SIGKILL'))
      : forward();
  await withProxy(handle, async (kubeconfig) => {
    run = Object.assign(site, { kubeconfig }).start('deploy');
    await run.exits('SIGKILL');
    expect((await site.synth((shop) => configMap(shop, 'stays')).deploy('--yes')).stdout).toContain(
      'ConfigMap orphan deleted',
    );
  });
});

test.concurrent.each(['every-sync', 'on-change'])(
  'an edited %s Task starts only when its earlier version has ended',
  async (run) => {
    const site = new Site().synth((shop) =>
      task(shop, 'migrate', `echo old; ${GATE}; echo old ended; exit 1`, { run }),
    );
    const first = site.start('deploy');
    await first.shows('| old');
    first.child.kill('SIGTERM');
    await first.exits(143);

    const second = site.synth((shop) => task(shop, 'migrate', 'echo new', { run })).start('deploy', '--yes');
    await second.shows('an earlier version is running');
    await site.openGate((await list('Job', site.namespace))[0].metadata.name);
    expect((await second.exits(0)).stdout.match(/(?<=^shop\S+ \| ).*/gm)).toEqual(['old', 'old ended', 'new']);
  },
);
