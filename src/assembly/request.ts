import * as os from 'node:os';
import { UserError, messageOf } from '../base/errors';
import type { BuildPin, Pins } from './pins';
import type { PreviewsEntry } from './previews';

/** The environment variable through which the `cdk8s-stages` command speaks to the App that it runs. */
export const REQUEST_VARIABLE = 'CDK8S_STAGES_REQUEST';

export interface SynthRequest {
  /** `check` compares with dist/ and writes nothing. `describe` only answers: it neither checks nor prints. */
  readonly mode: 'publish' | 'check' | 'describe';
  /** Has the answer hold the files of one preview, in place of the stages. */
  readonly preview?: PreviewRequest;
  /** Fails on warnings. */
  readonly strict?: boolean;
  /** Has each stage's answer tell of its `stacks`. */
  readonly stacks?: boolean;
  /** The stage that is being pinned. Of other stages, only what is in that pin's way is printed. */
  readonly pinned?: string;
  /** Pins that count in place of those in the files, by stage. They tell what a change would do. */
  readonly pins?: Readonly<Record<string, Partial<Pins>>>;
  /** Flags that count over those, by stage. */
  readonly flags?: Readonly<Record<string, Readonly<Record<string, boolean>>>>;
  /** The command's claims on the lock of each dist/. The App keeps its journals there, for the command to undo. */
  readonly claims?: readonly string[];
  /** What the command took the App to be, without asking. An App that is otherwise only answers. */
  readonly guess?: SynthAnswer;
  /**
   * Where each App adds its `SynthAnswer` as a line, before it writes. The command removes the file when it stops
   * waiting, and then the App may no longer write.
   */
  readonly answerFile: string;
}

export interface PreviewRequest {
  readonly id: string;
  /** The id of the `Previews`, where there are several. */
  readonly of?: string;
  /** Tags by repository, and commits by build, in place of the pins. */
  readonly versions: Readonly<Record<string, string>>;
}

export interface PreviewAnswer extends PreviewsEntry {
  readonly stage: string;
  /** The text of each file, by its path within the preview's own dist/. */
  readonly files: Readonly<Record<string, string>>;
  readonly hosts: readonly string[];
}

/** The line that an App adds to the answers if its pins changed under it. */
export const RUN_AGAIN = 'again';

/** A build with hashed tags, as `pin` and `promote` see it. */
export interface PinnableBuild {
  /** Its key in the pins file: `<stack>/<name>`. */
  readonly key: string;
  /** The same by the stack's present id, which a command takes too. */
  readonly name?: string;
  readonly url: string;
  /** The branch, tag or commit; `HEAD` for the repository's default branch. */
  readonly ref: string;
  /** The commit and the image that the stage runs now. None while it has no pin that fits. */
  readonly runs?: Omit<BuildPin, 'ref'>;
  /** That image, as the stage's pods name it. */
  readonly image?: string;
  /** If the stage does not build it: the stage that it takes the image from, that one's source, and so on. */
  readonly sources?: readonly string[];
}

/** A remote chart, as `pin` and `promote` see it. */
export interface PinnableChart {
  /** Its key in the pins file: `oci://…/<name>`, or `<repo>/<name>`. */
  readonly key: string;
  /** The stacks that render it. */
  readonly stacks: readonly string[];
}

export interface StackAnswer {
  readonly name: string;
  /** The pinned repositories and the builds, by key, whose images its objects name. */
  readonly pins: readonly string[];
  /** Those of them that it runs only beside the main containers of its pods. */
  readonly sidecars?: readonly string[];
  /** A hash of its objects, without those that only order the sync. */
  readonly content: string;
  /** Whether dist/ holds what the code and the pins now give. */
  readonly isPublished: boolean;
}

export interface StageAnswer {
  readonly name: string;
  readonly production: boolean;
  /** The repositories that the stage's code passed to `image()`. */
  readonly images: readonly string[];
  /** For those of them that need no pin: the defaults that the calls gave. */
  readonly defaults?: Readonly<Record<string, readonly string[]>>;
  /** The names that it passed to `flag()`. */
  readonly flags?: readonly string[];
  /** The pins that it uses only with the flags that it is about to get. They go with those flags. */
  readonly brought?: readonly string[];
  readonly builds: readonly PinnableBuild[];
  readonly charts?: readonly PinnableChart[];
  readonly stacks?: readonly StackAnswer[];
}

export interface SynthAnswer {
  /** Absolute paths. */
  readonly outdir: string;
  readonly pinsDir: string;
  readonly stages: readonly StageAnswer[];
  /** If a preview was asked for: the App's `Previews`, each with the preview if it was the one asked for. */
  readonly previews?: readonly { readonly name: string; readonly preview?: PreviewAnswer }[];
  /** Set if the program failed before `synth()`, after a chart of this stage gave no objects. Much may be missing. */
  readonly endedIn?: string;
}

/** Each pin that a stage uses, by the name that its changes have. */
export function pinNamesOf({ images, builds, charts = [], flags = [] }: StageAnswer): string[] {
  return [...images, ...[...builds, ...charts].map(({ key }) => key), ...flags.map(flagKey)];
}

/** A flag's name among a stage's other pins, none of which has a space. */
export const flagKey = (name: string): string => `flag ${name}`;

/** Whether the App has the guessed stages with no builds, and each uses the same of the guessed pins. */
export function fitsGuess(app: SynthAnswer, guess: SynthAnswer): boolean {
  const names = guess.stages.flatMap(pinNamesOf);
  const isAlike = (stage: StageAnswer, guessed: StageAnswer): boolean => {
    const [own, its] = [new Set(pinNamesOf(stage)), new Set(pinNamesOf(guessed))];
    const isPlain = stage.builds.length === 0 && stage.production === guessed.production;
    return stage.name === guessed.name && isPlain && names.every((name) => own.has(name) === its.has(name));
  };
  return (
    app.outdir === guess.outdir &&
    app.pinsDir === guess.pinsDir &&
    guess.stages.every((guessed) => app.stages.some((stage) => isAlike(stage, guessed)))
  );
}

/** The answers pass through the system's temporary folder. */
export function temporaryFolderError(cause: unknown): UserError {
  return new UserError(
    `the temporary folder ${os.tmpdir()} cannot be written (${messageOf(cause)}); make room there, or set TMPDIR to another folder`,
  );
}

/** What `pin` says in place of the errors of other stages that lack pins. */
export function awaitingPins(stages: readonly string[]): string {
  return `Still to pin: ${stages.join(', ')}. "npx cdk8s-stages synth" lists what is missing.`;
}
