// A user's program as plain data. history.ts edits it, and program.ts turns it into constructs.

export type PartType =
  | 'web'
  | 'worker'
  | 'stateful'
  | 'cron'
  | 'task'
  | 'config'
  | 'claim'
  | 'wait'
  | 'build'
  | 'include'
  | 'crd'
  | 'custom';

/** One construct. */
export interface Part {
  /** It stays the same through renames and moves. */
  id: string;
  type: PartType;
  name: string;
  stack: string;
  /** An edit counts it up. It shows in the pod template, or else in the object's data. */
  version: number;
  /** The ids of earlier parts that it reads, mounts, follows, calls or is an instance of. */
  uses: string[];
  /** The number of its own image. */
  image?: number;
  /** An app runs the image of its first `every-sync` Task, and has no `dependsOn` on that. */
  sharesImage?: boolean;
  replicas?: number;
  /** An autoscaler keeps at least `replicas` pods. */
  autoscale?: boolean;
  /** An app has a readiness probe of its own. */
  hasProbe?: boolean;
  /** It has `isolate`. */
  isolated?: boolean;
  /** How often a Config's key has been renamed. */
  key?: number;
  expose?: 'ingress' | 'route';
  /** When a task runs, or an include's hook. */
  run?: 'every-sync' | 'on-change' | 'post-sync' | 'PreSync' | 'Sync' | 'PostSync' | 'pre-upgrade';
  /** A hook fails, an app's image does not exist, or a Config has a value on which its apps never listen. */
  fails?: boolean;
}

export interface Source {
  platform: 'kubernetes' | 'openshift';
  /** Without one, no Ingress ever gets an address. */
  hasController: boolean;
  production: boolean;
  sharesNamespace: boolean;
  /** Apps call each other through `use`, and may be isolated. */
  connects?: boolean;
  /** `hasGiven`: a part has moved out of it. */
  stacks: { name: string; dependsOn: string[]; hasGiven?: boolean }[];
  parts: Part[];
  /** How many names were given out, so that none is given twice. */
  names: number;
}

export interface Commit {
  source: Source;
  /** What changed, in words. */
  edits: string[];
  /** The next commit follows after so many seconds, and not when the syncs have ended. */
  hurry?: number;
  disturbances?: Disturbance[];
}

/**
 * What someone does to the cluster around a commit. `jam` comes before it, and has a self-heal fail until the commit is
 * there. `sync-one` comes after a sync that failed. The others come so many seconds after the commit.
 */
export interface Disturbance {
  type: 'delete-pod' | 'edit' | 'jam' | 'sync-one';
  seconds?: number;
  /** It picks the object. */
  number: number;
}

/** The parts whose pods stay. */
export const isApp = ({ type }: Part) => ['web', 'worker', 'stateful', 'include'].includes(type);

/** The parts that call the apps which they use, each time that they are called. */
export const isCaller = ({ type }: Part) => type === 'web' || type === 'worker';

/** Whether its new pods start before its old ones stop. */
export const rolls = (part: Part, source: Source) => isCaller(part) && usedBy(part, 'claim', source).length === 0;

/** The parts of a type that a part uses. Only a CRD, and an app that is called, serve across stacks. */
export const usedBy = (part: Part, type: PartType, { parts }: Source) =>
  parts.filter((other) => other.type === type && part.uses.includes(other.id) && canUse(part, other));

export const canUse = (part: Part, other: Part) =>
  other.stack === part.stack || other.type === 'crd' || (other.type === 'web' && isCaller(part));

/** The stacks that a stack waits for, directly or not: by `dependsOn`, or for a CRD that `live` does not have yet. */
export function awaitedBy(stack: string, source: Source, live?: Source) {
  const found = new Set([stack]);
  for (const name of found) {
    const crds = source.parts.flatMap((part) => (part.stack === name ? usedBy(part, 'crd', source) : []));
    for (const crd of crds) if (!live?.parts.some(({ id }) => id === crd.id)) found.add(crd.stack);
    for (const other of source.stacks.find((each) => each.name === name)?.dependsOn ?? []) found.add(other);
  }
  return [...found].slice(1);
}

export const isBroken = (stack: string, { parts }: Source) => parts.some((part) => part.fails && part.stack === stack);

export function describePart({ id, type, name, stack, version, uses, image, ...rest }: Part) {
  const details = Object.entries({ ...rest, uses: uses.join('+') }).filter(([, value]) => value);
  return `${stack}/${name} (${[...(id === name ? [] : [`was ${id}`]), ...details.map((pair) => pair.join(' '))].join(', ') || type})`;
}
