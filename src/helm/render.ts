// A chart's objects: the same for the same input, and from the cache where it has them.
import type { Manifest } from '../k8s/types';
import { askedApis } from './asked-apis';
import { recall, store } from './cache';
import { lookupIn, renderAgain } from './calls';
import { withSharedApis } from './capabilities';
import type { Chart } from './chart';
import { type PackedObject, digestOf, pack, packedObjectsIn, recallObjects, storeObjects, unpack } from './objects';
import { HelmError, helmVersion } from './run';
import { type Release, template } from './template';
import { unknownValues } from './unknown-values';
import { markVarying, varyingFields } from './varying';
import { warningsIn } from './warnings';

interface Summary {
  /** Equal for renders with equal output. */
  readonly id: string;
  /** Those of its own CRDs. */
  readonly apis: readonly string[];
  /** The positions of the objects that have a value which differs between renders. */
  readonly varying: readonly number[];
  /** Helm's own. */
  readonly warnings: readonly string[];
  /** The place where it calls `lookup`, if it does. */
  readonly lookup?: string;
}

export interface Render extends Summary {
  /** What it was rendered for. */
  readonly release: Release;
  /** A new copy at each call. */
  objects(): Manifest[];
}

/**
 * Renders for a cluster that has the chart's own CRDs too, as it does from the first sync on.
 * @param shared The APIs that other stages may add to that cluster.
 */
export function renderForCluster(chart: Chart, release: Release, shared: readonly string[]): Render {
  const bare = renderBare(chart, release, shared);
  const apis = withSharedApis([...release.apis, ...bare.apis], shared);
  if (apis.every((api) => bare.release.apis.includes(api))) return bare;
  const full = render(chart, { ...release, apis });
  if (bare.apis.every((api) => full.apis.includes(api))) return full;
  // Some charts leave out a CRD that the cluster has, and Argo CD would then prune it.
  return render(chart, {
    ...release,
    apis: apis.filter((api) => release.apis.includes(api) || !bare.apis.includes(api)),
  });
}

/** Without other stages' APIs if the chart allows, since its own CRDs may be among those. */
function renderBare(chart: Chart, release: Release, shared: readonly string[]): Render {
  try {
    return render(chart, release);
  } catch (error) {
    if (!(error instanceof HelmError) || shared.length === 0) throw error;
    return render(chart, { ...release, apis: withSharedApis(release.apis, shared) });
  }
}

function render(chart: Chart, given: Release): Render {
  const release = { ...given, apis: [...new Set(given.apis)].sort() };
  const known = recall<Summary>(narrowKeyOf(chart, release)) ?? recall<Summary>(keyOf('all APIs', chart, release));
  const { summary, packed } = known ? { summary: known } : renderAnew(chart, release);
  const objects = (): Manifest[] =>
    packed ? unpack(packed) : (recallObjects(summary.id) ?? unpack(renderAnew(chart, release, true).packed!));
  return { ...summary, release, objects };
}

/** What a user should know about a release, beyond its objects. */
export interface Notes {
  readonly lookup?: string;
  readonly unknownValues: ReturnType<typeof unknownValues>;
}

export function notesOn(chart: Chart, { lookup, release: { values } }: Render): Notes {
  const key = ['unknown values', chart.digest, Object.keys(values)];
  return { lookup, unknownValues: recall(key) ?? store(key, unknownValues(chart.files(), values)) };
}

function keyOf(what: string, chart: Chart, release: Release): unknown {
  return [what, helmVersion(), chart.digest, release];
}

function askedBy(chart: Chart, { values }: Release): string[] | undefined {
  const key = ['asked APIs', chart.digest, values];
  return (recall<{ apis?: string[] }>(key) ?? store(key, { apis: askedApis(chart, values) })).apis;
}

/** The key for a release that names its APIs. A CRD that it does not ask for leaves this as it is. */
function narrowKeyOf(chart: Chart, release: Release): unknown {
  const asked = askedBy(chart, release);
  return keyOf('named APIs', chart, { ...release, apis: release.apis.filter((api) => asked?.includes(api)) });
}

/** Helm always gets all APIs. Only the key under which the result is stored may have fewer. */
function renderAnew(
  chart: Chart,
  release: Release,
  needsObjects = false,
): { summary: Summary; packed?: PackedObject[] } {
  const { stdout: output, stderr } = template(chart, release);
  const warnings = warningsIn(stderr, chart, release.values);
  const wideKey = keyOf('all APIs', chart, release);
  // Output that the release gave for other APIs too needs no second run.
  const outputKey = keyOf(digestOf(output), chart, { ...release, apis: [] });
  const known = needsObjects ? undefined : recall<Summary>(outputKey);
  if (known) return { summary: store(wideKey, { ...known, warnings, lookup: lookupIn(chart, release) }) };

  const { again, lookup, namesItsApis } = renderAgain(chart, release, output, askedBy(chart, release));
  let packed = packedObjectsIn(output);
  let varying: number[] = [];
  if (again !== output) {
    const marked = markVarying(unpack(packed), unpack(packedObjectsIn(again)));
    varying = marked.flatMap((object, at) => (varyingFields(object).length > 0 ? at : []));
    packed = marked.map(pack);
  }
  const summary = { id: storeObjects(packed), apis: packed.flatMap(({ apis }) => apis), varying, warnings, lookup };
  store(namesItsApis ? narrowKeyOf(chart, release) : wideKey, summary);
  if (again === output && !namesItsApis) store(outputKey, summary);
  return { summary, packed };
}
