import { survives } from '../../assembly/annotations';
import { idFor, nameOf, titleOf, typeOf } from '../../k8s/manifest';
import { podsOf } from '../../k8s/pods';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { RBAC, bindingsByAccount } from '../warnings/bindings';
import { secretsMadeBy } from '../../k8s/secret-makers';
import { requiredReferences } from '../warnings/stage-index';
import { SYNC_PHASES, Schedule, compareSteps, describeStep, timeOf, type Step } from './schedule';

/** A pod needs an object that Argo CD applies only once that pod has succeeded. */
export const neededEarlier: BuiltInCheck = {
  id: 'needed-earlier',
  severity: 'error',
  stack({ stack, report }) {
    const schedule = Schedule.of(stack);
    if (!schedule) return;
    let bindings: Map<string, Manifest[]> | undefined;
    let makers: Map<string, Manifest> | undefined;
    // What comes too late is reported for the first pod that needs it: moving it there mends the others.
    const reported = new Set<Manifest>();

    for (const step of schedule.steps) {
      const { manifest } = step;
      const pods = podsOf(manifest);
      if (!pods || manifest.kind === 'CronJob' || manifest.spec?.replicas === 0) continue;
      const { namespace } = manifest.metadata;
      const chains: string[] = [];
      const need = (via: string, type: string, where: string | undefined, name: string): void => {
        const turns = schedule.find(type, where, name);
        const first = turns[0];
        if (!first || reported.has(first.manifest) || turns.some((turn) => isThereFor(step, turn))) return;
        reported.add(first.manifest);
        chains.push(`${via}${describeStep(first)}`);
      };

      for (const { kind, name } of requiredReferences(manifest, pods)) {
        need('', kind, namespace, name);
        if (kind === 'Secret') {
          makers ??= makersBySecret(stack.manifests);
          const maker = makers.get(idFor(kind, namespace, name));
          if (maker) need(`Secret ${name} -> `, typeOf(maker), namespace, nameOf(maker));
        }
        // A server can start without its rights and get them later; a Job fails.
        if (kind !== 'ServiceAccount' || manifest.kind !== 'Job') continue;
        bindings ??= bindingsByAccount(stack.manifests);
        for (const binding of bindings.get(idFor(kind, namespace, name)) ?? []) {
          const { metadata, roleRef } = binding;
          need(`${kind} ${name} -> `, typeOf(binding), metadata.namespace, metadata.name ?? '');
          const home = roleRef?.kind === 'Role' ? metadata.namespace : undefined;
          need(`${kind} ${name} -> ${titleOf(binding)} -> `, `${roleRef?.kind}.${RBAC}`, home, roleRef?.name);
        }
      }
      if (chains.length > 0) report(manifest, messageFor(step, chains));
    }
  },
};

function isThereFor(user: Step, need: Step): boolean {
  if (user.phase === need.phase) return need.wave <= user.wave;
  if (user.phase === 'PostDelete') return need.hook || survives(need.manifest, 'Delete');
  return !SYNC_PHASES.includes(user.phase) || compareSteps(need, user) < 0;
}

function messageFor(step: Step, chains: readonly string[]): string {
  const these = chains.length > 1 ? 'them' : 'it';
  const needs = `runs ${step.hook ? 'as a' : 'in'} ${timeOf(step)} and needs ${chains.join(', ')}`;
  if (step.phase === 'PostDelete') return `${needs}, deleted by then; make ${these} PostDelete hooks too`;
  const fix =
    step.phase === 'PreSync'
      ? `use a Task, which runs in the Sync phase after what it needs, or give ${these} the same hook and wave`
      : `move ${these} to ${timeOf({ ...step, hook: step.phase !== 'Sync' })} or earlier, or write no waves`;
  return `${needs}, which the first sync applies only afterwards; ${fix}`;
}

function makersBySecret(manifests: readonly Manifest[]): Map<string, Manifest> {
  return new Map(
    manifests.flatMap((maker) =>
      secretsMadeBy(maker).map((name) => [idFor('Secret', maker.metadata.namespace, name), maker] as const),
    ),
  );
}
