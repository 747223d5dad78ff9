import { MANAGED_BY_LABEL } from '../assembly/annotations';
import type { Cluster, Platform } from '../assembly/assembly';
import { compareText } from '../k8s/data';
import { fitName, slugOf } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { triggeredFields } from './image-triggers';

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
   * The AppProject.
   * @default 'default'
   */
  readonly project?: string;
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
   * How often a failed sync is tried again. Each try repeats the hooks, and blocks newer commits meanwhile.
   * @default 1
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

const IN_CLUSTER = 'https://kubernetes.default.svc';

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
  stack: { readonly cluster: Cluster; readonly namespace: string; readonly manifests: readonly Manifest[] },
): Manifest {
  const { cluster, namespace, manifests } = stack;
  const target = cluster.name === undefined ? { server: cluster.server ?? IN_CLUSTER } : { name: cluster.name };
  const application = applicationOf(name, settings, { ...target, namespace });
  const { metadata, spec } = application;
  if (settings.options.cascadeDelete) metadata.finalizers = ['resources-finalizer.argocd.argoproj.io'];

  spec.syncPolicy.syncOptions = ['CreateNamespace=true'];
  spec.syncPolicy.retry = { limit: settings.options.retries ?? 1 };
  // OpenShift GitOps has no rights in a namespace until it has this label.
  if (settings.platform === 'openshift') {
    spec.syncPolicy.managedNamespaceMetadata = { labels: { [MANAGED_BY_LABEL]: metadata.namespace } };
  }
  const ignored = triggeredFields(manifests);
  if (ignored.length > 0) {
    spec.ignoreDifferences = ignored.sort((a, b) => compareText(JSON.stringify(a), JSON.stringify(b)));
    spec.syncPolicy.syncOptions.push('RespectIgnoreDifferences=true');
  }
  return application;
}

/** The Application that syncs a stage's other Applications, where Argo CD itself runs. */
export function appOfApps(stage: string, settings: ApplicationSettings): Manifest {
  const { repository, options, platform } = settings;
  const lastPart = repository.repoUrl.replace(/(?:\.git)?\/*$/, '').replace(/^.*[/:]/, '');
  const name = fitName([slugOf(lastPart.toLowerCase()), stage, 'apps'].filter(Boolean).join('-'));
  return applicationOf(name, settings, {
    server: IN_CLUSTER,
    namespace: argoCdNamespace(repository, options, platform),
  });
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
