// How a stack keeps all that its Application says beside its source.
import type { Cluster, Platform } from '../../assembly/assembly';
import { copy } from '../../core/values';
import type { StackArgoCdOptions } from '../../core/stack';
import type { Application, ApplicationDestination, Manifest, RetryStrategy } from '../../k8s/types';
import { CASCADE_FINALIZER, TRACKING_ID, applicationHasOption, cascades } from '../../model/applications';
import { IN_CLUSTER } from '../../model/cluster';
import { type Difference, compareStage } from '../compare';
import type { Patch, Path } from '../construct-spec';
import { compact, isSame } from '../pod-props';

const CREATE_NAMESPACE = 'CreateNamespace=true';
export const RESPECT_RULES = 'RespectIgnoreDifferences=true';
/** It names the old source's folders, and would have Argo CD pass over commits to dist/. */
const GENERATE_PATHS = 'argocd.argoproj.io/manifest-generate-paths';
/** How often Argo CD retries an automatic sync that names no policy. */
const AUTOMATIC_RETRIES = 5;

export interface Settings {
  /** Each option is written out, so that no stage's default can change it. */
  readonly argoCd: StackArgoCdOptions;
  readonly patches: readonly Patch[];
}

/** The Application with no source, and with one spelling for each setting. */
export function essenceOf({ apiVersion, kind, metadata, spec }: Application): Application {
  const { source, sources, destination, syncPolicy = {}, ...others } = spec;
  const { automated: given, syncOptions, retry, managedNamespaceMetadata } = syncPolicy;
  const automated =
    given && given.enabled !== false
      ? { prune: given.prune ?? false, selfHeal: given.selfHeal ?? false, allowEmpty: given.allowEmpty || undefined }
      : undefined;
  const filled = <T>(list: T[] | undefined): T[] | undefined => (list?.length ? list : undefined);
  const annotations = compact({ ...metadata.annotations, [GENERATE_PATHS]: undefined, [TRACKING_ID]: undefined });
  const { name, namespace, labels, finalizers } = metadata;
  return copy({
    apiVersion,
    kind,
    metadata: { name, namespace, labels: compact(labels), annotations, finalizers: filled(finalizers) },
    spec: {
      ...others,
      ignoreDifferences: filled(others.ignoreDifferences),
      destination: { ...clusterOf(destination), namespace: destination.namespace || undefined },
      syncPolicy: {
        automated,
        syncOptions: filled([...new Set(syncOptions)].sort()),
        retry: { limit: retry || !automated ? 0 : AUTOMATIC_RETRIES, ...retry } satisfies RetryStrategy,
        managedNamespaceMetadata,
      },
    },
  }) as Application;
}

export function clusterOf({ name, server }: ApplicationDestination): Cluster {
  return name ? { name } : { server };
}

/** For the essence of an Application, whose stack has this namespace and whose stage has this cluster. */
export function settingsOf(
  application: Application,
  namespace: string,
  cluster: Cluster,
  platform: Platform,
): Settings {
  const { metadata, spec } = application;
  const { automated, syncOptions = [], retry, managedNamespaceMetadata } = spec.syncPolicy!;
  const createNamespace = syncOptions.includes(CREATE_NAMESPACE);
  const isPlainRetry = Object.keys(retry!).length === 1 && retry!.limit! >= 0;
  const patches: Patch[] = [];
  const patch = (path: Path, value: unknown, isNeeded = value !== undefined, appends = false): void => {
    if (isNeeded) patches.push({ target: 'application', object: application, path, value, appends });
  };
  for (const field of ['labels', 'annotations'] as const) patch(['metadata', field], metadata[field]);
  if (!isSame(metadata.finalizers, [CASCADE_FINALIZER])) patch(['metadata', 'finalizers'], metadata.finalizers);
  const destination = { ...clusterOf({ server: IN_CLUSTER, ...cluster }), namespace };
  patch(['spec', 'destination'], spec.destination, !isSame(spec.destination, destination));
  for (const field of ['info', 'revisionHistoryLimit'] as const) patch(['spec', field], spec[field]);
  patch(['spec', 'ignoreDifferences'], spec.ignoreDifferences, undefined, true);
  const inPolicy = (...path: string[]): Path => ['spec', 'syncPolicy', ...path];
  patch(inPolicy('automated', 'allowEmpty'), automated?.allowEmpty);
  patch(inPolicy('retry'), retry, !isPlainRetry);
  // The stack may write this option too, and Argo CD should get it once.
  const more = syncOptions.filter((option) => option !== CREATE_NAMESPACE);
  if (more.includes(RESPECT_RULES)) patch(inPolicy('syncOptions'), syncOptions);
  else patch(inPolicy('syncOptions'), more, more.length > 0, true);
  const isLabelled = platform === 'openshift' && createNamespace;
  patch(inPolicy('managedNamespaceMetadata'), managedNamespaceMetadata, isLabelled || undefined);

  const argoCd = {
    name: metadata.name,
    namespace: metadata.namespace,
    project: spec.project,
    autoSync: automated !== undefined,
    prune: automated?.prune ?? false,
    selfHeal: automated?.selfHeal ?? false,
    cascadeDelete: cascades(application),
    createNamespace,
    retries: isPlainRetry ? retry!.limit : undefined,
  };
  return { argoCd, patches };
}

/** How a stack's Application differs from the old one's essence, apart from its rules for fields that others fill in. */
export function compareApplication(wanted: Application, made: Manifest | undefined): Difference[] {
  if (!made) return compareStage([wanted], []);
  const { spec } = made as Application;
  const ignoreDifferences = wanted.spec.ignoreDifferences?.filter((rule) =>
    spec.ignoreDifferences?.some((other) => isSame(other, rule)),
  );
  const syncOptions = spec.syncPolicy?.syncOptions?.filter(
    (option) => option !== RESPECT_RULES || applicationHasOption(wanted, option),
  );
  const own = { ...made, spec: { ...spec, ignoreDifferences, syncPolicy: { ...spec.syncPolicy, syncOptions } } };
  return compareStage([wanted], [essenceOf(own as Application)]);
}
