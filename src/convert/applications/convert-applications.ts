// Argo CD Applications as stacks. One whose stack is not proven equal stays an Application, in the stack of its parent.
import * as fs from 'node:fs';
import * as path from 'node:path';
import type { ArgoCdRepository } from '../../argocd/application';
import { UserError } from '../../base/errors';
import { askGit } from '../../base/git';
import { groupBy } from '../../base/group-by';
import { plural } from '../../base/text';
import { crdsAt } from '../../core/app-crds';
import type { Finding } from '../../core/findings/findings';
import { definedApis } from '../../helm/capabilities';
import { nameOf, titleOf } from '../../k8s/manifest';
import type { Reading } from '../../k8s/read/parse';
import type { Manifest } from '../../k8s/types';
import { isApplication } from '../../kinds/argo';
import { namespacedTest } from '../../model/move';
import type { Conversion, ConvertRequest } from '../conversion';
import { type Note, commonNamespace, listTitles, withoutClusterMade, withoutRepeats } from '../input';
import { StackModel } from '../model';
import { type ProgramOptions, printProgram } from '../program';
import { isSuppressible, lastingHookNotes, mergeNotes, resourceAndPatchNotes, suppressionsFor } from '../report';
import { PINS_DIR, type Workbench } from '../workbench';
import { Checkouts, gitRootOf, isWithin } from './checkouts';
import { Family } from './family';
import { handOverCommands } from './hand-over';
import { type GivenStage, type PlannedStack, type PlannedStage, stagesFor } from './layout';
import { chartPinsOf } from './pins';
import { type Proof, manifestsOf, proveStage } from './proof';

const NO_REPOSITORY: ArgoCdRepository = { repoUrl: 'https://git.example.com/team/infrastructure.git' };

export async function convertApplications(
  request: ConvertRequest,
  readings: readonly Reading[],
  bench: Workbench,
): Promise<Conversion> {
  requireProjectFolder(request.out);
  const notes: Note[] = [];
  const crds = request.crds === undefined ? [] : crdsAt(request.crds);
  const given = givenStages(request, readings, crds, notes);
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
    return {
      ...result,
      notes: mergeNotes([
        ...notes,
        ...result.notes,
        ...stacks.flatMap((stack) => {
          const hooks = lastingHookNotes([{ ...stack.input, manifests: manifestsOf(stack) }]);
          return ofStack(stack.id, [...stack.input.notes, ...hooks]);
        }),
        ...models.flatMap((model, at) =>
          ofStack(model.name, [...resourceAndPatchNotes(model), ...suppressed[at]!.notes]),
        ),
        ...proofs.flat().flatMap((proof) => proof.notes),
        ...projectNotes(request, stacks, [...pins.keys()], result.linesToAdd === undefined),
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

function givenStages(
  request: ConvertRequest,
  readings: readonly Reading[],
  crds: Manifest[],
  notes: Note[],
): GivenStage[] {
  const { keep = [], kubernetesVersion, archiveOf } = request;
  const checkouts = new Checkouts(['.', ...request.stages.map(({ path }) => path)], request.checkouts ?? new Map());
  const apis = request.crds === undefined ? undefined : definedApis(crds);
  const given = request.stages.map(({ name, namespace: asked }, at): GivenStage => {
    const tell = (level: Note['level'], text: string): void => void notes.push({ level, stage: name, text });
    const objects = withoutClusterMade(readings[at]!.objects, tell);
    const manifests = objects.map(({ manifest }) => manifest);
    const named = asked ?? commonNamespace(manifests.filter(isApplication), () => true);
    const namespace = named ?? 'argocd';
    if (!named) tell('warning', `the Applications name no namespace; unless they are in "argocd", add --namespace`);
    for (const manifest of manifests.filter(namespacedTest(manifests))) manifest.metadata.namespace ||= namespace;
    const unique = new Set(withoutRepeats(objects, tell));

    const platform = request.platform ?? (namespace === 'openshift-gitops' ? 'openshift' : undefined);
    const facts = { platform, kubernetesVersion, apis };
    const own = objects.filter(({ manifest }) => unique.has(manifest));
    const family = new Family(own, keep, { checkouts, facts, archiveOf });
    for (const warning of [...readings[at]!.warnings, ...family.warnings]) tell('warning', warning);
    return { name, namespace, family, facts };
  });
  const names = new Set(given.flatMap(({ family }) => family.members.map(({ manifest }) => nameOf(manifest))));
  const faults = [
    ...keep.flatMap((name) => (names.has(name) ? [] : `--keep names ${name}, and the input has no such Application`)),
    ...given.flatMap(({ family }) => family.faults),
  ];
  if (faults.length > 0) throw new UserError(faults.join('\n'));
  return given;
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
  const where =
    changes.length > 0
      ? ` in ${changes
          .map(({ path }) => path)
          .slice(0, 3)
          .join(', ')}`
      : '';
  return `in its stack, ${titleOf(manifest)} would be ${kind}${where}`;
}

function keptNotes(given: readonly GivenStage[]): Note[] {
  return given.flatMap(({ name: stage, family }) =>
    family.members.flatMap(({ manifest, whyKept }): Note | [] =>
      whyKept ? { level: 'warning', stage, text: `${titleOf(manifest)} stays as it is, since ${whyKept}` } : [],
    ),
  );
}

/** What the project still needs, so that a synth elsewhere gives the same objects. */
function projectNotes(request: ConvertRequest, stacks: PlannedStack[], pins: string[], hasNewApp: boolean): Note[] {
  const root = gitRootOf('.') ?? '.';
  const read = stacks.flatMap(({ releases }) =>
    releases.flatMap(({ props, archive }) => [...(archive ? [] : [props.chart]), ...(props.valuesFiles ?? [])]),
  );
  const [outside] = read.filter((file) => !isWithin(root, file));
  const ignored =
    pins.length > 0 && askGit('.', 'check-ignore', '--', ...pins.map((file) => path.join(PINS_DIR, file)));
  return [
    outside &&
      `the stacks read files outside this repository, such as ${outside}; move them here, or CI will lack them`,
    ignored && `git ignores ${ignored.split('\n').join(', ')}; add !${PINS_DIR}/** to .gitignore`,
    hasNewApp && !request.repository && "set argoCd.repoUrl in main.ts to this repository's git URL",
    !hasNewApp && request.crds && `add ${request.crds} to your App's crds, or its charts will make other objects`,
  ].flatMap((text) => (text ? { level: 'warning', text } : []));
}

function handOverOf(given: readonly GivenStage[], byGiven: readonly PlannedStage[][]): Conversion['handOver'] {
  const summary = given.map(({ name, family }) => {
    const { members } = family;
    const converted = members.filter(({ manifest }) => family.isConverted(manifest));
    return `${name}: converted ${converted.length} of ${plural(members.length, 'Application')}`;
  });
  const steps = given.map(({ name, family }, at) => `# ${name}\n${handOverCommands(byGiven[at]!, family.parents)}`);
  const lead =
    "Synthesize, commit and push. Stop any other Application or tool that applies these Applications.\nThen hand them over, on Argo CD's cluster:";
  return { summary: summary.join('\n'), steps: [lead, ...steps].join('\n\n') };
}
