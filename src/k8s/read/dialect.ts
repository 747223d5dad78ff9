// Where kubectl's parser, go-yaml 2, takes text that js-yaml refuses. Each is rare, so it is respelled only after a
// refusal, which also says exactly where it is: the same characters may be anything inside a string.

interface Respelling {
  /** Part of js-yaml's reason. */
  readonly reason: string;
  /** Matches the text from the last line above the fault that is not blank, with `\0` where the fault is. */
  readonly from: RegExp;
  readonly to: string;
}

const DEEP_INDENT = ' '.repeat(100);

const RESPELLINGS: readonly Respelling[] = [
  // "it\'s"
  { reason: 'unknown escape', from: /\\\0'/, to: "'" },
  // [kubectl, apply, -f, -]
  { reason: 'missed comma', from: /\0-(?=[,\]}])/, to: '"-"' },
  // In JSON, a colon may be on the line after its key.
  { reason: 'missed comma', from: /"(\s+)\0:/, to: '":$1' },
  // In brackets, unquoted text may go on at any indent.
  { reason: 'missed comma', from: /\n {0,99}\0/, to: `\n${DEEP_INDENT}` },
  // A "|" right below its key, as Helm's `toYaml | indent` puts it.
  { reason: '', from: /((?::|^[ -]*-) *\n) {0,99}\0(?=[|>])/m, to: `$1${DEEP_INDENT}` },
  // |# comment
  { reason: 'line break is expected', from: /\0#/, to: ' #' },
  // *name: value
  { reason: 'unidentified alias', from: /(\*[\w-]+)(:\S*)\0/, to: '$1 $2' },
  // A map with a tag or an anchor, whose first key has both.
  { reason: 'bad indentation', from: /(([&!])\S*\s*\n *)(?!\2)([&!]\S*) +\0(\2\S*)/, to: '$1$4 $3' },
  // The directives of the next document, since a file is cut at "---".
  { reason: 'is expected', from: /^\0?%(?:YAML|TAG)[ \t].*\n(?:[ \t]*(?:[%#].*)?\n)*\0?$(?!\n|.)/m, to: '' },
];

/** The text in a spelling that js-yaml reads as Go does, if there is one. */
export function respell(text: string, at: number, reason: string): string | undefined {
  const linesAbove = text.slice(0, text.lastIndexOf('\n', at - 1) + 1).trimEnd();
  const start = linesAbove.lastIndexOf('\n') + 1;
  const marked = `${text.slice(start, at)}\0${text.slice(at)}`;
  const found = RESPELLINGS.find((each) => reason.includes(each.reason) && each.from.test(marked));
  return found && text.slice(0, start) + marked.replace(found.from, found.to).replace('\0', '');
}
