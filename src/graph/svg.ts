import type { Viz } from '@viz-js/viz' with { 'resolution-mode': 'import' };
import { UserError } from '../base/errors';
import type { Diagram, Panel } from './diagram';
import { panelToDot } from './dot';
import { COLORS, escapeXml, light, runsSideways } from './style';

const MARGIN = 16;
/** Between a step's boxes and the edge of its band. */
const PADDING = 7;
const LEGEND = 'A solid arrow waits until its target is ready. A dashed one needs it applied.';

const DARK = Object.values(COLORS)
  .map(([day, night]) => `[fill="${day}"]{fill:${night}}[stroke="${day}"]{stroke:${night}}`)
  .join('');

interface Piece {
  readonly svg: string;
  readonly width: number;
  readonly height: number;
}

/** The panels one below another, on a background of their own, so that any page can hold them. */
export async function toSvg({ panels, omission }: Diagram): Promise<string> {
  const viz = await (await import('@viz-js/viz')).instance();
  // Laid out apart, the time grows with the number of stacks and no faster.
  const pieces = panels.flatMap((panel) => [
    text(panel.title, 15, true),
    ...(panel.steps.length > 0 ? [draw(viz, panel)] : []),
  ]);
  if (panels.some(({ arrows }) => arrows.length > 0)) pieces.push(text(LEGEND, 11));
  if (omission) pieces.push(text(omission, 11));

  let height = MARGIN;
  const placed = pieces.map((piece) => {
    const top = height;
    height += piece.height + 10;
    return moved(piece.svg, MARGIN, top);
  });
  const size = [Math.max(...pieces.map(({ width }) => width)) + 2 * MARGIN, height + MARGIN - 10];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${size[0]}" height="${size[1]}" viewBox="0 0 ${size.join(' ')}" font-family="Helvetica,Arial,sans-serif" role="img">`,
    `<title>${escapeXml(`The sync order of ${panels.length === 1 ? panels[0]!.title : 'the stacks'}`)}</title>`,
    `<style>@media (prefers-color-scheme:dark){${DARK}}</style>`,
    `<rect width="100%" height="100%" rx="6" fill="${light('page')}"/>`,
    ...placed,
    '</svg>\n',
  ].join('\n');
}

const moved = (svg: string, x: number, y: number): string => `<g transform="translate(${x} ${y})">${svg}</g>`;

/** A line of text. Its width is a guess on the generous side. */
function text(content: string, size: number, bold = false): Piece {
  const style = bold ? `font-weight="bold" fill="${light('text')}"` : `fill="${light('muted')}"`;
  const svg = `<text y="${size}" font-size="${size}" ${style}>${escapeXml(content)}</text>`;
  return { svg, width: Math.ceil(content.length * size * (bold ? 0.6 : 0.52)), height: size + 2 };
}

/** Graphviz's drawing of a panel, over a band for each step. */
function draw(viz: Viz, panel: Panel): Piece {
  const { output, errors } = viz.renderFormats(panelToDot(panel), ['svg_inline', 'plain'], {
    graphAttributes: { bgcolor: 'transparent', pad: 0 },
  });
  if (!output) throw new UserError(`${panel.title} cannot be laid out (${errors[0]?.message}); use --format text`);
  const { svg_inline: svg = '', plain = '' } = output;
  const points = (inches: string | undefined): number => Math.round(Number(inches) * 72);
  const [, , across = 0, down = 0] = plain.split(/\s/, 4).map(points);
  // Graphviz's ids would repeat, its titles would show as tooltips, and a comment names its version.
  const drawing = svg
    .slice(svg.indexOf('<g '), svg.lastIndexOf('</svg>'))
    .replace(/<!--.*?-->\n|<title>.*?<\/title>\n/gs, '')
    .replace(/<g id="[^"]*"/g, '<g')
    .replace(/ (font-family|xml:space)="[^"]*"/g, '');

  const sideways = runsSideways(panel);
  const spans = panel.steps.map(() => ({ start: Infinity, end: -Infinity }));
  for (const [, step, x, y, width, height] of plain.matchAll(/^node p_(\d+)_\d+ (\S+) (\S+) (\S+) (\S+)/gm)) {
    const [middle, half] = sideways ? [points(x), points(width) / 2] : [down - points(y), points(height) / 2];
    const span = spans[Number(step)]!;
    [span.start, span.end] = [Math.min(span.start, middle - half), Math.max(span.end, middle + half)];
  }

  const titles = panel.steps.map(({ title }) => text(title, 12, true));
  const gutter = sideways ? 28 : Math.max(...titles.map(({ width }) => width)) + PADDING;
  const [left, top] = sideways ? [PADDING, gutter] : [gutter, PADDING];
  const [width, height] = [left + across + PADDING, top + down + PADDING];
  const bands = spans.map(({ start, end }, at) => {
    const length = end - start + 2 * PADDING;
    const size = sideways ? `width="${length}" height="${height}"` : `width="${width}" height="${length}"`;
    const band = `<rect ${size} rx="6" fill="${light('step')}" stroke="${light('stepEdge')}"/>`;
    return moved(band + moved(titles[at]!.svg, PADDING, PADDING), sideways ? start : 0, sideways ? 0 : start);
  });
  return { svg: ['', ...bands, moved(`\n${drawing}`, left, top)].join('\n'), width, height };
}
