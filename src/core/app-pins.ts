import { isDeepStrictEqual } from 'node:util';
import type { IConstruct } from 'constructs';
import { type Pins, pinsFile, readPins } from '../assembly/pins';
import type { PinnableChart } from '../assembly/request';
import { addToSet, cached, getKey } from '../base/data';
import type { App } from './app';

const given = new WeakMap<App, Map<string, Pins>>();

/** The pins that the app renders a stage with. */
export function pinsOf(app: App, stage: string): Pins {
  const pins = currentPins(app, stage);
  given.set(app, (given.get(app) ?? new Map()).set(stage, pins));
  return pins;
}

/** A pins file that no longer holds what the app read from it. */
export function changedPinsFile(app: App): string | undefined {
  const [stage] =
    [...(given.get(app) ?? [])].find(([name, pins]) => !isDeepStrictEqual(pins, currentPins(app, name))) ?? [];
  return stage && pinsFile(app._pinsDir, stage);
}

function currentPins(app: App, stage: string): Pins {
  const pins = { ...readPins(app._pinsDir, stage), ...getKey(app._request?.pins, stage) };
  return { ...pins, flags: { ...pins.flags, ...getKey(app._request?.flags, stage) } };
}

const charts = new WeakMap<IConstruct, Map<string, Set<string>>>();

/** Makes a remote chart known to `pin` and `promote`. */
export function useChart(stage: IConstruct, key: string, stack: string): void {
  addToSet(
    cached(charts, stage, () => new Map()),
    key,
    stack,
  );
}

export function chartsOf(stage: IConstruct): PinnableChart[] {
  return [...(charts.get(stage) ?? [])].map(([key, stacks]) => ({ key, stacks: [...stacks] }));
}
