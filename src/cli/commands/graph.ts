import * as fs from 'node:fs';
import * as path from 'node:path';
import { type Command, Option } from 'commander';
import type { StageAssembly } from '../../assembly/assembly';
import { UserError, messageOf } from '../../base/errors';

const FORMATS = ['text', 'svg', 'mermaid', 'dot'] as const;
type Format = (typeof FORMATS)[number];

const EXTENSIONS = new Map<string, Format>([
  ['.svg', 'svg'],
  ['.mmd', 'mermaid'],
  ['.mermaid', 'mermaid'],
  ['.md', 'mermaid'],
  ['.dot', 'dot'],
  ['.gv', 'dot'],
  ['.txt', 'text'],
]);

interface Options {
  format?: Format;
  output?: string;
  connections?: boolean;
  dist: string;
}

export function register(program: Command): void {
  program
    .command('graph')
    .description('draw the waves of a stage or a stack, with the reason for each order')
    .argument('[stage[/stack]]', 'what to draw; without it, every stage')
    .addOption(new Option('--format <format>', "by default text, or what the file's extension says").choices(FORMATS))
    .option('--connections', 'draw which workload uses which, in place of the waves')
    .option('-o, --output <file>', 'write to a file in place of stdout')
    .option('--dist <dir>', 'the folder that synth wrote', 'dist')
    .addHelpText('after', '\nExample:\n  cdk8s-stages graph prod/shop -o shop.svg')
    .allowExcessArguments()
    .action(graph);
}

async function graph(
  target: string | undefined,
  { format, output, connections, dist }: Options,
  { args }: Command,
): Promise<void> {
  if (args.length > 1)
    throw new UserError('graph takes one stage, or one stack with its stage, as in "graph prod/shop"');
  const extension = path.extname(output ?? '').toLowerCase();
  format ??= output === undefined ? 'text' : EXTENSIONS.get(extension);
  if (!format) throw new UserError(`${output} does not say which format it wants; end it in .svg, or give --format`);

  const { readIndex, readStage } = await import('../../model/read-stage.js');
  const [stage, ...stack] = target?.replace(/\/$/, '').split('/') ?? [];
  const index = readIndex(dist);
  const names = stage === undefined ? index.map(({ name }) => name) : [stage];
  const owner = index.find(({ stacks }) => stacks.some(({ name }) => name === target));
  if (owner && !index.some(({ name }) => name === target))
    throw new UserError(`${target} is a stack; write ${owner.name}/${target}`);
  const stages = names.map((name) => readStage(dist, name, stack.length > 0 ? [stack.join('/')] : []));
  if (stages.every(({ stacks }) => stacks.length === 0)) {
    throw new UserError(`${target ?? dist} has no stack to draw; add one, and run "cdk8s-stages synth"`);
  }

  let text = await render(stages, format, output === undefined ? process.stdout : {}, connections);
  if (output === undefined) return void process.stdout.write(text);
  if (format === 'mermaid' && extension === '.md') text = `\`\`\`mermaid\n${text}\`\`\`\n`;
  try {
    fs.mkdirSync(path.dirname(output), { recursive: true });
    fs.writeFileSync(output, text);
  } catch (error) {
    throw new UserError(`${output} cannot be written: ${messageOf(error)}`);
  }
}

async function render(
  stages: StageAssembly[],
  format: Format,
  stream: { isTTY?: boolean },
  connections = false,
): Promise<string> {
  if (format === 'text') {
    const { graphText, usesText } = await import('../graph-text.js');
    return connections ? usesText(stages) : graphText(stages, stream);
  }
  const diagram = connections
    ? (await import('../../graph/connections.js')).usesDiagram(stages)
    : (await import('../../graph/diagram.js')).diagramOf(stages);
  if (diagram.omission) console.error(diagram.omission);
  if (format === 'svg') return (await import('../../graph/svg.js')).toSvg(diagram);
  if (format === 'dot') return (await import('../../graph/dot.js')).toDot(diagram);
  return (await import('../../graph/mermaid.js')).toMermaid(diagram);
}
