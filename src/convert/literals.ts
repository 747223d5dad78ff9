const ESCAPES = new Map([
  ['\n', '\\n'],
  ['\r', '\\r'],
  ['\t', '\\t'],
  ['\\', '\\\\'],
]);

// Controls, invisible characters and lone surrogates: editors, git and reviewers would lose or miss them.
const UNSAFE = /[\\\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\uFFFE\uFFFF]|(?! )\p{Zs}/gu;

function escapeChar(char: string): string {
  const hex = char.codePointAt(0)!.toString(16);
  return ESCAPES.get(char) ?? (hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, '0')}`);
}

/** A string on one line. */
export function quote(text: string): string {
  return `'${text.replace(UNSAFE, escapeChar).replaceAll("'", "\\'")}'`;
}

/** Text for the inside of a template literal, where it interpolates nothing. */
export function templateText(text: string): string {
  return (
    text
      .replace(UNSAFE, (char) => (char === '\n' || char === '\t' ? char : escapeChar(char)))
      .replace(/`|\$(?=\{)/g, '\\$&')
      // An editor that trims lines would change the value, and so restart pods.
      .replace(/[ \t](?=\n)/g, (space) => (space === ' ' ? '\\x20' : '\\t'))
  );
}

/** Text of several lines keeps them, in a template literal. */
export function stringLiteral(text: string): string {
  return text.trimEnd().includes('\n') ? `\`${templateText(text)}\`` : quote(text);
}

export function isIdentifier(text: string): boolean {
  return /^[A-Za-z_$][\w$]*$/.test(text);
}

export function keyLiteral(key: string): string {
  // Unless it is computed, this key sets the prototype.
  if (key === '__proto__') return `['__proto__']`;
  return isIdentifier(key) ? key : quote(key);
}

/** The code that reads a field or an item. */
export function accessor(key: string | number): string {
  if (typeof key === 'number') return `[${key}]`;
  return isIdentifier(key) ? `.${key}` : `[${quote(key)}]`;
}

export function numberLiteral(value: number, key: string): string {
  const isMode = (key === 'mode' || key === 'defaultMode') && Number.isInteger(value) && value > 7 && value <= 0o777;
  return isMode ? `0o${value.toString(8)}` : String(value);
}
