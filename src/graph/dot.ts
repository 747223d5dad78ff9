import { type Box, type Diagram, type Panel, rowsOf } from './diagram';
import { colorsOf, escapeXml, indented, light, runsSideways } from './style';

// Graphviz knows this font's widths without having it.
const FONT = 'fontname=Helvetica';
const STYLES = {
  object: 'rounded,filled',
  workload: 'rounded,filled',
  hook: 'filled,bold',
  wait: 'filled,bold,dashed',
};

/** Graphviz expands `\N` and its like even in an HTML label. */
const labelText = (text: string): string => escapeXml(text.replaceAll('\\', '\\\\'));

/** One graph for Graphviz, with a cluster for each panel and each step. */
export function toDot({ panels, omission }: Diagram): string {
  const body = panels.flatMap((panel, at) => {
    const { steps, edges } = statementsOf(panel, `p${at}`);
    const clusters = steps.flatMap((lines, step) => cluster(`p${at}_${step}`, panel.steps[step]!.title, 'step', lines));
    return cluster(`p${at}`, panel.title, 'page', [...clusters, ...edges]);
  });
  return graphOf(panels.some(runsSideways), omission ? [`label=<${labelText(omission)}>;`, ...body] : body);
}

function cluster(id: string, title: string, fill: 'page' | 'step', lines: string[]): string[] {
  const style = `style="rounded,filled"; color="${light('stepEdge')}"; fillcolor="${light(fill)}";`;
  return [`subgraph cluster_${id} {`, ...indented([`label=<<B>${labelText(title)}</B>>;`, style, ...lines]), '}'];
}

/** One panel without clusters, around which arrows would have to go. A box's node is `p_<step>_<number>`. */
export function panelToDot(panel: Panel): string {
  const { steps, edges } = statementsOf(panel, 'p');
  return graphOf(runsSideways(panel), [...steps.flat(), ...edges]);
}

function graphOf(sideways: boolean, body: string[]): string {
  const [text, muted] = [`"${light('text')}"`, `"${light('muted')}"`];
  const layout = sideways ? 'rankdir=LR, nodesep=0.12, ranksep=0.3' : 'rankdir=TB, nodesep=0.25, ranksep=0.42';
  const lines = [
    `graph [${layout}, newrank=true, labeljust=l, ${FONT}, fontsize=13, fontcolor=${text}];`,
    `node [shape=box, margin="0.13,0.06", height=0.3, ${FONT}, fontsize=13, fontcolor=${text}];`,
    // Graphviz puts an edge's tail first, and time runs from what is needed to what needs it.
    `edge [dir=back, arrowsize=0.7, color=${muted}, ${FONT}, fontsize=11, fontcolor=${muted}];`,
    ...body,
  ];
  return ['digraph {', ...indented(lines), '}\n'].join('\n');
}

function statementsOf(panel: Panel, prefix: string): { steps: string[][]; edges: string[] } {
  // A chain of invisible points, one in each row, keeps the steps apart and in order where no arrow does.
  const spine: string[] = [];
  const places = new Map<Box, { id: string; row: number }>();
  const steps = rowsOf(panel).map((rows, step) =>
    rows.flatMap((boxes) => {
      const row = spine.push(`${prefix}_row${spine.length}`) - 1;
      const nodes = boxes.map((box) => {
        places.set(box, { id: `${prefix}_${step}_${places.size}`, row });
        return `${places.get(box)!.id} [${attributesOf(box)}];`;
      });
      return ['{', ...indented(['rank=same;', `${spine[row]} [shape=point, style=invis, width=0];`, ...nodes]), '}'];
    }),
  );

  const edges = panel.arrows.map(({ from, to, reason, waits }) => {
    const [later, sooner] = [places.get(from)!, places.get(to)!];
    const style = `${waits ? 'penwidth=1.4' : 'style=dashed'}${later.row <= sooner.row ? ', constraint=false' : ''}`;
    return `${sooner.id} -> ${later.id} [label=<&#160;${labelText(reason)}&#160;>, ${style}];`;
  });
  return { steps, edges: spine.length > 1 ? [`${spine.join(' -> ')} [style=invis];`, ...edges] : edges };
}

function attributesOf({ lines, role }: Box): string {
  const [caption, ...names] = lines.map(labelText);
  const { fill, edge } = colorsOf(role);
  const label = [`<FONT POINT-SIZE="10" COLOR="${light('muted')}">${caption}</FONT>`, ...names].join('<BR/>');
  return `label=<${label}>, style="${STYLES[role]}", color="${edge}", fillcolor="${fill}"`;
}
