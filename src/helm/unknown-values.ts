// Values that a chart has no use for.
import { nearest } from '../base/text';
import { type ChartFiles, dependenciesOf, templatesOf, yamlOf } from './chart';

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
  const known = new Set([
    ...Object.keys(yamlOf(files, 'values.yaml')),
    ...Object.keys(yamlOf(files, 'values.schema.json').properties ?? {}),
    ...subcharts.map((name) => String(yamlOf(files, name).name)),
    ...dependenciesOf(files).flatMap(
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
