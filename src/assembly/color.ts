const CODES = { red: [31, 39], green: [32, 39], yellow: [33, 39], bold: [1, 22], dim: [2, 22] } as const;

export type Style = keyof typeof CODES;

function useColor(stream: { isTTY?: boolean }): boolean {
  return !!stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

export function paint(stream: { isTTY?: boolean }, style: Style, text: string): string {
  const [on, off] = CODES[style];
  return useColor(stream) ? `\x1b[${on}m${text}\x1b[${off}m` : text;
}
