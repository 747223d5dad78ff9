import { AWAITED_KINDS } from '../assembly/annotations';
import { addToSet, cached, compareText } from '../base/data';
import { groupOfType, typeOf } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import type { Webhook } from '../kinds/kind';
import { StageKinds } from '../model/stage-kinds';
import { pluralOf } from '../model/webhooks';
import { clientOn, hookJob } from './job';
import { type NamespacedName, grant, hookAccount, rule } from './rights';
import type { HookSettings } from './settings';

export interface CrdWaitOptions {
  readonly stack: NamespacedName;
  /** The stack's objects whose CRDs are in other stacks. */
  readonly objects: readonly Manifest[];
  /** The webhooks that other stacks serve for a type. */
  readonly webhooksOf: (type: string) => Webhook['service'][];
  readonly kinds: StageKinds;
  readonly retries: number;
  readonly settings: HookSettings;
}

/** All tries together leave an operator this long to be installed. One try is short, since it blocks newer commits. */
const TOTAL_SECONDS = 600;

/**
 * The one hook by which a stack waits until the API server accepts other stacks' kinds, with its rights. It holds only
 * names, so it does not change when those stacks do.
 */
export function crdWait({ stack, objects, webhooksOf, kinds, retries, settings }: CrdWaitOptions): Manifest[] {
  const account = { name: fitName(`${stack.name}-wait-crds`), namespace: stack.namespace };
  const sorted = (words: Iterable<string>): string[] => [...new Set(words)].sort(compareText);
  const webhooks = new Map<string, Set<string>>();
  const readable = new Map<string | undefined, Map<string, Set<string>>>();
  for (const object of objects) {
    const [type, { namespace, name }] = [typeOf(object), object.metadata];
    for (const service of name ? webhooksOf(type) : []) {
      const address = `${service.name}.${service.namespace}.svc:${service.port ?? 443}`;
      addToSet(
        webhooks,
        address,
        `${pluralOf(type, kinds)}.${groupOfType(type)}/${namespace ?? stack.namespace}/${name}`,
      );
      addToSet(
        cached(readable, namespace, () => new Map()),
        type,
        name,
      );
    }
  }

  const client = clientOn(settings);
  const job = hookJob({
    ...account,
    part: 'crd-wait',
    annotations: { [AWAITED_KINDS]: sorted(objects.map(typeOf)).join(',') },
    script: 'wait-crds',
    image: client,
    env: {
      CLIENT: client,
      NAMESPACE: stack.namespace,
      KINDS: sorted(objects.map((object) => `${object.apiVersion}/${pluralOf(typeOf(object), kinds)}`)).join(' '),
      ...(webhooks.size > 0 && {
        WEBHOOKS: sorted([...webhooks].map(([address, names]) => [address, ...sorted(names)].join(','))).join(' '),
      }),
    },
    timeoutSeconds: Math.max(150, Math.ceil(TOTAL_SECONDS / (Math.max(retries, 0) + 1))),
    settings,
  });
  const rights = [...readable].flatMap(([namespace, byType]) => {
    const name = namespace === stack.namespace ? account.name : fitName(`${stack.namespace}-${account.name}`);
    const rules = sorted(byType.keys()).map((type) =>
      rule(['get'], groupOfType(type), pluralOf(type, kinds), ...sorted(byType.get(type)!)),
    );
    return grant(account, { name, namespace }, rules);
  });
  return [hookAccount(account), ...rights, job];
}
