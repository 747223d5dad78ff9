import type { ApiObject } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { EGRESS, ISOLATED } from '../assembly/annotations';
import { canonicalJson, hashOf } from '../base/data';
import { fitName, slugOf } from '../k8s/names';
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

/** The label by which a server admits a pod of its own namespace, even once the policy that names that pod is pruned. */
export function passOf({ name, peer, port, protocol }: Omit<Connection, 'host'>): Record<string, string> {
  return { [`uses.cdk8s-stages/${fitName(slugOf(`${name}-${port}`))}`]: hashOf([peer.labels, protocol], 6) };
}

/** The labels that let a pod keep its connections until it ends, whatever a later commit does to its workload. */
export function connectionLabels(
  connections: readonly Connection[],
  { name, namespace }: { readonly name: string; readonly namespace?: string },
  isolate: boolean,
): Record<string, string> {
  const near = connections.filter(({ peer }) => peer.labels && (peer.namespace ?? namespace) === namespace);
  const passes = Object.assign({}, ...near.map(passOf));
  if (!isolate) return passes;
  const rules = new Set(connections.map(({ peer, port, protocol }) => canonicalJson([peer, port, protocol])));
  return { ...passes, [ISOLATED]: fitName(name), [EGRESS]: hashOf([...rules].sort(), 6) };
}
