import { fitName } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { clientOn, hookJob } from './job';
import { grant, hookAccount, rule, type Place } from './rights';
import type { HookSettings } from './settings';

export interface StackWaitOptions {
  /** The stack that waits. */
  readonly stack: Place;
  /** The stack that it waits for. */
  readonly other: Place;
  /** The name of the other's digest ConfigMap. */
  readonly digestName: string;
  /** The `content` that the ConfigMap has once the other stack is synced and its workloads are ready. */
  readonly digest: string;
  readonly settings: HookSettings;
}

/** Time for the other stack's build, yet finite: a sync that waits blocks newer commits. */
const TIMEOUT_SECONDS = 1800;

/** The objects behind `Stack.dependsOn`: a hook and its account in one stack, and the account's rights in the other. */
export function stackWait({ stack, other, digestName, digest, settings }: StackWaitOptions): {
  own: Manifest[];
  other: Manifest[];
} {
  const account = { name: fitName(`${stack.name}-after-${other.name}`), namespace: stack.namespace };
  const client = clientOn(settings);
  const job = hookJob({
    ...account,
    part: 'stack-wait',
    script: 'wait-value',
    image: client,
    env: {
      WHAT: `stack ${other.name} to be synced and ready, as ConfigMap ${other.namespace}/${digestName} tells`,
      CLIENT: client,
      NAMESPACE: other.namespace,
      RESOURCE: 'configmaps',
      NAME: digestName,
      JSON_PATH: '{.data.content}',
      VALUE: digest,
    },
    timeoutSeconds: TIMEOUT_SECONDS,
    settings,
  });
  return {
    own: [hookAccount(account), job],
    other: grant(account, { ...account, namespace: other.namespace }, [rule(['get'], '', 'configmaps', digestName)]),
  };
}
