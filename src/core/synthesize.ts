import * as fs from 'node:fs';
import * as path from 'node:path';
import { pathInGit } from '../argocd/application';
import { plural } from '../assembly/plural';
import { INDEX_FILE, type StageAssembly, formatIndex } from '../assembly/assembly';
import { formatManifest } from '../assembly/files';
import { type Changes, type Files, compare, publish } from '../assembly/publish';
import type { SynthAnswer } from '../assembly/request';
import { addTo } from '../k8s/data';
import { UserError } from '../k8s/user-error';
import type { App, RenderResult } from './app';
import { EnvStage } from './env-stage';
import { type Finding, formatFindings, toFindings } from './findings';
import { reportLateConstructs } from './late-constructs';
import type { Problem, WarningId } from './problems';
import { showIfUncaught } from './refusal';

// The cdk8s CLI empties its output folder before it runs the app. With this one, that costs nothing.
const CLI_SCRATCH = '.cdk8s.out';

export interface Synthesis extends RenderResult {
  readonly stages: readonly StageAssembly[];
}

/** Does what `App.synth` is asked to do, by the cdk8s CLI, by our own command or by a plain call. */
export function synthesize(app: App, render: () => Synthesis): void {
  try {
    if (app._request) answer(app, app._request.answerFile);
    if (app._request?.mode === 'describe') return;
    deliver(app, render());
    // Only under a command is the process this one app's.
    if (app._request || process.env.CDK8S_OUTDIR) reportLateConstructs(app);
  } catch (error) {
    if (error instanceof FindingsError)
      showIfUncaught(error, formatFindings(error.findings, process.stderr) + error.summary);
    else if (error instanceof UserError) showIfUncaught(error, `error  ${error.message}`);
    throw error;
  }
}

function answer(app: App, file: string): void {
  const stages = app.node.findAll().flatMap((construct) => (EnvStage._is(construct) ? construct._describe() : []));
  const reply: SynthAnswer = { outdir: path.resolve(app.outdir), pinsDir: app._pinsDir, stages };
  fs.writeFileSync(file, JSON.stringify(reply));
}

function deliver(app: App, { stages, objects, findings }: Synthesis): void {
  const { mode = 'publish', strict = false } = app._request ?? {};
  const cliFolder = process.env.CDK8S_OUTDIR || undefined;
  const diverted = cliFolder !== undefined && !cliFolder.split(/[\\/]/).includes(CLI_SCRATCH);
  const dist = diverted ? cliFolder : app.outdir;

  const all = [...findings, ...toFindings(surroundings(app, diverted ? cliFolder : undefined))];
  const warnings = all.filter(({ severity }) => severity === 'warning');
  process.stderr.write(formatFindings(warnings, process.stderr));
  failOnErrors(all, `; ${dist} is unchanged`);
  if (!stages.some(({ stacks }) => stacks.some(({ manifests }) => manifests.length > 0))) {
    throw new UserError(
      `the app has no stack with an object in it, so ${dist} is left as it is; add one before synth()`,
    );
  }

  const files = new Map(objects.map(({ file, manifest }) => [file, formatManifest(manifest)]));
  files.set(INDEX_FILE, formatIndex(stages));
  const vet = ({ strays }: Changes): void => {
    const more = toFindings(strays.map((file) => strayFile(app, path.join(dist, file))));
    process.stderr.write(formatFindings(more, process.stderr));
    const count = warnings.length + more.length;
    if (strict && count > 0) throw new UserError(`${plural(count, 'warning')} under --strict; ${dist} is unchanged`);
  };

  if (mode === 'check') return reportStale(dist, compare(dist, files, vet), objects.length);
  const { added, changed, removed } = publish(dist, files, vet);
  if (cliFolder && !diverted) writeForCli(cliFolder, objects, files);
  if (!app._request && (!cliFolder || diverted)) return;
  const counts = `${added.length} added, ${changed.length} changed, ${removed.length} removed`;
  // The cdk8s CLI swallows an app's stdout.
  const stream = app._request ? process.stdout : process.stderr;
  stream.write(`${dist}: ${plural(objects.length, 'object')} in ${plural(stages.length, 'stage')}; files: ${counts}\n`);
}

function reportStale(dist: string, { added, changed, removed }: Changes, objects: number): void {
  const lines = Object.entries({ missing: added, differs: changed, unwanted: removed }).flatMap(([state, files]) =>
    files.map((file) => `${state.padEnd(8)}  ${path.join(dist, file)}\n`),
  );
  process.stdout.write(lines.join('') || `${dist} is up to date: ${plural(objects, 'object')}\n`);
  if (lines.length > 0) throw new UserError(`${dist} is stale; run "npx cdk8s-stages synth" and commit the result`);
}

/** The cdk8s CLI's listing, its validation plugins and its Helm format all read its own folder. */
function writeForCli(folder: string, objects: Synthesis['objects'], files: Files): void {
  const byStage = new Map<string, string[]>();
  for (const { stage, file } of objects) if (file.startsWith('manifests/')) addTo(byStage, stage, files.get(file)!);
  fs.mkdirSync(folder, { recursive: true });
  for (const [stage, texts] of byStage) fs.writeFileSync(path.join(folder, `${stage}.k8s.yaml`), texts.join(''));
}

function warning(app: App, check: WarningId, message: string): Problem {
  return { severity: 'warning', check, source: app, message };
}

function strayFile(app: App, file: string): Problem {
  return warning(app, 'stray-file', `${file} is not generated, yet Argo CD syncs it; use Include, or move it away`);
}

/** What is wrong with where the app runs, and not with its objects. */
function surroundings(app: App, cliFolder: string | undefined): Problem[] {
  const dist = path.resolve(app.outdir);
  const problems: Problem[] = [];
  if (cliFolder !== undefined && path.resolve(cliFolder) === dist) {
    const message = `the cdk8s CLI deletes ${app.outdir} before each run, so a failed synth leaves it empty`;
    problems.push(warning(app, 'output-folder', `${message}; add "output: ${CLI_SCRATCH}" to cdk8s.yaml`));
  }
  const { argoCd } = app._props;
  const root = argoCd && gitRootOf(dist);
  const actual = root && path.relative(root, dist).replaceAll(path.sep, '/');
  if (argoCd && actual !== undefined && actual !== pathInGit(argoCd)) {
    const message = `the Applications look in "${pathInGit(argoCd)}", but git has the manifests in "${actual}"`;
    problems.push(warning(app, 'argocd-path', `${message}; set argoCd.path to '${actual}'`));
  }
  return problems;
}

function gitRootOf(folder: string): string | undefined {
  if (fs.existsSync(path.join(folder, '.git'))) return folder;
  return path.dirname(folder) === folder ? undefined : gitRootOf(path.dirname(folder));
}

/** Findings, ready to print. */
class FindingsError extends UserError {
  constructor(
    readonly findings: readonly Finding[],
    readonly summary: string,
  ) {
    super(`${formatFindings(findings)}${summary}`);
  }
}

export function failOnErrors(findings: readonly Finding[], consequence = ''): void {
  const errors = findings.filter(({ severity }) => severity === 'error');
  if (errors.length > 0) throw new FindingsError(errors, `${plural(errors.length, 'error')}${consequence}`);
}
