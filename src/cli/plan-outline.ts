// A plan as the parts that the text and the Markdown print. In the short form, what repeats is there once.
import { groupBy } from '../base/group-by';
import type { Danger, Plan, StackPlan } from '../plan/report';
import { printable } from './field-change';
import { type Alike, type Member, type Text, alone, groupAlike } from './plan-alike';
import { type Fact, factsOf, scopeOf } from './plan-lines';

export interface Outline {
  readonly dangers: readonly DangerEntry[];
  readonly allowed: readonly DangerEntry[];
  /** Those of production come first. */
  readonly sections: readonly Section[];
  /** How to read the short form, if anything repeats. */
  readonly legend?: string;
}

export interface DangerEntry {
  readonly type: Danger['type'];
  readonly count: number;
  /** The object, after its stack unless there are `places`. */
  readonly subject: string;
  readonly message: string;
  readonly fix: string;
  /** Lines that name every place. None for a single danger. */
  readonly places: readonly string[];
}

export interface Section {
  /** Set if the section is about one stack. */
  readonly stack?: StackPlan;
  /** Set if all that it has repeats, and only follows from other changes. */
  readonly follows?: boolean;
  readonly heading: readonly string[];
  readonly lines: readonly Line[];
}

export interface Line {
  readonly mark: string;
  readonly text: string;
  /** Whether it is a detail of the line above. */
  readonly nested?: boolean;
}

interface Located extends Text {
  readonly production: boolean;
}

type StackFact = Fact & Located & { readonly plan: StackPlan };

/** A plan whose long form takes about this many lines is printed in that form. */
const SMALL_PLAN = 40;
const WIDTH = 120;
/** The lines that the places of a change may take for each set of stages. Those of a danger have no limit. */
const MOST_PLACE_LINES = 3;
const LEGEND =
  '<name> stands for each name listed: a stack, or what is in brackets after one. --long lists every stack in full.';

export function outlineOf(plan: Plan, long = false): Outline {
  const facts = plan.stacks.flatMap((stackPlan) => {
    const { stage, stack, production } = stackPlan;
    return factsOf(stackPlan, plan.hashes).map((fact): StackFact => ({
      ...fact,
      stage,
      stack,
      production,
      plan: stackPlan,
    }));
  });
  const dangerLines = 2 * plan.dangers.length + (plan.allowed?.length ?? 0);
  const linesOfStacks = (): number =>
    sectionsOf(facts.map(alone)).reduce((sum, { lines }) => sum + lines.length + 2, 0);
  const isShort = !long && (facts.length > SMALL_PLAN || dangerLines + linesOfStacks() > SMALL_PLAN);

  const productionStages = new Set(plan.stacks.flatMap(({ stage, production }) => (production ? stage : [])));
  const [dangers = [], allowed = []] = [plan.dangers, plan.allowed ?? []].map((list) =>
    entriesOf(list, productionStages, isShort),
  );
  const sections = sectionsOf(isShort ? groupAlike(facts, plan.hashes) : facts.map(alone));
  const repeats = sections.some(({ stack }) => !stack) || [...dangers, ...allowed].some(({ count }) => count > 1);
  return { dangers, allowed, sections, legend: repeats ? LEGEND : undefined };
}

const inProduction = ({ members }: Alike<Located>): boolean => members.some(({ item }) => item.production);

function withFirst<T>(list: readonly T[], isFirst: (item: T) => boolean): T[] {
  return [...list.filter(isFirst), ...list.filter((item) => !isFirst(item))];
}

function entriesOf(dangers: readonly Danger[], productionStages: ReadonlySet<string>, isShort: boolean): DangerEntry[] {
  const items = dangers.map(({ type, stage, stack, kind, name, message, fix }) => {
    const text = [type, `${kind} ${name}`, message, fix].map(printable).join('\n');
    return { type, stage, stack, production: productionStages.has(stage), subject: name, text };
  });
  return withFirst(isShort ? groupAlike(items) : items.map(alone), inProduction).map(({ template, members }) => {
    const [, object = '', message = '', fix = ''] = template.split('\n');
    const [{ item }, count] = [members[0]!, members.length];
    const subject = count > 1 ? object : `${printable(scopeOf(item))}: ${object}`;
    return { type: item.type, count, subject, message, fix, places: count > 1 ? placesOf(members, Infinity) : [] };
  });
}

/** A section for each set of places that have something in common, and then one for what else each stack has. */
function sectionsOf(groups: readonly Alike<StackFact>[]): Section[] {
  const repeated = groups.filter(({ members }) => members.length > 1);
  const keyOf = ({ members }: Alike<StackFact>): string =>
    members
      .map(({ item, name }) => `${scopeOf(item)}/${name}`)
      .sort()
      .join('\n');
  const shared = [...groupBy(repeated, keyOf).values()].sort((a, b) => b[0]!.members.length - a[0]!.members.length);
  const sharers = new Set(repeated.flatMap(({ members }) => members.map(({ item }) => item.plan)));
  const single = groups.filter(({ members }) => members.length === 1);
  const own = [...groupBy(single, ({ members }) => members[0]!.item.plan).values()];

  const causesFirst = withFirst([...shared, ...own], (alike) => !isAftermath(alike));
  return withFirst(causesFirst, ([first]) => inProduction(first!)).map((alike): Section => {
    const { members } = alike[0]!;
    const lines = linesOf(alike);
    const follows = isAftermath(alike);
    if (members.length > 1) return { follows, heading: placesOf(members, follows ? 1 : MOST_PLACE_LINES), lines };
    const { plan } = members[0]!.item;
    const remarks = `${plan.production ? ' (production)' : ''}${sharers.has(plan) ? ', besides what it shares' : ''}`;
    return { stack: plan, heading: [printable(`${scopeOf(plan)}${remarks}`)], lines };
  });
}

/** Effects, new hashes, and changes with no field to show, as of copies and digests. */
function isAftermath(groups: readonly Alike<StackFact>[]): boolean {
  return groups.every(
    ({ template, members }) =>
      members.length > 1 && (members[0]!.item.type === 'effect' || /<hash>|^~ change .*$/.test(template)),
  );
}

function linesOf(groups: readonly Alike<StackFact>[]): Line[] {
  const line = (text: string, nested?: boolean): Line => ({ mark: text[0]!, text: text.slice(2), nested });
  const byType = groupBy(groups, ({ members }) => members[0]!.item.type);
  const texts = (byType.get('object') ?? []).map(({ template }) => template.split('\n'));
  const objects = [...groupBy(texts, ([head]) => head!)].flatMap(([head, own]) =>
    // An object with no fields keeps its own line, even if another's is the same.
    own.flatMap(([, ...fields], at) => [
      ...(at === 0 || fields.length === 0 || own[at - 1]!.length === 1 ? [line(head)] : []),
      ...fields.map((text) => line(text, true)),
    ]),
  );
  const isShared = groups[0]!.members.length > 1;
  const effects = (byType.get('effect') ?? []).map(({ template }) => line(template, !isShared));
  const then = isShared ? [] : [line('  then, in this order:')];
  const notes = (byType.get('note') ?? []).map(({ template }) => line(template));
  return [...objects, ...(effects.length > 0 ? then : []), ...effects, ...notes];
}

/** As in `3 in each of prod (production), dev: cart, team (api, web)`, with a row for each set of stages that have the same. */
function placesOf(members: readonly Member<Located>[], mostLines: number): string[] {
  const stages = [...groupBy(members, ({ item }) => item.stage).values()].map((own) => {
    const { stage, production } = own[0]!.item;
    const words = [...groupBy(own, ({ item }) => item.stack)].flatMap(([stack, inStack]) => {
      const names = inStack.map(({ name }) => name).sort();
      if (names.length === 1 && names[0] === stack) return stack;
      return names.map((name, at) => `${at === 0 ? `${stack} (` : ''}${name}${at === names.length - 1 ? ')' : ''}`);
    });
    return { title: production ? `${stage} (production)` : stage, production, words };
  });
  const sorted = withFirst(stages, ({ production }) => production);
  return [...groupBy(sorted, ({ words }) => words.join()).values()].flatMap((same) => {
    const { words } = same[0]!;
    const count = words.length > 1 ? `${words.length} in ${same.length > 1 ? 'each of ' : ''}` : '';
    return wrapped(`${count}${same.map(({ title }) => title).join(', ')}:`, words, mostLines).map(printable);
  });
}

function wrapped(start: string, words: readonly string[], mostLines: number): string[] {
  const lines = [start];
  for (const [at, word] of words.entries()) {
    const left = words.length - at;
    const isLast = lines.length === mostLines;
    const rest = ` and ${left} more`;
    if (at > 0 && lines.at(-1)!.length + word.length + 2 + (isLast && left > 1 ? rest.length : 0) > WIDTH) {
      if (isLast) {
        const listed = lines.join('\n').slice(0, -','.length);
        return `${listed}${/\([^)]*$/.test(listed) ? ')' : ''}${rest}`.split('\n');
      }
      lines.push('   ');
    }
    lines[lines.length - 1] += ` ${word}${left > 1 ? ',' : ''}`;
  }
  return lines;
}
