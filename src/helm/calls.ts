// What a release reads beside its input: `lookup`, `now`, and APIs that it does not name. Many charts hold such a call
// that their values never reach, and `tpl` can find one in any file or value. So these render a copy in which it fails.
import { isPlainMap } from '../base/data';
import { REFUSAL, refusingOthers } from './asked-apis';
import { type Chart, type Entry, writeFiles } from './chart';
import { HelmError } from './run';
import { type Release, template } from './template';

type Edit = (text: string) => string;

const ACTION = /\{\{[^]*?\}\}/g;
const inActions =
  (call: RegExp, replacement: string): Edit =>
  (text) =>
    text.search(call) < 0 ? text : text.replace(ACTION, (action) => action.replace(call, replacement));

const NOW = /now(?<=[\s({|=]now)(?=[\s|).}])/g;
/** 401 days, an hour, a minute and a second on, so that each part of a date differs. Quotes could break a YAML file. */
const LATER = '(now.Add 34650061001001001)';
/** No chart names it, so it shows only where all APIs do, as in `toYaml $`. */
const UNNAMED_APIS = ['unnamed.invalid/v1', 'unnamed.invalid/v1/Unnamed'];
const NOTES = 'templates/NOTES.txt';

interface Trap {
  readonly edit: Edit;
  /** Part of Helm's error, if a template gets there. */
  readonly sign: RegExp;
}

const LOOKUP: Trap = {
  edit: inActions(/lookup(?<![\w.$]lookup)(?=\s+["`($.\\])/g, 'fail'),
  sign: /wrong number of args for fail: want 1 got [1-9]/,
};
const CLOCK: Trap = { edit: inActions(NOW, 'fail'), sign: /wrong number of args for fail: want 1 got 0/ };

export interface SecondRender {
  /** Helm's output once more, and for another time if the release reads the clock. */
  readonly again: string;
  /** The place where the release calls `lookup`, if it does. */
  readonly lookup: string | undefined;
  /** Whether it is known to depend on no APIs but the asked ones. */
  readonly namesItsApis: boolean;
}

/** Most releases reach no trap, and take one run. Each trap that is reached is taken out for the next. */
export function renderAgain(chart: Chart, release: Release, output: string, asked?: readonly string[]): SecondRender {
  const apis: Trap = { edit: (text) => refusingOthers(asked!, text), sign: new RegExp(REFUSAL) };
  const traps = asked ? [LOOKUP, CLOCK, apis] : [LOOKUP, CLOCK];
  const places = new Map<Trap, string | undefined>();
  let trapped: string | undefined;
  while (traps.length > 0 && trapped === undefined) {
    const result = withTraps(chart, release, traps, traps.includes(apis));
    if (typeof result === 'string') trapped = result;
    else {
      // If the error is no trap's own, an edit has broken the chart.
      const reached = traps.find((trap) => placeOf(trap, result)) ?? traps.at(-1)!;
      places.set(reached, placeOf(reached, result));
      traps.splice(traps.indexOf(reached), 1);
    }
  }
  const lookup = places.get(LOOKUP);
  const later = places.get(CLOCK) && edited(chart, release, [inActions(NOW, LATER)]);
  // Other output proves nothing yet: a trap may have changed text that the chart only passes on.
  let again = output;
  if (later) again = template(...later).stdout.replaceAll(LATER, 'now');
  else if (trapped !== output) again = template(chart, release).stdout;
  return { again, lookup, namesItsApis: traps.includes(apis) && trapped === output && again === output };
}

/** The `lookup` of `renderAgain` alone. It takes no run if the text has no such call. */
export function lookupIn(chart: Chart, release: Release): string | undefined {
  const copy = edited(chart, release, [LOOKUP.edit]);
  const result = copy && outcomeOf(...copy);
  return result instanceof HelmError ? placeOf(LOOKUP, result) : undefined;
}

function withTraps(chart: Chart, release: Release, traps: readonly Trap[], hasApis: boolean): string | HelmError {
  const given = hasApis ? { ...release, apis: [...release.apis, ...UNNAMED_APIS] } : release;
  const edits = traps.map(({ edit }) => edit);
  // Nothing of the notes reaches an object, but they can refuse a cluster for its APIs.
  return outcomeOf(...(edited(chart, given, edits, hasApis) ?? [chart, given]));
}

function outcomeOf(chart: Chart, release: Release): string | HelmError {
  try {
    return template(chart, release).stdout;
  } catch (error) {
    if (error instanceof HelmError) return error;
    throw error;
  }
}

function placeOf({ sign }: Trap, { message }: HelmError): string | undefined {
  if (!sign.test(message) || message.includes(NOTES)) return undefined;
  return message.match(/[^\s"]+\/templates\/[^\s:"]+:\d+/g)?.at(-1) ?? 'a template';
}

/** The chart and the release after the edits. None if these change nothing. */
function edited(chart: Chart, release: Release, edits: Edit[], withNotes = false): [Chart, Release] | undefined {
  let isChanged = false;
  const edit = (text: string): string => {
    const result = edits.reduce((rest, each) => each(rest), text);
    isChanged ||= result !== text;
    return result;
  };
  const files = [...chart.files()]
    .filter(([name]) => withNotes || !name.endsWith(NOTES))
    .map(([name, bytes]): Entry => [name, Buffer.from(edit(bytes.toString('latin1')), 'latin1')]);
  const values = JSON.parse(JSON.stringify(release.values), (_, value) => {
    if (isPlainMap(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [edit(key), item]));
    return typeof value === 'string' ? edit(value) : value;
  });
  const copy: Chart = { ...chart, pathIn: (scratch) => writeFiles(scratch, files) };
  return isChanged ? [copy, { ...release, values }] : undefined;
}
