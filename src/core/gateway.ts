import { isPlainMap } from '../base/data';

/** A Gateway of the Gateway API, for HTTPRoutes to attach to. */
export interface GatewayRef {
  /** The Gateway's name. */
  readonly name: string;
  /**
   * The Gateway's namespace.
   * @default the app's own
   */
  readonly namespace?: string;
  /**
   * The name of one of its listeners, such as that for HTTPS.
   * @default every listener that admits the route
   */
  readonly sectionName?: string;
}

/** @internal What is wrong with a `gateway` prop, as words that follow its name. */
export function gatewayProblem(gateway: GatewayRef): string | undefined {
  // `checkProps` reports what is no map.
  if (typeof gateway !== 'object') return undefined;
  if (typeof gateway.name !== 'string' || gateway.name === '')
    return "needs a name, as in { name: 'public', namespace: 'gateways' }";
  return isPlainMap(gateway as unknown) ? undefined : 'takes a plain map; write { name, namespace, sectionName }';
}
