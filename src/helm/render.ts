// A chart's objects: the same for the same input, and from the cache where it has them.
import { canonicalJson, hashOf } from '../base/data';
import type { Manifest } from '../k8s/types';
import { recall, store } from './cache';
import { definedApis } from './capabilities';
import { type Chart, templatesOf } from './chart';
import { lookupIn, unknownValues } from './notes';
import { findHelm } from './run';
import { type Release, objectsIn, template } from './template';
import { markVarying, varyingFields } from './varying';

interface Summary {
  /** Equal for renders with equal output. */
  readonly id: string;
  /** Those of its own CRDs. */
  readonly apis: readonly string[];
  /** The positions of the objects that have a value which differs between renders. */
  readonly varying: readonly number[];
}

export interface Render extends Summary {
  /** What it was rendered for. */
  readonly release: Release;
  /** A new copy at each call. */
  objects(): Manifest[];
}

/** Renders for a cluster that has the chart's own CRDs too, as it does from the first sync on. */
export function renderWithOwnApis(chart: Chart, release: Release): Render {
  const bare = render(chart, release);
  if (bare.apis.every((api) => release.apis.includes(api))) return bare;
  const full = render(chart, { ...release, apis: [...release.apis, ...bare.apis] });
  // Some charts leave out a CRD that the cluster has, and Argo CD would then prune it.
  return bare.apis.every((api) => full.apis.includes(api)) ? full : bare;
}

export function render(chart: Chart, given: Release): Render {
  const release = { ...given, apis: [...new Set(given.apis)].sort() };
  const key = keyOf('render', chart, release);
  const summary = recall<Summary>(key) ?? store(key, renderAnew(chart, release).summary);
  const objects = (): Manifest[] => recall(['objects', summary.id]) ?? renderAnew(chart, release, true).objects!;
  return { ...summary, release, objects };
}

/** What a user should know about a release, beyond its objects. */
export interface Notes {
  readonly lookup?: string;
  readonly unknownValues: ReturnType<typeof unknownValues>;
}

export function notesOn(chart: Chart, release: Release): Notes {
  const key = keyOf('notes', chart, release);
  return (
    recall<Notes>(key) ??
    store(key, { lookup: lookupIn(chart, release), unknownValues: unknownValues(chart.files(), release.values) })
  );
}

function keyOf(what: string, chart: Chart, release: Release): unknown {
  return [what, findHelm().stamp, chart.digest, release];
}

function renderAnew(chart: Chart, release: Release, needsObjects = false): { summary: Summary; objects?: Manifest[] } {
  const output = template(chart, release);
  const outputId = hashOf(output, 32);
  // Output that an earlier run gave too needs no second run.
  const known = needsObjects ? undefined : recall<Summary>(['output', outputId]);
  if (known) return { summary: known };

  const again = template(chart, release, readsClock(chart) ? anotherTime() : undefined);
  const found = again === output ? objectsIn(output) : markVarying(objectsIn(output), objectsIn(again));
  // Keys are sorted, since a template's `keys` gives them in another order at each run.
  const text = canonicalJson(found);
  const objects: Manifest[] = JSON.parse(text);
  const varying = again === output ? [] : objects.flatMap((object, at) => (varyingFields(object).length > 0 ? at : []));
  const summary = { id: hashOf(text, 32), apis: definedApis(objects), varying };
  store(['objects', summary.id], objects);
  if (again === output) store(['output', outputId], summary);
  return { summary, objects };
}

function readsClock(chart: Chart): boolean {
  return templatesOf(chart.files()).some(([, text]) => /\{\{[^}]*(?<![\w.$"])now\s*(?:[|).]|-?\}\})/.test(text));
}

/** Waits for the next second, and gives a time zone in which it is another day than in UTC. */
function anotherTime(): string {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1001 - (Date.now() % 1000));
  return new Date().getUTCHours() < 11 ? 'Etc/GMT+12' : 'Etc/GMT-14';
}
