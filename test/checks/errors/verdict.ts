import { ERROR_CHECKS } from '../../../src/checks/errors';
import { typeOf } from '../../../src/k8s/manifest';

export function stageOf(manifests, props = {}) {
  const stack = { name: 'shop', namespace: 'shop', dependsOn: [], dependencies: [], existing: new Set(), manifests };
  return { name: 'dev', platform: 'kubernetes', production: false, cluster: {}, stacks: [stack], ...props };
}

/** What the error checks say of these stages. Unlike synth, it lets a check's exception through. */
export function errorsInStages(stages): { id: string; message: string; manifest }[] {
  const errors = [];
  const placeOf = (manifest) => `${stages.find((stage) => stage.stacks[0].manifests.includes(manifest)).name}/shop`;
  for (const check of ERROR_CHECKS) {
    const app = { stages, placeOf, report: (manifest, message) => errors.push({ id: check.id, message, manifest }) };
    for (const stage of stages) {
      for (const stack of stage.stacks) {
        for (const manifest of stack.manifests) {
          if (check.types?.includes(typeOf(manifest)) ?? true) check.object?.(manifest, { ...app, stage, stack });
        }
        check.stack?.({ ...app, stage, stack });
      }
    }
    check.app?.(app);
  }
  return errors;
}

export const errorsIn = (manifests, props = {}) => errorsInStages([stageOf([manifests].flat(), props)]);
