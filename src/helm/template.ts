// `helm template`.
import * as os from 'node:os';
import type { Platform } from '../assembly/assembly';
import { UserError } from '../base/errors';
import { type AliasBudget, aliasBudget } from '../k8s/read/limits';
import { parseManifests } from '../k8s/read/parse';
import type { Manifest } from '../k8s/types';
import { OLDEST_ASSUMED, minorOf } from '../k8s/versions';
import { builtInApis } from './capabilities';
import type { Chart } from './chart';
import { HelmError, type HelmOutput, inScratch, runHelm } from './run';
import { hasMisprintedInteger, integerFlags, valuesText, withoutValues } from './values';

/** With Go's defaults, a short run spends a sixth of its CPU time more, on garbage collection and idle threads. */
const ENVIRONMENT = { KUBECONFIG: os.devNull, TZ: 'UTC', GOGC: '400', GOMAXPROCS: '1' };

/** All that a render depends on, beside the chart and Helm itself. */
export interface Release {
  readonly name: string;
  readonly namespace: string;
  readonly values: Record<string, unknown>;
  readonly platform: Platform;
  readonly kubernetesVersion: string | undefined;
  /** Those that CRDs add. */
  readonly apis: readonly string[];
}

/**
 * Helm's output. With no Kubernetes version given, it is for the oldest that both we and the chart support.
 * With `flags`, which go before the release's values, numbers are printed as plain Helm prints them.
 */
export function template(chart: Chart, release: Release, flags?: readonly string[]): HelmOutput {
  let version = release.kubernetesVersion ?? `1.${OLDEST_ASSUMED}`;
  let untried: string[] | undefined;
  for (;;) {
    try {
      return flags ? runTemplate(chart, release, version, flags) : withWholeNumbers(chart, release, version);
    } catch (error) {
      const range = error instanceof HelmError && /requires kubeVersion: (.*) which is/.exec(error.message)?.[1];
      if (!range) throw error;
      untried ??= release.kubernetesVersion === undefined ? possibleStartsOf(range) : [];
      const next = untried.shift();
      if (!next) {
        const fix = "correct the stage's kubernetesVersion, or take another version of the chart";
        throw new HelmError(`${error.message}; ${fix}`);
      }
      version = next;
    }
  }
}

/** A range starts at a version that it names, or just after one. Helm judges which. The oldest comes first. */
function possibleStartsOf(range: string): string[] {
  const starts = [...range.matchAll(/(?<![\d.])1\.(\d+)(?:\.(\d+))?/g)]
    .map(([, minor, patch = 0]) => [Number(minor), Number(patch)] as const)
    .filter(([minor]) => minor >= OLDEST_ASSUMED)
    .flatMap(([minor, patch]) => [`1.${minor}.${patch}`, `1.${minor}.${patch + 1}`, `1.${minor + 1}.0`]);
  return [...new Set(starts)].sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

function withWholeNumbers(chart: Chart, release: Release, version: string): HelmOutput {
  const withFloats = runTemplate(chart, release, version, []);
  const flags = integerFlags(release.values, withFloats.stdout);
  if (flags.length === 0) return withFloats;
  try {
    const output = runTemplate(chart, release, version, flags);
    if (!hasMisprintedInteger(output.stdout)) return output;
  } catch (error) {
    if (!(error instanceof HelmError)) throw error;
  }
  const keys = flags.map((flag) => flag.replace(/^--set=|=-?\d+$/g, '')).join(' or ');
  throw new UserError(
    `the chart prints ${keys} with an exponent, and cannot take an integer there; give it as a string`,
  );
}

function runTemplate(chart: Chart, release: Release, version: string, flags: readonly string[]): HelmOutput {
  return inScratch((scratch) => {
    const apis = new Set([...builtInApis(release.platform, minorOf(version) ?? OLDEST_ASSUMED), ...release.apis]);
    const args = [
      'template',
      release.name,
      chart.pathIn(scratch),
      `--namespace=${release.namespace}`,
      // Helm 3 shows a version without its patch number to charts as it was given, and Helm 4 does not.
      `--kube-version=${version.split('.').length === 2 ? `${version}.0` : version}`,
      ...[...apis].map((api) => `--api-versions=${api}`),
      '--include-crds',
      '--skip-tests',
      ...(hasRemoteSchema(chart) ? ['--skip-schema-validation'] : []),
      ...flags,
      // A file would be left behind if the synth is stopped, and values may be secrets.
      '--values=-',
    ];
    try {
      return runHelm(args, ENVIRONMENT, valuesText(release.values));
    } catch (error) {
      throw error instanceof HelmError ? new HelmError(withoutValues(error.message, release.values)) : error;
    }
  });
}

/** Helm would download such a schema at each render. */
function hasRemoteSchema(chart: Chart): boolean {
  return [...chart.files()].some(
    ([name, bytes]) => name.endsWith('values.schema.json') && /"\$ref"\s*:\s*"https?:/.test(bytes.toString()),
  );
}

/** The objects in Helm's output. An error names the template that it came from. */
export function objectsIn(output: string): Manifest[] {
  const budget = aliasBudget();
  return partsOf(output).flatMap((part) => objectsInPart(part, budget));
}

/** Helm's output, cut before each line that names a template. */
export function partsOf(output: string): string[] {
  return output.split(/^---\n(?=# Source: )/m);
}

export function objectsInPart(part: string, budget: AliasBudget): Manifest[] {
  const [heading = '', source = "Helm's output"] = /^# Source: (.*)\n/.exec(part) ?? [];
  const { objects } = parseManifests(part.slice(heading.length), `${source} (as rendered)`, budget);
  return objects.map(({ manifest }) => manifest);
}
