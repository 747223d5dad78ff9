import { addTo } from '../k8s/data';
import { type Shape, structOfKind } from '../k8s/schema';
import { camelCase, pascalCase } from './identifiers';
import { accessor, isIdentifier, quote } from './literals';
import type { StackModel } from './model';
import { Fields, printValue } from './print';
import { shapeAt } from './shapes';
import type { MergedPatch, Statement } from './statements';

/** Checks to silence, each with its reason, by the id of a construct; by the empty id for the stack. */
export type Suppressions = ReadonlyMap<string, ReadonlyMap<string, string>>;

export interface Sources {
  /** The module with the Stack class. */
  readonly stack: string;
  /** An app that has nothing else. */
  readonly main: string;
  /** What an app that is there already needs of that. */
  readonly linesToAdd: string;
}

const PACKAGE = 'cdk8s-stages';
const TAKEN = `App EnvStage Stack WebApp Worker StatefulApp NodeAgent Task CronTask Config Claim Resource Spread Object
  Record Promise`.split(/\s+/);
/** The stages' values stand in the stack's module if they would take more lines than this in the app's. */
const MOST_LINES_IN_MAIN = 30;

function classNameOf(stack: string): string {
  const name = pascalCase(/^\d/.test(stack) ? `stack ${stack}` : stack);
  return TAKEN.includes(name) ? `${name}Stack` : name;
}

/** Prints the model as TypeScript or, for a run without a compiler, as the CommonJS that this compiles to. */
export function printSources(model: StackModel, suppressions: Suppressions, language: 'ts' | 'js'): Sources {
  const ts = language === 'ts';
  const name = classNameOf(model.name);
  const hasProps = !model.scope.isEmpty;
  const values = model.stages.map((_, at) => model.scope.valuesFor(at));
  const lineCount = values
    .map((value) => printValue('', '', value, ''))
    .join('\n')
    .split('\n').length;
  const constants =
    hasProps && lineCount > MOST_LINES_IN_MAIN
      ? model.stages.map((stage) => camelCase(model.name, stage.name, 'props'))
      : [];
  const exportsOwn = new Set(constants).size === model.stages.length;

  const declarations = model.scope.declarations('  ');
  const typeText = declarations.join('\n');
  const types = hasProps && ts ? TAKEN.flatMap((taken) => (taken === 'Spread' ? taken : `${taken}Props`)) : [];
  const imported = [
    ...new Set(['Stack', ...model.statements.map(({ construct }) => construct), ...model.functions]),
    ...(suppressions.size > 0 ? ['suppress'] : []),
    ...(ts ? ['type EnvStage'] : []),
    ...types.filter((type) => new RegExp(`: ${type}[[;]`).test(typeText)).map((type) => `type ${type}`),
    ...(ts && /[ (<]k8s\.[A-Z]/.test(typeText) ? ['type k8s'] : []),
  ];
  const parameters = ts ? `stage: EnvStage${hasProps ? `, props: ${name}Props` : ''}` : 'stage, props';
  const exported = (identifier: string, type: string): string =>
    ts ? `export const ${identifier}: ${type} = ` : `exports.${identifier} = `;
  const stack = [
    importOf(imported, PACKAGE, ts),
    ...(ts && hasProps
      ? [`/** What differs between the stages. */\nexport interface ${name}Props {\n${typeText}\n}`]
      : []),
    [
      `${ts ? 'export' : `exports.${name} =`} class ${name} extends Stack {`,
      `  constructor(${parameters}) {`,
      printValue('    ', `super(stage, ${quote(model.name)}, `, model.stackProps, ');'),
      ...suppressLines('    ', 'this', suppressions.get('')),
      '',
      ...[...model.constants.values].map(([name, value]) => printValue('    ', `const ${name} = `, value, ';')),
      ...(model.constants.values.size > 0 ? [''] : []),
      bodyOf(model.statements, suppressions, ts),
      '  }',
      '}',
    ].join('\n'),
    ...(exportsOwn
      ? values.map((value, at) => printValue('', exported(constants[at]!, `${name}Props`), value, ';'))
      : []),
  ];

  const calls = model.stages.map(({ name: stage, openshift }, at) => {
    const options = [
      ...(openshift ? ["platform: 'openshift'"] : []),
      ...(/^prod(uction)?$/.test(stage) ? ['production: true'] : []),
    ];
    const start = `new ${name}(new EnvStage(app, ${quote(stage)}${options.length > 0 ? `, { ${options.join(', ')} }` : ''})`;
    if (!hasProps || exportsOwn) return `${start}${hasProps ? `, ${constants[at]}` : ''});`;
    return printValue('', `${start}, `, values[at], ');');
  });
  const ownImport = importOf([name, ...(exportsOwn ? constants : [])], `./${model.name}`, ts);
  const main = [
    importOf(['App', 'EnvStage'], PACKAGE, ts),
    ownImport,
    '',
    "// With argoCd: { repoUrl: '…' }, the App writes Argo CD's Applications too.",
    'const app = new App();',
    ...calls,
    'app.synth();',
  ];
  return {
    stack: `${stack.join('\n\n')}\n`,
    main: `${main.join('\n')}\n`,
    linesToAdd: [ownImport, '', ...calls].join('\n'),
  };
}

function importOf(names: readonly string[], from: string, ts: boolean): string {
  const bare = (name: string): string => name.replace(/^type /, '');
  const sorted = names.toSorted((a, b) => (bare(a) < bare(b) ? -1 : 1));
  if (!ts) return `const { ${sorted.join(', ')} } = require(${quote(from)});`;
  const line = `import { ${sorted.join(', ')} } from ${quote(from)};`;
  return line.length <= 120 || sorted.length === 1
    ? line
    : `import {\n${sorted.map((name) => `  ${name},\n`).join('')}} from ${quote(from)};`;
}

function bodyOf(statements: readonly Statement[], suppressions: Suppressions, ts: boolean): string {
  const blocks = new Map<unknown, Statement[]>();
  for (const statement of statements) addTo(blocks, statement.condition, statement);
  return [...blocks.values()]
    .map((block) => {
      const condition = block[0]!.condition?.text();
      const texts = block.map((statement) =>
        statementLines(condition ? '      ' : '    ', statement, suppressions.get(statement.id), ts).join('\n'),
      );
      if (!condition) return texts.join('\n\n');
      const local = isIdentifier(condition) ? `    const { ${condition} } = props;\n` : '';
      return `${local}    if (${condition}) {\n${texts.join('\n\n')}\n    }`;
    })
    .join('\n\n');
}

function statementLines(
  indent: string,
  statement: Statement,
  checks: ReadonlyMap<string, string> | undefined,
  ts: boolean,
): string[] {
  const { construct, id, variable, props, patches, isUsed } = statement;
  const start = `${isUsed || checks || patches.length > 0 ? `const ${variable} = ` : ''}new ${construct}(`;
  const hugged = `${start}this, ${quote(id)}, `;
  const lines =
    `${indent}${hugged}{`.length <= 120
      ? [printValue(indent, hugged, props, ');')]
      : [
          indent + start,
          `${indent}  this,`,
          `${indent}  ${quote(id)},`,
          printValue(`${indent}  `, '', props, ','),
          `${indent});`,
        ];

  const byTarget = new Map<string, MergedPatch[]>();
  for (const patch of patches) addTo(byTarget, patch.target, patch);
  for (const [target, edits] of byTarget) {
    // A StatefulApp has no Service of its own where it is given the name of one.
    const owner =
      target === ''
        ? variable
        : `${variable}.${target}${target === 'service' && construct === 'StatefulApp' ? '?' : ''}`;
    lines.push(
      `${indent}${owner}.patch((manifest) => {`,
      ...edits.flatMap((edit) => editLines(`${indent}  `, edit, ts)),
      `${indent}});`,
    );
  }
  return [...lines, ...suppressLines(indent, variable, checks)];
}

function editLines(indent: string, { object, path, value, isTyped, condition }: MergedPatch, ts: boolean): string[] {
  let shape: Shape | undefined = structOfKind(object.apiVersion, object.kind);
  let parent = 'manifest';
  for (const step of path.slice(0, -1)) {
    const isSure =
      (shape?.form === 'struct' && shape.required.includes(String(step))) ||
      (parent === 'manifest' && step === 'metadata');
    parent += accessor(step) + (ts && !isSure ? '!' : '');
    shape = shapeAt(shape, step);
  }
  const inner = condition ? `${indent}  ` : indent;
  const field = path.at(-1)!;
  const line = isTyped
    ? printValue(inner, `${parent}${accessor(field)} = `, value, ';', String(field))
    : printValue(inner, `Object.assign(${parent}, `, new Fields([[String(field), value]]), ');');
  return condition ? [`${indent}if (${condition.text()}) {`, line, `${indent}}`] : [line];
}

function suppressLines(indent: string, scope: string, checks: ReadonlyMap<string, string> | undefined): string[] {
  return [...(checks ?? [])].map(([check, reason]) => {
    const parts = [scope, quote(check), quote(reason)];
    const line = `${indent}suppress(${parts.join(', ')});`;
    return line.length <= 120
      ? line
      : `${indent}suppress(\n${parts.map((part) => `${indent}  ${part},\n`).join('')}${indent});`;
  });
}
