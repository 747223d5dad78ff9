// Finds the texts of a plan that are the same but for the names of their own stage, stack and app.
import { cached } from '../base/data';
import { groupBy } from '../base/group-by';
import { asChecksum } from '../plan/hashes';

export interface Text {
  readonly stage: string;
  readonly stack: string;
  /** The name of the object that it is about. The app's name is looked for in this. */
  readonly subject: string;
  /** It has no control characters but tabs and line breaks. */
  readonly text: string;
}

export interface Alike<T> {
  /** Each member's text is this with its own `<name>`, `<stack>` and `<stage>` filled in, and some `<hash>`. */
  readonly template: string;
  readonly members: readonly Member<T>[];
}

export interface Member<T> {
  readonly item: T;
  /** What `<name>` stands for. Where the template has none, the stack's name. */
  readonly name: string;
}

interface Candidate<T> {
  readonly item: T;
  /** With a mark for each hash. */
  readonly text: string;
  /** What its app may be called, the likeliest first. */
  readonly names: readonly string[];
  /** The templates that give the text, each with its name. */
  readings: Map<string, string>;
}

// While names are replaced, a control character stands for each, since a name may be "name" or "stage".
const [NAME, STACK, STAGE, HASH] = ['\x01', '\x02', '\x03', '\x04'];
const PLACEHOLDERS: Record<string, string> = {
  [NAME]: '<name>',
  [STACK]: '<stack>',
  [STAGE]: '<stage>',
  [HASH]: '<hash>',
};
const MARKS = new RegExp(`[${Object.keys(PLACEHOLDERS).join('')}]`, 'g');
const PARTS = new RegExp(`([${NAME}${STACK}${STAGE}])`);
const PLACEHOLDER = new RegExp(Object.values(PLACEHOLDERS).join('|'));
/** A template that this many texts give is common: it is tried on others before their own are worked out. */
const COMMON = 6;
const MOST_COMMON = 200;

/** Groups the items in their order. One that is like no other is alone, with its own text as the template. */
export function groupAlike<T extends Text>(items: readonly T[], hashes: ReadonlySet<string> = new Set()): Alike<T>[] {
  const isHash = (word: string, text: string): boolean =>
    hashes.has(word) || (hashes.has(asChecksum(word)) && /checksum/i.test(text));
  const masked = (text: string): string =>
    hashes.size === 0 ? text : text.replace(/\b[\da-f]{6,}\b/g, (word) => (isHash(word, text) ? HASH : word));
  const counts = new Map<string, number>();
  const countOf = (template: string): number => counts.get(template) ?? 0;
  const common = new Map<string, string[]>();
  const count = (readings: Map<string, string>): Map<string, string> => {
    for (const template of readings.keys()) {
      counts.set(template, countOf(template) + 1);
      if (countOf(template) === COMMON && common.size < MOST_COMMON) common.set(template, template.split(PARTS));
    }
    return readings;
  };
  const fitting = ({ item, text, names, readings }: Candidate<T>): Map<string, string> => {
    const found = new Map<string, string>();
    for (const [template, parts] of common) {
      if (!text.startsWith(parts[0]!) || readings.has(template)) continue;
      const name = names.find((each) => gives(parts, text, each, item));
      if (name !== undefined) found.set(template, name);
    }
    return found;
  };

  const unfitted: Candidate<T>[] = [];
  const candidates = items.map((item) => {
    // Where the user's own text has a placeholder, a reader could not tell which is which.
    const names = PLACEHOLDER.test(item.text) ? [] : ['', ...namesIn(masked(item.subject), item.stack)];
    const candidate = { item, text: masked(item.text), names, readings: new Map<string, string>() };
    const found = fitting(candidate);
    if (found.size === 0) unfitted.push(candidate);
    candidate.readings = count(found.size > 0 ? found : readingsOf(candidate.text, names, item));
    return candidate;
  });
  // An app called "env" has its name also where the others have that word, so only their templates give its texts.
  for (const candidate of unfitted) candidate.readings = new Map([...candidate.readings, ...count(fitting(candidate))]);

  const seen = new Map<string, number>();
  const chosen = candidates.map(({ item, names, readings }, at) => {
    const [[template, found] = [String(at), '']] = [...readings].sort(
      ([a, aName], [b, bName]) => countOf(b) - countOf(a) || names.indexOf(aName) - names.indexOf(bName),
    );
    const name = found || item.stack;
    // What a place says twice, as of two objects in different namespaces, is shown twice.
    const place = `${item.stage}/${item.stack}/${name}\n${template}`;
    const repeats = seen.get(place) ?? 0;
    seen.set(place, repeats + 1);
    return { item, name, template, key: `${repeats}\n${template}` };
  });
  return [...groupBy(chosen, ({ key }) => key).values()].map((members) =>
    members.length === 1
      ? alone(members[0]!.item)
      : { template: members[0]!.template.replace(MARKS, (mark) => PLACEHOLDERS[mark]!), members },
  );
}

export function alone<T extends Text>(item: T): Alike<T> {
  return { template: item.text, members: [{ item, name: item.stack }] };
}

/** What the app of `web-config-copy` may be called: as its stack, or as the start or the end of that name. */
function namesIn(subject: string, stack: string): string[] {
  const words = /^[\w.:-]*\w/.exec(subject)?.[0].split('-') ?? [];
  const starts = words.map((_, at) => words.slice(0, at + 1).join('-'));
  const ends = words.map((_, at) => words.slice(at).join('-'));
  return [...new Set([stack, ...starts, ...ends])].filter((name) => name === stack || /[a-z]/i.test(name));
}

/** The templates that give this text, the most literal first, each with its name. The empty name marks nothing. */
function readingsOf(text: string, names: readonly string[], { stage, stack }: Text): Map<string, string> {
  const readings = new Map<string, string>();
  for (const name of names) {
    const named = marked(text, name, NAME);
    if (name && named === text) continue;
    for (const placed of name && name !== stack ? [named, marked(named, stack, STACK)] : [named]) {
      for (const template of [placed, marked(placed, stage, STAGE)]) cached(readings, template, () => name);
    }
  }
  return readings;
}

/** Whether a template, cut into `parts` at its marks, gives the text. */
function gives(parts: readonly string[], text: string, name: string, { stage, stack }: Text): boolean {
  let at = 0;
  for (const part of parts) {
    const word = part === NAME ? name || NAME : part === STACK ? stack : part === STAGE ? stage : part;
    if (!text.startsWith(word, at)) return false;
    at += word.length;
  }
  return at === text.length;
}

/** The text with a mark wherever the word is no part of a longer one. */
function marked(text: string, word: string, mark: string): string {
  if (word === '' || !text.includes(word)) return text;
  return text.replaceAll(word, (_, at: number) =>
    /[a-z\d]/i.test(`${text[at - 1] ?? ''}${text[at + word.length] ?? ''}`) ? word : mark,
  );
}
