import type { Diagram } from './diagram';
import { panelToDot } from './dot';
import { COLORS, escapeXml, light } from './style';

const MARGIN = 12;
const LEGEND = 'A solid arrow waits until its target is ready. A dashed one only needs it to be there.';
/** More than the mean width of a character, as a share of the font's size. */
const CHARACTER_WIDTH = 0.56;

const DARK = Object.values(COLORS)
  .map(([day, night]) => `[fill="${day}"]{fill:${night}}[stroke="${day}"]{stroke:${night}}`)
  .join('');

/** The panels one below another, on a background of their own, so that any page can hold them. */
export async function toSvg({ panels, omission }: Diagram): Promise<string> {
  const viz = await (await import('@viz-js/viz')).instance();
  const parts: string[] = [];
  let [width, height] = [0, MARGIN];
  const write = (text: string, size: number, attributes: string): void => {
    parts.push(
      `<text x="${MARGIN + 8}" y="${height + size}" font-size="${size}" ${attributes}>${escapeXml(text)}</text>`,
    );
    width = Math.max(width, Math.ceil(text.length * size * CHARACTER_WIDTH));
    height += size + 6;
  };

  // Laid out apart, the time grows with the number of stacks and no faster.
  for (const panel of panels) {
    write(panel.title, 15, `font-weight="bold" fill="${light('text')}"`);
    if (panel.steps.length === 0) continue;
    const svg = viz.renderString(panelToDot(panel), {
      format: 'svg_inline',
      graphAttributes: { bgcolor: 'transparent' },
    });
    const [across, down] = /viewBox="\S+ \S+ (\S+) (\S+)"/.exec(svg)!.slice(1).map(Number) as [number, number];
    // Graphviz's ids would repeat, its titles would show as tooltips, and a comment names its version.
    const drawing = svg
      .slice(svg.indexOf('<g '), svg.lastIndexOf('</svg>'))
      .replace(/<!--.*?-->\n|<title>.*?<\/title>\n/gs, '')
      .replace(/<g id="[^"]*"/g, '<g');
    parts.push(`<g transform="translate(${MARGIN} ${height})">\n${drawing}</g>`);
    width = Math.max(width, Math.ceil(across));
    height += Math.ceil(down) + 6;
  }
  if (panels.some(({ arrows }) => arrows.length > 0)) write(LEGEND, 11, `fill="${light('muted')}"`);
  if (omission) write(omission, 11, `fill="${light('muted')}"`);

  const size = { width: width + 2 * MARGIN, height: height + MARGIN };
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${size.width}" height="${size.height}" viewBox="0 0 ${size.width} ${size.height}" font-family="Helvetica,Arial,sans-serif" role="img">`,
    `<title>${escapeXml(`The sync order of ${panels.length === 1 ? panels[0]!.title : 'the stacks'}`)}</title>`,
    `<style>@media (prefers-color-scheme:dark){${DARK}}</style>`,
    `<rect width="100%" height="100%" rx="6" fill="${light('page')}"/>`,
    ...parts,
    '</svg>\n',
  ].join('\n');
}
