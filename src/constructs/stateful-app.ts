import type { Construct } from 'constructs';
import { checkProps } from '../core/known-props';
import { problem } from '../core/problems';
import type { Resource } from '../core/resource';
import { withDefaults } from '../core/with-defaults';
import type * as k8s from '../k8s/types';
import { type StorageProps, claimSpec } from './claim';
import { mainPortOf } from './container';
import type { Address, Usable } from './endpoint';
import { addMonitor } from './metrics';
import { Replicated, type ReplicatedProps } from './replicated';
import {
  type BuiltService,
  type PortProps,
  type ServiceOptions,
  addService,
  addressOn,
  hostOf,
  withHttpPort,
} from './service';

/** A disk for each pod. On a live StatefulSet, only `path` can change. */
export interface StatefulStorage extends StorageProps {
  /**
   * Where the main container mounts it.
   * @default only where `mounts` name it
   */
  readonly path?: string;
}

/** The props of a `StatefulApp`. */
export interface StatefulAppProps extends ReplicatedProps, PortProps {
  /**
   * The headless Service that gives each pod a name. A string names one that is defined elsewhere.
   * @default one named like the app, with each of the main container's ports
   */
  readonly service?: ServiceOptions | string | null;
  /**
   * `Parallel` starts and stops all pods at once.
   * @default the cluster's, 'OrderedReady'
   */
  readonly podManagementPolicy?: k8s.StatefulSetSpec['podManagementPolicy'] | null;
  /**
   * `{ rollingUpdate: { partition: 1 } }` updates only the pods from number 1 on; `{ type: 'OnDelete' }` none.
   * @default one pod at a time, from the highest
   */
  readonly updateStrategy?: k8s.StatefulSetUpdateStrategy | null;
  /**
   * Each pod's disks, by name. They stay when the app goes.
   * @default none
   */
  readonly storage?: Readonly<Record<string, StatefulStorage | null | undefined>> | null;
}

/** A port of such a name gives its URL that scheme. */
const SCHEMES = ['postgres', 'postgresql', 'mysql', 'mongodb', 'redis', 'amqp', 'amqps', 'nats', 'mqtt'];

// Without a type, the API server adds `rollingUpdate`, and then refuses a change to `OnDelete`.
const DEFAULTS = { revisionHistoryLimit: 3, updateStrategy: { type: 'RollingUpdate' } } as const;

/** A StatefulSet and its headless Service. */
export class StatefulApp extends Replicated<StatefulAppProps> implements Usable {
  /** The StatefulSet, to patch. */
  readonly statefulSet: Resource<k8s.StatefulSet>;
  /** None where `service` names one that is defined elsewhere. */
  readonly service?: Resource<k8s.Service>;
  /** The ServiceMonitor or PodMonitor of `metrics`. */
  readonly metricsMonitor?: Resource;
  /** The name by which other pods reach the app. One pod is at `<name>-<number>.<host>`. */
  readonly host: string;
  readonly #service?: BuiltService;

  constructor(scope: Construct, id: string, props: StatefulAppProps) {
    super(scope, id, withHttpPort(props), DEFAULTS);
    const all = this.mergedProps;
    checkProps(this, 'StatefulApp', props, new.target !== StatefulApp);

    const storage = Object.entries(all.storage ?? {}).flatMap(([name, disk]) => (disk ? { name, disk } : []));
    for (const { name, disk } of storage) {
      if (disk.path === undefined) continue;
      if (this.mergedProps.mounts?.[disk.path])
        problem(this, `storage.${name} and mounts both use ${disk.path}; keep one`);
      else this.addMount(disk.path, name);
    }

    const service =
      typeof all.service === 'string'
        ? undefined
        : withDefaults<ServiceOptions>({ clusterIP: 'None' }, all.service ?? {});
    const serviceName = service ? (service.name ?? this.name) : (all.service as string);
    const claims = storage.map(({ name, disk }) => ({ metadata: { name }, spec: claimSpec(disk) }));
    this.statefulSet = this._replicatedResource<k8s.StatefulSet>({
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      spec: {
        serviceName,
        podManagementPolicy: all.podManagementPolicy ?? undefined,
        updateStrategy: all.updateStrategy ?? undefined,
        volumeClaimTemplates: claims.length > 0 ? (claims as k8s.StatefulSetSpec['volumeClaimTemplates']) : undefined,
      } satisfies Partial<k8s.StatefulSetSpec>,
    });
    // A headless Service forwards nothing, so its ports are the pod's own.
    const built = service && addService(this, service, all.ports);
    this.service = built?.resource;
    this.metricsMonitor = addMonitor(this, built);
    this.host = hostOf(serviceName, this.statefulSet.metadata.namespace);
    this.#service = built;
  }

  /** For `use`: the address of its Service's port of this name, or of its main port. */
  address(port?: string): Address | undefined {
    const address = addressOn(this, this.#service, this.mergedProps.ports, port);
    const name = port ?? mainPortOf(this.#service?.ports ?? [])?.name ?? '';
    if (!address || name.includes('http')) return address;
    const url = `${SCHEMES.includes(name) ? name : 'tcp'}://${address.values.host}:${address.values.port}`;
    return { ...address, values: { ...address.values, url } };
  }
}
