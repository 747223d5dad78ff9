import * as net from 'node:net';
import { Construct, type IConstruct, type IDependable } from 'constructs';
import type { Peer } from '../core/access';
import type { Env } from '../core/container-props';
import { checkProps } from '../core/known-props';
import { recordOrigin } from '../core/origin';
import { freeId, problem } from '../core/problems';
import { inChart } from '../core/refusal';
import { dependOn } from '../core/stack';
import { snapshot } from '../core/with-defaults';
import { serviceAt } from '../model/calls';
import { namespaceWithin } from './component';
import { REFUSED, shown } from './hook';
import { hostOf } from './service';

/** Where something listens. */
export interface Address<Key extends string = never> {
  /** What a client's variables can hold. */
  readonly values: Readonly<Record<'url' | 'host' | 'port' | Key, NonNullable<Env[string]>>>;
  /** What a NetworkPolicy must let a client reach. */
  readonly peer: Peer;
  /** The port of the server's pods, which a Service may give another number. */
  readonly targetPort: number;
  /**
   * That port's protocol.
   * @default 'TCP'
   */
  readonly protocol?: 'TCP' | 'UDP' | 'SCTP';
}

/** What a workload can `use`: a WebApp, a StatefulApp, an Endpoint, or a class of your own. */
export interface Usable<Key extends string = never> extends IConstruct {
  /** Its name in policies and in `plan`. */
  readonly name: string;
  /** The address of its port of this name, or of its main port. None if it has no such port. */
  address(port?: string): Address<Key> | undefined;
}

/** How a workload uses a server. */
export interface UseOptions<Key extends string = never> {
  /**
   * A variable for the URL, or a map from variables to `'url'`, `'host'`, `'port'` or one of an Endpoint's `values`.
   * They come before those of `env`, which can therefore say `$(DB_HOST)`.
   * @default no variable
   */
  readonly env?: string | Readonly<Record<string, 'url' | 'host' | 'port' | Key>>;
  /**
   * The name of the server's port.
   * @default its main port
   */
  readonly port?: string;
  /**
   * Applies this workload only once the server is ready, in whichever stack that is.
   * @default true for a Task; otherwise false, and within a stack the server still rolls out first
   */
  readonly wait?: boolean;
}

/** The props of an `Endpoint`. */
export interface EndpointProps<Key extends string = never> {
  /**
   * Its address, with a port unless the scheme is `http` or `https`, as in `'postgres://db-rw:5432'`. A host of one word
   * gains the stack's namespace. The scheme `udp` opens UDP.
   */
  readonly url: string;
  /**
   * The labels of its pods, in the namespace that its host names.
   * @default it is outside the cluster
   */
  readonly pods?: Readonly<Record<string, string>>;
  /**
   * The port of those pods.
   * @default that of `url`
   */
  readonly targetPort?: number;
  /**
   * Its address ranges. A NetworkPolicy knows no host names.
   * @default the address in `url`; if that is a name, an isolated client may reach its port on every address
   */
  readonly cidrs?: readonly string[];
  /**
   * More values for a client's variables, such as a login.
   * @default only `url`, `host` and `port`
   */
  readonly values?: Readonly<Record<Key, NonNullable<Env[string]>>>;
  /**
   * What makes it ready, for a client that waits.
   * @default such a client waits until the port takes a connection
   */
  readonly dependsOn?: readonly IDependable[];
}

const DEFAULT_PORTS = new Map([
  ['http:', 80],
  ['https:', 443],
]);

/** A server that is none of our workloads: an operator's database, a chart's Service or an outside host. It makes no object. */
export class Endpoint<Key extends string = never> extends Construct implements Usable<Key> {
  /** The construct's id. */
  readonly name: string;
  /** @internal Where the Secrets of its `values` are. */
  readonly _namespace: string | undefined;
  readonly #address: Address<Key>;

  constructor(scope: Construct, id: string, props: EndpointProps<Key>) {
    super(scope, freeId(inChart(scope, id), id));
    recordOrigin(this);
    checkProps(this, 'Endpoint', props, new.target !== Endpoint);
    const { url, pods, cidrs, values } = snapshot(props);
    this.name = id;
    dependOn(this, props.dependsOn);

    const parsed = URL.canParse(url) ? new URL(url) : undefined;
    const port = Number(parsed?.port || DEFAULT_PORTS.get(parsed?.protocol ?? '') || 0);
    if (!parsed?.hostname || !port)
      problem(this, "url needs a scheme, a host and a port, as in 'postgres://db-rw:5432'");
    if (pods && cidrs) problem(this, 'it has both pods and cidrs; keep pods if it runs in the cluster');
    // To a NetworkPolicy, an empty list or selector means everything.
    if (cidrs?.length === 0 || (pods && Object.keys(pods).length === 0))
      problem(this, 'pods or cidrs is empty; fill it in, or leave it out');
    const wrong = [cidrs ?? []].flat().find((cidr) => !/\/\d+$/.test(cidr) || !net.isIP(cidr.split('/')[0]!));
    if (wrong !== undefined) problem(this, `cidrs has ${shown(wrong)}; write a range such as '10.20.0.0/16'`);

    const [namespace, written] = [namespaceWithin(scope, this), parsed?.hostname || REFUSED];
    this._namespace = namespace;
    const host = /^(?!localhost$)[\w-]+$/.test(written) ? hostOf(written, namespace) : written;
    const whole = String(url).replace(/^([^/]*\/\/(?:[^/]*@)?)[^/:?#]+/, (all, start) =>
      host === written ? all : start + host,
    );
    this.#address = {
      values: { url: whole, host, port, ...values } as Address<Key>['values'],
      peer: {
        namespace: serviceAt(host, namespace)?.namespace ?? namespace,
        labels: pods,
        cidrs: cidrs ?? (!pods && net.isIPv4(host) ? [`${host}/32`] : undefined),
      },
      protocol: parsed?.protocol === 'udp:' ? 'UDP' : 'TCP',
      targetPort: props.targetPort ?? (port || 1),
    };
  }

  /** For `use`. An Endpoint has one port, with no name. */
  address(port?: string): Address<Key> | undefined {
    return port === undefined ? this.#address : undefined;
  }
}
