import type { Pins } from './pins';

/** The environment variable through which the `cdk8s-stages` command speaks to the App that it runs. */
export const REQUEST_VARIABLE = 'CDK8S_STAGES_REQUEST';

export interface SynthRequest {
  /** `check` compares with dist/ and writes nothing. `describe` only answers: it neither renders nor prints. */
  readonly mode: 'publish' | 'check' | 'describe';
  /** Fails on warnings. */
  readonly strict?: boolean;
  /** Pins to use in place of a stage's file. */
  readonly pins?: Readonly<Record<string, Pins>>;
  /** Where the App writes its `SynthAnswer`, before it renders. */
  readonly answerFile: string;
}

/** A build whose git ref `pin` can resolve. */
export interface PinnableBuild {
  /** Its key in the pins file: `<stack>/<name>`. */
  readonly key: string;
  readonly url: string;
  /** The branch or tag; `HEAD` for the repository's default branch. */
  readonly ref: string;
}

export interface StageAnswer {
  readonly name: string;
  readonly production: boolean;
  /** The repositories that the stage's code passed to `image()`. */
  readonly images: readonly string[];
  readonly builds: readonly PinnableBuild[];
}

export interface SynthAnswer {
  /** Absolute paths. */
  readonly outdir: string;
  readonly pinsDir: string;
  readonly stages: readonly StageAnswer[];
}
