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

/** A build with no pin would take its branch's newest commit, although its pin is there under another stack's id. */
export function strayPinFaults(stage: EnvStage, key: string): string[] {
  const isStray = (other: string): boolean =>
    other.endsWith(key.slice(key.indexOf('/'))) && !recordsOf(stage).some((record) => record.key === other);
  const stray = stage._pinnedBuilds().find(isStray);
  if (!stray) return [];
  return [
    `the pins of ${stage.name} have the build ${stray}, and not ${key}; if the stack is renamed, give it ` +
      `movedFrom: '${stray.split('/')[0]}'. If the build has moved, rename its key in the pins file`,
  ];
}
