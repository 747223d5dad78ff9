// The generator of histories. It knows nothing of how the package orders or prunes.
import { Random } from './random';
import {
  Commit,
  Disturbance,
  Part,
  PartType,
  Source,
  canUse,
  describePart,
  isApp,
  isCaller,
  rolls,
  usedBy,
} from './source';

/** Gives the commit that follows those accepted so far, or nothing at the end. After a skip, it is asked again. */
export type History = (accepted: readonly Commit[]) => Commit | undefined;

const COMMITS = 8;
const MAX_ATTEMPTS = 40;
const MAX_STACKS = 3;

export function seededHistory(seed: string): History {
  let attempts = 0;
  return (accepted) => {
    const last = accepted.at(-1);
    const isLong = accepted.length >= COMMITS;
    if (isLong && last.hurry === undefined && !last.source.parts.some(({ fails }) => fails)) return undefined;
    if (++attempts > MAX_ATTEMPTS) throw new Error(`Only ${accepted.length} of ${MAX_ATTEMPTS} commits were passed.`);
    const random = new Random(`${seed} ${attempts}`);
    const editor = new Editor(random, last?.source);
    if (last) editor.change({ mayFail: !isLong }, accepted.at(-2)?.source);
    else editor.begin();
    isolateSome(editor, new Random(`${seed} ${attempts} isolation`));
    const hurry = !isLong && random.percent(20) ? random.below(7) : undefined;
    return { source: editor.source, edits: editor.edits, hurry, disturbances: last && disturbancesOf(random) };
  };
}

/** Decides for each new workload, and now and then changes its mind about a rolling one. */
function isolateSome({ source, edits }: Editor, random: Random) {
  source.connects ??= random.percent(50);
  if (!source.connects) return;
  const set = (part: Part, isolated: boolean) => {
    if (isolated || part.isolated) edits.push(`${isolated ? 'isolate' : 'stop isolating'} ${part.stack}/${part.name}`);
    part.isolated = isolated;
  };
  const flipped =
    random.percent(40) && random.pick(source.parts.filter((part) => rolls(part, source) && 'isolated' in part));
  if (flipped) set(flipped, !flipped.isolated);
  // A smoke test calls the ingress controller, which no construct stands for.
  const isWorkload = ({ type, run }: Part) =>
    ['web', 'worker', 'stateful', 'cron', 'task'].includes(type) && run !== 'post-sync';
  for (const part of source.parts) if (isWorkload(part) && !('isolated' in part)) set(part, random.percent(70));
}

function disturbancesOf(random: Random): Disturbance[] {
  const chances = { 'delete-pod': 40, edit: 20, jam: 8, 'sync-one': 50 };
  return (Object.keys(chances) as Disturbance['type'][])
    .filter((type) => random.percent(chances[type]))
    .map((type) => ({ type, seconds: random.below(15), number: random.below(1000) }));
}

/** For each type, how likely a new part is to use one of each other type, in percent. */
const USES: Partial<Record<PartType, Partial<Record<PartType, number>>>> = {
  web: { config: 70, build: 80, task: 60, web: 35, claim: 3 },
  worker: { config: 50, task: 40, wait: 20, web: 50, claim: 12 },
  stateful: { config: 40 },
  cron: { config: 50 },
  task: { config: 50, build: 60 },
  wait: { web: 100 },
  custom: { crd: 100 },
};

class Editor {
  readonly source: Source;
  readonly edits: string[] = [];

  constructor(
    readonly random: Random,
    earlier?: Source,
  ) {
    const hasController = random.percent(90);
    this.source = structuredClone(earlier) ?? {
      platform: random.percent(15) ? 'openshift' : 'kubernetes',
      hasController,
      production: hasController && random.percent(75),
      sharesNamespace: random.percent(20),
      stacks: [],
      parts: [],
      names: 0,
    };
  }

  begin() {
    const { platform, production, hasController, sharesNamespace } = this.source;
    const traits = [
      platform,
      production && 'production',
      !hasController && 'no Ingress controller',
      sharesNamespace && 'one namespace',
    ];
    this.edits.push(`start: ${traits.filter(Boolean).join(', ')}`);
    for (let count = this.random.below(MAX_STACKS); count >= 0; count--) this.addStack();
  }

  change({ mayFail }, earlier?: Source) {
    const failing = this.source.parts.find(({ fails }) => fails);
    if (this.random.percent(failing ? 40 : 5) && this.#revert(earlier)) return;
    if (failing && (!mayFail || this.random.percent(80))) {
      failing.fails = false;
      failing.version++;
      this.edits.push(`fix ${describePart(failing)}`);
    }
    const weights = { add: 5, remove: 4, rename: 6, move: 1, reconfigure: 12, rewire: 3, depend: 1 };
    const wanted = this.edits.length + (failing ? 0 : 1) + this.random.below(3);
    while (this.edits.length < Math.max(wanted, 1)) {
      this[this.random.weighted({ ...weights, addStack: 1, removeStack: 1 })]();
    }
    if (!failing && mayFail && this.random.percent(30)) this.fail();
    this.#spareStoppers();
  }

  /** Undoes the last commit, unless that moved something or the one before it was broken. */
  #revert(earlier?: Source) {
    const { stacks, parts } = this.source;
    const hasMoved = ({ id, stack }) => parts.some((part) => part.id === id && part.stack !== stack);
    const namesOf = (list) => list.map(({ name }) => name).join();
    if (!earlier || namesOf(earlier.stacks) !== namesOf(stacks)) return false;
    if (earlier.parts.some((part) => part.fails || hasMoved(part))) return false;
    this.source.parts = structuredClone(earlier.parts);
    this.edits.push('revert');
    return true;
  }

  /** Only a rolling WebApp survives a Config on which it never listens: the others stop first, or have no probe. */
  #spareStoppers() {
    const { source } = this;
    const isAtRisk = (part: Part) => isApp(part) && !(part.type === 'web' && rolls(part, source));
    for (const part of source.parts.filter(isAtRisk)) {
      for (const config of usedBy(part, 'config', source).filter(({ fails }) => fails)) {
        config.fails = false;
        config.version++;
        this.edits.push(`fix ${describePart(config)}`);
      }
    }
  }

  #pick(condition: (part: Part) => unknown = () => true) {
    return this.random.pick(this.source.parts.filter(condition));
  }

  #newName(word) {
    return `${word}${++this.source.names}`;
  }

  /** A stack keeps an object that is no hook, since an automated sync does not empty an Application. */
  #canLeave(part: Part) {
    return this.source.parts.some((other) => other !== part && other.stack === part.stack && isApp(other));
  }

  /** Drops what cannot be without a part that has left. */
  #tidy() {
    const needs = { wait: 'web', custom: 'crd' };
    const isLeft = (part) => needs[part.type] && usedBy(part, needs[part.type], this.source).length === 0;
    this.source.parts = this.source.parts.filter((part) => !isLeft(part));
  }

  #create(type: PartType, stack: string, run?: Part['run']): Part {
    const { random, source } = this;
    const name = this.#newName(type);
    const part: Part = { id: name, type, name, stack, version: 1, uses: [], image: source.names };
    if (isCaller(part)) {
      if (random.percent(35)) part.replicas = 2;
      if (random.percent(50)) part.sharesImage = true;
    }
    if (type === 'stateful' || (isCaller(part) && random.percent(15))) part.hasProbe = true;
    // What follows an Ingress with no address waits for ever, and nothing in a program tells that it has none.
    const post = source.hasController ? 2 : 0;
    if (type === 'web' && random.percent(80)) part.expose = this.#exposure();
    if (type === 'task') part.run = run ?? random.weighted({ 'every-sync': 4, 'on-change': 2, 'post-sync': post });
    if (type === 'include') part.run = random.weighted({ PreSync: 2, Sync: 2, 'pre-upgrade': 1, PostSync: post });
    const uses = part.run === 'post-sync' ? { web: 100 } : (USES[type] ?? {});
    for (const [usedType, chance] of Object.entries(uses) as [PartType, number][]) {
      if (!random.percent(chance) || (usedType === 'build' && source.platform !== 'openshift')) continue;
      const known = usedType !== 'claim' && this.#pick(this.#usableBy(part, [usedType]));
      const home = usedType === 'crd' ? random.pick(source.stacks).name : stack;
      part.uses.push(
        (known || this.#create(usedType, home, random.pick(['every-sync', 'every-sync', 'on-change']))).id,
      );
    }
    if (!rolls(part, source)) delete part.replicas;
    source.parts.push(part);
    this.edits.push(`add ${describePart(part)}`);
    return part;
  }

  /** Most calls stay within a stack. */
  #usableBy(part: Part, types: PartType[]) {
    const reachesOut = this.random.percent(15);
    return (other: Part) =>
      types.includes(other.type) &&
      canUse(part, other) &&
      other.run !== 'post-sync' &&
      (other.type !== 'web' || other.stack === part.stack || reachesOut);
  }

  #exposure() {
    return this.source.hasController && this.random.percent(40) ? 'route' : 'ingress';
  }

  addStack() {
    const { stacks } = this.source;
    if (stacks.length === MAX_STACKS) return;
    const dependsOn = stacks.filter(() => this.random.percent(30)).map(({ name }) => name);
    const name = this.#newName('stack');
    stacks.push({ name, dependsOn });
    this.edits.push(`add ${name}${dependsOn.map((other) => `, after ${other}`).join('')}`);
    this.#create(this.random.weighted({ web: 4, worker: 1, include: 1 }), name);
    if (this.random.percent(60)) this.add(name);
  }

  removeStack() {
    const { source } = this;
    const { name, hasGiven } = this.random.pick(source.stacks);
    // A removed stack prunes nothing more, so what has moved out of it might run twice.
    if (source.stacks.length === 1 || hasGiven) return;
    source.stacks = source.stacks.filter((stack) => stack.name !== name);
    for (const stack of source.stacks) stack.dependsOn = stack.dependsOn.filter((other) => other !== name);
    source.parts = source.parts.filter(({ stack }) => stack !== name);
    this.#tidy();
    this.edits.push(`remove ${name}`);
  }

  depend() {
    const { stacks } = this.source;
    const at = this.random.below(stacks.length);
    const [stack, other] = [stacks[at], this.random.pick(stacks.slice(0, at))];
    if (!other) return;
    const did = stack.dependsOn.includes(other.name);
    stack.dependsOn = did ? stack.dependsOn.filter((name) => name !== other.name) : [...stack.dependsOn, other.name];
    this.edits.push(`${stack.name} ${did ? 'no longer depends' : 'depends'} on ${other.name}`);
  }

  add(stack = this.random.pick(this.source.stacks).name) {
    const weights = { web: 5, worker: 2, stateful: 1, cron: 1, task: 3, config: 1, include: 3, custom: 3 };
    this.#create(this.random.weighted(weights), stack);
  }

  remove() {
    const part = this.#pick((each) => this.#canLeave(each));
    if (!part) return;
    this.source.parts = this.source.parts.filter((other) => other !== part);
    this.#tidy();
    this.edits.push(`remove ${part.stack}/${part.name}`);
  }

  /** A part, and half of the time all that it uses too. */
  #withUsed(part: Part) {
    const isWhole = this.random.percent(50);
    const isUsed = (other) => isWhole && part.uses.includes(other.id) && other.stack === part.stack && !isApp(other);
    return this.source.parts.filter((other) => other === part || isUsed(other));
  }

  rename() {
    for (const part of this.#withUsed(this.#pick(this.random.percent(60) ? isApp : undefined))) {
      if (part.type === 'crd') continue;
      const name = this.#newName(part.type);
      this.edits.push(`rename ${part.stack}/${part.name} to ${name}`);
      part.name = name;
    }
  }

  move() {
    const moved = this.#pick((each) => this.#canLeave(each));
    const to = this.random.pick(this.source.stacks.filter(({ name }) => name !== moved?.stack));
    if (!moved || !to) return;
    this.source.stacks.find(({ name }) => name === moved.stack).hasGiven = true;
    for (const part of this.#withUsed(moved)) {
      this.edits.push(`move ${part.stack}/${part.name} to ${to.name}`);
      part.stack = to.name;
    }
    this.#tidy();
  }

  reconfigure() {
    const part = this.#pick();
    const mounts = usedBy(part, 'claim', this.source).length > 0;
    if (part.type === 'claim') return;
    if (part.type === 'web' && this.random.percent(25)) {
      part.expose = part.expose && this.random.percent(50) ? undefined : this.#exposure();
      this.edits.push(`expose ${part.stack}/${part.name} by ${part.expose ?? 'nothing'}`);
    } else if (isApp(part) && !mounts && this.random.percent(20)) {
      part.replicas = part.replicas === 2 ? 1 : 2;
      this.edits.push(`scale ${part.stack}/${part.name} to ${part.replicas}`);
    } else if (rolls(part, this.source) && this.random.percent(20)) {
      part.autoscale = !part.autoscale;
      this.edits.push(`${part.autoscale ? 'autoscale' : 'stop autoscaling'} ${part.stack}/${part.name}`);
    } else if (part.type === 'config' && this.random.percent(40)) {
      part.key = (part.key ?? 0) + 1;
      this.edits.push(`rename the key of ${part.stack}/${part.name}`);
    } else this.edits.push(`edit ${part.stack}/${part.name} to version ${++part.version}`);
  }

  /** Has an app start or stop using an earlier Config, Task or app. */
  rewire() {
    const part = this.#pick(isCaller);
    if (!part) return;
    const earlier = this.source.parts.slice(0, Math.max(this.source.parts.indexOf(part), 0));
    const other = this.random.pick(earlier.filter(this.#usableBy(part, ['config', 'task', 'web'])));
    if (!other) return;
    const did = part.uses.includes(other.id);
    part.uses = did ? part.uses.filter((id) => id !== other.id) : [...part.uses, other.id];
    this.edits.push(`${part.stack}/${part.name} ${did ? 'no longer uses' : 'uses'} ${other.name}`);
  }

  /** Half of the time, the Configs that a failing Task reads rename their keys in the same commit. */
  fail() {
    const { source, random } = this;
    const isWeb = (part: Part) => part.type === 'web' && rolls(part, source);
    const isRead = (part: Part) =>
      source.parts.some((web) => isWeb(web) && usedBy(web, 'config', source).includes(part));
    const part = this.#pick(random.percent(60) ? ({ run }) => run : random.pick([isWeb, isRead]));
    if (!part) return;
    for (const config of part.run && random.percent(50) ? usedBy(part, 'config', source) : [])
      config.key = (config.key ?? 0) + 1;
    part.version++;
    part.fails = true;
    this.edits.push(`fail ${describePart(part)}`);
  }
}
