/** Argo CD's globs. One that cannot be read matches nothing. In a `path`, only a double star crosses slashes. */
export function matchesGlob(glob: string, text: string, mode: 'text' | 'path' = 'text'): boolean {
  if (/^[\w.-]*$/.test(glob)) return glob === text;
  const any = mode === 'path' ? '[^/]' : '.';
  let depth = 0;
  const source = String(glob).replace(/\\.|\[[^\]]+\]|\*+|\W/g, (token) => {
    if (token === '{') depth++;
    if (token === '{') return '(?:';
    if (token === '}' && depth-- > 0) return ')';
    if (token === ',' && depth > 0) return '|';
    if (token.startsWith('*')) return token === '*' ? `${any}*` : '.*';
    if (token === '?') return any;
    if (token.startsWith('[')) return token.replace(/^\[\^/, '[\\^').replace(/^\[!/, '[^');
    return token.at(-1)!.replace(/\W/, '\\$&');
  });
  try {
    return new RegExp(`^${source}$`).test(text);
  } catch {
    return false;
  }
}
