import { cached } from '../base/data';
import type { BuildStart } from '../builds/inputs';
import type { Registry } from '../builds/output';
import type { EnvStage } from '../core/env-stage';
import type { Component } from './component';

/** What other builds need to know of one: those that read its image, and those that it is promoted to. */
export interface BuildRecord {
  readonly construct: Component;
  /** `<stack>/<name>`, which is the same in each stage. */
  readonly key: string;
  readonly start: BuildStart;
  readonly image: string;
  readonly tag: string;
  readonly registry?: Registry;
  /** Whether another build reads its image. */
  isInput?: boolean;
}

interface StageBuilds {
  readonly records: BuildRecord[];
  readonly waiting: { readonly key: string; readonly then: (record: BuildRecord) => void }[];
}

const stages = new WeakMap<EnvStage, StageBuilds>();

const buildsOf = (stage: EnvStage): StageBuilds => cached(stages, stage, () => ({ records: [], waiting: [] }));

/** The builds that a stage has so far. */
export function recordsOf(stage: EnvStage): readonly BuildRecord[] {
  return buildsOf(stage).records;
}

export function addRecord(stage: EnvStage, record: BuildRecord): void {
  const { records, waiting } = buildsOf(stage);
  if (!records.some(({ key }) => key === record.key))
    for (const { key, then } of waiting) if (key === record.key) then(record);
  records.push(record);
}

/** Calls back once the stage has the build, since stacks may be defined in any order. */
export function whenDefined(stage: EnvStage, key: string, then: (record: BuildRecord) => void): void {
  const record = recordsOf(stage).find((other) => other.key === key);
  if (record) then(record);
  else buildsOf(stage).waiting.push({ key, then });
}
