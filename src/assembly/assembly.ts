import { compareText } from '../base/data';
import { UserError, messageOf } from '../base/errors';
import { nearest } from '../base/text';
import type { CrdEntry } from '../k8s/crd';
import type { Manifest } from '../k8s/types';
import type { KindDefinition, RelatedObject } from '../kinds/kind';

/** What kind of cluster a stage runs on. */
export type Platform = 'kubernetes' | 'openshift';

/** Which cluster a stage runs on. */
export interface Cluster {
  /**
   * The API server's URL, as Argo CD knows it.
   * @default the cluster that Argo CD runs on
   */
  readonly server?: string;
  /**
   * The cluster's name in Argo CD, in place of `server`.
   * @default none
   */
  readonly name?: string;
  /**
   * The only kubeconfig context that `deploy` and `destroy` accept for the stage.
   * @default any context
   */
  readonly context?: string;
}

/** What `dependsOn` said, which the manifests alone do not: every `from` follows every `to`. Both hold `idOf` ids. */
export interface Dependency {
  readonly from: readonly string[];
  readonly to: readonly string[];
}

/** An entry of the App's `kinds`, with what its functions said of each object of the stage, by `idOf` id. */
export interface KindEntry extends Omit<KindDefinition, 'needs' | 'makes'> {
  /** Set where the pods of its `template` run to an end. */
  readonly makesJobs?: true;
  readonly objects: Readonly<Record<string, { needs?: readonly RelatedObject[]; makes?: readonly RelatedObject[] }>>;
}

/** A stage or a stack. */
export interface Named {
  /** Its id, by which commands and findings know it. */
  readonly name: string;
  /** Its first id, if it has been renamed. */
  readonly movedFrom?: string;
}

/** The id that its folders and its live objects are named after. */
export const firstIdOf = ({ name, movedFrom }: Named): string => movedFrom ?? name;

/** What dist/index.json says of a stack. */
export interface StackEntry extends Named {
  readonly namespace: string;
  /** The stacks of its stage that it waits for. */
  readonly dependsOn: readonly string[];
  /** The other stacks whose CRDs it uses. It waits for those CRDs, and not for the stacks. */
  readonly usesKindsOf?: readonly string[];
  /** The stacks that its stubs' objects have moved to. */
  readonly handsOverTo?: readonly string[];
  readonly dependencies: readonly Dependency[];
}

/** What dist/index.json says of a stage. */
export interface StageEntry extends Named {
  /** The `name` of its App, if that has one. */
  readonly appName?: string;
  readonly platform: Platform;
  readonly production: boolean;
  readonly kubernetesVersion?: string;
  readonly cluster: Cluster;
  readonly kinds?: readonly KindEntry[];
  /** Those of the App's `crds` that the stage has objects of. */
  readonly crds?: readonly CrdEntry[];
  readonly stacks: readonly StackEntry[];
}

export interface StackAssembly extends StackEntry {
  readonly manifests: readonly Manifest[];
  /** Copies of the objects that have moved to another stack. No sync applies them, and they keep it from pruning those. */
  readonly stubs?: readonly Manifest[];
  readonly application?: Manifest;
}

/** A rendered stage: all that dist/ holds of it. */
export interface StageAssembly extends StageEntry {
  readonly stacks: readonly StackAssembly[];
  /** The AppProjects that its app of apps syncs. */
  readonly projects?: readonly Manifest[];
  readonly bootstrap?: Manifest;
}

const FORMAT_VERSION = 1;
export const INDEX_FILE = 'index.json';
export const GENERATED_BY = 'cdk8s-stages';

// Paths within dist/, with forward slashes. Each takes `firstIdOf` ids.
export const manifestsPath = (stage: string, stack: string): string => `manifests/${stage}/${stack}`;
export const applicationsPath = (stage: string): string => `applications/${stage}`;
export const applicationFile = (stage: string, stack: string): string => `${applicationsPath(stage)}/${stack}.yaml`;
// No stack's name has a dot.
export const projectFile = (stage: string, project: string): string => applicationFile(stage, `appproject.${project}`);
export const isProjectFile = (file: string): boolean => /(?:^|\/)appproject\.[^/]+\.yaml$/.test(file);
export const bootstrapFile = (stage: string): string => `bootstrap/${stage}.yaml`;

/** The text of dist/index.json. It holds no hash of content, so that two branches seldom conflict in it. */
export function formatIndex(stages: readonly StageEntry[]): string {
  const byName = <T extends { name: string }>(list: readonly T[]): T[] =>
    [...list].sort((a, b) => compareText(a.name, b.name));
  const ifAny = <T>(list: readonly T[] | undefined): readonly T[] | undefined => (list?.length ? list : undefined);
  const index = {
    generatedBy: GENERATED_BY,
    formatVersion: FORMAT_VERSION,
    stages: byName(stages).map(
      ({ name, movedFrom, appName, platform, production, kubernetesVersion, cluster, kinds, crds, stacks }) => ({
        name,
        movedFrom,
        appName,
        platform,
        production,
        kubernetesVersion,
        cluster: { server: cluster.server, name: cluster.name, context: cluster.context },
        kinds: ifAny(kinds?.filter(({ objects }) => Object.keys(objects).length > 0)),
        crds: ifAny(crds?.map(({ type, scope, plural, transitions }) => ({ type, scope, plural, transitions }))),
        stacks: byName(stacks).map(
          ({ name, movedFrom, namespace, dependsOn, usesKindsOf, handsOverTo, dependencies }) => ({
            name,
            movedFrom,
            namespace,
            dependsOn: ifAny(dependsOn),
            usesKindsOf: ifAny(usesKindsOf),
            handsOverTo: ifAny(handsOverTo),
            dependencies: ifAny(dependencies),
          }),
        ),
      }),
    ),
  };
  // The name of an on-change Task's Job has a hash, and git merges no changes to neighbouring lines.
  return `${JSON.stringify(index, undefined, 2).replace(/"Job\b.*",\n(?= *"Job\b)/g, '$&\n')}\n`;
}

/** Reads the text of dist/index.json. `where` names it in errors. */
export function parseIndex(text: string, where: string): StageEntry[] {
  const unreadable = (cause: string): UserError =>
    new UserError(`${where} cannot be read (${cause}); run "cdk8s-stages synth" to write it again`);
  let index: { formatVersion?: unknown; stages?: StageEntry[] } | null;
  try {
    index = JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch (error) {
    throw unreadable(messageOf(error));
  }
  refuseNewerFormat(index?.formatVersion, where);
  const named = (list: unknown): boolean => Array.isArray(list) && list.every((item) => typeof item?.name === 'string');
  if (!index?.stages || !named(index.stages) || !index.stages.every((stage) => named(stage.stacks))) {
    throw unreadable('it lists no stages and stacks');
  }
  return index.stages.map((stage) => ({
    ...stage,
    cluster: stage.cluster ?? {},
    stacks: stage.stacks.map((stack) => ({
      ...stack,
      dependsOn: stack.dependsOn ?? [],
      dependencies: stack.dependencies ?? [],
    })),
  }));
}

export function refuseNewerFormat(version: unknown, where: string): void {
  if (typeof version === 'number' && version > FORMAT_VERSION) {
    throw new UserError(
      `${where} has format ${version}, and this release knows ${FORMAT_VERSION}; upgrade cdk8s-stages`,
    );
  }
}

/** The stage or stack of this name, or an error that gives the names that `owner` has. */
export function findNamed<T extends Named>(
  list: readonly T[],
  name: string,
  what: 'stage' | 'stack',
  owner: string,
): T {
  const found = list.find((item) => item.name === name);
  if (found) return found;
  const renamed = list.find(({ movedFrom }) => movedFrom === name);
  if (renamed) throw new UserError(`the ${what} "${name}" has been renamed; write "${renamed.name}"`);
  const names = list.map((item) => item.name);
  const [first = '', second] = name.split('/');
  const near = what === 'stage' && second && names.includes(first) ? `${first} ${second}` : nearest(name, names);
  const known = `it has ${names.slice(0, 20).join(', ') || 'none'}${names.length > 20 ? ' and more' : ''}`;
  throw new UserError(`${owner} has no ${what} "${name}"; ${near ? `did you mean "${near}"?` : known}`);
}
