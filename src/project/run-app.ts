import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { load } from 'js-yaml';
import { REQUEST_VARIABLE, type SynthAnswer, type SynthRequest } from '../assembly/request';
import { decodeText } from '../k8s/read/text';
import { UserError, codeOf, messageOf } from '../k8s/user-error';

export interface AppRun {
  readonly ok: boolean;
  /** None if the app did not get as far as `synth()`. */
  readonly answer?: SynthAnswer;
}

/** Runs the `app` of ./cdk8s.yaml, as the cdk8s CLI would, with its output passed through. */
export async function runApp(request: Omit<SynthRequest, 'answerFile'>): Promise<AppRun> {
  const command = appCommand();
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'cdk8s-stages-'));
  const answerFile = path.join(scratch, 'answer.json');
  const { CDK8S_OUTDIR: _, ...inherited } = process.env;
  const env = {
    ...inherited,
    PATH: [path.resolve('node_modules/.bin'), process.env.PATH].join(path.delimiter),
    [REQUEST_VARIABLE]: JSON.stringify({ ...request, answerFile }),
  };
  try {
    const status = await new Promise<number | null>((resolve, reject) => {
      const stdout = request.mode === 'describe' ? 'ignore' : 'inherit';
      spawn(command, { shell: true, env, stdio: ['ignore', stdout, 'inherit'] })
        .on('error', reject)
        .on('close', resolve);
    });
    const answer: SynthAnswer | undefined = fs.existsSync(answerFile)
      ? JSON.parse(fs.readFileSync(answerFile, 'utf8'))
      : undefined;
    if (status === 0 && !answer) {
      throw new UserError(`"${command}" ended without a synth; end it with app.synth(), on the App of cdk8s-stages`);
    }
    return { ok: status === 0, answer };
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

/** What the app has, without rendering it: this works while pins are missing. */
export async function describeApp(): Promise<SynthAnswer> {
  const { ok, answer } = await runApp({ mode: 'describe' });
  if (!ok || !answer) throw new UserError('the app did not run; mend the error above, and try again');
  return answer;
}

export function appCommand(): string {
  let config: { app?: unknown } | undefined;
  try {
    config = load(decodeText(fs.readFileSync('cdk8s.yaml'))) as typeof config;
  } catch (error) {
    if (codeOf(error) !== 'ENOENT')
      throw new UserError(`cdk8s.yaml cannot be read: ${messageOf(error).split('\n')[0]}`);
    throw new UserError(
      `there is no cdk8s.yaml here; go to your project's folder, or start one with "cdk8s-stages init"`,
    );
  }
  if (typeof config?.app !== 'string' || !config.app.trim()) {
    throw new UserError('cdk8s.yaml has no app; add a line like "app: node -r cdk8s-stages/register src/main.ts"');
  }
  return config.app;
}
