// `pin` and `promote` must know what the app has before they change its pins, and to ask takes a run of it. For a plain
// change of tags, dist/ and pins/ tell enough. The app checks that guess before it writes anything.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { findNamed } from '../assembly/assembly';
import { readPins } from '../assembly/pins';
import type { SynthAnswer } from '../assembly/request';
import { UserError } from '../base/errors';
import { readIndex } from '../model/read-stage';

/** The app is not as it was guessed to be, and nothing has changed. */
export class WrongGuess extends Error {}

const guesses = new WeakSet<SynthAnswer>();
export const isGuess = (app: SynthAnswer): boolean => guesses.has(app);

/** An App in the default folders, whose stages use what they have pins for. None if that is not to be trusted. */
export function guessApps(stageNames: readonly string[]): readonly SynthAnswer[] | undefined {
  const [outdir, pinsDir] = [path.resolve('dist'), path.resolve('pins')];
  if (!fs.existsSync('cdk8s.yaml')) return undefined;
  try {
    const index = readIndex(outdir);
    const stages = stageNames.map((name) => ({
      ...findNamed(index, name, 'stage', outdir),
      pins: readPins(pinsDir, name),
    }));
    // Only the app knows a build's repository and tag.
    if (stages.some(({ pins }) => Object.keys(pins.builds).length > 0)) return undefined;
    const answers = stages.map(({ name, production, pins: { images, charts, flags } }) => ({
      name,
      production,
      images: Object.keys(images),
      builds: [],
      charts: Object.keys(charts).map((key) => ({ key, stacks: [] })),
      flags: Object.keys(flags),
    }));
    const app = { outdir, pinsDir, stages: answers };
    guesses.add(app);
    return [app];
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** What `work` gives, or nothing if the guess proves wrong. */
export function unlessWrong<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error) => (error instanceof WrongGuess ? undefined : Promise.reject(error)));
}
