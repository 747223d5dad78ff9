import * as path from 'node:path';
import { type Command, Option } from 'commander';
import type { ArgoCdRepository } from '../../argocd/application';
import type { Platform } from '../../assembly/assembly';
import { paint } from '../../base/color';
import { UserError } from '../../base/errors';
import type { Conversion, ConvertRequest } from '../../convert/conversion';
import { withoutCredentials } from '../../hooks/credentials';
import { titleOf } from '../../k8s/manifest';
import { isDnsLabel, slugOf } from '../../k8s/names';
import { withoutSecrets } from '../../k8s/secrets';
import { gitLocation } from '../../project/git-location';
import { nameForNewApp } from '../../project/new-app';
import { archiveOf } from '../../project/pin-charts';
import type { PinnedStage } from '../../project/stages';
import { describeChange, printable } from '../field-change';

interface Flags {
  readonly name?: string;
  readonly out: string;
  readonly namespace?: string[];
  readonly force?: boolean;
  readonly keep?: string[];
  readonly repo?: string[];
  readonly kubernetesVersion?: string;
  readonly platform?: Platform;
  readonly crds?: string;
}

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function register(program: Command): void {
  program
    .command('convert')
    .description('write stacks for existing manifests or Applications, and prove that they make the same objects')
    .argument('<stage=path...>', 'a file, folder or kustomization for each stage')
    .option('--name <stack>', "the stack's name (required, unless the input has Applications)")
    .requiredOption('--out <dir>', 'the folder for <stack>.ts (required)')
    .option('--namespace <[stage=]name>', 'the namespace of objects that name none, in one stage or all', repeated)
    .option('--force', "replace the stack's files if they are there")
    .option('--keep <application>', 'leave an Application as it is', repeated)
    .option(
      '--repo <url[=dir]>',
      'the checkout of a repository that Applications name, if git does not know it',
      repeated,
    )
    .option('--kubernetes-version <version>', "the cluster's version, for charts that ask")
    .addOption(
      new Option('--platform <platform>', "the cluster's platform, for charts that ask").choices([
        'kubernetes',
        'openshift',
      ]),
    )
    .option('--crds <path>', "a file with all of the cluster's CRDs, for charts that ask")
    .addHelpText(
      'after',
      '\nExamples:\n  cdk8s-stages convert dev=overlays/dev prod=overlays/prod --name shop --out src/stacks\n  cdk8s-stages convert prod=argocd/root.yaml --out src/stacks',
    )
    .action(async (pairs: string[], flags: Flags) => {
      const request = requestOf(pairs, flags);
      const { convert } = await import('../../convert/convert.js');
      process.exitCode = show(await convert(request)) ? 0 : 1;
    });
}

function requestOf(pairs: readonly string[], { name, namespace = [], repo = [], ...flags }: Flags): ConvertRequest {
  if (name !== undefined) assertDnsLabel('stack', name);
  if (!/^1\.\d+(?:\.\d+)?$/.test(flags.kubernetesVersion ?? '1.0')) {
    throw new UserError(`--kubernetes-version is "${flags.kubernetesVersion}"; write it like 1.31 or 1.31.2`);
  }
  if (name === 'main') throw new UserError("main.ts is the app's file; give the stack another --name");
  const paths = new Map<string, string>();
  for (const pair of pairs) {
    const [, stage, path] = /^([^=]+)=(.+)$/s.exec(pair) ?? [];
    if (!stage || !path)
      throw new UserError(`"${pair}" is not STAGE=PATH; write it like prod=${pair.replace(/^=|=$/, '')}`);
    assertDnsLabel('stage', stage);
    if (paths.has(stage)) throw new UserError(`the stage ${stage} is given twice; put its manifests in one folder`);
    paths.set(stage, path);
  }
  const namespaces = new Map<string | undefined, string>();
  for (const given of namespace) {
    const [, stage, value = ''] = /^(?:([^=]*)=)?(.*)$/s.exec(given)!;
    if (stage !== undefined && !paths.has(stage)) {
      throw new UserError(`--namespace ${given} names no stage; the stages are ${[...paths.keys()].join(', ')}`);
    }
    assertDnsLabel('namespace', value);
    namespaces.set(stage, value);
  }
  const stages = [...paths].map(([name, path]) => ({
    name,
    path,
    namespace: namespaces.get(name) ?? namespaces.get(undefined),
  }));
  const checkouts = repo.map((given): [string, string] => {
    const [url = '', dir = stages[0]!.path] = given.split(/=(.*)/s);
    return [url, dir];
  });
  const pinsDir = path.resolve('pins');
  const pinned = stages.map(({ name }) => ({ name, pinsDir }) as PinnedStage);
  return {
    ...flags,
    stack: name,
    stages,
    appName: nameForNewApp(flags.out),
    checkouts: new Map(checkouts),
    repository: ownRepository(),
    archiveOf: (key, version) => archiveOf(pinned, pinned[0]!, key, version),
  };
}

function ownRepository(): ArgoCdRepository | undefined {
  const { origin, branch, folder } = gitLocation('.') ?? {};
  return origin
    ? { repoUrl: withoutCredentials(origin), revision: branch, path: folder ? `${folder}/dist` : undefined }
    : undefined;
}

function assertDnsLabel(what: string, name: string): void {
  if (isDnsLabel(name)) return;
  const example = slugOf(name).slice(0, 30) || 'shop';
  throw new UserError(
    `the ${what} "${name}" must be up to 63 lower-case letters, digits and dashes, like "${example}"`,
  );
}

/** Prints the result, and returns whether the proof held. */
function show({ files, linesToAdd, handOver, notes, typeErrors, errors, stages }: Conversion): boolean {
  const say = (line: string): void => void process.stdout.write(`${line}\n`);
  const tell = (label: string, color: 'red' | 'yellow' | 'dim', text: string): void => {
    const lines = withoutSecrets(text).split('\n').map(printable);
    const indented = lines.join(`\n${' '.repeat(label.length + 2)}`);
    process.stderr.write(`${paint(process.stderr, color, label)}  ${indented}\n`);
  };
  for (const { level, stage, text } of notes)
    tell(level, level === 'note' ? 'dim' : 'yellow', stage ? `${stage}: ${text}` : text);
  const shown = files.length > 6 ? files.filter((file) => file.endsWith('.ts')) : files;
  const others = shown.length === files.length ? '' : ` and ${files.length - shown.length} files that the code reads`;
  say(`Wrote ${shown.join(', ')}${others}`);
  if (handOver) say(handOver.summary);

  if (typeErrors) tell('error', 'red', `the written code does not compile:\n${typeErrors}`);
  else say(typeErrors === undefined ? 'Not type-checked: there is no TypeScript' : 'It compiles under strict');
  for (const { path, message, check } of errors) tell('error', 'red', `${path}: ${message}  [${check}]`);
  for (const { name, count, differences } of stages) {
    const all = count === 1 ? 'its object comes' : `all ${count} objects come`;
    const some = `${differences.length} of ${count} objects`;
    if (differences.length === 0) say(`${name}: ${all} back ${paint(process.stdout, 'green', 'equal')}`);
    else say(`${name}: ${some} ${paint(process.stdout, 'red', 'differ')} from the input`);
    for (const { manifest, kind, changes } of differences) {
      say(`  ${printable(titleOf(manifest))} is ${kind}`);
      for (const line of changes.flatMap(describeChange)) say(`    ${line}`);
    }
  }

  const isProven = !typeErrors && errors.length === 0 && stages.every(({ differences }) => differences.length === 0);
  if (!isProven) tell('error', 'red', 'the written code is not proven to make your objects; fix it before you sync');
  if (linesToAdd)
    say(
      `\nAdd this to your app. Fix the import's path, and pass a stage that it has in place of a new EnvStage, with these props:\n\n${linesToAdd}`,
    );
  if (handOver && isProven) say(`\n${handOver.steps}`);
  return isProven;
}
