// What a chart's text says about the APIs that it asks for. `tpl` can run any file or value, so all of them count.
import type { Chart } from './chart';

const HAS = '.Capabilities.APIVersions.Has';
/** Each mention of `.Capabilities`. The last form is any that may read APIs which the text does not name. */
const MENTION = new RegExp(
  [
    /\.Capabilities\.APIVersions\.Has\s+(?:"(?<named>[\w./-]+)"|(?<variable>[$.][\w.]*))/,
    /\bhas\s+"(?<listed>[\w./-]+)"\s+[\w$.]*\.Capabilities\.APIVersions(?![\w.])/,
    /\.Capabilities\.(?:KubeVersion|HelmVersion)\b/,
    /\.Capabilities\b/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
const QUOTED_API = /(?<=")[a-z][\w.-]*\/v\d\w*(?:\/\w+)?(?=")/g;
/** As in `index . "Capabilities"`. */
const BY_KEY = /["`]Capabilities\\*["`]/;

/** Is in Helm's error if a template gets to what `refusingOthers` has put in. */
export const REFUSAL = 'AskedIndirectly';

/**
 * The APIs that the chart and the values ask for by name. Where they ask for a variable's, any in quotes may be meant.
 * None if they may get at the list by a key.
 */
export function askedApis(chart: Chart, values: object): string[] | undefined {
  const all = [...chart.files().values(), ...stringsIn(values)];
  const texts = all.filter((text) => text.includes('Capabilities')).map(String);
  if (texts.some((text) => BY_KEY.test(text))) return undefined;
  const mentions = texts.flatMap((text) => [...text.matchAll(MENTION)].map(({ groups }) => groups!));
  const quoted = mentions.some(({ variable }) => variable)
    ? all.flatMap((text) => `${text}`.match(QUOTED_API) ?? [])
    : [];
  return [...new Set([...mentions.flatMap(({ named, listed }) => named ?? listed ?? []), ...quoted])];
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.entries(value).flat().flatMap(stringsIn) : [];
}

/** The text, in which each use of `.Capabilities` that may read another API than these is an error. */
export function refusingOthers(asked: readonly string[], text: string): string {
  if (!text.includes('.Capabilities')) return text;
  const list = `(list ${asked.map((api) => `"${api}"`).join(' ')})`;
  return text.replace(MENTION, (mention, _, variable?: string) => {
    if (variable) return `${HAS} (required "${REFUSAL}" (ternary ${variable} "" (has ${variable} ${list})))`;
    return mention === '.Capabilities' ? `${mention}.${REFUSAL}` : mention;
  });
}
