import type { BuildConfigSpec, ImageSource, LocalObjectReference } from '../../../k8s/types';
import { absolutePath, atMostBytes, dnsSubdomain } from '../walk/formats';
import { type Problem, REQUIRED, type RuleContext, type Rules, on, onFields, show } from '../walk/rule';
import { fileName, notAbsolute, staysInside } from './paths';
import { strategyOf } from './strategy';
import { gitUrl, proxyUrl } from './url';

export function sourceFitsStrategy({ source, strategy }: BuildConfigSpec, at: RuleContext): void {
  const { dockerStrategy, customStrategy, jenkinsPipelineStrategy: jenkins } = strategyOf(strategy);
  const { git, dockerfile, images } = source ?? {};
  // The type alone makes a source binary.
  const isBinary = Boolean(source?.binary) || source?.type === 'Binary';
  if (git && isBinary && !customStrategy) at.report('has git and binary; keep one', 'source');
  if (jenkins && !jenkins.jenkinsfile && !git) at.report('is required without a jenkinsfile; add one', 'source', 'git');
  if (!dockerStrategy) return;
  if (!git && !isBinary && dockerfile == null && !images) {
    at.report('needs git, binary, dockerfile or images for a Docker build; add one', 'source');
  }
  for (const list of ['secrets', 'configMaps'] as const) {
    source?.[list]?.forEach(({ destinationDir }, index) =>
      at.report(notAbsolute(destinationDir ?? ''), 'source', list, index, 'destinationDir'),
    );
  }
}

function aliasesDiffer(images: ImageSource[], at: RuleContext): void {
  const seen = new Set<string>();
  images.forEach((image, index) =>
    image.as?.forEach((name, alias) => {
      if (!name) at.report('is empty; remove it', index, 'as', alias);
      else if (seen.has(name)) at.report(`${show(name)} is there twice; change or remove one`, index, 'as', alias);
      seen.add(name);
    }),
  );
}

/** What goes into a build. */
export const SOURCE_RULES: Rules = {
  'BuildSource.contextDir': staysInside,
  'BuildSource.dockerfile': atMostBytes(60_000),
  'BinaryBuildSource.asFile': fileName,
  'GitBuildSource.uri': gitUrl,
  ...onFields('GitBuildSource', ['httpProxy', 'httpsProxy'], proxyUrl),
  ...on(['SecretBuildSource.secret', 'ConfigMapBuildSource.configMap'], ({ name }: LocalObjectReference, at) =>
    at.report(name ? dnsSubdomain(name) : REQUIRED, 'name'),
  ),
  ...on(['SecretBuildSource.destinationDir', 'ConfigMapBuildSource.destinationDir'], staysInside),
  'BuildSource.images': aliasesDiffer,
  ImageSource: ({ paths, as }: ImageSource) => !paths?.length && !as?.length && 'needs paths or as; add one',
  'ImageSourcePath.sourcePath': absolutePath,
  'ImageSourcePath.destinationDir': (folder: string): Problem => notAbsolute(folder) || staysInside(folder),
};
