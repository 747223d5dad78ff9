import * as fs from 'node:fs';
import * as path from 'node:path';
import type { Finding } from '../core/findings';
import { readManifests } from '../k8s/read/read';
import { decodeText } from '../k8s/read/text';
import { UserError } from '../k8s/user-error';
import { type Difference, compareStage } from './compare';
import { type Note, prepareStage } from './input';
import { StackModel } from './model';
import { condense, largeObjectNotes, rawNotes, suppressionsFor } from './report';
import { printSources } from './source';
import { OWN_PACKAGE, type Sdk, compile, findPackage, loadSdk, renderProgram } from './toolchain';

export interface ConvertRequest {
  readonly stack: string;
  readonly stages: readonly { name: string; path: string; namespace?: string }[];
  readonly out: string;
  /** Replaces the stack's files. An app's main.ts is never replaced. */
  readonly force?: boolean;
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

/** Writes a Stack class for existing manifests, then runs it and compares what it makes with them. */
export function convert(request: ConvertRequest, givenSdk?: Sdk): Conversion {
  const { stack: name, out } = request;
  if (fs.statSync(out, { throwIfNoEntry: false })?.isFile())
    throw new UserError(`${out} is a file; give --out a folder`);
  const inputs = request.stages.map((stage) =>
    prepareStage(stage.name, name, readManifests(stage.path), stage.namespace),
  );
  const model = new StackModel(name, inputs);
  const notes = [...inputs.flatMap((input) => input.notes), ...rawNotes(model)];

  const installed = findPackage('cdk8s-stages', out);
  const typescript = findPackage('typescript', out);
  const lacking = [...(installed ? [] : ['cdk8s-stages']), ...(typescript ? [] : ['typescript'])];
  if (lacking.length > 0) {
    const text = `${out} is in no project that has ${lacking.join(' or ')} installed, and the code needs that to run`;
    notes.push({ level: 'warning', text: `${text}; "cdk8s-stages init" makes such a project` });
  }
  const sdk = givenSdk ?? loadSdk(installed ?? OWN_PACKAGE);

  const [stackFile, mainFile] = [path.join(out, `${name}.ts`), path.join(out, 'main.ts')];
  const sideFiles = [...model.sideFiles.contents].map(([file, text]) => [path.join(out, file), text] as const);
  const files = [stackFile, ...sideFiles.map(([file]) => file)];
  const taken = files.filter((file) => fs.lstatSync(file, { throwIfNoEntry: false }));
  if (taken.length > 0 && !request.force) {
    throw new UserError(`${taken[0]} is there already; give another --name or --out, or --force to replace it`);
  }
  const write = (file: string, text: string): void => {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  };
  for (const [file, text] of sideFiles) write(file, text);

  // Some checks speak only of a stack that has an Application, as it will in the user's app.
  const draft = renderProgram({ name, ...printSources(model, new Map(), 'js') }, sdk, out, { argoCd: ANY_REPOSITORY });
  const ofInput = draft.findings.filter(({ check }) => check !== 'application');
  const { suppressions, notes: suppressed } = suppressionsFor(ofInput, name);
  const sources = printSources(model, suppressions, 'ts');
  const addsMain = !fs.lstatSync(mainFile, { throwIfNoEntry: false }) && !hasApp(out);
  write(stackFile, sources.stack);
  if (addsMain) write(mainFile, sources.main);

  const written = { name, stack: fs.readFileSync(stackFile, 'utf8'), main: sources.main };
  const compiled = typescript ? compile(written, typescript, installed ?? OWN_PACKAGE) : undefined;
  const { objects, findings } = renderProgram(
    compiled?.js ?? { name, ...printSources(model, suppressions, 'js') },
    sdk,
    out,
  );
  return {
    files: addsMain ? [...files, mainFile] : files,
    linesToAdd: addsMain ? undefined : sources.linesToAdd,
    notes: condense([...notes, ...largeObjectNotes(inputs, objects), ...suppressed]),
    typeErrors: compiled?.errors,
    errors: findings.filter(({ severity }) => severity === 'error'),
    stages: inputs.map(({ name, manifests }) => ({
      name,
      count: manifests.length,
      differences: compareStage(
        manifests,
        objects.flatMap(({ stage, manifest }) => (stage === name ? [manifest] : [])),
      ),
    })),
  };
}

/** Whether the project of `out` has an app, or what one published. A second app's synth would prune its stacks. */
function hasApp(out: string): boolean {
  let root = path.resolve(out);
  const isProject = (dir: string): boolean =>
    ['cdk8s.yaml', 'package.json'].some((file) => fs.existsSync(path.join(dir, file)));
  while (!isProject(root) && root !== path.dirname(root)) root = path.dirname(root);
  const isHere = !isProject(root) || !path.relative(root, '.').startsWith('..');
  return [out, ...(isProject(root) ? [root] : []), ...(isHere ? ['.'] : [])].some((dir) =>
    ['dist', ...appFilesIn(dir)].some((file) => fs.existsSync(path.join(dir, file))),
  );
}

/** The scripts that a folder's cdk8s.yaml runs. */
function appFilesIn(dir: string): string[] {
  const file = path.join(dir, 'cdk8s.yaml');
  const line = fs.existsSync(file) ? /^app:.*/m.exec(decodeText(fs.readFileSync(file)))?.[0] : undefined;
  return line?.match(/[^\s'"]+\.[cm]?[jt]s\b/g) ?? [];
}
