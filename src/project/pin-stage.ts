// `pin` from its start. Code that picks an object from a chart fails until the chart is there, so a program may have to
// be given its charts one by one before it can tell what its stages have.
import { applyEdits, realPath } from '../assembly/journal';
import { withLock } from '../assembly/lock';
import { readPins } from '../assembly/pins';
import { explainingFailures } from '../assembly/publish';
import { type SynthAnswer, awaitingPins } from '../assembly/request';
import { guessApps, unlessWrong } from './guess';
import { type PinChange, type PinRequest, type PinResult, filesFor, pin, pinCharts, sortOut } from './pin';
import { type Archive, absentFiles, archiveOf, chartNamed, ignoredByGit } from './pin-charts';
import { type AppRun, answersOf, runApp } from './run-app';
import { findStage, stagesOf } from './stages';

interface Supplied {
  readonly archive: Archive;
  readonly change: PinChange;
}

export async function pinStage(request: PinRequest): Promise<PinResult> {
  const guessed = guessApps([request.stage]);
  const names = [...request.versions.keys()];
  const setsTags = names.length > 0 && names.every((name) => guessed?.[0]!.stages[0]!.images.includes(name));
  const quick = setsTags && request.flags.size === 0 && (await unlessWrong(pin(guessed!, request)));
  if (quick) return quick;

  const flags = { [request.stage]: Object.fromEntries(request.flags) };
  const supplied: Supplied[] = [];
  for (;;) {
    const run = await runApp({ mode: 'describe', flags }, { quiet: true });
    const more = endedIn(run) === request.stage ? supplyCharts(run.answers, request) : [];
    supplied.push(...more);
    if (more.length > 0) continue;
    if (!run.ok && supplied.length > 0) return unfinished(run, request, supplied);

    const result = await pin(answersOf(run), request, supplied.length > 0);
    const changes = result.changes.map(
      (late) => supplied.find(({ change }) => change.name === late.name)?.change ?? late,
    );
    return { ...result, changes };
  }
}

const endedIn = ({ answers }: AppRun): string | undefined => answers.at(-1)?.endedIn;

/** Stores the pins and archives of the charts that the program has got to, with no synth. Gives those that are new. */
function supplyCharts(apps: readonly SynthAnswer[], request: PinRequest): Supplied[] {
  const stage = findStage(apps, request.stage);
  const archives = [...sortOut(stage, request).charts].map(([key, version]) =>
    archiveOf(stagesOf(apps), stage, key, version),
  );
  const store = (claim: string): Supplied[] => {
    const pins = readPins(stage.pinsDir, stage.name);
    const changes = pinCharts(stage, pins, archives, false);
    const absent = new Map(absentFiles(archives));
    const files = [...absent, ...filesFor(stage, pins, changes)];
    applyEdits(claim, new Map(files.map(([file, content]) => [realPath(file), content])));
    return archives
      .map((archive, at) => ({ archive, change: changes[at]! }))
      .filter(({ archive, change }) => change.from !== change.to || absent.has(archive.file));
  };
  return explainingFailures(stage.pinsDir, () => withLock(stage.outdir, store));
}

/** The program still fails, in this stage or for lack of another's chart. */
function unfinished(
  run: AppRun,
  { stage: name, versions, flags }: PinRequest,
  supplied: readonly Supplied[],
): PinResult {
  const other = endedIn(run) ?? name;
  process.stderr.write(other === name ? run.held : `${awaitingPins([other])}\n`);
  const stage = stagesOf(run.answers).find((stage) => stage.name === name);
  const left = [...versions.keys(), ...flags.keys()].filter((key) => !stage || !chartNamed(stage, key));
  if (left.length > 0) process.stderr.write(`Not pinned: ${left.join(', ')}. Try again once the app runs.\n`);
  const changes = supplied.map(({ change }) => change);
  return { ok: false, isKept: true, changes, ignored: ignoredByGit(supplied.map(({ archive }) => archive)) };
}
