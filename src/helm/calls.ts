// Calls of `lookup` and `now`. Many charts hold one that their values never reach, and `tpl` can find one in any file or
// value. So these render a copy in which the call is replaced.
import { type Chart, type Entry, writeFiles } from './chart';
import { HelmError } from './run';
import { type Release, template } from './template';

const ACTION = /\{\{[^]*?\}\}/g;
const LOOKUP = /(?<![\w.$])lookup(?=\s+["`($.\\])/g;
const NOW = /(?<=[\s({|=])now(?=[\s|).}])/g;
/** 401 days, an hour, a minute and a second on, so that each part of a date differs. Quotes could break a YAML file. */
const LATER = '(now.Add 34650061001001001)';

/** The place where this release calls `lookup`, if it does. */
export function lookupIn(chart: Chart, release: Release): string | undefined {
  return placeOfCall(chart, release, LOOKUP);
}

/** Helm's output once more, and for another time if the release reads the clock. */
export function templateLater(chart: Chart, release: Release): string {
  const later = placeOfCall(chart, release, NOW) && replacing(chart, release, NOW, LATER);
  return later ? template(...later).stdout.replaceAll(LATER, 'now') : template(chart, release).stdout;
}

function placeOfCall(chart: Chart, release: Release, call: RegExp): string | undefined {
  const failing = replacing(chart, release, call, 'fail');
  try {
    if (failing) template(...failing);
    return undefined;
  } catch (error) {
    if (!(error instanceof HelmError)) throw error;
    if (!error.message.includes('wrong number of args for fail')) return undefined;
    return error.message.match(/[^\s"]+\/templates\/[^\s:"]+:\d+/g)?.at(-1) ?? 'a template';
  }
}

/** The chart and the release with each call replaced. None if they have no such call. */
function replacing(chart: Chart, release: Release, call: RegExp, replacement: string): [Chart, Release] | undefined {
  let isFound = false;
  const edit = (text: string): string => {
    const edited = text.replace(ACTION, (action) => action.replace(call, replacement));
    isFound ||= edited !== text;
    return edited;
  };
  const files = [...chart.files()]
    // Helm renders the notes too, and nothing of them reaches an object.
    .filter(([name]) => !name.endsWith('templates/NOTES.txt'))
    .map(([name, bytes]): Entry => [name, Buffer.from(edit(bytes.toString('latin1')), 'latin1')]);
  const values = JSON.parse(JSON.stringify(release.values), (_, value) =>
    typeof value === 'string' ? edit(value) : value,
  );
  const copy: Chart = { ...chart, pathIn: (scratch) => writeFiles(scratch, files) };
  return isFound ? [copy, { ...release, values }] : undefined;
}
