import { groupBy } from '../base/group-by';
import { nameOf, typeOf } from '../k8s/manifest';
import type { ConstructSpec } from './construct-spec';

export interface StageSpecs {
  readonly name: string;
  readonly namespace: string;
  readonly constructSpecs: readonly ConstructSpec[];
}

/** One construct in the code, and what it is in each stage that has it, by the stage's index. */
export interface MatchedConstruct {
  /** Its name without what tells the stages apart. */
  readonly baseName: string;
  readonly byStage: ReadonlyMap<number, ConstructSpec>;
}

const KUSTOMIZE_HASH = /-[2456789bcdfghkmt]{10}$/;

/** Finds the constructs that are the same thing in different stages, also where an overlay has renamed them. */
export function matchAcrossStages(stages: readonly StageSpecs[]): MatchedConstruct[] {
  const affixes = stages.map(affixesOf);
  const unhashed = (name: string): string => name.replace(KUSTOMIZE_HASH, '');
  const baseNames: ((name: string, at: number, constructSpec: ConstructSpec) => string | undefined)[] = [
    (name) => name,
    unhashed,
    (name, at) => withoutWord(withoutWord(unhashed(name), stages[at]!.namespace), stages[at]!.name),
    (name, at) => withoutWord(unhashed(name), stages[at]!.name),
    (name, at) => unhashed(name).slice(affixes[at]![0], unhashed(name).length - affixes[at]![1]),
    // The only one of its kind that is left in each stage.
    (_, __, { construct }) => (construct === 'Resource' ? undefined : ''),
  ];

  const all = stages.flatMap(({ constructSpecs }, at) => constructSpecs.map((own) => [at, own] as const));
  const groups = new Map<ConstructSpec, MatchedConstruct>();
  for (const least of [stages.length, 2]) {
    for (const baseNameOf of least === stages.length ? baseNames : baseNames.slice(0, -1)) {
      const unmatched = all.flatMap(([at, own]) => {
        const [main] = own.manifests;
        const baseName = groups.has(own) ? undefined : baseNameOf(nameOf(main), at, own);
        const elsewhere = main.metadata.namespace === stages[at]!.namespace ? '' : main.metadata.namespace;
        const key = `${own.construct} ${typeOf(main)} ${elsewhere} ${baseName}`;
        return baseName === undefined ? [] : { key, baseName, at, own };
      });
      for (const members of groupBy(unmatched, ({ key }) => key).values()) {
        const group = { baseName: members[0]!.baseName, byStage: new Map(members.map(({ at, own }) => [at, own])) };
        if (group.byStage.size < members.length || group.byStage.size < least) continue;
        for (const { own } of members) groups.set(own, group);
      }
    }
  }
  const matched = all.map(
    ([at, own]) => groups.get(own) ?? { baseName: nameOf(own.manifests[0]), byStage: new Map([[at, own]]) },
  );
  return [...new Set(matched)];
}

export function withoutWord(name: string, word: string): string {
  return `-${name}-`.replace(`-${word}-`, '-').slice(1, -1);
}

/** The lengths of the words that all of a stage's names start and end with. */
function affixesOf({ constructSpecs }: StageSpecs): [prefix: number, suffix: number] {
  const names = constructSpecs
    .filter(({ manifests }) => manifests[0].metadata.namespace)
    .map(({ manifests }) => nameOf(manifests[0]).replace(KUSTOMIZE_HASH, ''));
  const [prefix = '', suffix = ''] = [/^[^-]+-/, /-[^-]+$/].map((pattern) => pattern.exec(names[0] ?? '')?.[0]);
  return [
    names.every((name) => name.startsWith(prefix)) ? prefix.length : 0,
    names.every((name) => name.endsWith(suffix)) ? suffix.length : 0,
  ];
}
