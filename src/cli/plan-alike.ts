// Finds the texts of a plan that are the same but for the names of their own stage, stack and app.
import { cached } from '../base/data';
import { groupBy } from '../base/group-by';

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

// While names are replaced, a control character stands for each, since a name may be "name" or "stage".
const [NAME, STACK, STAGE, HASH] = ['\x01', '\x02', '\x03', '\x04'];
const PLACEHOLDERS: Record<string, string> = {
  [NAME]: '<name>',
  [STACK]: '<stack>',
  [STAGE]: '<stage>',
  [HASH]: '<hash>',
};
const MARKS = new RegExp(`[${Object.keys(PLACEHOLDERS).join('')}]`, 'g');
const PLACEHOLDER = new RegExp(Object.values(PLACEHOLDERS).join('|'));
/** How many of the commonest templates are tried on each text. */
const MOST_TRIED = 100;

/** Groups the items in their order. One that is like no other is alone, with its own text as the template. */
export function groupAlike<T extends Text>(items: readonly T[], hashes: ReadonlySet<string> = new Set()): Alike<T>[] {
  const masked = (text: string): string =>
    hashes.size === 0 ? text : text.replace(/\b[\da-f]{6,}\b/g, (word) => (hashes.has(word) ? HASH : word));
  const counts = new Map<string, number>();
  const countOf = (template: string): number => counts.get(template) ?? 0;
  const candidates = items.map((item) => {
    // Where the user's own text has a placeholder, a reader could not tell which is which.
    const names = PLACEHOLDER.test(item.text) ? [] : ['', ...namesIn(masked(item.subject), item.stack)];
    const text = masked(item.text);
    const readings = readingsOf(text, names, item);
    for (const template of readings.keys()) counts.set(template, countOf(template) + 1);
    return { item, text, names, readings };
  });

  // An app called "env" has its name also where the others have that word, so their templates are tried on its texts.
  for (const template of [...counts.keys()].sort((a, b) => countOf(b) - countOf(a)).slice(0, MOST_TRIED)) {
    const parts = template.split(MARKS);
    for (const { item, text, names, readings } of parts.length === 1 ? [] : candidates) {
      if (readings.has(template) || !parts.every((part) => text.includes(part))) continue;
      const name = names.find((each) => filled(template, each, item) === text);
      if (name === undefined) continue;
      readings.set(template, name);
      counts.set(template, countOf(template) + 1);
    }
  }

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

function filled(template: string, name: string, { stage, stack }: Text): string {
  return template
    .replaceAll(NAME, () => name || NAME)
    .replaceAll(STACK, () => stack)
    .replaceAll(STAGE, () => stage);
}

/** The text with a mark wherever the word is no part of a longer one. */
function marked(text: string, word: string, mark: string): string {
  if (word === '' || !text.includes(word)) return text;
  return text.replaceAll(word, (_, at: number) =>
    /[a-z\d]/i.test(`${text[at - 1] ?? ''}${text[at + word.length] ?? ''}`) ? word : mark,
  );
}
