import { type ChildProcess, spawn } from 'node:child_process';
import * as path from 'node:path';
import { App, EnvStage, Resource, Stack, Task, WebApp } from '../../../src';
import { CLI, scratch } from '../../support/project';
import { APP_IMAGE, KUBECONFIG, deleteAfterAll, kubectl, unique, until } from '../support';

/** One run of the command, which a test can watch and signal while it goes on. */
export class Run {
  stdout = '';
  stderr = '';
  status?: number | string;
  readonly child: ChildProcess;
  readonly done: Promise<this>;

  constructor(program, args, options) {
    this.child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.done = new Promise((resolve) =>
      this.child.on('close', (code, signal) => {
        this.status = code ?? signal;
        resolve(this);
      }),
    );
  }

  /** Waits for output, and fails at once if the run ends without it. */
  async shows(pattern: string | RegExp) {
    const shown = () => (typeof pattern === 'string' ? this.stdout.includes(pattern) : pattern.test(this.stdout));
    await until(`the output ${pattern}`, () => shown() || this.status !== undefined, { explain: () => this.stdout });
    expect(this.stdout + this.stderr).toMatch(pattern);
  }

  async exits(status: number | string) {
    await this.done;
    if (this.status !== status) {
      throw new Error(`Exit ${this.status}, not ${status}:\n${this.stdout.slice(-6000)}${this.stderr}`);
    }
    return this;
  }

  /** With `--format json`. */
  events(type?: string) {
    const all = this.stdout.split('\n').slice(0, -1);
    return all.map((line) => JSON.parse(line)).filter((event) => !type || event.type === type);
  }

  /** The log lines of one source, in text output. */
  linesOf(source: string) {
    const prefix = `${source} | `;
    return this.stdout.split('\n').flatMap((line) => (line.startsWith(prefix) ? line.slice(prefix.length) : []));
  }
}

/** A stage of a name of its own, so that its namespaces are too. Its first stack is called `shop`. */
export class Site {
  readonly dir = scratch();
  readonly stage = unique('s');
  readonly namespace = this.namespaceOf('shop');
  kubeconfig = KUBECONFIG;

  constructor(
    readonly stageProps = {},
    public appProps = {},
  ) {}

  /** Another repository, with a stage of the same name. */
  neighbour(appProps = {}): Site {
    return Object.assign(new Site(this.stageProps, appProps), { stage: this.stage, namespace: this.namespace });
  }

  namespaceOf(stack: string) {
    return `${stack}-${this.stage}`;
  }

  /** Writes dist/ anew. */
  synth(define: (shop: Stack, stage: EnvStage) => unknown) {
    return this.synthStage((stage) => define(new Stack(stage, 'shop'), stage));
  }

  synthStage(define: (stage: EnvStage) => unknown) {
    const outdir = path.join(this.dir, 'dist');
    const app = new App({ ...this.appProps, outdir, pinsDir: path.join(this.dir, 'pins') });
    const stage = new EnvStage(app, this.stage, this.stageProps);
    define(stage);
    for (const stack of stage.node.children as Stack[]) deleteAfterAll(`/api/v1/namespaces/${stack.namespace}`);
    // Many scenarios are unwise on purpose, and the warnings would bury the test report.
    const write = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
    try {
      app.synth();
    } finally {
      write.mockRestore();
    }
    return this;
  }

  argsOf(command: string, ...args: string[]) {
    return [CLI, command, this.stage, '--kubeconfig', this.kubeconfig, ...args];
  }

  start(command: 'deploy' | 'destroy', ...args: string[]) {
    return new Run(process.execPath, this.argsOf(command, ...args), { cwd: this.dir });
  }

  deploy(...args: string[]) {
    return this.start('deploy', ...args).exits(0);
  }

  destroy(...args: string[]) {
    return this.start('destroy', ...args).exits(0);
  }

  /** Lets a Job go on that waits at GATE. */
  async openGate(job: string, namespace = this.namespace) {
    const { status, stderr } = await kubectl.try(['exec', '-n', namespace, `job/${job}`, '--', 'touch', '/tmp/gate']);
    // The container may end, and take `touch` with it, as soon as the file is there.
    if (status !== 0 && status !== 137) throw new Error(stderr);
  }
}

/** Shell that waits for `openGate`. */
export const GATE = 'until [ -e /tmp/gate ]; do sleep 0.1; done; rm /tmp/gate';

const POD = { image: APP_IMAGE, terminationGracePeriodSeconds: 1 };

export const task = (scope, id, script, props = {}) =>
  new Task(scope, id, { ...POD, command: ['sh', '-c', script], backoffLimit: 0, ...props });

export const web = (scope, id, props = {}) => new WebApp(scope, id, { ...POD, port: 8080, ...props });

export const configMap = (scope, name, data = {}, annotations = undefined) =>
  new Resource(scope, `map-${name}`, { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, annotations }, data });

/** A Job written by hand, with Argo CD's annotations given without their prefix. */
export function job(scope, name, script, argoCd: Record<string, string>, podSpec = {}) {
  const annotations = Object.fromEntries(
    Object.entries(argoCd).map(([key, value]) => [`argocd.argoproj.io/${key}`, value]),
  );
  const containers = [{ name: 'main', image: APP_IMAGE, command: ['sh', '-c', script] }];
  return new Resource(scope, `job-${name}`, {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { ...(name.endsWith('-') ? { generateName: name } : { name }), annotations },
    spec: {
      backoffLimit: podSpec['restartPolicy'] ? 3 : 0,
      template: { spec: { restartPolicy: 'Never', containers, ...podSpec } },
    },
  });
}
