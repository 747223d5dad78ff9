import { ERROR_CHECKS } from '../../../src/checks/errors';
import { runChecks, sentenceOf } from '../../../src/checks/run';

export function stageOf(manifests, props = {}) {
  const stack = { name: 'shop', namespace: 'shop', dependsOn: [], dependencies: [], existing: new Set(), manifests };
  return { name: 'dev', platform: 'kubernetes', production: false, cluster: {}, stacks: [stack], ...props };
}

/** What the error checks say of these stages. Unlike a synth, it fails if any check throws. */
export function errorsInStages(stages): { id: string; message: string; manifest }[] {
  const placeOf = (manifest) => `${stages.find((stage) => stage.stacks[0].manifests.includes(manifest)).name}/shop`;
  const verdicts = runChecks(stages, placeOf);
  expect(verdicts.filter(({ problem }) => problem.startsWith('could not be checked'))).toEqual([]);
  return verdicts
    .filter(({ check }) => ERROR_CHECKS.includes(check))
    .map((result) => ({ id: result.check.id, message: sentenceOf(result), manifest: result.manifest }));
}

export const errorsIn = (manifests, props = {}) => errorsInStages([stageOf([manifests].flat(), props)]);
