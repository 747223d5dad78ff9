import type { ApiObject } from 'cdk8s';
import type { IConstruct } from 'constructs';
import type { Trace } from './origin';
import type { Resource } from './resource';

// What workloads ask for with `use` and `grant`. The synth turns it into objects, once the whole stage is known.

/** The far end of a connection. With neither `labels` nor `cidrs`, it is every address. */
export interface Peer {
  /**
   * The namespace of its pods.
   * @default that of the workload that uses it
   */
  readonly namespace?: string;
  /**
   * The labels of its pods.
   * @default it is outside the cluster
   */
  readonly labels?: Readonly<Record<string, string>>;
  /**
   * Its address ranges, such as `'10.20.0.0/16'`.
   * @default every address
   */
  readonly cidrs?: readonly string[];
}

/** One call of `use`. */
export interface Connection {
  readonly name: string;
  readonly host: string;
  readonly peer: Peer;
  readonly port: number;
  readonly protocol: string;
}

/** The verbs that one call of `grant` gives on one target. */
export interface Grant {
  readonly verbs: readonly string[];
  /** A `typeOf` type, or a resource as RBAC names it. */
  readonly what: string | { readonly apiGroup: string; readonly resourceType: string };
  readonly subresource?: string;
  readonly name?: string;
  readonly clusterWide?: boolean;
  /** The construct of the named object, if the app defines it. */
  readonly object?: ApiObject;
  readonly at: Trace | undefined;
}

export interface Access {
  readonly connections: Connection[];
  readonly grants: Grant[];
}

/** What the construct that made a workload has asked for. */
export const accessOf = (source: IConstruct | undefined): Access | undefined =>
  (source as Partial<Resource> | undefined)?._access;
