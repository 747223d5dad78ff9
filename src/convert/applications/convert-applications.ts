// Argo CD Applications as stacks. One whose stack is not proven equal stays an Application, in the stack of its parent.
import * as fs from 'node:fs';
import * as path from 'node:path';
import type { ArgoCdRepository } from '../../argocd/application';
import { UserError } from '../../base/errors';
import { groupBy } from '../../base/group-by';
import { crdsAt } from '../../core/app-crds';
import type { Finding } from '../../core/findings/findings';
import { titleOf } from '../../k8s/manifest';
import type { Reading } from '../../k8s/read/parse';
import type { Conversion, ConvertRequest } from '../conversion';
import { type Note, listTitles } from '../input';
import { StackModel } from '../model';
import { type ProgramOptions, printProgram } from '../program';
import { hookNotes, isSuppressible, mergeNotes, resourceAndPatchNotes, suppressionsFor } from '../report';
import { PINS_DIR, type Workbench } from '../workbench';
import { givenStages } from './given';
import { handOverOf } from './hand-over';
import { type PlannedStack, stagesFor } from './layout';
import { keptNotes, projectNotes } from './notes';
import { chartPinsOf } from './pins';
import { type Proof, manifestsOf, proveStage } from './proof';
import { Subcharts } from './subcharts';

const NO_REPOSITORY: ArgoCdRepository = { repoUrl: 'https://git.example.com/team/infrastructure.git' };

export async function convertApplications(
  request: ConvertRequest,
  readings: readonly Reading[],
  bench: Workbench,
): Promise<Conversion> {
  requireProjectFolder(request.out);
  const subcharts = new Subcharts();
  try {
    return await convertWith(subcharts, request, readings, bench);
  } catch (error) {
    subcharts.undo();
    throw error;
  }
}

async function convertWith(
  subcharts: Subcharts,
  request: ConvertRequest,
  readings: readonly Reading[],
  bench: Workbench,
): Promise<Conversion> {
  const crds = request.crds === undefined ? [] : crdsAt(request.crds);
  const { given, notes } = givenStages(request, readings, crds, subcharts);
  const stem = request.stack ?? 'argocd';
  const index = `${stem}-stacks`;
  const app = {
    name: request.appName,
    argoCd: request.repository ?? { ...NO_REPOSITORY },
    crds: request.crds === undefined ? undefined : [request.crds],
  };

  // Each round leaves at least one more Application as it is, or is the last.
  for (;;) {
    const byGiven = given.map((one) => stagesFor(one, { stem, onlyId: request.stack, sharesStacks: given.length > 1 }));
    const stages = byGiven.flat();
    const stacks = stages.flatMap((stage) => stage.stacks);
    if (!stacks.some(({ member, isParent }) => member && !isParent)) {
      throw new UserError(
        ['no Application can become a stack:', ...[...notes, ...keptNotes(given)].map(({ text }) => text)].join('\n'),
      );
    }
    const { files: pins, conflicts } = chartPinsOf(stages);
    if (keep(stacks, (stack) => whyIncomplete(stack) ?? conflicts.get(stack))) continue;

    const models = [...groupBy(stacks, ({ id }) => id)].map(
      ([id, same]) =>
        new StackModel(
          id,
          same.map(({ input }) => input),
          bench.isEsModule,
        ),
    );
    const options: ProgramOptions = { stages, app, index };
    const draft = bench.render(printProgram(models, options), pins);
    const drafted = new Map(stages.flatMap((stage) => [...proveStage(stage, draft.objects, crds)]));
    if (keep(stacks, (stack) => whyUnproven(stack, drafted.get(stack)!, draft.findings))) continue;

    bench.requireRoom(models, index);
    const suppressed = models.map(({ name }) => suppressionsFor(draft.findings, name));
    const suppressions = suppressed.map((one) => one.suppressions);
    const { objects, ...result } = await bench.finish(printProgram(models, { ...options, suppressions }), pins);
    const proofs = stages.map((stage) => [...proveStage(stage, objects, crds).values()]);
    const ofStack = (id: string, own: readonly Note[]): Note[] =>
      own.map((note) => ({ ...note, stage: `${note.stage}/${id}` }));
    const fetched = [...subcharts.files, ...[...pins.keys()].map((file) => path.join(PINS_DIR, file))];
    return {
      ...result,
      files: [...result.files, ...subcharts.files],
      notes: mergeNotes([
        ...notes,
        ...result.notes,
        ...stacks.flatMap((stack) => {
          const hooks = hookNotes([{ ...stack.input, manifests: manifestsOf(stack) }]);
          return ofStack(stack.id, [...stack.input.notes, ...hooks]);
        }),
        ...models.flatMap((model, at) =>
          ofStack(model.name, [...resourceAndPatchNotes(model), ...suppressed[at]!.notes]),
        ),
        ...proofs.flat().flatMap((proof) => proof.notes),
        ...projectNotes(request, stacks, fetched, result.linesToAdd === undefined),
        ...keptNotes(given),
      ]),
      stages: stages.map(({ name }, at) => ({
        name,
        count: proofs[at]!.reduce((sum, { count }) => sum + count, 0),
        differences: proofs[at]!.flatMap(({ differences }) => differences),
      })),
      handOver: handOverOf(given, byGiven),
    };
  }
}

/** The paths of charts and pins start where the synth runs. */
function requireProjectFolder(out: string): void {
  let folder = path.resolve(out);
  while (!fs.existsSync(path.join(folder, 'cdk8s.yaml'))) if (folder === (folder = path.dirname(folder))) return;
  const other = path.relative('.', folder);
  if (other) throw new UserError(`${out} is in the project at ${other}; run convert in that folder`);
}

/** Leaves each Application as it is whose stack has a reason, and returns whether any had. An app of apps cannot stay. */
function keep(stacks: readonly PlannedStack[], reasonOf: (stack: PlannedStack) => string | undefined): boolean {
  const candidates = stacks.filter(({ member, isParent }) => member && !isParent);
  for (const stack of candidates) stack.member!.whyKept = reasonOf(stack);
  return candidates.some(({ member }) => member!.whyKept);
}

function whyIncomplete({ input: { leftOut } }: PlannedStack): string | undefined {
  if (leftOut.length === 0) return undefined;
  return `dist/ must not hold ${listTitles(leftOut)}, which its stack would then prune; manage that another way first`;
}

function whyUnproven({ id, input }: PlannedStack, { differences }: Proof, all: readonly Finding[]): string | undefined {
  const error = all.find(
    ({ severity, check, path }) =>
      severity === 'error' && !isSuppressible(check) && `${path}/`.startsWith(`${input.name}/${id}/`),
  );
  if (error) return `its stack would fail the synth: ${error.message}`;
  if (differences.length === 0) return undefined;
  const { manifest, kind, changes } = differences[0]!;
  const fields = changes.slice(0, 3).map(({ path }) => path);
  return `in its stack, ${titleOf(manifest)} would be ${kind}${fields.length > 0 ? ` in ${fields.join(', ')}` : ''}`;
}
