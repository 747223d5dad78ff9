import type { Env } from '../core/container-props';
import type { ObjectRef } from '../core/existing';
import type { ComponentProps } from '../core/workload-props';
import type * as k8s from '../k8s/types';

/** The git repository that a build clones. */
export interface GitSource {
  /** The repository, with no user or password in it. */
  readonly url: string;
  /**
   * A branch, a tag, or a commit's full hash. `cdk8s-stages pin` resolves the first two to a commit.
   * @default the repository's default branch
   */
  readonly ref?: string | null;
  /**
   * The folder to build.
   * @default the repository's root
   */
  readonly contextDir?: string | null;
  /**
   * The Secret with which to clone a private repository.
   * @default none
   */
  readonly secret?: string | ObjectRef | null;
}

/** A builder that is in an ImageStream already. */
export interface BuilderStreamTag {
  /** As `name:tag`. */
  readonly imageStreamTag: string;
  /**
   * The stream's namespace.
   * @default the stack's
   */
  readonly namespace?: string;
  /**
   * Puts the rights to read and pull the builder into its namespace, if that is neither the stack's nor `openshift`.
   * @default true
   */
  readonly grantAccess?: boolean;
}

/** A URL on the cluster that the git host calls on each push. */
export interface BuildWebhook {
  /** Whose events it reads. */
  readonly type: 'github' | 'gitlab' | 'bitbucket' | 'generic';
  /** The Secret whose key `WebHookSecretKey` is part of the webhook's URL. */
  readonly secret: string | ObjectRef;
}

/** A repository outside the cluster that a build pushes to. */
export interface BuildRegistry {
  /** Such as `'quay.io/team/site'`, with no tag. */
  readonly repository: string;
  /**
   * The Secret with which the build pushes, and with which its hook asks whether the tag exists.
   * @default the build pushes with a Secret of its account, and the hook asks without logging in
   */
  readonly pushSecret?: string | ObjectRef | null;
  /**
   * The Secret with which a stage that has `buildsFrom` asks whether the tag exists. It does not reach the workloads.
   * @default the `imagePullSecrets` of the stage's `workloadDefaults`, and `pushSecret` if the namespace has it
   */
  readonly pullSecret?: string | ObjectRef | null;
  /**
   * Lets the hook log in although it cannot verify the registry's certificate.
   * @default false
   */
  readonly insecure?: boolean | null;
}

/** An image that a build copies files from. */
export interface BuildInput {
  /** Any image, such as another build's `image`. */
  readonly image: string;
  /**
   * For each absolute path in the image, the folder that it is copied into. `/dist/.` copies the contents.
   * The folder starts at the repository's root, so with `source.contextDir: 'app'` write `'app/static'`.
   * @default nothing is copied
   */
  readonly paths?: Readonly<Record<string, string>>;
  /**
   * The name in a Dockerfile's `FROM` or `COPY --from` that the image stands in for.
   * @default none
   */
  readonly as?: string;
  /**
   * The Secret with which to pull a private image. With `as`, it must be the build's `pullSecret` if that has one.
   * @default the `pushSecret` of the build that makes it, or else a pull Secret of the build's account
   */
  readonly pullSecret?: string | ObjectRef | null;
}

/** A BuildConfig's spec, without the fields that an S2IBuild must decide itself. */
export interface BuildSpec extends Omit<k8s.BuildConfigSpec, 'source' | 'strategy' | 'output' | 'triggers'> {
  /**
   * Further inputs, such as `secrets` and `configMaps`, and git's proxies.
   * @default only the repository
   */
  source?: Omit<k8s.BuildSource, 'git'> & { git?: Omit<k8s.GitBuildSource, 'uri' | 'ref'> };
  /**
   * Such as `incremental`, `scripts`, `pullSecret` and `volumes`. An `env` here replaces the prop's.
   * @default only the builder and `env`
   */
  strategy?: { sourceStrategy?: Omit<k8s.SourceBuildStrategy, 'from'> };
  /**
   * `imageLabels` and `pushSecret`.
   * @default only the output tag
   */
  output?: Omit<k8s.BuildOutput, 'to'>;
}

/** What is built, with what, and what starts a build. */
export interface S2IBuildProps extends ComponentProps {
  /** The image that builds the source, such as another build's `image`. One given by name is imported once. */
  readonly builder: string | BuilderStreamTag;
  /** What is built. */
  readonly source: GitSource;
  /**
   * The Secret with which to pull a private builder, or the images in a Dockerfile's `FROM`.
   * @default the `pushSecret` of the build that makes the builder, or else a pull Secret of the build's account
   */
  readonly pullSecret?: string | ObjectRef | null;
  /**
   * Images that files are copied from.
   * @default none
   */
  readonly inputs?: readonly BuildInput[] | null;
  /**
   * Where the image goes, so that other clusters can run it.
   * @default an ImageStream of the build's name
   */
  readonly output?: BuildRegistry | null;
  /**
   * Variables of the build. They stay in the image.
   * @default none
   */
  readonly env?: Env | null;
  /**
   * Requests and limits of the build's pod.
   * @default the namespace's defaults
   */
  readonly resources?: k8s.ResourceRequirements | null;
  /**
   * `hook` builds a pinned commit into a tag that is a hash of the inputs, and Argo CD rolls that out.
   * `triggers` has OpenShift build a branch into `latest` and roll it out, which suits a development stage.
   * @default 'hook'
   */
  readonly start?: 'hook' | 'triggers' | null;
  /**
   * Lets the git host start a build on each push. It needs `start: 'triggers'`.
   * @default none
   */
  readonly webhook?: BuildWebhook | null;
  /**
   * Whether builds may overlap. Each has its own tag, and a stuck build must not block the commit that fixes it.
   * @default 'Parallel'; with triggers, 'Serial'
   */
  readonly runPolicy?: k8s.BuildConfigSpec['runPolicy'] | null;
  /**
   * How many completed Builds OpenShift keeps. Their images stay either way. With triggers, at least 1 is kept.
   * @default 5
   */
  readonly successfulBuildsHistoryLimit?: number | null;
  /**
   * How many failed Builds OpenShift keeps.
   * @default 5
   */
  readonly failedBuildsHistoryLimit?: number | null;
  /**
   * Seconds that the import and the build may take together.
   * @default 1800
   */
  readonly timeoutSeconds?: number | null;
  /**
   * Any other field of the BuildConfig's spec. Unlike a patch, it starts a build if it changes what is built.
   * @default none
   */
  readonly spec?: BuildSpec | null;
}
