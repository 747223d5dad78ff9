// The modules of a conversion's stacks, and the app that uses them.
import type { AppProps } from '../core/app';
import { Names, camelCase } from './identifiers';
import { quote } from './literals';
import type { StackModel } from './model';
import type { Files } from './output';
import { compact } from './pod-props';
import { formatCode, printValue } from './print';
import { PACKAGE, type Suppressions, classNameOf, importOf, printStack } from './source';
import type { Program } from './toolchain';

export interface Sources extends Program {
  /** What an app that is there already needs of `main`. */
  readonly linesToAdd: string;
  /** What the modules read, by its path from their folder. */
  readonly sideFiles: Files;
}

export interface ProgramOptions {
  readonly stages: readonly { readonly name: string; readonly props: object }[];
  readonly app: AppProps;
  /** Those of each model. */
  readonly suppressions?: readonly Suppressions[];
  /** A module with a function for each stage, which adds its stacks. Without one, the app adds them itself. */
  readonly index?: string;
}

/** Prints the models as TypeScript, with no layout but its line breaks. */
export function printProgram(models: readonly StackModel[], options: ProgramOptions): Sources {
  const { stages, app, suppressions = [], index } = options;
  const { isEsModule } = models[0]!;
  const importFrom = (module: string, names: readonly string[]): string =>
    importOf(names, `./${module}${isEsModule ? '.js' : ''}`);
  const names = new Names();
  const stacks = models.map((model, at) =>
    printStack(model, names.take(classNameOf(model.name)), suppressions[at] ?? new Map()),
  );
  const modules = new Map(models.map(({ name }, at) => [name, stacks[at]!.source]));
  const imports = models.map(({ name }, at) => importFrom(name, stacks[at]!.exports));
  const callsFor = (stage: string, code: string): string[] =>
    stacks.flatMap(({ calls }) => calls.get(stage)?.(code) ?? []);
  const newStages = stages.map(({ name, props }) => {
    const all = compact({ ...props, production: /^prod(uction)?(-|$)/.test(name) || undefined });
    return `new EnvStage(app, ${quote(name)}${all ? `, ${printValue(all)}` : ''})`;
  });

  let lines = [...imports, '', ...stages.flatMap(({ name }, at) => callsFor(name, newStages[at]!))];
  if (index) {
    const adders = stages.map(({ name }) => names.take(camelCase('add', name, index)));
    const functions = stages.map(
      ({ name }, at) =>
        `\nexport function ${adders[at]}(stage: EnvStage): void { ${callsFor(name, 'stage').join('\n')} }`,
    );
    modules.set(index, [importOf(['type EnvStage'], PACKAGE), ...imports, ...functions].join('\n'));
    lines = [importFrom(index, adders), '', ...adders.map((adder, at) => `${adder}(${newStages[at]});`)];
  }
  const gap = lines.indexOf('') + 1;
  const main = [
    importOf(['App', 'EnvStage'], PACKAGE),
    ...lines.slice(0, gap),
    ...(app.argoCd ? [] : ["// With argoCd: { repoUrl: '…' }, the App writes Argo CD's Applications too."]),
    `const app = new App(${compact(app) ? printValue(app) : ''});`,
    ...lines.slice(gap),
    'app.synth();',
  ];
  const sideFiles = new Map(models.flatMap(({ sideFiles }) => [...sideFiles.contents]));
  return { isEsModule, modules, main: main.join('\n'), linesToAdd: lines.join('\n'), sideFiles };
}

export async function formatSources(sources: Sources): Promise<Sources> {
  const modules = new Map<string, string>();
  for (const [name, source] of sources.modules) modules.set(name, await formatCode(source));
  return {
    ...sources,
    modules,
    main: await formatCode(sources.main),
    linesToAdd: (await formatCode(sources.linesToAdd)).trimEnd(),
  };
}
