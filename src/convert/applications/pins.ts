// The pins and archives of converted Applications' remote charts.
import { archiveFile } from '../../assembly/archives';
import { formatPins, pinsFile, readPins } from '../../assembly/pins';
import { getKey, setKey } from '../../base/data';
import type { Files } from '../output';
import { PINS_DIR } from '../workbench';
import type { PlannedStack, PlannedStage } from './layout';

export interface ChartPins {
  /** By their paths in pins/. A stage's file keeps the pins that it has. */
  readonly files: Files;
  /** The stacks that need another version of a chart than their stage has, each with words that follow "since". */
  readonly conflicts: ReadonlyMap<PlannedStack, string>;
}

export function chartPinsOf(stages: readonly PlannedStage[]): ChartPins {
  const files = new Map<string, string | Buffer>();
  const conflicts = new Map<PlannedStack, string>();
  for (const { name, stacks } of stages) {
    const pins = readPins(PINS_DIR, name);
    for (const stack of stacks) {
      for (const { key, pin, bytes } of stack.releases.flatMap(({ archive }) => archive ?? [])) {
        const other = getKey(pins.charts, key) ?? pin;
        if (other.digest === pin.digest) {
          setKey(pins.charts, key, pin);
          files.set(archiveFile('.', key, pin), bytes).set(pinsFile('.', name), formatPins(pins));
        } else {
          conflicts.set(stack, `it runs ${key} ${pin.version}, and a stage pins one version, here ${other.version}`);
        }
      }
    }
  }
  return { files, conflicts };
}
