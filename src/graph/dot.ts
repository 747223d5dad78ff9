import { addTo } from '../k8s/data';
import type { Box, Diagram, Panel } from './diagram';
import { depthsOf } from './steps';
import { colorsOf, escapeXml, light, runsSideways } from './style';

const FONT = 'fontname="Helvetica,Arial,sans-serif"';
const STYLES = {
  object: 'rounded,filled',
  workload: 'rounded,filled',
  hook: 'filled,bold',
  wait: 'filled,bold,dashed',
};

/** One graph for Graphviz, with a cluster for each panel. */
export function toDot({ panels, omission }: Diagram): string {
  const body = panels.flatMap((panel, at) => [
    `subgraph cluster_p${at} {`,
    `  label=<<B>${escapeXml(panel.title)}</B>>; color="${light('stepEdge')}"; fontsize=15;`,
    ...statementsOf(panel, `p${at}`).map((line) => `  ${line}`),
    '}',
  ]);
  return graphOf(panels.some(runsSideways), omission ? [`label=<${escapeXml(omission)}>;`, ...body] : body);
}

/** A graph of one panel alone, without its title. */
export function panelToDot(panel: Panel): string {
  return graphOf(runsSideways(panel), statementsOf(panel, 'p'));
}

function graphOf(sideways: boolean, body: string[]): string {
  const lines = [
    `graph [rankdir=${sideways ? 'LR' : 'TB'}, newrank=true, nodesep=0.16, ranksep=0.2, labeljust=l, ${FONT}, fontcolor="${light('text')}"];`,
    `node [shape=box, margin="0.12,0.05", height=0.3, ${FONT}, fontsize=13, fontcolor="${light('text')}"];`,
    // Graphviz puts an edge's tail first, and time runs from what is needed to what needs it.
    `edge [dir=back, arrowsize=0.7, color="${light('muted')}", ${FONT}, fontsize=11, fontcolor="${light('muted')}"];`,
    ...body,
  ];
  return `digraph {\n${lines.map((line) => `  ${line}\n`).join('')}}\n`;
}

function statementsOf({ steps, arrows }: Panel, prefix: string): string[] {
  const ids = new Map(steps.flatMap(({ items }) => items).map((box, at) => [box, `${prefix}_${at}`]));
  const earlier = new Map<Box, Box[]>();
  for (const { from, to } of arrows) addTo(earlier, from, to);

  // A chain of unseen points, one in each row, keeps the steps apart and in order where no arrow does.
  const spine: string[] = [];
  const rows = new Map<Box, number>();
  const clusters = steps.flatMap(({ title, items }, at) => {
    const members = new Set(items);
    const byDepth: Box[][] = [];
    const depths = depthsOf(items, (box) => (earlier.get(box) ?? []).filter((other) => members.has(other)));
    for (const box of items) (byDepth[depths.get(box)!] ??= []).push(box);
    const ranks = byDepth.flatMap((boxes) => {
      const point = `${prefix}_row${spine.length}`;
      for (const box of boxes) rows.set(box, spine.length);
      spine.push(point);
      const nodes = [
        `${point} [shape=point, style=invis, width=0, height=0];`,
        ...boxes.map((box) => nodeOf(box, ids)),
      ];
      return ['{', '  rank=same;', ...nodes.map((line) => `  ${line}`), '}'];
    });
    return [
      `subgraph cluster_${prefix}_${at} {`,
      `  label=<<B>${escapeXml(title)}</B>>; fontsize=12; style="rounded,filled"; color="${light('stepEdge')}"; fillcolor="${light('step')}";`,
      ...ranks.map((line) => `  ${line}`),
      '}',
    ];
  });

  const edges = arrows.map(({ from, to, reason, waits }) => {
    const style = waits ? 'penwidth=1.4' : 'style=dashed';
    const against = rows.get(from)! <= rows.get(to)! ? ', constraint=false' : '';
    return `${ids.get(to)} -> ${ids.get(from)} [label=< ${escapeXml(reason)} >, ${style}${against}];`;
  });
  return [...clusters, ...(spine.length > 1 ? [`${spine.join(' -> ')} [style=invis, weight=20];`] : []), ...edges];
}

function nodeOf(box: Box, ids: Map<Box, string>): string {
  const [caption, ...names] = box.lines.map(escapeXml);
  const { fill, edge } = colorsOf(box.role);
  const label = [`<FONT POINT-SIZE="10" COLOR="${light('muted')}">${caption}</FONT>`, ...names].join('<BR/>');
  return `${ids.get(box)} [label=<${label}>, style="${STYLES[box.role]}", color="${edge}", fillcolor="${fill}"];`;
}
