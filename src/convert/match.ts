import { addTo } from '../k8s/data';
import { nameOf, typeOf } from '../k8s/manifest';
import type { Unit } from './unit';

export interface StageUnits {
  readonly name: string;
  readonly namespace: string;
  readonly units: readonly Unit[];
}

/** One construct in the code, and what it is in each stage that has it, by the stage's index. */
export interface Group {
  /** Its name without what tells the stages apart. */
  readonly stem: string;
  readonly units: ReadonlyMap<number, Unit>;
}

const KUSTOMIZE_HASH = /-[2456789bcdfghkmt]{10}$/;

/** Finds the units that are the same thing in different stages, also where an overlay has renamed them. */
export function matchUnits(stages: readonly StageUnits[]): Group[] {
  const affixes = stages.map(affixesOf);
  const unhashed = (name: string): string => name.replace(KUSTOMIZE_HASH, '');
  const stems: ((name: string, at: number, unit: Unit) => string | undefined)[] = [
    (name) => name,
    unhashed,
    (name, at) => withoutWord(withoutWord(unhashed(name), stages[at]!.namespace), stages[at]!.name),
    (name, at) => withoutWord(unhashed(name), stages[at]!.name),
    (name, at) => unhashed(name).slice(affixes[at]![0], unhashed(name).length - affixes[at]![1]),
    // The only one of its kind that is left in each stage.
    (_, __, { construct, manifests }) =>
      construct !== 'Resource' || manifests[0].kind === 'Namespace' ? '' : undefined,
  ];

  const groups = new Map<Unit, Group>();
  for (const least of [stages.length, 2]) {
    for (const stemOf of least === stages.length ? stems : stems.slice(0, -1)) {
      const alike = new Map<string, { stem: string; at: number; unit: Unit }[]>();
      stages.forEach(({ units, namespace }, at) => {
        for (const unit of units.filter((unit) => !groups.has(unit))) {
          const [main] = unit.manifests;
          const stem = stemOf(nameOf(main), at, unit);
          const elsewhere = main.metadata.namespace === namespace ? '' : main.metadata.namespace;
          if (stem !== undefined)
            addTo(alike, `${unit.construct} ${typeOf(main)} ${elsewhere} ${stem}`, { stem, at, unit });
        }
      });
      for (const members of alike.values()) {
        const units = new Map(members.map(({ at, unit }) => [at, unit]));
        if (units.size < members.length || units.size < least) continue;
        const group = { stem: members[0]!.stem, units };
        for (const { unit } of members) groups.set(unit, group);
      }
    }
  }
  const alone = (unit: Unit, at: number): Group => ({ stem: nameOf(unit.manifests[0]), units: new Map([[at, unit]]) });
  return [...new Set(stages.flatMap(({ units }, at) => units.map((unit) => groups.get(unit) ?? alone(unit, at))))];
}

function withoutWord(name: string, word: string): string {
  return `-${name}-`.replace(`-${word}-`, '-').slice(1, -1);
}

/** The lengths of the words that all of a stage's names start and end with. */
function affixesOf({ units }: StageUnits): [prefix: number, suffix: number] {
  const names = units
    .filter(({ manifests }) => manifests[0].metadata.namespace)
    .map(({ manifests }) => nameOf(manifests[0]).replace(KUSTOMIZE_HASH, ''));
  const [prefix = '', suffix = ''] = [/^[^-]+-/, /-[^-]+$/].map((pattern) => pattern.exec(names[0] ?? '')?.[0]);
  return [
    names.every((name) => name.startsWith(prefix)) ? prefix.length : 0,
    names.every((name) => name.endsWith(suffix)) ? suffix.length : 0,
  ];
}
