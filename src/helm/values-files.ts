// Values files, read and merged as Helm's `-f` does.
import { getKey, isPlainMap, setKey } from '../base/data';
import { UserError } from '../base/errors';
import { splitDocuments } from '../k8s/read/documents';
import { readAtMost, statOf, textOf } from '../k8s/read/file';
import { LIMITS, aliasBudget } from '../k8s/read/limits';
import { LineError, parseSyntax } from '../k8s/read/syntax';
import { ValueBuilder } from '../k8s/read/values';

export type Values = Record<string, unknown>;

/** Later values win. Maps merge key by key, and all else is replaced. A null stays, to remove the chart's default. */
export function mergeValues(layers: readonly Values[]): Values {
  const merged: Values = {};
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const earlier = getKey(merged, key);
    setKey(merged, key, isPlainMap(earlier) && isPlainMap(value) ? mergeValues([earlier, value]) : value);
  }
  return merged;
}

export function readValuesFile(file: string): Values {
  if (/^\w+:\/\//.test(file)) throw new UserError('a values file is a URL; download it, and give the file');
  if (statOf(file)?.isDirectory()) throw new UserError(`${file} is a folder; give each values file in it`);
  const bytes = readAtMost(file, LIMITS.bytes);
  if (!bytes) throw new UserError(`${file} is over ${LIMITS.bytes / 2 ** 20} MiB, which is the limit; split it up`);
  return parseValues(textOf(bytes, file), file);
}

/** Several documents merge in order, as in Helm 4. `file` names the text in messages. */
export function parseValues(text: string, file: string): Values {
  const budget = aliasBudget();
  try {
    const documents = splitDocuments(text).map(({ text: written, line }) => {
      const syntax = parseSyntax(written, line);
      budget.values += syntax.size;
      budget.text += written.length;
      const values = new ValueBuilder(budget, line).build(syntax.root) ?? {};
      if (!isPlainMap(values)) throw new LineError(line, 'values must be a map; write lines such as "replicas: 2"');
      return values;
    });
    return mergeValues(documents);
  } catch (error) {
    throw error instanceof LineError ? new UserError(`${file}:${error.line}: ${error.message}`) : error;
  }
}
