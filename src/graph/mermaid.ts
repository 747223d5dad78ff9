import type { Box, Diagram, Panel } from './diagram';
import type { Role } from './steps';
import { colorsOf, drawable, light, runsSideways } from './style';

const SHAPES: Record<Role, readonly [open: string, close: string]> = {
  object: ['(', ')'],
  workload: ['(', ')'],
  hook: ['[[', ']]'],
  wait: ['{{', '}}'],
};

/** Mermaid reads Markdown, HTML, icons and formulas in a label, so all but plain characters go as entities. */
function label(...lines: string[]): string {
  const escape = (line: string): string =>
    drawable(line).replace(/[^\p{L}\p{N} ,./·-]/gu, (character) => `#${character.codePointAt(0)};`);
  return `"${lines.map(escape).join('<br>')}"`;
}

/** A flowchart for a `mermaid` block. It runs against the arrows, which puts the first wave first. */
export function toMermaid({ panels, omission }: Diagram): string {
  const ids = new Map<Box, string>();
  const body = panels.flatMap((panel, at) => {
    const lines = linesOf(panel, `p${at}`, ids);
    return panels.length === 1 ? lines : [`subgraph p${at} [${label(panel.title)}]`, ...indented(lines), 'end'];
  });
  const styles = (['workload', 'hook', 'wait'] as const).flatMap((role) => {
    const members = [...ids].filter(([box]) => box.role === role).map(([, id]) => id);
    const { fill, edge } = colorsOf(role);
    const definition = `classDef ${role} fill:${fill},stroke:${edge},color:${light('text')}`;
    return members.length > 0 ? [definition, `class ${members.join(',')} ${role}`] : [];
  });
  // Left alone, panels stand side by side and shrink to fit the page.
  const sideways = panels.some(runsSideways);
  const stacking = sideways ? [] : panels.slice(1).map((_, at) => `p${at + 1} ~~~ p${at}`);
  const lines = [...(omission ? [`%% ${omission}`] : []), ...body, ...stacking, ...styles];
  return `${[`flowchart ${sideways ? 'RL' : 'BT'}`, ...indented(lines)].join('\n')}\n`;
}

const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);

function linesOf({ steps, arrows }: Panel, prefix: string, ids: Map<Box, string>): string[] {
  const nodeOf = (box: Box): string => {
    ids.set(box, `n${ids.size}`);
    return `${ids.get(box)}${SHAPES[box.role].join(label(...box.lines))}`;
  };
  return [
    ...steps.flatMap(({ title, items }, at) => [
      `subgraph ${prefix}s${at} [${label(title)}]`,
      ...indented(items.map(nodeOf)),
      'end',
    ]),
    ...arrows.map(
      ({ from, to, reason, waits }) => `${ids.get(from)} ${waits ? '-->' : '-.->'}|${label(reason)}| ${ids.get(to)}`,
    ),
    // Unseen links keep the steps in order where no arrow does.
    ...steps.slice(1).map((_, at) => `${prefix}s${at + 1} ~~~ ${prefix}s${at}`),
  ];
}
