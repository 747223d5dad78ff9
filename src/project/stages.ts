import { findNamed } from '../assembly/assembly';
import type { StageAnswer, SynthAnswer } from '../assembly/request';

/** A stage, with the folders of its App. */
export type PinnedStage = StageAnswer & Pick<SynthAnswer, 'outdir' | 'pinsDir'>;

/** The stages of all the program's Apps. Those that share a pins file are one stage. */
export function stagesOf(apps: readonly SynthAnswer[]): PinnedStage[] {
  const stages = new Map<string, PinnedStage>();
  for (const { outdir, pinsDir, stages: own } of apps) {
    for (const { name, production, images, builds, charts = [], stacks = [], ...more } of own) {
      const id = JSON.stringify([pinsDir, name]);
      const earlier = stages.get(id);
      const union = (list: 'flags' | 'brought'): string[] => [
        ...new Set([...(earlier?.[list] ?? []), ...(more[list] ?? [])]),
      ];
      stages.set(id, {
        name,
        outdir,
        pinsDir,
        production: production || (earlier?.production ?? false),
        images: [...new Set([...(earlier?.images ?? []), ...images])],
        defaults: { ...earlier?.defaults, ...more.defaults },
        flags: union('flags'),
        brought: union('brought'),
        builds: [...new Map([...(earlier?.builds ?? []), ...builds].map((build) => [build.key, build])).values()],
        charts: [...(earlier?.charts ?? []), ...charts],
        stacks: [...(earlier?.stacks ?? []), ...stacks],
      });
    }
  }
  return [...stages.values()];
}

/** Where Apps with different pins folders each have a stage of this name, the last one's. */
export function findStage(apps: readonly SynthAnswer[], name: string): PinnedStage {
  const byName = new Map(stagesOf(apps).map((stage) => [stage.name, stage]));
  return findNamed([...byName.values()], name, 'stage', 'the app');
}
