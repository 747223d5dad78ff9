/** The times at which a schedule fires, each field as the set of its values. Sunday is 0. */
export interface Schedule {
  readonly minutes: ReadonlySet<number>;
  readonly hours: ReadonlySet<number>;
  readonly days: ReadonlySet<number>;
  readonly months: ReadonlySet<number>;
  readonly weekdays: ReadonlySet<number>;
  /** Whether both day fields are restricted, in which case a day needs to match only one of them. */
  readonly eitherDay: boolean;
}

/** A schedule, or the interval of an `@every`, or what is wrong and the fix. */
export type ParsedCron = { schedule: Schedule } | { every: string } | { problem: string };

interface Field {
  readonly title: string;
  readonly min: number;
  readonly max: number;
  readonly names?: readonly string[];
}

const FIELDS: readonly Field[] = [
  { title: 'minute', min: 0, max: 59 },
  { title: 'hour', min: 0, max: 23 },
  { title: 'day of the month', min: 1, max: 31 },
  { title: 'month', min: 1, max: 12, names: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  { title: 'day of the week', min: 0, max: 6, names: 'sun mon tue wed thu fri sat'.split(' ') },
];

const MACROS = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);

const GO_DURATION = /^[+-]?(?:0|(?:(?:\d+\.?\d*|\.\d+)(?:ns|us|µs|μs|ms|s|m|h))+)$/;
const DAYS_IN_MONTH = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** Reads a CronJob's schedule as Kubernetes does, with robfig/cron's standard parser. */
export function parseCron(text: string): ParsedCron {
  const zone = /^\s*(?:CRON_)?TZ=(\S*)\s*(.*)/s.exec(text);
  if (zone) return { problem: `a zone cannot be part of it; write "${zone[2]}" and timeZone: "${zone[1]}"` };
  if (text.startsWith('@every ')) {
    const every = text.slice('@every '.length);
    return GO_DURATION.test(every) ? { every } : { problem: '@every takes a duration such as "90m" or "1h30m"' };
  }
  if (text.startsWith('@') && !MACROS.has(text)) {
    return { problem: `the shorthands are ${[...MACROS.keys()].join(', ')} and @every` };
  }

  const words = (MACROS.get(text) ?? text).match(/\S+/g) ?? [];
  if (words.length !== FIELDS.length) {
    const fix = words.length === 6 ? `; if the first is seconds, write "${words.slice(1).join(' ')}"` : '';
    return { problem: `it needs 5 fields (minute, hour, day, month, weekday) and has ${words.length}${fix}` };
  }
  const sets = FIELDS.map(() => new Set<number>());
  for (const [index, word] of words.entries()) {
    for (const range of word.split(',').filter(Boolean)) {
      const problem = addRange(sets[index]!, range, FIELDS[index]!);
      if (problem) return { problem };
    }
  }
  type Values = Set<number>;
  const [minutes, hours, days, months, weekdays] = sets as [Values, Values, Values, Values, Values];
  const isStar = (word = ''): boolean => word.split(',').some((range) => /^[*?](?:-[^/]*)?(?:\/\+?0*1)?$/.test(range));
  return { schedule: { minutes, hours, days, months, weekdays, eitherDay: !isStar(words[2]) && !isStar(words[4]) } };
}

/** Adds the values of `*`, `3`, `1-5` or any of them with `/step`. Returns what is wrong with it, if anything. */
function addRange(values: Set<number>, range: string, field: Field): string | undefined {
  const [span = '', stepText, ...moreSteps] = range.split('/');
  const [low = '', high, ...moreEnds] = span.split('-');
  const star = low === '*' || low === '?';
  const start = star ? field.min : valueOf(low, field);
  const openEnd = stepText === undefined ? start : field.max;
  const end = star ? field.max : high === undefined ? openEnd : valueOf(high, field);
  const step = stepText === undefined ? 1 : valueOf(stepText);

  if (Number.isNaN(start + end + step) || moreSteps.length > 0 || (moreEnds.length > 0 && !star)) {
    const dialect = /^\d*(?:L|W|LW)$|^L-|#|^H\b/.test(range) ? 'Kubernetes has no L, W, H or #; ' : '';
    return `"${range}" is no ${field.title}; ${dialect}write *, a number, a range such as 1-5, or a step such as */2`;
  }
  if (start < field.min || start > field.max || end > field.max) {
    const sunday = field.max === 6 && Math.max(start, end) === 7 ? '; write Sunday as 0 or SUN' : '';
    return `the ${field.title} "${range}" is outside ${field.min}-${field.max}${sunday}`;
  }
  if (start > end) return `the range "${range}" runs backwards; write "${start}-${field.max},${field.min}-${end}"`;
  if (step === 0) return `the step in "${range}" must be at least 1`;
  for (let value = start; value <= end; value += step) values.add(value);
  return undefined;
}

function valueOf(text: string, field?: Field): number {
  const index = field?.names?.indexOf(text.toLowerCase()) ?? -1;
  if (field && index >= 0) return field.min + index;
  return /^\+?\d{1,18}$/.test(text) ? Number(text) : NaN;
}

/** Whether Kubernetes accepts the schedule although no date matches it, as with `0 0 30 2 *`. */
export function neverFires(text: string): boolean {
  const parsed = parseCron(text);
  if (!('schedule' in parsed)) return false;
  const { minutes, hours, days, months, weekdays, eitherDay } = parsed.schedule;
  if (minutes.size === 0 || hours.size === 0 || months.size === 0) return true;
  const hasDate = [...months].some((month) => Math.min(...days) <= DAYS_IN_MONTH[month - 1]!);
  return eitherDay ? !hasDate && weekdays.size === 0 : !hasDate || weekdays.size === 0;
}
