import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../base/errors';
import { isEsModule } from '../base/module-format';
import type { AppProps, RenderResult } from '../core/app';
import type { Finding } from '../core/findings/findings';
import { readManifests } from '../k8s/read/read';
import { type Difference, compareStage } from './compare';
import { type Note, prepareStage } from './input';
import { StackModel } from './model';
import { holdsOther, withTemporaryFiles, writeFiles } from './output';
import { mergeNotes, largeObjectNotes, resourceAndPatchNotes, suppressionsFor, lastingHookNotes } from './report';
import { formatSources, printSources } from './source';
import { OWN_PACKAGE, type Program, type Sdk, findPackage, loadSdk, renderProgram, typeErrorsOf } from './toolchain';

export interface ConvertRequest {
  readonly stack: string;
  readonly stages: readonly { name: string; path: string; namespace?: string }[];
  readonly out: string;
  /** Replaces the stack's files. An app's main.ts is never replaced. */
  readonly force?: boolean;
  /** The name of the App in a new main.ts. Undefined if the project has an app, and so gets no main.ts. */
  readonly appName?: string;
}

export interface Conversion {
  readonly files: readonly string[];
  /** For the app that is there already; undefined if main.ts is among the files. */
  readonly linesToAdd?: string;
  readonly notes: readonly Note[];

  /** What the compiler said against the code. Undefined if the project has no TypeScript. */
  readonly typeErrors?: string;
  /** What would fail a synth. */
  readonly errors: readonly Finding[];
  readonly stages: readonly { name: string; count: number; differences: readonly Difference[] }[];
}

const ANY_REPOSITORY = { repoUrl: 'https://git.example.com/gitops.git' };

/** Makes a Stack class of existing manifests, runs it, compares what it makes with them, and only then writes it. */
export async function convert(request: ConvertRequest, givenSdk?: Sdk): Promise<Conversion> {
  const { stack: name, out } = request;
  if (fs.statSync(out, { throwIfNoEntry: false })?.isFile())
    throw new UserError(`${out} is a file; give --out a folder`);
  const inputs = request.stages.map((stage) =>
    prepareStage(stage.name, name, readManifests(stage.path), stage.namespace),
  );
  const [stackFile, mainFile] = [path.join(out, `${name}.ts`), path.join(out, 'main.ts')];
  const model = new StackModel(name, inputs, isEsModule(stackFile));
  const notes = [...inputs.flatMap((input) => input.notes), ...resourceAndPatchNotes(model)];

  const installed = findPackage('cdk8s-stages', out);
  const typescript = findPackage('typescript', out);
  const lacking = [...(installed ? [] : ['cdk8s-stages']), ...(typescript ? [] : ['typescript'])];
  if (lacking.length > 0) {
    const text = `${out} is in no project that has ${lacking.join(' or ')} installed, and the code needs that to run`;
    notes.push({ level: 'warning', text: `${text}; "cdk8s-stages init" makes such a project` });
  }
  const sdk = givenSdk ?? loadSdk(installed ?? OWN_PACKAGE);

  const sideFiles = new Map([...model.sideFiles.contents].map(([file, text]) => [path.join(out, file), text]));
  // The stack's file is written last, so a side file with the right text may be left from an interrupted run.
  const taken = fs.lstatSync(stackFile, { throwIfNoEntry: false })
    ? stackFile
    : [...sideFiles].find(([file, text]) => holdsOther(file, text))?.[0];
  if (taken && !request.force) {
    throw new UserError(`${taken} is there already; give another --name or --out, or --force to replace it`);
  }
  const render = (program: Program, props?: AppProps): RenderResult =>
    withTemporaryFiles(model.sideFiles.contents, (dir) => renderProgram(program, sdk, dir, props));

  // Some checks run only on a stack that has an Application, which it will have in the user's app.
  // Only that app knows which stages share a cluster, so what they have in common is for its synth to judge.
  const draft = render(printSources(model, new Map(), { apart: true }), { argoCd: ANY_REPOSITORY });
  const ofInput = draft.findings.filter(({ check }) => check !== 'application');
  const { suppressions, notes: suppressed } = suppressionsFor(ofInput, name);
  const sources = await formatSources(printSources(model, suppressions, { appName: request.appName }));
  const typeErrors = typescript && typeErrorsOf(sources, typescript, installed ?? OWN_PACKAGE);
  const { objects, findings } = render(sources);

  const addsMain = request.appName !== undefined && !fs.lstatSync(mainFile, { throwIfNoEntry: false });
  const main = addsMain ? [[mainFile, sources.main] as const] : [];
  writeFiles(new Map([...sideFiles, ...main, [stackFile, sources.stack]]));
  return {
    files: [stackFile, ...sideFiles.keys(), ...(addsMain ? [mainFile] : [])],
    linesToAdd: addsMain ? undefined : sources.linesToAdd,
    notes: mergeNotes([...notes, ...largeObjectNotes(inputs, objects), ...lastingHookNotes(inputs), ...suppressed]),
    typeErrors,
    errors: findings.filter(({ severity }) => severity === 'error'),
    stages: inputs.map(({ name, manifests }) => {
      const made = objects.flatMap(({ stage, manifest }) => (stage === name ? [manifest] : []));
      return { name, count: manifests.length, differences: compareStage(manifests, made) };
    }),
  };
}
