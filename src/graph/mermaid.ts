import { type Box, type Diagram, rowsOf } from './diagram';
import type { Role } from './steps';
import { colorsOf, drawable, indented, light, runsSideways } from './style';

const SHAPES: Record<Role, readonly [open: string, close: string]> = {
  object: ['(', ')'],
  workload: ['(', ')'],
  hook: ['[[', ']]'],
  wait: ['{{', '}}'],
};

/** GitHub's Mermaid draws nothing with more links than this. */
const MOST_LINKS = 500;
const MOST_INVISIBLE_LINKS_IN_STEP = 8;

/** Mermaid reads Markdown and HTML in a label, so all but plain characters go as entities. */
function label(...lines: string[]): string {
  const escape = (line: string): string =>
    drawable(line)
      // Mermaid reads `$$` as a formula and `:fa-` as an icon even when they are written as entities.
      .replace(/\$(?=\$)|:(?=fa-)/g, '$&\u200b')
      .replace(/[^\p{L}\p{N} ,./·-]/gu, (character) => `#${character.codePointAt(0)};`);
  return `"${lines.map(escape).join('<br>')}"`;
}

/** A flowchart for a `mermaid` block. It runs against the arrows, which puts the first wave first. */
export function toMermaid({ panels, omission }: Diagram): string {
  const steps = panels.flatMap((panel) => panel.steps);
  const ids = new Map(steps.flatMap(({ items }) => items).map((box, at) => [box, `n${at}`]));
  const direction = panels.some(runsSideways) ? 'RL' : 'BT';
  const linksLeft = MOST_LINKS - panels.reduce((sum, { arrows }) => sum + arrows.length + 1, 0);
  const invisible = Math.min(MOST_INVISIBLE_LINKS_IN_STEP, Math.floor(linksLeft / steps.length));
  const subgraph = (id: string, title: string, lines: string[]): string[] => [
    `subgraph ${id} [${label(title)}]`,
    ...indented([`direction ${direction}`, ...lines]),
    'end',
  ];
  const nodeOf = (box: Box): string => `${ids.get(box)}${SHAPES[box.role].join(label(...box.lines))}`;

  const body = panels.flatMap((panel, at) => {
    const rows = rowsOf(panel);
    const lines = [
      ...panel.steps.flatMap(({ title, items }, step) => subgraph(`p${at}s${step}`, title, items.map(nodeOf))),
      ...panel.arrows.map(
        ({ from, to, reason, waits }) => `${ids.get(from)} ${waits ? '-->' : '-.->'}|${label(reason)}| ${ids.get(to)}`,
      ),
      // Invisible links keep a step's first row behind the last row of the step before.
      ...rows.slice(1).flatMap(([first = []], before) => {
        const last = ids.get(rows[before]!.at(-1)![0]!);
        return first.slice(0, invisible).map((box) => `${ids.get(box)} ~~~ ${last}`);
      }),
    ];
    if (panels.length === 1) return lines;
    // Left alone, panels stand side by side and shrink to fit the page.
    return [
      ...subgraph(`p${at}`, panel.title, lines),
      ...(at > 0 && direction === 'BT' ? [`p${at} ~~~ p${at - 1}`] : []),
    ];
  });

  const styles = (['workload', 'hook', 'wait'] as const).flatMap((role) => {
    const members = [...ids].filter(([box]) => box.role === role).map(([, id]) => id);
    const { fill, edge } = colorsOf(role);
    const style = `classDef ${role} fill:${fill},stroke:${edge},color:${light('text')}`;
    return members.length > 0 ? [style, `class ${members.join(',')} ${role}`] : [];
  });
  const lines = [...(omission ? [`%% ${omission}`] : []), ...body, ...styles];
  return `${[`flowchart ${direction}`, ...indented(lines)].join('\n')}\n`;
}
