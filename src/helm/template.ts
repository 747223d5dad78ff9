// One run of `helm template`.
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import type { Platform } from '../assembly/assembly';
import { aliasBudget } from '../k8s/read/limits';
import { parseManifests } from '../k8s/read/parse';
import { HIDDEN } from '../k8s/secrets';
import type { Manifest } from '../k8s/types';
import { OLDEST_ASSUMED, minorOf } from '../k8s/versions';
import { builtInApis } from './capabilities';
import type { Chart } from './chart';
import { HelmError, inScratch, runHelm } from './run';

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

const MAY_BE_SECRET = /pass|pwd|secret|token|key$|credential|licen[cs]e/i;

/** Helm's output. With no Kubernetes version given, it is for the oldest that both we and the chart support. */
export function template(chart: Chart, release: Release, timeZone = 'UTC'): string {
  try {
    return templateFor(chart, release, release.kubernetesVersion ?? `1.${OLDEST_ASSUMED}`, timeZone);
  } catch (error) {
    const least = error instanceof HelmError && /requires kubeVersion: \D*1\.(\d+)(\.\d+)?/.exec(error.message);
    if (!least) throw error;
    if (release.kubernetesVersion === undefined && Number(least[1]) >= OLDEST_ASSUMED) {
      return template(chart, { ...release, kubernetesVersion: `1.${least[1]}${least[2] ?? ''}` }, timeZone);
    }
    throw new HelmError(
      `${error.message}; correct the stage's kubernetesVersion, or take another version of the chart`,
    );
  }
}

function templateFor(chart: Chart, release: Release, version: string, timeZone: string): string {
  return inScratch((scratch) => {
    const source = typeof chart.source === 'string' ? chart.source : path.join(scratch, 'chart.tgz');
    if (typeof chart.source !== 'string') fs.writeFileSync(source, chart.source);
    const apis = new Set([...builtInApis(release.platform, minorOf(version) ?? OLDEST_ASSUMED), ...release.apis]);
    const args = [
      'template',
      release.name,
      source,
      `--namespace=${release.namespace}`,
      // A file would be left behind if the synth is stopped, and values may be secrets.
      '--values=-',
      // Helm 3 shows a version without its patch number to charts as it was given, and Helm 4 does not.
      `--kube-version=${version.split('.').length === 2 ? `${version}.0` : version}`,
      ...[...apis].map((api) => `--api-versions=${api}`),
      '--include-crds',
      '--skip-tests',
      ...(hasRemoteSchema(chart) ? ['--skip-schema-validation'] : []),
    ];
    try {
      return runHelm(args, { KUBECONFIG: os.devNull, TZ: timeZone }, valuesText(release.values));
    } catch (error) {
      throw error instanceof HelmError ? new HelmError(withoutValues(error.message, release.values)) : error;
    }
  });
}

/** Helm's message without the values that may be secrets, in each way that Helm or a template may quote one. */
function withoutValues(message: string, values: object): string {
  const secretsIn = (value: unknown, isSecret: boolean): string[] => {
    if (typeof value !== 'object' || value === null)
      return isSecret && typeof value !== 'boolean' && value ? [`${value}`] : [];
    const isVariable = MAY_BE_SECRET.test(String((value as { name?: unknown }).name));
    return Object.entries(value).flatMap(([key, item]) =>
      secretsIn(item, isSecret || MAY_BE_SECRET.test(key) || (isVariable && key === 'value')),
    );
  };
  return secretsIn(values, false)
    .flatMap((text) => [
      text,
      JSON.stringify(text).slice(1, -1),
      ...text.split(/[\s'"\\]+/),
      Buffer.from(text).toString('base64'),
    ])
    .filter((text) => text.length >= 4)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, text) => rest.replaceAll(text, HIDDEN), message);
}

/** Helm reads this JSON as YAML, which refuses or folds some characters that JSON leaves as they are. */
function valuesText(values: object): string {
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(values).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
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
  return output.split(/^---\n(?=# Source: )/m).flatMap((part) => {
    const [heading = '', source = "Helm's output"] = /^# Source: (.*)\n/.exec(part) ?? [];
    const { objects } = parseManifests(part.slice(heading.length), `${source} (as rendered)`, budget);
    return objects.map(({ manifest }) => manifest);
  });
}
