/**
 * JSON on one line, with every control character escaped. Left raw, some would drive a terminal, and the API server,
 * which reads an apply as YAML, would refuse them or take them for line breaks.
 */
export function jsonLine(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
