import { WAITS_FOR } from '../assembly/annotations';
import { groupOf, idFor, typeOf } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import type { Job, Manifest, PolicyRule } from '../k8s/types';
import { IMAGE_STREAM } from '../kinds/openshift-builds';
import { serviceAt } from '../model/calls';
import { pluralOf } from '../model/webhooks';
import { type HookProgram, clientOn, hookJob } from './job';
import { type NamespacedName, grant, hookAccount, readStreams, rule } from './rights';
import type { HookSettings } from './settings';

export interface WaitedObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  /** None for a cluster-wide object. */
  readonly namespace: string | undefined;
  readonly plural?: string;
}

export type WaitTarget =
  | { readonly type: 'http'; readonly url: string }
  | { readonly type: 'tcp'; readonly host: string; readonly port: number }
  | { readonly type: 'image'; readonly imageStreamTag: string }
  | { readonly type: 'condition'; readonly object: WaitedObject; readonly condition: string }
  | { readonly type: 'value'; readonly object: WaitedObject; readonly jsonPath: string; readonly value: string };

export interface WaitOptions extends NamespacedName {
  readonly target: WaitTarget;
  readonly timeoutSeconds: number;
  readonly settings: HookSettings;
}

interface WaitProgram extends HookProgram {
  /** The id of the object waited for. If the stack holds it, it must not come after the hook. */
  readonly waitsFor?: string;
  /** The one rule that the hook needs, and where. */
  readonly needs?: { readonly rule: PolicyRule; readonly namespace: string | undefined };
}

/** A hook that ends when its target is there, and its rights if it asks the API server. */
export function waitObjects(options: WaitOptions): { hook: Job; rights: Manifest[] } {
  const { name, namespace, timeoutSeconds, settings } = options;
  const { waitsFor, needs, ...program } = programOf(options);
  const annotations = waitsFor === undefined ? undefined : { [WAITS_FOR]: waitsFor };
  const hook = hookJob({ ...program, name, namespace, part: 'wait', annotations, timeoutSeconds, settings });
  if (!needs) return { hook, rights: [] };
  const account = { name, namespace };
  // Elsewhere, the same Wait of another stage has a role too.
  const role =
    needs.namespace === namespace ? account : { name: fitName(`${namespace}-${name}`), namespace: needs.namespace };
  return { hook, rights: [hookAccount(account), ...grant(account, role, [needs.rule])] };
}

function programOf({ target, namespace, settings }: WaitOptions): WaitProgram {
  switch (target.type) {
    case 'http': {
      const waitsFor = serviceIdAt(new URL(target.url).hostname, namespace);
      return { script: 'wait-http', image: 'shell', env: { URL: target.url }, waitsFor };
    }
    case 'tcp': {
      const env = { HOST: target.host, PORT: String(target.port) };
      return { script: 'wait-tcp', image: 'shell', env, waitsFor: serviceIdAt(target.host, namespace) };
    }
    case 'image': {
      const [stream = ''] = target.imageStreamTag.split(':');
      return {
        script: 'wait-image',
        image: 'oc',
        env: { NAMESPACE: namespace, IMAGE_STREAM_TAG: target.imageStreamTag },
        waitsFor: idFor(IMAGE_STREAM, namespace, stream),
        needs: { rule: readStreams(stream), namespace },
      };
    }
    case 'condition': {
      const condition = target.condition.includes('=') ? target.condition : `${target.condition}=True`;
      const { env, ...program } = reading(target.object, condition, namespace, settings);
      return { ...program, script: 'wait-condition', env: { ...env, CONDITION: condition.toLowerCase() } };
    }
    case 'value': {
      const { jsonPath, value } = target;
      const { env, ...program } = reading(target.object, `${jsonPath} = "${value}"`, namespace, settings);
      return { ...program, script: 'wait-value', env: { ...env, JSON_PATH: jsonPath, VALUE: value } };
    }
  }
}

function reading(
  object: WaitedObject,
  goal: string,
  home: string,
  settings: HookSettings,
): Omit<WaitProgram, 'script'> {
  const { apiVersion, kind, name, namespace } = object;
  const group = groupOf(apiVersion);
  const client = clientOn(settings);
  return {
    image: client,
    env: {
      WHAT: `${kind} ${namespace && namespace !== home ? `${namespace}/` : ''}${name} to have ${goal}`,
      CLIENT: client,
      NAMESPACE: namespace ?? home,
      RESOURCE: `${kind}.${apiVersion.split('/').at(-1)}.${group}`,
      NAME: name,
    },
    waitsFor: idFor(typeOf(object), namespace, name),
    needs: { rule: rule(['get'], group, object.plural ?? pluralOf(kind), name), namespace },
  };
}

/** The Service that a host name of the cluster's DNS stands for, or one of whose pods it does. */
function serviceIdAt(host: string, home: string): string | undefined {
  const service = serviceAt(host, home);
  return service && idFor('Service', service.namespace, service.name);
}
