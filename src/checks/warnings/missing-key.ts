import { getKey } from '../../k8s/data';
import { idOf } from '../../k8s/manifest';
import { nearest } from '../../k8s/names';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { StageIndex } from './stage-index';

/** A pod reads a key that its ConfigMap or Secret lacks. */
export const missingKey: BuiltInCheck = {
  id: 'missing-key',
  severity: 'warning',
  stage({ stage, report }) {
    const index = StageIndex.of(stage);
    const seen = new Set<string>();
    for (const { manifest, references } of index.workloads) {
      for (const { kind, name, keys, use } of references) {
        const source = keys && index.find(kind, manifest.metadata.namespace, name);
        if (!source) continue;
        for (const key of keys) {
          if (use === 'env' && getKey(source.binaryData, key) !== undefined) {
            report(manifest, `reads "${key}" of ${kind} ${name} as a variable, but it is binary; mount it as a file`);
          }
          if (typeof key !== 'string' || key === '' || hasKey(source, key) || isFilledLater(source)) continue;
          const id = `${idOf(source)}/${key}`;
          if (seen.has(id)) continue;
          seen.add(id);
          const meant = nearest(key, dataOf(source).flatMap(Object.keys));
          const fix = meant ? `write "${meant}"` : 'add it there';
          report(manifest, `reads the key "${key}", which ${kind} ${name} lacks; ${fix}`);
        }
      }
    }
  },
};

function dataOf({ data, binaryData, stringData }: Manifest): Record<string, unknown>[] {
  return [data, binaryData, stringData].filter((map) => typeof map === 'object' && map !== null);
}

export function hasKey(source: Manifest, key: string): boolean {
  return dataOf(source).some((map) => getKey(map, key) !== undefined);
}

/** An object with no keys is one for a controller to fill, as with a CA bundle or a token. */
export function isFilledLater(source: Manifest): boolean {
  return dataOf(source).every((map) => Object.keys(map).length === 0);
}
