// A chart's objects: the same for the same input, and from the cache where it has them.
import { canonicalJson, hashOf } from '../base/data';
import type { Manifest } from '../k8s/types';
import { recall, store } from './cache';
import { lookupIn, templateLater } from './calls';
import { definedApis, withSharedApis } from './capabilities';
import type { Chart } from './chart';
import { HelmError, helmVersion } from './run';
import { type Release, objectsIn, template } from './template';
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
  return [what, helmVersion(), chart.digest, release];
}

function renderAnew(chart: Chart, release: Release, needsObjects = false): { summary: Summary; objects?: Manifest[] } {
  const { stdout: output, stderr } = template(chart, release);
  const warnings = warningsIn(stderr, chart, release.values);
  const outputId = hashOf([chart.digest, output], 32);
  // Output that an earlier run gave too needs no second run.
  const known = needsObjects ? undefined : recall<Summary>(['output', outputId]);
  if (known) return { summary: { ...known, warnings } };

  const again = templateLater(chart, release);
  const found = again === output ? objectsIn(output) : markVarying(objectsIn(output), objectsIn(again));
  // Keys are sorted, since a template's `keys` gives them in another order at each run.
  const text = canonicalJson(found);
  const objects: Manifest[] = JSON.parse(text);
  const varying = again === output ? [] : objects.flatMap((object, at) => (varyingFields(object).length > 0 ? at : []));
  const summary = { id: hashOf(text, 32), apis: definedApis(objects), varying, warnings };
  store(['objects', summary.id], objects);
  if (again === output) store(['output', outputId], summary);
  return { summary, objects };
}
