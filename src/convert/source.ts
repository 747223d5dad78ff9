import { groupBy } from '../base/group-by';
import { type Shape, structOfKind } from '../k8s/schema';
import { camelCase, pascalCase } from './identifiers';
import { accessor, isIdentifier, quote } from './literals';
import type { StackModel } from './model';
import { Expression, ObjectLiteral, printValue } from './print';
import { shapeAt } from './shapes';
import type { MergedPatch, Statement } from './statements';

/** Checks to silence, each with its reason, by the id of a construct; by the empty id for the stack. */
export type Suppressions = ReadonlyMap<string, ReadonlyMap<string, string>>;

/** A Stack class, and how an app uses it. */
export interface StackSource {
  readonly source: string;
  /** What the app imports from it. */
  readonly exports: readonly string[];
  /** The statement that adds it to each of its stages, by the stage's name. It takes the code for the stage. */
  readonly calls: ReadonlyMap<string, (stage: string) => string>;
}

export const PACKAGE = 'cdk8s-stages';
const RESERVED_CLASS_NAMES =
  `App EnvStage Stack WebApp Worker StatefulApp NodeAgent Task CronTask Config Claim Project HelmChart Resource Spread
  Object Record Promise`.split(/\s+/);
/** Stage props with more characters than this are exported from the stack's file, to keep main.ts short. */
const LONGEST_IN_MAIN = 1000;

export function classNameOf(stack: string): string {
  const name = pascalCase(/^\d/.test(stack) ? `stack ${stack}` : stack);
  return RESERVED_CLASS_NAMES.includes(name) ? `${name}Stack` : name;
}

/** Prints the model as TypeScript, with no layout but its line breaks. */
export function printStack(model: StackModel, name: string, suppressions: Suppressions): StackSource {
  const hasProps = !model.scope.isEmpty;
  const values = model.stages.map((_, at) => printValue(model.scope.valuesFor(at)));
  const constants = model.stages.map((stage) => camelCase(name, stage.name, 'props'));
  const exportsOwn = values.join('').length > LONGEST_IN_MAIN && new Set(constants).size === constants.length;

  const typeText = model.scope.declarations();
  const types = hasProps ? RESERVED_CLASS_NAMES.flatMap((taken) => (taken === 'Spread' ? taken : `${taken}Props`)) : [];
  const imported = [
    ...new Set(['Stack', ...model.statements.map(({ construct }) => construct), ...model.functions]),
    ...(suppressions.size > 0 ? ['suppress'] : []),
    'type EnvStage',
    ...types.filter((type) => new RegExp(`: ${type}[[;]`).test(typeText)).map((type) => `type ${type}`),
    ...(/[ (<]k8s\.[A-Z]/.test(typeText) ? ['type k8s'] : []),
  ];
  const parameters = `stage: EnvStage${hasProps ? `, props: ${name}Props` : ''}`;
  const edits = model.applicationPatches.map(printPatch);
  const stack = [
    importOf(imported, PACKAGE),
    ...(hasProps ? [`/** What differs between the stages. */\nexport interface ${name}Props {\n${typeText}\n}`] : []),
    [
      `export class ${name} extends Stack { constructor(${parameters}) {`,
      `super(stage, ${quote(model.name)}, ${printValue(model.stackProps)});`,
      ...(edits.length > 0 ? [`this.patchApplication((manifest) => { ${edits.join('\n')} });`] : []),
      ...suppressLines('this', suppressions.get('')),
      '',
      ...[...model.constants.values].map(([name, value]) => `const ${name} = ${printValue(value)};`),
      '',
      bodyOf(model.statements, suppressions),
      '} }',
    ].join('\n'),
    ...(exportsOwn ? values.map((value, at) => `export const ${constants[at]}: ${name}Props = ${value};`) : []),
  ];

  const calls = model.stages.map(({ name: stage }, at) => {
    const props = hasProps ? `, ${exportsOwn ? constants[at] : values[at]}` : '';
    return [stage, (code: string) => `new ${name}(${code}${props});`] as const;
  });
  return { source: stack.join('\n\n'), exports: [name, ...(exportsOwn ? constants : [])], calls: new Map(calls) };
}

export function importOf(names: readonly string[], from: string): string {
  const bare = (name: string): string => name.replace(/^type /, '');
  const sorted = names.toSorted((a, b) => (bare(a) < bare(b) ? -1 : 1));
  return `import { ${sorted.join(', ')} } from ${quote(from)};`;
}

function bodyOf(statements: readonly Statement[], suppressions: Suppressions): string {
  return [...groupBy(statements, ({ condition }) => condition)]
    .map(([test, block]) => {
      const condition = test?.text();
      const text = block
        .map((statement) => statementLines(statement, suppressions.get(statement.id)).join('\n'))
        .join('\n\n');
      if (!condition) return text;
      return `${isIdentifier(condition) ? `const { ${condition} } = props;` : ''} if (${condition}) { ${text} }`;
    })
    .join('\n\n');
}

function statementLines(statement: Statement, checks: ReadonlyMap<string, string> | undefined): string[] {
  const { construct, id, variable, props, patches, isUsed } = statement;
  const declaration = isUsed || checks || patches.length > 0 ? `const ${variable} = ` : '';
  const lines = [`${declaration}new ${construct}(this, ${quote(id)}, ${printValue(props)});`];

  for (const [target, edits] of groupBy(patches, ({ target }) => target)) {
    // A StatefulApp has no Service of its own where it is given the name of one.
    const optional = target === 'service' && construct === 'StatefulApp' ? '?' : '';
    const owner = target === '' ? variable : `${variable}.${target}${optional}`;
    lines.push(`${owner}.patch((manifest) => { ${edits.map(printPatch).join('\n')} });`);
  }
  return [...lines, ...suppressLines(variable, checks)];
}

function printPatch({ object, path, value: given, isTyped, appends, condition }: MergedPatch): string {
  let shape: Shape | undefined = structOfKind(object.apiVersion, object.kind);
  let parent = 'manifest';
  for (const step of path.slice(0, -1)) {
    const isSure =
      (shape?.form === 'struct' && shape.required.includes(String(step))) ||
      (parent === 'manifest' && step === 'metadata');
    parent += accessor(step) + (isSure ? '' : '!');
    shape = shapeAt(shape, step);
  }
  const field = path.at(-1)!;
  const items = printValue(given).replace(/^\[(.*)\]$|^/s, (_, inner) => inner ?? '...');
  const value = appends ? new Expression(() => `[...(${parent}${accessor(field)} ?? []), ${items}]`) : given;
  const line = isTyped
    ? `${parent}${accessor(field)} = ${printValue(value, String(field))};`
    : `Object.assign(${parent}, ${printValue(new ObjectLiteral([[String(field), value]]))});`;
  return condition ? `if (${condition.text()}) { ${line} }` : line;
}

function suppressLines(scope: string, checks: ReadonlyMap<string, string> | undefined): string[] {
  return [...(checks ?? [])].map(([check, reason]) => `suppress(${scope}, ${quote(check)}, ${quote(reason)});`);
}
