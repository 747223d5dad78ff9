import { createColors } from 'picocolors';

export type Style = 'red' | 'green' | 'yellow' | 'bold' | 'dim';

const COLORS = createColors(true);

/** The text in a style, if the stream is a terminal that wants colour. */
export function paint(stream: { isTTY?: boolean }, style: Style, text: string): string {
  return stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb' ? COLORS[style](text) : text;
}
