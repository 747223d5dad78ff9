import type { Manifest } from '../k8s/types';

export type ConstructName =
  | 'WebApp'
  | 'Worker'
  | 'StatefulApp'
  | 'NodeAgent'
  | 'Task'
  | 'CronTask'
  | 'Config'
  | 'Claim'
  | 'Project'
  | 'HelmChart'
  | 'Resource';

export type Props = Record<string, unknown>;
export type Path = readonly (string | number)[];

/** A field that no prop gives, to be set on one of a construct's objects. */
export interface Patch {
  /** The construct's property that shows the object, as in `deployment`. Empty for a Resource itself. */
  readonly target: string;
  /** The object as it must come out. */
  readonly object: Manifest;
  readonly path: Path;
  readonly value: unknown;
  /** Whether the value is a list of items to add to those that the field has. */
  readonly appends?: boolean;
}

/** One construct of one stage. */
export interface ConstructSpec {
  readonly construct: ConstructName;
  /** The objects that it stands for, its main one first. */
  readonly manifests: readonly [Manifest, ...Manifest[]];
  /** JSON data that may hold `ObjectRef`s. A Resource's are its manifest. */
  readonly props: Props;
  readonly patches: readonly Patch[];
  /** Why it is a Resource, where its kind has a construct. */
  readonly whyResource?: string;
}

/** A use of a ConfigMap, Secret or claim, to be written as a use of its construct if there is one. */
export class ObjectRef {
  constructor(
    readonly kind: 'ConfigMap' | 'Secret' | 'PersistentVolumeClaim',
    readonly name: string,
    /** The same in wire format. */
    readonly plain: unknown,
    /** For a variable, the key that it reads. */
    readonly key?: string,
  ) {}

  toJSON(): unknown {
    return this.plain;
  }
}

/** Props with each `ObjectRef` in wire format. */
export function plainProps<T>(value: T): T {
  return value === undefined ? value : JSON.parse(JSON.stringify(value));
}
