import type { BuildConfigSpec, BuildPostCommitSpec, LocalObjectReference } from '../../k8s/types';
import { IMAGE_RULES } from './build/images';
import { SOURCE_RULES, sourceFitsStrategy } from './build/source';
import { STRATEGY_RULES } from './build/strategy';
import { TRIGGER_RULES, imageTriggersDiffer } from './build/triggers';
import { atLeast } from './walk/formats';
import { REQUIRED, type Rule, errorCheck, on, onFields } from './walk/rule';

const named: Rule<LocalObjectReference> = ({ name }, at) => at.report(!name && REQUIRED, 'name');

/**
 * In a BuildConfig, refuses no strategy, or two; a bad git URL, path, image, variable, volume or trigger; git with
 * binary.
 */
export const buildConfig = errorCheck('build-config', {
  ...SOURCE_RULES,
  ...STRATEGY_RULES,
  ...IMAGE_RULES,
  ...TRIGGER_RULES,
  ...on(['BuildSource.sourceSecret', 'ImageSource.pullSecret', 'BuildOutput.pushSecret'], named),
  ...on(['SourceBuildStrategy.pullSecret', 'DockerBuildStrategy.pullSecret', 'CustomBuildStrategy.pullSecret'], named),
  ...onFields('BuildConfigSpec', ['successfulBuildsHistoryLimit', 'failedBuildsHistoryLimit'], atLeast(0)),
  'BuildConfigSpec.completionDeadlineSeconds': atLeast(1),
  BuildPostCommitSpec: ({ script, command }: BuildPostCommitSpec) =>
    Boolean(script && command?.length) && 'has script and command; keep one',
  BuildConfigSpec: (spec: BuildConfigSpec, at) => {
    sourceFitsStrategy(spec, at);
    imageTriggersDiffer(spec, at);
  },
});
