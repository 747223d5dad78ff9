// What an Application needs from its AppProject, and how Argo CD reads a project's rules.
import type { StageAssembly, StageEntry } from '../assembly/assembly';
import { canonicalJson, mapsIn } from '../base/data';
import { matchesGlob } from '../base/glob';
import { groupOf, nameOf, titleOf, typeOf } from '../k8s/manifest';
import type { ApplicationDestination, ApplicationSource, Manifest } from '../k8s/types';
import { applicationHasOption } from './applications';
import { IN_CLUSTER, clusterIdOf, sameCluster } from './cluster';
import { isSkipped } from './hooks';

export const isAppProject = (manifest: Manifest): boolean => typeOf(manifest) === 'AppProject.argoproj.io';

/** A project, and the stage that brings it to an Argo CD. */
export interface DefinedProject {
  readonly stage: StageEntry;
  readonly manifest: Manifest;
}

interface GroupKind {
  readonly group: string;
  readonly kind: string;
  readonly name?: string;
}

/** An entry that one of the project's lists must match. `object` is what needs it, unless the Application does. */
export type ProjectNeed = { readonly object?: Manifest } & (
  | { readonly list: 'sourceRepos' | 'sourceNamespaces'; readonly entry: string }
  | { readonly list: 'destinations'; readonly entry: ApplicationDestination }
  | { readonly list: 'clusterResourceWhitelist' | 'namespaceResourceWhitelist'; readonly entry: GroupKind }
);

/** Stages that run where Argo CD does have the same Argo CD only if they have the same cluster. */
export function mayShareArgoCd(a: StageEntry, b: StageEntry): boolean {
  return [a, b].some(({ cluster }) => clusterIdOf(cluster) !== '') || sameCluster(a, b) !== 'no';
}

/** The definitions that may be the project of a stage's Application, with the stage's own first. */
export function projectsOf<T extends DefinedProject>(
  application: Manifest,
  stage: StageEntry,
  defined: readonly T[],
): T[] {
  const named = defined
    .filter((other) => nameOf(other.manifest) === application.spec?.project && mayShareArgoCd(other.stage, stage))
    .sort((a, b) => Number(b.stage.name === stage.name) - Number(a.stage.name === stage.name));
  const beside = named.filter(({ manifest }) => manifest.metadata.namespace === application.metadata.namespace);
  return beside.length > 0 ? beside : named;
}

export function sourcesOf({ spec }: Manifest): ApplicationSource[] {
  return mapsIn(spec?.sources?.length ? spec.sources : [spec?.source]);
}

/** All that a project in `projectNamespace` must allow before an Application can sync these objects. */
export function projectNeedsOf(
  application: Manifest,
  manifests: readonly Manifest[],
  projectNamespace: string | undefined,
): ProjectNeed[] {
  const needs: ProjectNeed[] = sourcesOf(application).map(({ repoURL }) => ({ list: 'sourceRepos', entry: repoURL }));
  const { namespace } = application.metadata;
  if (namespace && namespace !== projectNamespace) needs.push({ list: 'sourceNamespaces', entry: namespace });
  needs.push({ list: 'destinations', entry: destinationIn(application, application.spec?.destination?.namespace) });
  for (const manifest of manifests) if (!isSkipped(manifest)) needs.push(...objectNeedsOf(manifest, application));
  if (applicationHasOption(application, 'CreateNamespace=true')) {
    needs.push({ list: 'clusterResourceWhitelist', entry: { group: '', kind: 'Namespace' } });
  }
  return needs;
}

/** What a project must allow before Argo CD applies an object, and also before it prunes or deletes it. */
export function objectNeedsOf(object: Manifest, application: Manifest): ProjectNeed[] {
  const entry = { group: groupOf(object.apiVersion), kind: object.kind };
  const { namespace } = object.metadata;
  if (!namespace) return [{ list: 'clusterResourceWhitelist', entry, object }];
  return [
    { list: 'namespaceResourceWhitelist', entry, object },
    { list: 'destinations', entry: destinationIn(application, namespace), object },
  ];
}

function destinationIn(application: Manifest, namespace: string | undefined): ApplicationDestination {
  const { name, server }: ApplicationDestination = application.spec?.destination ?? {};
  return { ...(name ? { name } : { server }), namespace };
}

/** The edit of a project that would meet a need, as words. None if the project meets it. */
export function projectFixFor(project: Manifest, need: ProjectNeed, application: Manifest): string | undefined {
  const verdict = verdictOf(project.spec ?? {}, need, application);
  if (verdict === 'allowed') return undefined;
  if (verdict === 'missing') return `add ${literalOf(need.entry)} to the ${need.list} of ${titleOf(project)}`;
  return `take what denies ${literalOf(need.entry)} out of the ${need.list.replace('White', 'Black')} of ${titleOf(project)}`;
}

type Verdict = 'allowed' | 'missing' | 'denied';

function verdictOf(spec: Manifest[string], need: ProjectNeed, application: Manifest): Verdict {
  const texts = [spec[need.list] ?? []].flat().map(String);
  switch (need.list) {
    case 'sourceNamespaces':
      // Slashes mark a regular expression of Go's, which is left to Argo CD.
      return texts.some((text) => /^\/.*\/$/.test(text) || matchesGlob(text, need.entry)) ? 'allowed' : 'missing';
    case 'sourceRepos': {
      const matching = texts.filter((text) => allows(text, need.entry, normalizeUrl));
      if (texts.some((text) => isDenial(text) && !matching.includes(text))) return 'denied';
      return matching.length > 0 ? 'allowed' : 'missing';
    }
    case 'destinations':
      return destinationVerdict(mapsIn(spec.destinations), need.entry);
    default: {
      const name = need.object ? nameOf(need.object) : application.spec?.destination?.namespace;
      const isIn = (list: readonly GroupKind[] | undefined): boolean =>
        mapsIn(list).some(
          (rule) =>
            matchesGlob(rule.group ?? '', need.entry.group) &&
            matchesGlob(rule.kind, need.entry.kind) &&
            (!rule.name || matchesGlob(rule.name, name)),
        );
      if (isIn(spec[need.list.replace('White', 'Black')])) return 'denied';
      const allowsAll = need.list === 'namespaceResourceWhitelist' && spec[need.list] == null;
      return allowsAll || isIn(spec[need.list]) ? 'allowed' : 'missing';
    }
  }
}

function destinationVerdict(rules: readonly ApplicationDestination[], wanted: ApplicationDestination): Verdict {
  const isLocal = wanted.name === 'in-cluster' || wanted.server === IN_CLUSTER;
  const cluster = isLocal ? { name: 'in-cluster', server: IN_CLUSTER } : wanted;
  let verdict: Verdict = 'missing';
  for (const { name = '', server = '', namespace = '' } of rules) {
    // Only Argo CD knows which name goes with which server, so the answer is undefined where that would decide.
    const fits = (rule: string, value: string | undefined): boolean | undefined =>
      rule === '*' || (rule !== '' && (value === undefined ? undefined : allows(rule, value)));
    const [byName, byServer] = [fits(name, cluster.name), fits(server, cluster.server)];
    const byNamespace = allows(namespace, wanted.namespace ?? '');
    if ((byName !== false || byServer !== false) && byNamespace) verdict = 'allowed';
    else if (
      (byName === false && isDenial(name)) ||
      (byServer === false && isDenial(server) && byNamespace) ||
      (!byNamespace && isDenial(namespace) && byServer)
    ) {
      return 'denied';
    }
  }
  return verdict;
}

const isDenial = (rule: string): boolean => String(rule).startsWith('!');

/** A rule that starts with `!` allows all that the rest of it does not match. `normalize` is for repositories. */
function allows(rule: string, value: string, normalize?: (url: string) => string): boolean {
  const glob = String(rule).replace(/^!/, '');
  const matches = normalize ? matchesGlob(normalize(glob), normalize(value), 'path') : matchesGlob(glob, value);
  return rule === '*' || matches !== isDenial(rule);
}

function normalizeUrl(url: string): string {
  const plain = String(url).trim().toLowerCase();
  return plain
    .replace(/^([^/@]+@[^/:]+):/, '$1/')
    .replace(/^ssh:\/\//, '')
    .replace(/\.git$/, '');
}

/** An entry as TypeScript writes it. */
export function literalOf(entry: string | object): string {
  if (typeof entry === 'string') return `'${entry}'`;
  const fields = Object.entries(entry).flatMap(([key, value]) => (value === undefined ? [] : `${key}: '${value}'`));
  return `{ ${fields.join(', ')} }`;
}

/** Equal for needs that one entry meets. */
export const keyOfNeed = ({ list, entry }: ProjectNeed): string => `${list} ${canonicalJson(entry)}`;

/** The projects that these stages' apps of apps sync. */
export function derivedProjectsOf(stages: readonly StageAssembly[]): DefinedProject[] {
  return stages.flatMap((stage) => (stage.projects ?? []).map((manifest) => ({ stage, manifest })));
}
