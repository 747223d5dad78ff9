import * as path from 'node:path';
import { App, EnvStage, Stack } from '../../src';
import { compareStacks } from '../../src/plan/compare';
import { derivedHashes } from '../../src/plan/hashes';
import { endingNotes } from '../../src/plan/removed-stage';
import type { Plan } from '../../src/plan/report';
import { readChanged } from '../../src/plan/states';
import { filesIn, scratch } from '../support/project';

export const argoCd = { repoUrl: 'https://git.example.com/infra/gitops.git' };

/** The plan between two versions of an app, through dist/ but without git. */
export function planApps(build: (app: App, first: boolean) => unknown, props: object = { argoCd }): Plan {
  let outdir;
  const [before, after] = [true, false].map((first) => {
    outdir = path.join(scratch(), 'dist');
    const app = new App({ outdir, pinsDir: outdir, ...props });
    build(app, first);
    // Warnings are not what these tests are about.
    const stderr = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
    try {
      app.synth();
    } finally {
      stderr.mockRestore();
    }
    return filesIn(outdir);
  });
  const changed = Object.keys({ ...before, ...after })
    .filter((file) => before[file] !== after[file])
    .map((file) => [file, file in before ? Buffer.from(before[file]) : undefined] as const);
  const { stages, stacks, warnings } = readChanged(outdir, new Map(changed));
  const compared = compareStacks(stacks);
  return {
    formatVersion: 1,
    base: { revision: 'HEAD', commit: 'a'.repeat(40) },
    ...compared,
    notes: [...warnings, ...stages.flatMap((stage) => endingNotes(stage, stacks, compared.stacks) ?? [])],
    hashes: derivedHashes(stacks),
  };
}

/** The same for the one stack `dev/shop`. */
export function planStack(build: (stack: Stack, first: boolean) => unknown, stageProps = {}) {
  return planApps((app, first) => build(new Stack(new EnvStage(app, 'dev', stageProps), 'shop'), first));
}

/** As in `prune Service web`. */
export const actionsIn = (plan: Plan) =>
  plan.stacks.flatMap(({ objects }) => objects.map(({ action, kind, name }) => `${action} ${kind} ${name}`));

export const dangersIn = (plan: Plan) => plan.dangers.map(({ type, kind, name }) => `${type} ${kind} ${name}`);

/** As in `restart web: restarts for: image`. */
export const effectsIn = (plan: Plan) =>
  plan.stacks.flatMap(({ effects }) => effects.map(({ type, name, reason }) => `${type} ${name}: ${reason}`));

export const notesIn = (plan: Plan) => plan.stacks.flatMap(({ notes }) => notes);
