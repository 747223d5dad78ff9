// An Application's Helm source, as the props of a HelmChart and as the objects that Argo CD gets from it.
import * as path from 'node:path';
import { isChartVersion } from '../../assembly/pins';
import { isPlainMap } from '../../base/data';
import { UserError } from '../../base/errors';
import { type Chart, archivedChart } from '../../helm/chart';
import { chartKey } from '../../helm/pull';
import { HelmError } from '../../helm/run';
import { type Values, mergeValues, parseValues, readValuesFile } from '../../helm/values-files';
import { isDnsLabel } from '../../k8s/names';
import { statOf } from '../../k8s/read/file';
import type { Application, ApplicationSource, Manifest } from '../../k8s/types';
import { sourcesOf } from '../../model/projects';
import type { PinnedArchive } from '../conversion';
import { withTemporaryFiles } from '../output';
import { compact } from '../pod-props';
import { type ClusterFacts, renderAsArgoCd } from './argo-render';
import { type Checkouts, isWithin } from './checkouts';
import { parameterFlags, withParameters } from './parameters';
import type { Subcharts } from './subcharts';
import { Unknowable } from './unknowable';

/** All that sources are read from. */
export interface Surroundings {
  readonly checkouts: Checkouts;
  readonly subcharts: Subcharts;
  readonly facts: ClusterFacts;
  archiveOf(key: string, version: string): PinnedArchive;
}

export interface HelmRelease {
  readonly props: {
    readonly chart: string;
    readonly repo?: string;
    readonly releaseName: string;
    readonly namespace: string;
    readonly valuesFiles?: readonly string[];
    readonly values?: Values;
  };
  readonly manifests: readonly Manifest[];
  /** Of a remote chart. */
  readonly archive?: PinnedArchive;
}

interface ValuesFile {
  /** None for a file in the chart's archive. */
  readonly file?: string;
  readonly values: Values;
}

export const isRemoteChart = ({ chart, repoURL }: ApplicationSource): boolean =>
  Boolean(chart) || repoURL.startsWith('oci://');

export function readHelmSource(source: ApplicationSource, application: Application, around: Surroundings): HelmRelease {
  const { helm = {} } = source;
  const { parameters = [], apiVersions = [] } = helm;
  if (helm.fileParameters?.length) throw new Unknowable('it has fileParameters, which HelmChart does not take');
  const { location, chart, archive } = isRemoteChart(source) ? remoteChart(source, around) : ownChart(source, around);
  const files = [...new Set(helm.valueFiles)].flatMap((name) => valuesFile(name, source, application, chart, around));
  // As in Argo CD, `valuesObject` hides `values`.
  const inline = helm.valuesObject ?? parseValues(helm.values ?? '', 'helm.values');
  if (!isPlainMap(inline)) throw new UserError('helm.valuesObject must be a map');
  const name = helm.releaseName || application.metadata.name!;
  if (!name.split('.').every(isDnsLabel)) throw new UserError(`Helm takes no release named "${name}"`);
  const namespace = helm.namespace || application.spec.destination.namespace || 'default';

  // Helm itself merges the files and parameters here, so that the comparison holds our merge to its own.
  const packed = new Map(files.flatMap(({ file, values }, at) => (file ? [] : [[`${at}`, JSON.stringify(values)]])));
  const manifests = withTemporaryFiles(packed, (dir) => {
    const flags = [
      ...files.map(({ file }, at) => `--values=${file ? path.resolve(file) : path.join(dir, `${at}`)}`),
      ...parameterFlags(parameters),
      ...apiVersions.map((api) => `--api-versions=${api}`),
      ...(helm.kubeVersion ? [`--kube-version=${helm.kubeVersion}`] : []),
      ...(helm.skipCrds ? ['--include-crds=false'] : []),
      ...(helm.skipSchemaValidation ? ['--skip-schema-validation'] : []),
    ];
    try {
      return renderAsArgoCd(chart, { name, namespace, values: inline }, flags, around.facts);
    } catch (error) {
      throw error instanceof HelmError
        ? new UserError(`Helm cannot render ${location.chart}: ${error.message}`)
        : error;
    }
  });

  // No path leads to a file in an archive, so its values are written out, with those of all later files.
  const firstPacked = files.findIndex(({ file }) => !file);
  const [named, written] = firstPacked < 0 ? [files, []] : [files.slice(0, firstPacked), files.slice(firstPacked)];
  const valuesOf = (some: ValuesFile[]): Values[] => some.map(({ values }) => values);
  const values = withParameters(mergeValues([...valuesOf(written), inline]), parameters, mergeValues(valuesOf(named)));
  const valuesFiles = named.length > 0 ? named.map(({ file }) => file!) : undefined;
  return {
    props: { ...location, releaseName: name, namespace, valuesFiles, values: compact(values) },
    manifests,
    archive,
  };
}

interface FoundChart extends Pick<HelmRelease, 'archive'> {
  readonly location: { readonly chart: string; readonly repo?: string };
  readonly chart: Chart;
}

function remoteChart({ repoURL, chart: name, targetRevision }: ApplicationSource, around: Surroundings): FoundChart {
  if (!isChartVersion(targetRevision)) {
    throw new Unknowable(`its chart's version is "${targetRevision ?? ''}"; set targetRevision to the one that runs`);
  }
  const url = repoURL.replace(/\/+$/, '');
  // An address with no scheme is a registry's, and one with oci:// may end in the chart's name.
  const isWhole = url.startsWith('oci://') && (!name || url.endsWith(`/${name}`));
  const location = /^https?:/.test(url)
    ? { repo: url, chart: name! }
    : { chart: isWhole ? url : `oci://${url.replace(/^oci:\/\//, '')}/${name}` };
  const archive = around.archiveOf(chartKey(location.chart, location.repo)!, targetRevision);
  return { location, archive, chart: archivedChart(archive.bytes) };
}

function ownChart(source: ApplicationSource, { checkouts, subcharts }: Surroundings): FoundChart {
  const dir = checkouts.pathOf(source, source.path ?? '');
  // Argo CD runs `helm dependency build` itself.
  const isBeside = (file: string): boolean => /\.(?:tgz|lock|md)$|^\.(?!helmignore)/.test(path.basename(file));
  checkouts.requireCurrent(source, (file) => isWithin(dir, file) && !isBeside(file));
  return { location: { chart: dir }, chart: subcharts.chartIn(dir) };
}

/** None for a file that may be missing and is, and for the defaults of a remote chart where they change nothing. */
function valuesFile(
  name: string,
  source: ApplicationSource,
  application: Application,
  chart: Chart,
  { checkouts }: Surroundings,
): ValuesFile[] {
  const [, ref, below = name] = /^\$([^/]+)(\/.*)$/.exec(name) ?? [];
  const holder = ref ? sourcesOf(application).find((other) => other.ref === ref) : source;
  if (!holder || /[$*?[]|:\/\//.test(below)) {
    throw new Unknowable(`its values file ${name} is a URL, a pattern or a variable; name a file in git`);
  }
  const { ignoreMissingValueFiles: isOptional, valueFiles = [] } = source.helm!;
  if (isRemoteChart(holder)) {
    const inner = path.posix.join('.', below);
    const bytes = chart.files().get(inner);
    if (!bytes && !isOptional) throw new UserError(`the chart has no values file ${name}`);
    const isIdle = inner === 'values.yaml' && name === valueFiles[0];
    return bytes && !isIdle ? [{ values: parseValues(String(bytes), name) }] : [];
  }
  const file = checkouts.pathOf(holder, below.startsWith('/') ? '' : (holder.path ?? ''), below);
  checkouts.requireCurrent(holder, (other) => other === path.resolve(file));
  return isOptional && !statOf(file) ? [] : [{ file, values: readValuesFile(file) }];
}
