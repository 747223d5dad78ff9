import type { BuildStrategy, BuildVolume, EnvVar, JenkinsPipelineBuildStrategy } from '../../../k8s/types';
import {
  absolutePath,
  atMostBytes,
  dnsLabel,
  dnsSubdomain,
  notEmpty,
  oneOf,
  plainVariableName,
  tooLong,
} from '../walk/formats';
import { type RuleContext, type Rules, exactlyOne, on, show } from '../walk/rule';
import { fileInSource } from './paths';

const oneStrategy = exactlyOne('sourceStrategy', 'dockerStrategy', 'customStrategy', 'jenkinsPipelineStrategy');
const oneVolumeSource = exactlyOne('secret', 'configMap', 'csi');

/** A strategy as the server reads it: the type Docker alone is enough for a Docker build. */
export function strategyOf(strategy: BuildStrategy): BuildStrategy {
  return strategy.type === 'Docker' ? { ...strategy, dockerStrategy: strategy.dockerStrategy ?? {} } : strategy;
}

function variables(env: EnvVar[], at: RuleContext): void {
  env.forEach(({ name, valueFrom }, index) => {
    at.report(plainVariableName(name, 'in a build'), index, 'name');
    at.report(
      valueFrom?.resourceFieldRef && 'is not for a build; write a value',
      index,
      'valueFrom',
      'resourceFieldRef',
    );
  });
}

function volumeSource(source: BuildVolume['source'], at: RuleContext): void {
  const { type, secret, configMap, csi } = source;
  const problem = oneVolumeSource(source);
  if (problem) return at.report(problem);
  at.report(oneOf(secret ? 'Secret' : configMap ? 'ConfigMap' : 'CSI')(type), 'type');
  if (secret) at.report(dnsSubdomain(secret.secretName), 'secret', 'secretName');
  if (configMap) at.report(dnsSubdomain(configMap.name), 'configMap', 'name');
  if (csi) at.report(tooLong(csi.driver, 63) || dnsSubdomain(csi.driver.toLowerCase()), 'csi', 'driver');
}

/** How a build runs. */
export const STRATEGY_RULES: Rules = {
  BuildStrategy: (strategy: BuildStrategy, at) => {
    const problem = oneStrategy(strategyOf(strategy));
    if (!problem || strategy.type !== 'Docker' || strategy.dockerStrategy) return problem;
    return at.report('is "Docker", which is not the strategy beside it; remove it', 'type');
  },
  ...on(['SourceBuildStrategy.env', 'DockerBuildStrategy.env', 'CustomBuildStrategy.env'], variables),
  'JenkinsPipelineBuildStrategy.env': variables,
  ...on(['DockerBuildStrategy.dockerfilePath', 'JenkinsPipelineBuildStrategy.jenkinsfilePath'], fileInSource),
  // On the struct, since here the server refuses an empty string too.
  DockerBuildStrategy: ({ imageOptimizationPolicy: policy }: { imageOptimizationPolicy?: string }, at) =>
    at.report(policy != null && oneOf('None', 'SkipLayers', 'SkipLayersAndWarn')(policy), 'imageOptimizationPolicy'),
  'JenkinsPipelineBuildStrategy.jenkinsfile': atMostBytes(100_000),
  JenkinsPipelineBuildStrategy: ({ jenkinsfile, jenkinsfilePath }: JenkinsPipelineBuildStrategy) =>
    Boolean(jenkinsfile && jenkinsfilePath) && 'has jenkinsfile and jenkinsfilePath; keep one',
  'BuildVolume.name': dnsLabel,
  'BuildVolume.source': volumeSource,
  'BuildVolume.mounts': notEmpty('add a mount'),
  'BuildVolumeMount.destinationPath': (path: string) =>
    absolutePath(path) || (path.includes(':') && `${show(path)} has a ":"; remove it`),
};
