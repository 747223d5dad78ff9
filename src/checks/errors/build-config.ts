import type { ObjectReference } from '../../k8s/types';
import { imageProblem } from './image';
import { atLeast, oneOf } from './walk/formats';
import { type Rule, type RuleCheck, exactlyOne, on, show } from './walk/rule';

const TRIGGERS = ['Bitbucket', 'ConfigChange', 'Generic', 'GitHub', 'GitLab', 'ImageChange'];
const OLD_TRIGGERS = ['generic', 'github', 'imageChange'];

function imageOfKind(...kinds: string[]): Rule<ObjectReference> {
  return ({ kind, name }, at) => {
    // The server reads no kind, and ImageStream, as the stream's tag `latest`.
    if (kind && kind !== 'ImageStream') at.report(oneOf(...kinds)(kind), 'kind');
    if (!name) at.report('is required; add it', 'name');
    else if (kind === 'DockerImage') at.report(imageProblem(name), 'name');
    else if (kind === 'ImageStreamTag' && !/^[^:@/]+:[^:@]+$/.test(name)) {
      at.report(`${show(name)} is no tag of a stream; write <stream>:<tag>, such as "app:latest"`, 'name');
    }
  };
}

/** A BuildConfig that OpenShift would refuse. */
export const buildConfig: RuleCheck = {
  id: 'build-config',
  rules: {
    BuildStrategy: exactlyOne('sourceStrategy', 'dockerStrategy', 'customStrategy', 'jenkinsPipelineStrategy'),
    ...on(
      ['SourceBuildStrategy.from', 'DockerBuildStrategy.from', 'CustomBuildStrategy.from', 'ImageSource.from'],
      imageOfKind('ImageStreamTag', 'ImageStreamImage', 'DockerImage'),
    ),
    'BuildTriggerPolicy.type': (type: string) =>
      !TRIGGERS.includes(type) &&
      !OLD_TRIGGERS.includes(type) &&
      `is ${show(type)}, which OpenShift would drop; write one of ${TRIGGERS.join(', ')}`,
    'BuildOutput.to': imageOfKind('ImageStreamTag', 'DockerImage'),
    ...on(['BuildConfigSpec.successfulBuildsHistoryLimit', 'BuildConfigSpec.failedBuildsHistoryLimit'], atLeast(0)),
    'BuildConfigSpec.completionDeadlineSeconds': atLeast(1),
    'BuildSource.contextDir': (folder: string) =>
      /^\.\.(?:\/|$)/.test(folder) && `${show(folder)} leads out of the repository; write a folder within it`,
  },
};
