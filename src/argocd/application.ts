import type { Cluster, Platform } from '../assembly/assembly';
import { fitName } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { CASCADE_FINALIZER, MANAGED_BY_LABEL } from '../model/applications';
import { IN_CLUSTER } from '../model/cluster';
import { ObjectIndex } from '../model/object-index';
import { startsWithHook } from '../model/steps';
import { ignoredDifferences } from './ignored-differences';
import { repositoryName } from './repository-name';

/** Where Argo CD finds dist/. */
export interface ArgoCdRepository {
  /** The git URL of this repository, as Argo CD knows it. */
  readonly repoUrl: string;
  /**
   * The branch, tag or commit that Argo CD follows.
   * @default 'main'
   */
  readonly revision?: string;
  /**
   * Where dist/ is, from the root of the git repository.
   * @default 'dist'
   */
  readonly path?: string;
  /**
   * The namespace that holds the Applications.
   * @default 'argocd'; 'openshift-gitops' on OpenShift
   */
  readonly namespace?: string;
}

/** How Argo CD syncs a stage's stacks. */
export interface ArgoCdOptions {
  /**
   * The AppProject of the stacks' Applications.
   * @default 'default'
   */
  readonly project?: string;
  /**
   * On a stage: the AppProject of its app of apps, which must allow Applications in Argo CD's own namespace.
   * @default the stage's `project`; 'default' where that is an `AppProject` of this app
   */
  readonly appOfAppsProject?: string;
  /**
   * The namespace that holds the Application.
   * @default the App's
   */
  readonly namespace?: string;
  /**
   * The branch, tag or commit that Argo CD follows.
   * @default the App's
   */
  readonly revision?: string;
  /**
   * Syncs each new commit without being asked.
   * @default true
   */
  readonly autoSync?: boolean;
  /**
   * Lets an automatic sync delete what has left git.
   * @default true
   */
  readonly prune?: boolean;
  /**
   * Undoes changes made on the cluster.
   * @default true
   */
  readonly selfHeal?: boolean;
  /**
   * Deletes a stack's objects with its Application. Renaming the Application then deletes and recreates them.
   * @default false
   */
  readonly cascadeDelete?: boolean;
  /**
   * Keeps what leaves git until the rest of the stack is healthy, so that a renamed app serves until its successor
   * does. Such a sync also waits for Ingresses to have an address.
   * @default true, unless the stack has something that may never be healthy
   */
  readonly pruneLast?: boolean;
  /**
   * Has Argo CD create the stack's namespace, and on OpenShift label it for OpenShift GitOps. Turn it off for an
   * Argo CD that has rights only inside namespaces, which someone else must then create.
   * @default true
   */
  readonly createNamespace?: boolean;
  /**
   * How often a failed sync is tried again. Each try repeats the hooks.
   * @default 1; 2 if the first wave holds a hook; 4 on OpenShift, with `createNamespace`; 5 in another stage's
   * `AppProject`
   */
  readonly retries?: number;
}

export interface ApplicationSettings {
  readonly repository: ArgoCdRepository;
  readonly options: ArgoCdOptions;
  readonly platform: Platform;
  readonly labels: Readonly<Record<string, string>>;
  /** The folder to sync, within dist/. */
  readonly folder: string;
}

export function argoCdNamespace(
  repository: ArgoCdRepository | undefined,
  options: ArgoCdOptions,
  platform: Platform,
): string {
  return options.namespace ?? repository?.namespace ?? (platform === 'openshift' ? 'openshift-gitops' : 'argocd');
}

/** Where dist/ is in git, without the dots and slashes that Argo CD refuses. Empty for the root. */
export function pathInGit({ path = 'dist' }: ArgoCdRepository): string {
  return path
    .split(/[\\/]/)
    .filter((part) => part !== '' && part !== '.')
    .join('/');
}

export function stackApplication(
  name: string,
  settings: ApplicationSettings,
  stack: {
    readonly cluster: Cluster;
    readonly namespace: string;
    readonly manifests: readonly Manifest[];
    readonly stageIndex: ObjectIndex;
  },
): Manifest {
  const { cluster, namespace, manifests } = stack;
  const { options, platform } = settings;
  const destination =
    cluster.name === undefined
      ? { server: cluster.server ?? IN_CLUSTER, namespace }
      : { name: cluster.name, namespace };
  const application = applicationOf(name, settings, destination);
  const { metadata, spec } = application;
  if (options.cascadeDelete) metadata.finalizers = [CASCADE_FINALIZER];

  const { createNamespace = true } = options;
  const ignored = ignoredDifferences(manifests, stack.stageIndex, platform);
  const syncOptions = [
    ...(createNamespace ? ['CreateNamespace=true'] : []),
    ...(ignored.length > 0 ? ['RespectIgnoreDifferences=true'] : []),
  ];
  // Argo CD drops an empty list when it writes an Application, which would then differ from git.
  if (syncOptions.length > 0) spec.syncPolicy.syncOptions = syncOptions;
  spec.syncPolicy.retry = retryPolicy(options, manifests, platform);
  // OpenShift GitOps has no rights in a namespace until it has this label.
  if (platform === 'openshift' && createNamespace) {
    spec.syncPolicy.managedNamespaceMetadata = { labels: { [MANAGED_BY_LABEL]: metadata.namespace } };
  }
  if (ignored.length > 0) spec.ignoreDifferences = ignored;
  return application;
}

/** Argo CD doubles the duration before the first retry too, so the pauses are 10 s, and then 20 s each. */
const BACKOFF = { duration: '5s', factor: 2, maxDuration: '20s' };

/**
 * How often a stack's sync is tried again. OpenShift GitOps gets its rights in a new namespace some time after it has
 * created it: four pauses allow 70 s for that.
 */
export function retriesOf(options: ArgoCdOptions, platform: Platform): number {
  return options.retries ?? (platform === 'openshift' && options.createNamespace !== false ? 4 : 1);
}

/** It never has `refresh`, with which a retried self-heal would take a newer commit, and skip its hooks. */
export function retryPolicy(options: ArgoCdOptions, manifests: readonly Manifest[], platform: Platform): object {
  const limit = retriesOf(options, platform);
  // Argo CD drops a limit of 0 when it writes an Application, which would then differ from git.
  if (options.retries !== undefined) return limit === 0 ? {} : { limit };
  if (limit > 1) return { limit, backoff: { ...BACKOFF } };
  // A single retry would only delete the failed hook, with its log.
  return { limit: startsWithHook(manifests) ? 2 : limit };
}

/** The name of a stage's app of apps. An App with no name goes by the one that `init` would give it. */
export function appOfAppsName(appName: string | undefined, stage: string, repository: ArgoCdRepository): string {
  const folder = pathInGit(repository).replace(/(?:^|\/)dist$/, '');
  return fitName([appName ?? repositoryName(repository.repoUrl, folder), stage, 'apps'].filter(Boolean).join('-'));
}

/** The Application that syncs a stage's other Applications, where Argo CD itself runs. */
export function appOfApps(appName: string | undefined, stage: string, settings: ApplicationSettings): Manifest {
  const { repository, options, platform } = settings;
  const application = applicationOf(appOfAppsName(appName, stage, repository), settings, {
    server: IN_CLUSTER,
    namespace: argoCdNamespace(repository, options, platform),
  });
  // Another repository may have a stack of the same name. Taking its Application would prune its objects.
  application.spec.syncPolicy.syncOptions = ['FailOnSharedResource=true'];
  return application;
}

function applicationOf(name: string, settings: ApplicationSettings, destination: object): Manifest {
  const { repository, options, platform, labels, folder } = settings;
  const { project = 'default', autoSync = true, prune = true, selfHeal = true } = options;
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: {
      name,
      namespace: argoCdNamespace(repository, options, platform),
      ...(Object.keys(labels).length > 0 && { labels: { ...labels } }),
    },
    spec: {
      project,
      source: {
        repoURL: repository.repoUrl,
        targetRevision: options.revision ?? repository.revision ?? 'main',
        path: [pathInGit(repository), folder].filter(Boolean).join('/'),
      },
      destination,
      syncPolicy: autoSync ? { automated: { prune, selfHeal } } : {},
    },
  };
}
