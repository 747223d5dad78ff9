// Which stages and stacks a family of Applications becomes.
import { argoCdNamespace } from '../../argocd/application';
import { isDeviceName } from '../../assembly/files';
import { groupBy } from '../../base/group-by';
import type { EnvStageProps } from '../../core/env-stage';
import { nameOf } from '../../k8s/manifest';
import { fitName, slugOf } from '../../k8s/names';
import type { Reading } from '../../k8s/read/parse';
import type { Application, SyncPolicyAutomated } from '../../k8s/types';
import { IN_CLUSTER, clusterIdOf } from '../../model/cluster';
import type { ConstructSpec } from '../construct-spec';
import { Names } from '../identifiers';
import { type StageInput, sortOut } from '../input';
import { withoutWord } from '../match';
import { compact } from '../pod-props';
import type { Member } from './family';
import type { GivenStage } from './given';
import type { HelmRelease } from './helm-source';
import { clusterOf, essenceOf, settingsOf } from './settings';

export interface PlannedStack {
  readonly id: string;
  /** None for the stack of the objects that no Application syncs. */
  readonly member?: Member;
  readonly isParent: boolean;
  /** The essence of its Application. */
  readonly application: Application;
  readonly input: StageInput;
  readonly releases: readonly HelmRelease[];
}

export interface PlannedStage {
  readonly name: string;
  readonly props: EnvStageProps;
  readonly stacks: readonly PlannedStack[];
}

export interface LayoutOptions {
  /** The stem of the names that no Application gives. */
  readonly stem: string;
  /** The id of a stage's only stack. */
  readonly onlyId?: string;
  /** Whether ids leave the stage's name out, so that one class serves several stages. */
  readonly sharesStacks: boolean;
}

type Draft = Omit<PlannedStack, 'id'>;

/** A stage has one cluster, so the Applications of each further cluster get a stage of their own. */
export function stagesFor(given: GivenStage, { stem, onlyId, sharesStacks }: LayoutOptions): PlannedStage[] {
  const drafts = draftsOf(given, stem);
  const byCluster = groupBy(drafts, ({ application }) => clusterIdOf(application.spec.destination));
  return [...byCluster]
    .sort(([a, first], [b, second]) => weightOf(second) - weightOf(first) || a.length - b.length)
    .map(([id, own], at) => {
      const name =
        at === 0 ? given.name : fitName(`${given.name}-${slugOf(id.replace(/^\w+:\/\//, '')) || 'local'}`, 40);
      const props = stagePropsOf(given, own);
      const ids = new Names(['main', `${stem}-stacks`, ...Object.getOwnPropertyNames(Object.prototype)]);
      const stacks = own.map((draft): PlannedStack => {
        const { application, input, releases } = draft;
        const slug = fitName(slugOf(nameOf(application)), 50);
        const short = ((sharesStacks || !draft.member) && withoutWord(slug, given.name)) || slug;
        const wanted = drafts.length === 1 && onlyId ? onlyId : short;
        const id = ids.take(...[wanted, `${slug}-app`].filter((candidate) => !isDeviceName(candidate)));
        const { cluster = {}, platform = 'kubernetes' } = props;
        const settings = settingsOf(application, input.namespace, cluster, platform);
        const charts = releases.map((release) => chartSpec(release, input.namespace));
        return { ...draft, id, input: { ...input, name, openshift: platform === 'openshift', settings, charts } };
      });
      return { name, props, stacks };
    });
}

const weightOf = (drafts: readonly Draft[]): number =>
  drafts.filter(({ member, isParent }) => member && !isParent).length;

function draftsOf(given: GivenStage, stem: string): Draft[] {
  const { name, family } = given;
  const { parents } = family;
  const inputOf = ({ objects, warnings }: Reading, namespace: string | undefined): StageInput => {
    const own = objects.filter(({ manifest }) => !family.isConverted(manifest));
    return sortOut(name, stem, { objects: structuredClone(own), warnings }, namespace);
  };
  const drafts = family.members.flatMap((member): Draft[] => {
    if (!family.isConverted(member.manifest)) return [];
    const { releases, objects, warnings } = member.contents!;
    const application = essenceOf(member.contents!.application);
    const { namespace = releases[0]?.props.namespace } = application.spec.destination;
    const input = inputOf({ objects, warnings }, namespace);
    const isParent = parents.includes(member);
    if (isParent && input.manifests.length + releases.length === 0) return [];
    // Under its old name, the stack would prune what was left out.
    if (isParent && input.leftOut.length > 0) application.metadata.name += '-objects';
    return [{ member, isParent, application, input, releases }];
  });
  // Nothing says that these were synced, so they get no automatic sync.
  const application = essenceOf({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name: `${stem}-objects-${name}`, namespace: given.namespace },
    spec: { project: 'default', destination: { server: IN_CLUSTER, namespace: given.namespace } },
  });
  const input = inputOf({ objects: [...family.loose], warnings: [] }, given.namespace);
  const loose = input.manifests.length > 0 ? [{ isParent: false, application, input, releases: [] }] : [];
  return [...drafts, ...loose];
}

/** Its app of apps is no bolder than any that it replaces. */
function stagePropsOf({ family, namespace, facts }: GivenStage, drafts: readonly Draft[]): EnvStageProps {
  const platform = facts.platform ?? (drafts.some(({ input }) => input.openshift) ? 'openshift' : 'kubernetes');
  const { destination } = drafts[0]!.application.spec;
  const parents = family.parents.map(({ contents }) => essenceOf(contents!.application).spec);
  const unlessAll = (holds: (automated?: SyncPolicyAutomated) => unknown): false | undefined =>
    parents.every(({ syncPolicy }) => holds(syncPolicy!.automated)) ? undefined : false;
  const [project, ...others] = new Set(parents.map(({ project }) => project));
  const argoCd = compact({
    namespace: namespace === argoCdNamespace(undefined, {}, platform) ? undefined : namespace,
    appOfAppsProject: project === 'default' || others.length > 0 ? undefined : project,
    autoSync: unlessAll(Boolean),
    prune: unlessAll((automated) => automated?.prune),
    selfHeal: unlessAll((automated) => automated?.selfHeal),
  });
  return {
    platform: platform === 'openshift' ? platform : undefined,
    kubernetesVersion: facts.kubernetesVersion,
    cluster: clusterIdOf(destination) ? clusterOf(destination) : undefined,
    argoCd,
  };
}

function chartSpec({ props }: HelmRelease, namespace: string): ConstructSpec {
  return {
    construct: 'HelmChart',
    // It stands for the release, by whose name stages are matched.
    manifests: [{ apiVersion: 'helm.sh/v3', kind: 'Release', metadata: { name: props.releaseName, namespace } }],
    props: { ...props, namespace: props.namespace === namespace ? undefined : props.namespace },
    patches: [],
  };
}
