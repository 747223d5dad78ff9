import { getKey } from '../base/data';
import type { Manifest } from './types';

export function dataOf({ data, binaryData, stringData }: Manifest): Record<string, unknown>[] {
  return [data, binaryData, stringData].filter((map) => typeof map === 'object' && map !== null);
}

export function hasKey(source: Manifest, key: string): boolean {
  return dataOf(source).some((map) => getKey(map, key) !== undefined);
}

/** An object with no keys is filled by a controller, as with a CA bundle or a token. */
export function isFilledLater(source: Manifest): boolean {
  return dataOf(source).every((map) => Object.keys(map).length === 0);
}
