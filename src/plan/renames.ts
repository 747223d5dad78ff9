import { TASK_NAME, lastingNameOf } from '../assembly/annotations';
import { addTo, getKey, isPlainMap } from '../base/data';
import { parseImage } from '../k8s/image';
import { annotationOf, nameOf, typeOf } from '../k8s/manifest';
import { containersOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { isApplication } from '../kinds/argo';
import type { Kind } from '../kinds/kind';
import { type Pods, podsOf } from '../kinds/pods';
import type { StackState } from './states';

export interface Placed {
  readonly manifest: Manifest;
  readonly stack: StackState;
}

export const kindOf = ({ manifest, stack }: Placed): Kind => stack.stage.kinds.kindOf(manifest);
const podsIn = ({ manifest, stack }: Placed): Pods | undefined => podsOf(manifest, stack.stage.kinds);

/** The share of their fields that two objects must have in common to be taken for one. */
const LIKENESS = 0.6;
/** A group with more possible pairs than this is left unpaired, since each pair is compared. */
const MAX_PAIRS = 10_000;

/**
 * Pairs objects that go with the ones that take their place under another name or in another namespace.
 * To a cluster these stay a deletion and a creation, so a wrong guess changes the wording and no verdict.
 */
export function findRenames(gone: readonly Placed[], added: readonly Placed[]): Map<Placed, Placed> {
  const pairs = new Map<Placed, Placed>();
  const taken = new Set<Placed>();
  const prints = new Map<Placed, Set<string>>();
  const printOf = (placed: Placed): Set<string> =>
    prints.get(placed) ?? prints.set(placed, fingerprintOf(placed.manifest)).get(placed)!;

  /** Pairs objects with equal keys, the most alike first. An object without a key is left out. */
  const match = (least: number, keyOf: (placed: Placed, isOld: boolean) => unknown[] | undefined): void => {
    const group = (list: readonly Placed[], isOld: boolean): Map<string, Placed[]> => {
      const groups = new Map<string, Placed[]>();
      for (const placed of list) {
        const key = pairs.has(placed) || taken.has(placed) ? undefined : keyOf(placed, isOld);
        if (key) addTo(groups, JSON.stringify([typeOf(placed.manifest), ...key]), placed);
      }
      return groups;
    };
    if (gone.length === pairs.size || added.length === taken.size) return;
    const candidates = group(added, false);
    for (const [key, olds] of group(gone, true)) {
      const news = candidates.get(key) ?? [];
      if (olds.length * news.length > MAX_PAIRS) continue;
      const scored = olds.flatMap((old) =>
        news.map((now) => ({ old, now, score: likeness(printOf(old), printOf(now)) })),
      );
      for (const { old, now, score } of scored.sort((a, b) => b.score - a.score)) {
        if (score < least || pairs.has(old) || taken.has(now)) continue;
        pairs.set(old, now);
        taken.add(now);
      }
    }
  };

  const name = ({ manifest }: Placed): string => nameOf(manifest);
  const home = ({ stack }: Placed): string => `${stack.stage.name}/${stack.name}`;
  match(0, (placed) => [home(placed), annotationOf(placed.manifest, TASK_NAME) ?? lastingNameOf(placed.manifest)]);

  // Services and the like are all alike, so those named after a workload follow it and nothing else.
  const workloads = gone.filter(podsIn);
  const inStage = (placed: Placed): string[] => [placed.stack.stage.name, name(placed)];
  // A built image's path holds its namespace, so only the last part survives a move.
  match(LIKENESS, (placed) => podsIn(placed) && [...inStage(placed), repositoryOf(placed)?.split('/').at(-1)]);
  const unmoved = new Set(workloads.filter((old) => !pairs.has(old)).map((old) => `${home(old)}/${name(old)}`));
  match(LIKENESS, (placed) => (unmoved.has(`${home(placed)}/${name(placed)}`) ? undefined : inStage(placed)));
  match(LIKENESS, (placed) => podsIn(placed) && [home(placed), repositoryOf(placed)]);
  const successors = new Map(workloads.map((old) => [`${home(old)}/${name(old)}`, pairs.get(old)]));
  const follows = (placed: Placed): boolean => successors.has(`${home(placed)}/${name(placed)}`);
  match(0, (placed, isOld) => {
    const named = isOld ? successors.get(`${home(placed)}/${name(placed)}`) : placed;
    return named && [home(named), name(named)];
  });
  match(LIKENESS, (placed, isOld) =>
    podsIn(placed) || isApplication(placed.manifest) || (isOld && follows(placed)) ? undefined : [home(placed)],
  );
  match(0, (placed) => (isApplication(placed.manifest) ? [home(placed)] : undefined));
  return pairs;
}

/** The old object with its successor's name and namespace throughout, so that the two differ only in what else changed. */
export function underNewName(old: Manifest, successor: Manifest): Manifest {
  const [name, namespace] = [nameOf(old), old.metadata.namespace];
  const rename = (value: unknown, other: unknown): unknown => {
    const at = (key: string | number): unknown => getKey(other as Record<string, unknown> | undefined, String(key));
    if (Array.isArray(value)) return value.map((item, index) => rename(item, at(index)));
    if (isPlainMap(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, rename(item, at(key))]));
    const follows =
      (value === name && other === nameOf(successor)) ||
      (value === namespace && other === successor.metadata.namespace);
    return follows ? other : value;
  };
  return rename(old, successor) as Manifest;
}

/** What a workload runs, whatever the version. */
function repositoryOf(placed: Placed): string | undefined {
  const image = containersOf(podsIn(placed)!.spec).at(-1)?.image;
  return image && parseImage(image)?.repository;
}

/** Every field of an object's content with its value, without the object's own name. */
function fingerprintOf(manifest: Manifest): Set<string> {
  const fields = new Set<string>();
  const name = nameOf(manifest);
  const walk = (value: unknown, path: string): void => {
    if (Array.isArray(value)) for (const item of value) walk(item, path);
    else if (isPlainMap(value)) for (const [key, item] of Object.entries(value)) walk(item, `${path}.${key}`);
    else fields.add(`${path}=${value === name ? '' : String(value)}`);
  };
  const { apiVersion, kind, metadata, ...content } = manifest;
  walk(content, '');
  return fields;
}

function likeness(a: Set<string>, b: Set<string>): number {
  let shared = 0;
  for (const field of a) if (b.has(field)) shared++;
  return a.size + b.size === 0 ? 1 : (2 * shared) / (a.size + b.size);
}
