import type { BuildConfigSpec, BuildTriggerPolicy, ObjectReference, WebHookTrigger } from '../../../k8s/types';
import { REQUIRED, type RuleContext, type Rules, show } from '../walk/rule';
import { builderOf, imageReference } from './images';

const TYPES = ['Bitbucket', 'ConfigChange', 'Generic', 'GitHub', 'GitLab', 'ImageChange'];
const OLD_TYPES = ['generic', 'github', 'imageChange'];
const WEBHOOKS = ['bitbucket', 'generic', 'github', 'gitlab'] as const;

function webhook(hook: WebHookTrigger | undefined, field: string, at: RuleContext): void {
  if (!hook) return at.report(REQUIRED, field);
  at.report(!hook.secret && !hook.secretReference && 'needs a secretReference or a secret; add one', field);
  at.report(hook.allowEnv && field !== 'generic' && 'is only for a Generic trigger; remove it', field, 'allowEnv');
}

/** The server looks only at the field that the type names. */
function trigger(policy: BuildTriggerPolicy, at: RuleContext): void {
  const { type } = policy;
  if (!TYPES.includes(type) && !OLD_TYPES.includes(type)) {
    return at.report(`is ${show(type)}, which OpenShift would drop; write one of ${TYPES.join(', ')}`, 'type');
  }
  const field = WEBHOOKS.find((name) => name === type.toLowerCase());
  if (field) webhook(policy[field], field, at);
}

const isImageChange = (type: string): boolean => type === 'ImageChange' || type === 'imageChange';

/** An ImageChange trigger without `from` follows the strategy's image. The server drops it if that is no stream's tag. */
export function imageTriggersDiffer({ strategy, triggers }: BuildConfigSpec, at: RuleContext): void {
  const base = (strategy.sourceStrategy ?? strategy.dockerStrategy ?? strategy.customStrategy)?.from;
  const seen = new Set<string>();
  triggers?.forEach(({ type, imageChange }, index) => {
    const from = imageChange?.from ?? (base && builderOf(base));
    if (!isImageChange(type) || from?.kind !== 'ImageStreamTag') return;
    // Only the usual spelling of the type gets a default.
    if (!imageChange && type !== 'ImageChange') at.report(REQUIRED, 'triggers', index, 'imageChange');
    const key = `${from.namespace || at.manifest.metadata.namespace}/${from.name}`;
    if (seen.has(key))
      at.report(`follows ${show(from.name)}, as an earlier trigger does; remove one`, 'triggers', index);
    seen.add(key);
  });
}

/** What starts a build. */
export const TRIGGER_RULES: Rules = {
  BuildTriggerPolicy: trigger,
  'ImageChangeTrigger.from': (from: ObjectReference, at) =>
    isImageChange(at.manifest.spec.triggers[at.path[2]!].type) && imageReference(from, ['ImageStreamTag'], at),
};
