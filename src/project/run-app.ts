import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { recover } from '../assembly/lock';
import {
  REQUEST_VARIABLE,
  RUN_AGAIN,
  type SynthAnswer,
  type SynthRequest,
  temporaryFolderError,
} from '../assembly/request';
import { UserError } from '../base/errors';
import { appCommand } from './app-command';
import { type ChildRun, runChild } from './child';

export interface AppRun extends ChildRun {
  /** One for each call of `synth()` that the program got to. */
  readonly answers: readonly SynthAnswer[];
}

type Request = Omit<SynthRequest, 'answerFile'>;

const MOST_RUNS = 10;
/** Left alone, later releases of Node give new objects up to 100 MB more than this, and a synth is no faster for it. */
const YOUNG_HEAP = '--max-semi-space-size=16';

/**
 * Runs the `app` of ./cdk8s.yaml, as the cdk8s CLI would, and again if its pins change meanwhile. Its output is passed
 * through, unless it is `quiet`.
 */
export async function runApp(request: Request, { quiet = false } = {}): Promise<AppRun> {
  for (let runs = 0; runs < MOST_RUNS; runs++) {
    const run = await runOnce(request, quiet);
    if (run !== RUN_AGAIN) return run;
  }
  throw new UserError(`the pins changed during each of ${MOST_RUNS} runs of the app; stop what writes them`);
}

async function runOnce(request: Request, quiet: boolean): Promise<AppRun | typeof RUN_AGAIN> {
  const command = appCommand();
  const scratch = makeScratch();
  const answerFile = path.join(scratch, 'answers');
  const { CDK8S_OUTDIR: _, ...inherited } = process.env;
  const env = {
    ...inherited,
    PATH: [path.resolve('node_modules/.bin'), process.env.PATH].join(path.delimiter),
    NODE_OPTIONS: `${YOUNG_HEAP} ${process.env.NODE_OPTIONS ?? ''}`,
    [REQUEST_VARIABLE]: JSON.stringify({ ...request, answerFile }),
  };
  let run: ChildRun = { ok: false, held: '' };
  let lines: string[];
  let answers: SynthAnswer[];
  try {
    run = await runChild(command, env, quiet ? 'none' : request.mode === 'describe' ? 'errors' : 'all');
  } finally {
    // A full disk may have cut the last line short.
    lines = fs.existsSync(answerFile) ? fs.readFileSync(answerFile, 'utf8').split('\n').slice(0, -1) : [];
    answers = lines.filter((line) => line !== RUN_AGAIN).map((line) => JSON.parse(line));
    fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
    // The app may have been killed as it wrote.
    if (!run.ok && !request.claims) for (const { outdir } of answers) recover(outdir);
  }
  if (lines.includes(RUN_AGAIN)) return RUN_AGAIN;
  if (run.ok && answers.length === 0) {
    throw new UserError(`"${command}" ended without a synth; end it with app.synth(), on the App of cdk8s-stages`);
  }
  return { ...run, answers };
}

function makeScratch(): string {
  try {
    return fs.mkdtempSync(path.resolve(os.tmpdir(), 'cdk8s-stages-'));
  } catch (error) {
    throw temporaryFolderError(error);
  }
}

/** What each App of the program has, without checking or writing it: this works while pins are missing. */
export async function describeApps(request: Pick<Request, 'stacks' | 'flags'> = {}): Promise<readonly SynthAnswer[]> {
  return answersOf(await runApp({ mode: 'describe', ...request }));
}

/** Throws if the app failed, after printing what was held back. */
export function answersOf({ ok, held, answers }: AppRun): readonly SynthAnswer[] {
  if (ok) return answers;
  process.stderr.write(held);
  throw new UserError('the app did not run; fix the error above, and try again');
}
