// What a chart's own files tell about a release, beyond its objects.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { isPlainMap, mapsIn } from '../base/data';
import { nearest } from '../base/text';
import { type Chart, type ChartFiles, templatesOf } from './chart';
import { HelmError, inScratch } from './run';
import { type Release, template } from './template';

const LOOKUP = /\blookup(?=\s+["`($.])/g;

/**
 * The place where this release calls `lookup`, if it does. Many charts hold a call that their values never reach, so
 * this renders a copy in which the call fails.
 */
export function lookupIn(chart: Chart, release: Release): string | undefined {
  const edited = templatesOf(chart.files())
    .filter(([, text]) => text.search(LOOKUP) >= 0)
    .map(([name, text]) => [name, text.replace(LOOKUP, 'fail')] as const);
  if (edited.length === 0) return undefined;
  return inScratch((source) => {
    for (const [name, content] of [...chart.files(), ...edited]) {
      if (name.endsWith('templates/NOTES.txt')) continue;
      fs.mkdirSync(path.dirname(path.join(source, name)), { recursive: true });
      fs.writeFileSync(path.join(source, name), content);
    }
    try {
      template({ ...chart, source }, release);
      return undefined;
    } catch (error) {
      if (!(error instanceof HelmError)) throw error;
      if (!error.message.includes('wrong number of args for fail')) return undefined;
      return error.message.match(/[^\s"]+\/templates\/[^\s:"]+:\d+/g)?.at(-1) ?? 'a template';
    }
  });
}

/** The top-level keys of the values that the chart never mentions, each with the key that was likely meant. */
export function unknownValues(files: ChartFiles, values: object): { key: string; meant?: string }[] {
  const isLibrary = (name: string): boolean =>
    yamlOf(files, name.replace(/(?<=^(?:charts\/[^/]+\/)+)templates\/.*/, 'Chart.yaml')).type === 'library';
  // Any other subchart has values of its own.
  const code = templatesOf(files)
    .filter(([name]) => name.startsWith('templates/') || isLibrary(name))
    .map(([, text]) => text)
    .join('\n');
  const subcharts = [...files.keys()].filter((name) => /^charts\/[^/]+\/Chart\.yaml$/.test(name));
  const dependencies = ['Chart.yaml', 'requirements.yaml'].flatMap((name) =>
    mapsIn(yamlOf(files, name).dependencies as Record<string, string>[]),
  );
  const known = new Set([
    ...Object.keys(yamlOf(files, 'values.yaml')),
    ...Object.keys(yamlOf(files, 'values.schema.json').properties ?? {}),
    ...subcharts.map((name) => String(yamlOf(files, name).name)),
    ...dependencies.flatMap(
      ({ alias, condition }) => `${alias ?? ''},${condition ?? ''}`.match(/(?<=^|,\s*)[\w-]+/g) ?? [],
    ),
    ...(code.match(/(?<=\.Values\)?(?:\.|\s+"))[\w-]+/g) ?? []),
    'global',
    'tags',
  ]);
  // A chart that hands all its values on may read any key, so only a likely typo counts there.
  const readsAny = /\.Values(?![\w.]|\)\.|\s+")/.test(code);
  return Object.keys(values)
    .filter((key) => !known.has(key))
    .map((key) => ({ key, meant: nearest(key, known) }))
    .filter(({ key, meant }) => !readsAny || (meant && !code.includes(key)));
}

/** Helm has accepted these files, so one that we cannot read only tells us nothing. */
function yamlOf(files: ChartFiles, name: string): Record<string, unknown> {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { loadAll } = require('js-yaml') as typeof import('js-yaml');
  try {
    const documents = loadAll(files.get(name)?.toString() ?? '', undefined, { json: true });
    return Object.assign({}, ...documents.filter(isPlainMap));
  } catch {
    return {};
  }
}
