const RESERVED = `abstract any arguments await boolean break case catch class const continue debugger default delete do
  else enum eval export exports extends false finally for function if implements import in instanceof interface let
  module new null package private protected public require return static super switch this throw true try typeof
  undefined var void while with yield`.split(/\s+/);

function wordsOf(text: string): string[] {
  return text
    .replace(/([a-z0-9])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean);
}

/** An identifier from the words of any texts. A word that repeats the one before it is dropped. */
export function camelCase(...texts: string[]): string {
  const words = texts.flatMap(wordsOf).filter((word, at, all) => word !== all[at - 1]);
  if (!/^[a-z]/.test(words[0] ?? '')) words.unshift('value');
  return words.map((word, at) => (at === 0 ? word : word[0]!.toUpperCase() + word.slice(1))).join('');
}

export function pascalCase(...texts: string[]): string {
  return camelCase(...texts).replace(/^./, (first) => first.toUpperCase());
}

/** Hands out names that are each used once. */
export class Names {
  readonly #taken: Set<string>;
  readonly #counts = new Map<string, number>();

  constructor(taken: Iterable<string> = []) {
    this.#taken = new Set(taken);
  }

  /** The first candidate that is free, or else the last with a number. */
  take(...candidates: string[]): string {
    let name = candidates.find((candidate) => !this.#taken.has(candidate));
    for (const last = candidates.at(-1)!; name === undefined || this.#taken.has(name);) {
      const count = (this.#counts.get(last) ?? 1) + 1;
      this.#counts.set(last, count);
      name = `${last}${count}`;
    }
    this.#taken.add(name);
    return name;
  }
}

/** Names for the variables of a Stack's constructor. Those that start with `with` are left to its optional parts. */
export class Variables extends Names {
  constructor() {
    super([...RESERVED, 'stage', 'props', 'manifest', 'suppress', 'existingSecret']);
  }

  override take(...candidates: string[]): string {
    return super.take(...candidates.map((name) => name.replace(/^with/, 'theWith')));
  }
}
