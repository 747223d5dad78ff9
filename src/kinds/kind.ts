import { mapsIn } from '../base/data';
import type { KubeObject } from '../k8s/kube-object';
import type { LabelSelector, Manifest } from '../k8s/types';
import type { Health } from './health';
import type { Update, UpdateRule } from './updates';

/** An object that another one needs or makes. */
export interface RelatedObject {
  /** The kind. Add the API group where that is not one of Kubernetes' own, as in `Issuer.cert-manager.io`. */
  readonly kind: string;
  /** An entry with no name is ignored, so a field that may be unset needs no test. */
  readonly name: string | undefined;
  /**
   * The object's namespace.
   * @default that of the object that needs or makes it
   */
  readonly namespace?: string;
  /**
   * Of a Secret or ConfigMap: the keys that are read, or all that are made.
   * @default not known, and not checked
   */
  readonly keys?: readonly string[];
}

/** What the SDK should know of a custom resource's kind. */
export interface KindDefinition {
  /** The kind and its API group, as in `Queue.mq.example.org`. */
  readonly type: string;
  /**
   * Whether its objects have a namespace.
   * @default what its CRD in the stage says; otherwise 'namespace'
   */
  readonly scope?: 'namespace' | 'cluster';
  /**
   * What an object of this kind cannot work without. Each is applied no later than the object.
   * @default guessed from the names of its fields
   */
  readonly needs?: (manifest: Manifest) => readonly RelatedObject[];
  /**
   * What its operator creates for it. Whatever needs one of these is applied no earlier than the object.
   * @default nothing
   */
  readonly makes?: (manifest: Manifest) => readonly RelatedObject[];
  /**
   * The condition that `deploy` waits for, such as `'Ready'`.
   * @default `deploy` does not wait
   */
  readonly readyWhen?: string;
  /**
   * Whether its objects may stay unhealthy for long, so that nothing may wait behind them.
   * @default false
   */
  readonly goesLast?: boolean;
  /**
   * Whether deleting one of its objects loses data. They then survive a prune, and the deletion of their Application.
   * @default guessed from its API group and name, and from whether the object asks for storage
   */
  readonly holdsData?: boolean;
  /**
   * The fields that lead from an object to its pod template, such as `['spec', 'template']`. Its pods are then checked
   * and ordered like a Deployment's.
   * @default it has no pods that we know of
   */
  readonly template?: readonly string[];
}

/** What says which kind an object has: a stage's model, which knows its CRDs and the App's `kinds`. */
export interface Kinds {
  kindOf(manifest: Pick<Manifest, 'apiVersion' | 'kind'>): Kind;
}

export interface Need extends RelatedObject {
  /**
   * How it is used. A `mention` is a guess, or something that the object can start without: it is applied no later
   * where that is possible, and never reported as missing.
   */
  readonly use?: 'env' | 'volume' | 'pull' | 'account' | 'class' | 'build' | 'role' | 'backend' | 'tls' | 'mention';
  /** Whether the object works without it. */
  readonly optional?: boolean;
  /** Of a backend: the Service's port, by name or number. */
  readonly port?: string | number;
}

/** A host, and a path on it, that an object serves from outside the cluster. */
export interface Address {
  /** Empty for every host. */
  readonly host: string;
  /** None where other objects may serve the same paths. */
  readonly path?: string;
  /** The ingress class, or the Gateway. Two controllers may each serve one address. */
  readonly controller?: string;
  /** The Gateway's listener. None stands for all. */
  readonly listener?: string;
  /** Whether a second object with this address is refused while the first is there. */
  readonly exclusive?: boolean;
  /** Whether the object gets a load balancer of its own, to which the host's DNS record points. */
  readonly hasOwnBalancer?: boolean;
}

/** A Gateway that a route attaches to, and which of its listeners. */
export interface Parent {
  readonly name: string;
  readonly namespace?: string;
  readonly sectionName?: string;
  readonly port?: number;
}

export interface Webhook {
  readonly service: { readonly namespace: string; readonly name: string; readonly port?: number };
  /** Whether it is asked about objects of this API group and plural. */
  readonly covers: (group: string, plural: string) => boolean;
}

/** What a monitor scrapes. */
export interface Scrape {
  readonly of: 'Service' | 'pod';
  /** Empty where it looks in all. */
  readonly namespaces: readonly string[];
  readonly selector: LabelSelector | undefined;
  /** By name. */
  readonly ports: readonly string[];
}

export interface Scaling {
  readonly target: RelatedObject;
  readonly min: unknown;
  readonly max: unknown;
}

/** All that we know of a kind. Its functions get objects that may be malformed below `metadata`. */
export interface Kind extends KindDefinition {
  readonly needs?: (manifest: Manifest) => readonly Need[];
  /** The Secrets, made by others, to which its operator adds keys. */
  readonly addsKeysTo?: (manifest: Manifest) => readonly RelatedObject[];
  /** The accounts that it gives rights to. */
  readonly grantsTo?: (manifest: Manifest) => readonly RelatedObject[];
  readonly addresses?: (manifest: Manifest) => Address[];
  /** Where it attaches to Gateways. */
  readonly parents?: (manifest: Manifest) => Parent[];
  /** Whether it needs a ReferenceGrant for a Service or Secret of another namespace. */
  readonly needsGrants?: boolean;
  /** The labels of the pods that it leads to. */
  readonly selects?: (manifest: Manifest) => Record<string, string> | undefined;
  /** The Services that the API server must reach before it accepts other objects. */
  readonly webhooks?: (manifest: Manifest) => Webhook[];
  /** Whether it installs CRDs that no manifest shows. */
  readonly installsKinds?: boolean;
  /** The routes whose weights its controller sets, each with the jq path of those. */
  readonly steers?: (manifest: Manifest) => (RelatedObject & { readonly weights: string })[];
  /** The label that its controller adds to the selector of each Service that it needs. */
  readonly narrowsServicesBy?: string;
  /** The hosts that it has cert-manager put into each Secret. */
  readonly certifies?: (manifest: Manifest) => { readonly secret: unknown; readonly hosts: unknown }[];
  /** The generation that its status is about, where that is in no `observedGeneration`. */
  readonly observedGeneration?: (live: KubeObject) => number | undefined;
  readonly scales?: (manifest: Manifest) => Scaling;
  /** It scales its target to zero, and back. */
  readonly scalesToZero?: boolean;
  readonly scrapes?: (manifest: Manifest) => Scrape;
  /** The name and namespace that its data was encrypted for, of those that its operator insists on. */
  readonly sealedFor?: (manifest: Manifest) => { readonly name?: string; readonly namespace?: string };
  /** The images that it imports or builds on, by their full names. */
  readonly images?: (manifest: Manifest) => string[];

  /** How its pods run. Only those that are `rolled` out restart when the template changes. */
  readonly runs?: 'rolled' | 'always' | 'once' | 'scheduled';
  /** Whether a rollout of this object keeps the old pods serving for as long as the new ones cannot start. */
  readonly surges?: (manifest: Manifest) => boolean;
  /** Its rollout never fails, so a sync that waits for a bad one never ends. */
  readonly hasNoDeadline?: boolean;
  /** Whether its operator may run pods that no manifest describes. */
  readonly makesPods?: boolean;
  /** Whether its operator may make any object that is named after it. */
  readonly makesUnknown?: boolean;

  /** It supports what runs, and there is nothing in it to wait for. */
  readonly passive?: boolean;
  /** It must be there before any pod is, although no pod names it. */
  readonly beforePods?: boolean;
  /** Whether it only forbids things, so that it may be what keeps the stack from turning healthy. */
  readonly forbids?: (manifest: Manifest) => boolean;
  /** It may stay Pending until a pod uses it. */
  readonly bindsOnUse?: boolean;
  /** Why Argo CD may wait for it in vain, as words that follow its name. */
  readonly unhealthyBecause?: string;
  /** Why this object is not healthy before the last wave, if that is so. It goes last, unless something needs it. */
  readonly stallsIf?: (manifest: Manifest) => string | false | undefined;
  /** Whether Argo CD shows this object, which has no pods, as Suspended for as long as it is written so. */
  readonly isSuspended?: (manifest: Manifest) => boolean;
  /** Whether its health needs something that small clusters often lack, such as an ingress controller. */
  readonly needsAddOn?: (manifest: Manifest) => boolean;
  /** An operator acts on it, and Argo CD may wait for that. So it goes last, unless something needs it. */
  readonly operated?: boolean;
  /** Its health may depend on something outside the cluster, so `deploy` waits for it only if a later wave does. */
  readonly external?: boolean;
  /** Its health by Argo CD's rules, if `deploy` waits for that. */
  readonly health?: (live: KubeObject) => Health;

  /** Whether this object holds data, where `holdsData` does not say for all of the kind. */
  readonly holdsDataIf?: (manifest: Manifest) => boolean;
  /** What else is lost when it is deleted, as in `its data`. */
  readonly deletedWith?: (manifest: Manifest) => string | undefined;
  /** The changes to a live object that the API server refuses. */
  readonly updateRules?: readonly UpdateRule[];
  /** What the server accepts, but with another result than the change suggests. */
  readonly updateNotes?: (update: Update) => (string | false | undefined)[];
  /** Why `kubectl replace` is refused whatever the change, as the fix for it. */
  readonly replaceFix?: (manifest: Manifest) => string | undefined;
}

/** Whether deleting the object loses something that git cannot bring back. */
export function holdsData(manifest: Manifest, kind: Kind): boolean {
  return kind.holdsData ?? kind.holdsDataIf?.(manifest) ?? false;
}

/** References to objects of one kind. */
export function named(kind: string, names: readonly unknown[], more?: Omit<Need, 'kind' | 'name'>): Need[] {
  return names.filter((name) => typeof name === 'string').map((name) => ({ kind, name, ...more }));
}

/** References written as `{ kind, group, name, namespace }`, of which only the name is required. */
export function typedRefs(
  refs: readonly unknown[],
  kind: string,
  group: string,
  more?: Omit<Need, 'kind' | 'name'>,
): Need[] {
  return mapsIn(refs as Partial<Record<string, string>>[]).map((ref) => ({
    kind: [ref.kind ?? kind, ref.group ?? group].filter(Boolean).join('.'),
    name: ref.name,
    namespace: ref.namespace,
    ...more,
  }));
}
