import * as fs from 'node:fs';
import * as path from 'node:path';
import type { IConstruct } from 'constructs';
import { pathInGit } from '../argocd/application';
import { isStub } from '../assembly/annotations';
import { INDEX_FILE, firstIdOf, formatIndex } from '../assembly/assembly';
import { formatManifest } from '../assembly/files';
import { previewStage, previewsEntryOf } from '../assembly/previews';
import { type Changes, type Files, commandEnded, compare, explainingFailures, publish } from '../assembly/publish';
import {
  type PreviewAnswer,
  type PreviewRequest,
  RUN_AGAIN,
  type StackAnswer,
  type SynthAnswer,
  awaitingPins,
  fitsGuess,
  temporaryFolderError,
} from '../assembly/request';
import { addTo } from '../base/data';
import { UserError, codeOf } from '../base/errors';
import { plural } from '../base/text';
import { guardUntilExit } from './after-synth';
import type { App, RenderResult } from './app';
import { changedPinsFile } from './app-pins';
import { EnvStage } from './env-stage';
import { type Finding, toFindings } from './findings/findings';
import { formatFindings } from './findings/text';
import { concerningPin } from './pin-findings';
import { describeStacks } from './pin-users';
import { type PreviewSource, hostsServedBy } from './preview';
import { type ErrorId, PROBLEM, type Problem } from './problems';
import { type RenderedStage, render as renderApp } from './render';
import { asOnlyApp } from './shared-outdir';
import { printComparison, printFindings, printIfUncaught, printOtherStages, printSummary } from './synth-output';

// The cdk8s CLI empties its output folder before it runs the app. With this one, that costs nothing.
const CLI_SCRATCH = '.cdk8s.out';

export interface Synthesis extends RenderResult {
  readonly stages: readonly RenderedStage[];
}

/** Does what `App.synth` is asked to do, by the cdk8s CLI, by our own command or by a plain call. */
export function synthesize(app: App, render: (root?: IConstruct) => Synthesis): void {
  unfinished.delete(app);
  try {
    if (app._request?.preview) return answer(app, JSON.stringify(previewAnswer(app, app._request.preview, render)));
    const { mode, stacks, guess } = app._request ?? {};
    // A patch or a transform may read a pin too, so the answer follows a render.
    const synthesis = mode === 'describe' ? undefined : render();
    if (app._request) {
      const rendered = synthesis ? undefined : renderApp(app);
      const description = describe(app, rendered && stacks ? describeStacks(app, rendered) : undefined);
      answer(app, JSON.stringify(description));
      if (guess && !fitsGuess(description, guess)) return;
    }
    if (synthesis) deliver(app, synthesis);
  } catch (error) {
    if (error instanceof FindingsError) printIfUncaught(error, error);
    else if (error instanceof Notice) printIfUncaught(error, { findings: [], summary: error.message });
    else if (error instanceof UserError) printIfUncaught(error);
    throw error;
  }
}

/** The Apps that have not got to `synth()` and have a chart with no objects, each with the stage of the last such. */
const unfinished = new Map<App, string>();

/** Code that picks an object from a chart with none may throw. The user and `pin` must still learn the cause. */
export function explainEarlyEnd({ app, name }: EnvStage): void {
  // With no command, the process may be a test.
  if (!app._request && !process.env.CDK8S_OUTDIR) return;
  if (!process.listeners('exit').includes(onEarlyEnd)) process.on('exit', onEarlyEnd);
  unfinished.set(app, name);
}

function onEarlyEnd(code: number): void {
  for (const [app, endedIn] of code === 0 ? [] : unfinished) {
    const recorded = app.node.findAll().flatMap(({ node }) => node.metadata.filter(({ type }) => type === PROBLEM));
    const errors = toFindings(recorded.map(({ data }) => data)).filter(({ severity }) => severity === 'error');
    process.stderr.write(
      'The app ended before its synth, perhaps because one of these left a chart with no objects:\n',
    );
    printFindings(errors);
    if (app._request) answer(app, JSON.stringify({ ...describe(app), endedIn } satisfies SynthAnswer));
  }
}

function describe(app: App, stacks?: Map<EnvStage, StackAnswer[]>): SynthAnswer {
  const stages = app.node
    .findAll()
    .flatMap((construct) =>
      EnvStage._is(construct) ? { ...construct._describe(), stacks: stacks?.get(construct) } : [],
    );
  return { outdir: path.resolve(app.outdir), pinsDir: app._pinsDir, stages };
}

function previewAnswer(
  app: App,
  { id, of, versions }: PreviewRequest,
  render: (root: IConstruct) => Synthesis,
): SynthAnswer {
  const renderOne = (source: PreviewSource): PreviewAnswer => {
    const stage = previewStage(source.name, id);
    source._start(stage, versions);
    const { stages, objects, findings } = render(source);
    printFindings(findings.filter(({ severity }) => severity === 'warning'));
    failOnErrors(findings, '; the preview is unchanged');
    const [own, [follower]] = [
      objects.filter((one) => one.stage === stage),
      objects.filter((one) => one.stage !== stage),
    ];
    if (!own.some(({ stack }) => stack))
      throw new UserError(`the stacks of Previews ${source.name} add no stack; add one`);
    const files = Object.fromEntries(filesOf({ stages, objects: own }));
    return { ...previewsEntryOf(follower!.manifest)!, stage, files, hosts: hostsServedBy(stages[0]!) };
  };
  const isAsked = ({ name }: PreviewSource): boolean => (of === undefined ? app._previews.length === 1 : name === of);
  const previews = app._previews.map((source) => ({
    name: source.name,
    preview: isAsked(source) ? renderOne(source) : undefined,
  }));
  return { outdir: path.resolve(app.outdir), pinsDir: app._pinsDir, stages: [], previews };
}

function filesOf({ stages, objects }: Pick<Synthesis, 'stages' | 'objects'>): Files {
  return new Map(objects.map(({ file, manifest }) => [file, formatManifest(manifest)])).set(
    INDEX_FILE,
    formatIndex(stages),
  );
}

function answer(app: App, line: string): void {
  const file = app._request!.answerFile;
  try {
    fs.appendFileSync(file, `${line}\n`);
  } catch (error) {
    throw codeOf(error) === 'ENOENT' ? commandEnded(app.outdir) : temporaryFolderError(error);
  }
}

/** Throws if what the app rendered is no longer wanted, or no longer follows from pins/. */
function refuseOutdated(app: App, dist: string): void {
  if (app._request && !fs.existsSync(app._request.answerFile)) throw commandEnded(dist);
  const file = changedPinsFile(app);
  if (!file) return;
  const message = `${path.relative('.', file)} changed while the app ran`;
  if (!app._request || app._request.claims) throw new UserError(`${message}, so ${dist} is unchanged; try again`);
  answer(app, RUN_AGAIN);
  throw new Notice(`${message}; starting again.`);
}

/** Ends the synth for a reason that is no mistake of the user's. */
class Notice extends UserError {}

function deliver(app: App, { stages, objects, findings }: Synthesis): void {
  const { mode = 'publish', strict = false } = app._request ?? {};
  const cliFolder = process.env.CDK8S_OUTDIR || undefined;
  const diverted = cliFolder !== undefined && !cliFolder.split(/[\\/]/).includes(CLI_SCRATCH);
  const dist = diverted ? cliFolder : app.outdir;

  const faults = toFindings(projectFaults(app, diverted ? cliFolder : undefined));
  const { shown: all, unpinned } = concerningPin(app, [...findings, ...faults]);
  const warnings = all.filter(({ severity }) => severity === 'warning');
  printFindings(warnings);
  const isEmptied = diverted && path.resolve(dist) === path.resolve(app.outdir);
  failOnErrors(
    all,
    isEmptied
      ? `; the cdk8s CLI has emptied ${app.outdir}, so run "git restore ${app.outdir}"`
      : `; ${dist} is unchanged`,
  );
  if (unpinned.length > 0) throw new Notice(awaitingPins(unpinned));
  if (!stages.some(({ stacks }) => stacks.some(({ manifests }) => manifests.length > 0))) {
    throw new UserError(
      `the app has no stack with an object in it, so ${dist} is left as it is; add one before synth()`,
    );
  }

  const files = filesOf({ stages, objects });
  const vet = ({ strays }: Changes): void => {
    refuseOutdated(app, dist);
    const more = toFindings(strays.map((file) => strayFile(app, path.join(dist, file))));
    printFindings(more);
    const count = warnings.length + more.length;
    if (strict && count > 0) throw new UserError(`${plural(count, 'warning')} under --strict; ${dist} is unchanged`);
  };

  const output = { app, dist, files, stages: stages.map(firstIdOf) };
  if (mode === 'check') {
    const changes = asOnlyApp(output, () => ({ ...compare(dist, files, vet), journal: [] }));
    printComparison(dist, changes, objects.length);
    guardUntilExit(app, dist, []);
    if (changes.added.length + changes.changed.length + changes.removed.length === 0) return;
    throw new UserError(`${dist} is stale; run "npx cdk8s-stages synth" and commit the result`);
  }
  if (cliFolder && !diverted) explainingFailures(cliFolder, () => writeForCli(cliFolder, objects, files));
  const changes = asOnlyApp(output, () => publish(dist, files, vet, app._request?.claims));
  // In a transaction, the command takes everything back.
  guardUntilExit(app, dist, app._request?.claims ? [] : changes.journal);
  if (!app._request && (!cliFolder || diverted)) return;
  if (app._request?.pinned) printOtherStages(changes, stages, app._request.pinned);
  // The cdk8s CLI swallows an app's stdout.
  printSummary(app._request ? process.stdout : process.stderr, dist, changes, objects.length, stages.length);
}

/** The cdk8s CLI's listing, its validation plugins and its Helm format all read its own folder. */
function writeForCli(folder: string, objects: Synthesis['objects'], files: Files): void {
  const byStage = new Map<string, string[]>();
  for (const { stage, file, manifest } of objects)
    if (file.startsWith('manifests/') && !isStub(manifest)) addTo(byStage, stage, files.get(file)!);
  fs.mkdirSync(folder, { recursive: true });
  for (const [stage, texts] of byStage) fs.writeFileSync(path.join(folder, `${stage}.k8s.yaml`), texts.join(''));
}

function strayFile(app: App, file: string): Problem {
  const message = `${file} is not generated, yet Argo CD syncs it; use Include, or move it away`;
  return { severity: 'warning', check: 'stray-file', source: app, message };
}

/** What is wrong with where the app runs, and not with its objects. */
function projectFaults(app: App, cliFolder: string | undefined): Problem[] {
  const dist = path.resolve(app.outdir);
  const problems: Problem[] = [];
  const fail = (check: ErrorId, message: string): void =>
    void problems.push({ severity: 'error', check, source: app, message });
  if (cliFolder !== undefined && path.resolve(cliFolder) === dist) {
    const message = `the cdk8s CLI deletes ${app.outdir} before each run, with any files of yours`;
    fail('output-folder', `${message}; add "output: ${CLI_SCRATCH}" to cdk8s.yaml`);
  }
  const { argoCd } = app._props;
  const root = argoCd && gitRootOf(dist);
  const actual = root && path.relative(root, dist).replaceAll(path.sep, '/');
  if (argoCd && actual !== undefined && actual !== pathInGit(argoCd)) {
    const message = `the Applications look in "${pathInGit(argoCd)}", but git has the manifests in "${actual}"`;
    fail('argocd-path', `${message}; set argoCd.path to '${actual}'`);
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
