import { partOf } from '../assembly/annotations';
import { fitName } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { clientOn, hookJob } from './job';
import { type NamespacedName, grant, hookAccount, rule } from './rights';
import type { HookSettings } from './settings';

export interface StackWaitOptions {
  /** The stack that waits. */
  readonly stack: NamespacedName;
  /** The stack that it waits for. */
  readonly other: NamespacedName;
  /** The `content` that the other's digest has once it is synced and its workloads are ready. */
  readonly digest: string;
  /** How often Argo CD tries the waiting stack's sync again. None if the other stack is synced by hand. */
  readonly retries: number | undefined;
  /** Whether the other stack has PreSync hooks, which run before it can say that it has started. */
  readonly startsLate?: boolean;
  readonly settings: HookSettings;
}

/** Time for the other stack's build, yet finite: a sync that waits blocks newer commits. */
const TIMEOUT_SECONDS = 1800;

/** The ConfigMap that a stack writes last, and the one that it writes first if others wait for it. */
export const digestName = (stack: string): string => fitName(`${stack}-digest`);
export const startName = (stack: string): string => fitName(`${stack}-started`);

/**
 * How long one try waits for a stack that is in no sync. All tries together must outlast Argo CD's polling interval of
 * up to three minutes, since the other stack may not have seen the commit yet. They take no longer, since a commit that
 * was overtaken holds back the newer one meanwhile. A stack in its PreSync hooks looks idle, so it gets more.
 */
function idleSeconds(retries: number | undefined, startsLate = false): number {
  if (retries === undefined) return TIMEOUT_SECONDS;
  return Math.max(30, retries < 0 ? 0 : Math.ceil((startsLate ? 480 : 200) / (retries + 1)));
}

/** The objects behind `Stack.dependsOn`: a hook and its account in one stack, and the account's rights in the other. */
export function stackWait({ stack, other, digest, retries, startsLate, settings }: StackWaitOptions): {
  own: Manifest[];
  other: Manifest[];
} {
  const account = { name: fitName(`${stack.name}-after-${other.name}`), namespace: stack.namespace };
  const client = clientOn(settings);
  const job = hookJob({
    ...account,
    part: 'stack-wait',
    script: 'wait-stack',
    image: client,
    env: {
      STACK: other.name,
      CLIENT: client,
      NAMESPACE: other.namespace,
      STARTED: startName(other.name),
      NAME: digestName(other.name),
      VALUE: digest,
      IDLE_SECONDS: String(idleSeconds(retries, startsLate)),
    },
    timeoutSeconds: TIMEOUT_SECONDS,
    settings,
  });
  const reads = rule(['get'], '', 'configmaps', digestName(other.name), startName(other.name));
  return {
    own: [hookAccount(account), job],
    other: grant(account, { ...account, namespace: other.namespace }, [reads]),
  };
}

/** A hook as its own stack's digest counts it. That lists the awaited digest's parts one by one instead. */
export function withoutAwaitedDigest(hook: Manifest): Manifest {
  if (partOf(hook) !== 'stack-wait') return hook;
  return JSON.parse(JSON.stringify(hook, (_, value) => (value?.name === 'VALUE' ? undefined : value)));
}
