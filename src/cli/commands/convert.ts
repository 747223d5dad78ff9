import type { Command } from 'commander';
import { paint } from '../../base/color';
import { UserError } from '../../base/errors';
import type { Conversion, ConvertRequest } from '../../convert/convert';
import { titleOf } from '../../k8s/manifest';
import { isDnsLabel, slugOf } from '../../k8s/names';
import { nameForNewApp } from '../../project/new-app';
import { describeChange, printable } from '../field-change';

interface Flags {
  readonly name: string;
  readonly out: string;
  readonly namespace?: string[];
  readonly force?: boolean;
}

export function register(program: Command): void {
  program
    .command('convert')
    .description('write a Stack class for existing manifests, and prove that it makes the same objects')
    .argument('<stage=path...>', 'a file, folder or kustomization for each stage')
    .requiredOption('--name <stack>', "the stack's name (required)")
    .requiredOption('--out <dir>', 'the folder for <stack>.ts (required)')
    .option(
      '--namespace <[stage=]name>',
      'the namespace of objects that name none, in one stage or all',
      (value: string, earlier: string[] = []) => [...earlier, value],
    )
    .option('--force', "replace the stack's files if they are there")
    .addHelpText(
      'after',
      '\nExample:\n  cdk8s-stages convert dev=overlays/dev prod=overlays/prod --name shop --out src/stacks',
    )
    .action(async (pairs: string[], flags: Flags) => {
      const request = requestOf(pairs, flags);
      const { convert } = await import('../../convert/convert.js');
      process.exitCode = show(await convert(request)) ? 0 : 1;
    });
}

function requestOf(pairs: readonly string[], { name, out, namespace = [], force }: Flags): ConvertRequest {
  assertDnsLabel('stack', name);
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
  return { stack: name, stages, out, force, appName: nameForNewApp(out) };
}

function assertDnsLabel(what: string, name: string): void {
  if (isDnsLabel(name)) return;
  const example = slugOf(name).slice(0, 30) || 'shop';
  throw new UserError(
    `the ${what} "${name}" must be up to 63 lower-case letters, digits and dashes, like "${example}"`,
  );
}

/** Prints the result, and returns whether the proof held. */
function show({ files, linesToAdd, notes, typeErrors, errors, stages }: Conversion): boolean {
  const say = (line: string): void => void process.stdout.write(`${line}\n`);
  const tell = (label: string, color: 'red' | 'yellow' | 'dim', text: string): void => {
    const lines = text.split('\n').map(printable);
    const indented = lines.join(`\n${' '.repeat(label.length + 2)}`);
    process.stderr.write(`${paint(process.stderr, color, label)}  ${indented}\n`);
  };
  for (const { level, stage, text } of notes)
    tell(level, level === 'note' ? 'dim' : 'yellow', stage ? `${stage}: ${text}` : text);
  const shown = files.length > 6 ? files.filter((file) => file.endsWith('.ts')) : files;
  const others = shown === files ? '' : ` and ${files.length - shown.length} files that the stack reads`;
  say(`Wrote ${shown.join(', ')}${others}`);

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
      `\nAdd this to your app. Fix the import's path, and pass a stage that it has in place of a new EnvStage:\n\n${linesToAdd}`,
    );
  return isProven;
}
