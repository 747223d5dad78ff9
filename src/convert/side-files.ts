import { isDeviceName } from '../assembly/files';
import { getKey } from '../base/data';
import { Names } from './identifiers';
import { compact } from './pod-props';
import { Expression } from './print';
import type { Props } from './construct-spec';

const LONGEST_INLINE = 3000;

/** The code for the folder that a module is in. */
export function dirnameExpression(isEsModule: boolean): string {
  return isEsModule ? 'import.meta.dirname' : '__dirname';
}

/** Long texts of ConfigMaps, such as dashboards, as files in a folder beside the code. */
export class SideFiles {
  /** By their paths from the code's folder. */
  readonly contents = new Map<string, string>();
  readonly #paths = new Names();

  constructor(
    private readonly folder: string,
    private readonly isEsModule: boolean,
  ) {}

  /** The props of a Config in each of its stages, with its long texts moved from `data` to `files`. */
  moveOut(id: string, props: readonly Props[], stages: readonly string[]): Props[] {
    const maps = props.map(({ data }) => (data ?? {}) as Record<string, string>);
    const files = new Map<string, Expression>();
    for (const key of Object.keys(maps[0]!)) {
      const texts = maps.map((map) => getKey(map, key));
      if (!texts.every((text) => text !== undefined) || !isFitForFile(key, texts)) continue;
      const wanted = `${id}/${key}`.toLowerCase();
      // Two keys that differ only in case would be one file on Windows and macOS.
      if (isDeviceName(id) || this.#paths.take(wanted) !== wanted) continue;
      const pathIn = (stage: string): string =>
        `${this.folder}/${id}/${new Set(texts).size > 1 ? `${stage}/` : ''}${key}`;
      texts.forEach((text, at) => this.contents.set(pathIn(stages[at]!), text));
      files.set(key, new Expression(() => `\`\${${dirnameExpression(this.isEsModule)}}/${pathIn('${stage.name}')}\``));
    }
    if (files.size === 0) return [...props];
    const shared = Object.fromEntries(files);
    return props.map((own, at) => ({
      ...own,
      data: compact(Object.fromEntries(Object.entries(maps[at]!).filter(([key]) => !files.has(key)))),
      files: shared,
    }));
  }
}

function isFitForFile(key: string, texts: readonly string[]): boolean {
  // The compiler would take a .ts file for code, and git may change the ends of lines that have a CR.
  if (!/^\w[\w.-]{0,100}\w$/.test(key) || /\.[cm]?tsx?$/.test(key) || isDeviceName(key.toLowerCase())) return false;
  return texts.some((text) => text.length > LONGEST_INLINE) && !texts.some((text) => /[\0\r\p{Cs}]/u.test(text));
}
