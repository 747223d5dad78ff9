// Draws CPU seconds as bars, one panel for each fleet size, on a ground of its own so that any page can hold it.
const [WIDTH, LEFT, RIGHT, ROW] = [720, 270, 80, 24];

/** `panels` is a list of `{ title, bars: [{ label, seconds, ours }] }`. */
function chart(panels) {
  const parts = [];
  let y = 8;
  for (const { title, bars } of panels) {
    const longest = Math.max(...bars.map(({ seconds }) => seconds));
    parts.push(`<text x="16" y="${(y += ROW)}" font-weight="bold">${title}</text>`);
    for (const { label, seconds, ours } of [...bars].sort((a, b) => a.seconds - b.seconds)) {
      const length = Math.max(2, Math.round(((WIDTH - LEFT - RIGHT) * seconds) / longest));
      y += ROW;
      parts.push(
        `<text x="${LEFT - 10}" y="${y}" text-anchor="end">${label}</text>`,
        `<rect x="${LEFT}" y="${y - 13}" width="${length}" height="16" fill="${ours ? '#0969da' : '#8c959f'}"/>`,
        `<text x="${LEFT + length + 6}" y="${y}">${seconds.toFixed(seconds < 10 ? 1 : 0)} s</text>`,
      );
    }
    y += ROW / 2;
  }
  const height = y + 8;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%" height="100%" rx="6" fill="#fff"/>
${parts.join('\n')}
</svg>
`;
}

module.exports = { chart };
