import type { Construct } from 'constructs';
import { compareText } from '../base/data';
import type { KeyRef } from '../core/existing';
import { checkProps } from '../core/known-props';
import { problem } from '../core/problems';
import type { Resource } from '../core/resource';
import { withDefaults } from '../core/with-defaults';
import type { AdoptableProps } from '../core/workload-props';
import type * as k8s from '../k8s/types';
import { EXTERNAL_SECRETS_GROUP } from '../kinds/external-secrets';
import { READY_FIRST } from '../order/ready-first';
import { Component } from './component';

/** Where a value is in the store. */
export interface RemoteRef {
  /** The secret's name or path in the store. */
  readonly key: string;
  /**
   * One field of that secret.
   * @default the whole secret
   */
  readonly property?: string;
  /**
   * The secret's version, where the store keeps several.
   * @default the newest
   */
  readonly version?: string;
  /**
   * How the stored value is decoded.
   * @default 'None'
   */
  readonly decodingStrategy?: 'Auto' | 'Base64' | 'Base64URL' | 'None';
}

/** Fields of an ExternalSecret's spec, in wire format. */
export type ExternalSecretSpec = Readonly<Record<string, unknown>>;

/** The props of an `ExternalSecret`. */
export interface ExternalSecretProps<
  Key extends string = string,
  Rest extends ExternalSecretSpec = ExternalSecretSpec,
> extends AdoptableProps {
  /** The store to read from. Its `kind` is `SecretStore`, which is the default, or `ClusterSecretStore`. */
  readonly store: { readonly kind?: string; readonly name: string };
  /**
   * The Secret's keys, each with the place of its value in the store.
   * @default none, if `spec` has `dataFrom`
   */
  readonly data?: Readonly<Record<Key, RemoteRef | null | undefined>> | null;
  /**
   * How often the operator reads the store again, such as `'15m'`.
   * @default the operator's, an hour
   */
  readonly refreshInterval?: string | null;
  /**
   * Any other field of the spec, such as `dataFrom` or `target.template`. Its `data` follows that of the props.
   * @default none
   */
  readonly spec?: Rest | null;
}

/** Any key, if the spec may bring keys that `data` does not list. */
export type ExternalSecretKeys<Rest> = Rest extends
  { dataFrom: unknown } | { data: unknown } | { target: { template: unknown } }
  ? string
  : never;

/** Before 2.9 the CRD adds these inside a list, which Argo CD would show as a difference under server-side apply. */
const REMOTE_DEFAULTS = { conversionStrategy: 'Default', decodingStrategy: 'None', metadataPolicy: 'None' };

/**
 * A Secret that the External Secrets operator fills from a store. What reads it starts once it is ready. The annotation
 * `cdk8s-stages/ready-first: "true"` causes that order, and works on a `Resource` too.
 *
 * If all its readers wait for a migration, so does it, and a failed migration leaves the old Secret in place. A change to
 * its spec restarts the rolling Deployments that read it. Another stack in the same namespace can use the construct, and
 * then waits for this one.
 */
export class ExternalSecret<
  Key extends string = string,
  Rest extends ExternalSecretSpec = ExternalSecretSpec,
> extends Component {
  /** What it is to those that refer to it. */
  readonly kind = 'Secret';
  /** The ExternalSecret, to patch. */
  readonly externalSecret: Resource;
  /** @internal A stack that refers to it waits for its stack. */
  readonly _isAwaited = true;

  constructor(scope: Construct, id: string, props: ExternalSecretProps<Key, Rest>) {
    super(scope, id, props);
    checkProps(this, 'ExternalSecret', props, new.target !== ExternalSecret);
    const kind = props.store?.kind ?? 'SecretStore';
    if (!props.store?.name || !['SecretStore', 'ClusterSecretStore'].includes(kind)) {
      problem(
        this,
        "store must name a SecretStore or ClusterSecretStore, as in { kind: 'SecretStore', name: 'vault' }",
      );
    }
    const rest: Partial<k8s.Manifest> = props.spec ?? {};
    const data = [...this.#entriesOf(props), ...[rest.data ?? []].flat()];
    if (data.length === 0 && !rest.dataFrom && !Object.values(props.data ?? {}).some(Boolean)) {
      problem(this, "it fetches nothing; give it data, as in { password: { key: 'shop/db' } }, or spec.dataFrom");
    }
    if ((rest.target?.name ?? this.name) !== this.name) {
      problem(this, `its readers would look for ${this.name}; write name: '${rest.target.name}' for spec.target.name`);
    }
    const own = { secretStoreRef: { kind, name: props.store?.name }, refreshInterval: props.refreshInterval };
    this.externalSecret = this.addResource<k8s.Manifest>('ExternalSecret', {
      apiVersion: `${EXTERNAL_SECRETS_GROUP}/v1`,
      kind: 'ExternalSecret',
      metadata: { annotations: props.adopt ? undefined : { [READY_FIRST]: 'true' } },
      spec: { ...withDefaults<object>(own, rest), data: data.length > 0 ? data : undefined },
    });
  }

  /** One value, for `env` or as a file in `mounts`. With `optional`, a pod starts without it. */
  key(name: Key | ExternalSecretKeys<Rest>, options: { readonly optional?: boolean } = {}): KeyRef {
    return { source: this, key: name, optional: options.optional };
  }

  #entriesOf({ data, adopt }: ExternalSecretProps<Key, Rest>): object[] {
    const entries = Object.entries<RemoteRef | null | undefined>(data ?? {}).sort(([a], [b]) => compareText(a, b));
    return entries.flatMap(([secretKey, remote]) => {
      if (typeof remote !== 'object' || remote === null) return [];
      if (!remote.key) problem(this, `data.${secretKey} must say where the value is, as in { key: 'shop/db' }`);
      return { secretKey, remoteRef: withDefaults<object>(adopt ? {} : REMOTE_DEFAULTS, remote.key ? remote : {}) };
    });
  }
}
