// Nothing syncs a stage's app of apps, and Argo CD prunes nothing once a folder is gone. So a person must end the stage.
import { mapsIn } from '../base/data';
import { groupBy } from '../base/group-by';
import { idOf, nameOf, titleOf } from '../k8s/manifest';
import { shellWord } from '../k8s/read/parse';
import type { Manifest } from '../k8s/types';
import { isApplication } from '../kinds/argo';
import { isNamespace } from '../kinds/core';
import { holdsData } from '../kinds/kind';
import { CASCADE_FINALIZER } from '../model/applications';
import { fateOf } from '../model/fate';
import type { StackPlan } from './report';
import type { Pair, StackState, StageState } from './states';

/** How many objects a note names. */
const MOST_NAMED = 5;

/** Whether the stage is gone, and Argo CD is left with its app of apps and all of its Applications. */
export function isLeftToArgoCd({ before, after }: Pair<StageState>): boolean {
  return Boolean(before.entry && before.bootstrap && !after.entry && !after.bootstrap && !after.hasApplications);
}

/** The command that ends such a stage, and what it does to data. `stacks` and `plans` may be of any stage. */
export function endingNotes(
  stage: Pair<StageState>,
  stacks: readonly Pair<StackState>[],
  plans: readonly StackPlan[],
): string[] | undefined {
  if (!isLeftToArgoCd(stage)) return undefined;
  const { name, bootstrap, kinds } = stage.before;
  const moves = plans
    .flatMap((plan) => (plan.stage === name ? plan.objects : []))
    .filter(({ action }) => action === 'move');
  const moved = new Set(
    moves.map(({ apiVersion, kind, namespace, name }) => idOf({ apiVersion, kind, metadata: { namespace, name } })),
  );
  const isLeft = (manifest: Manifest): boolean => !moved.has(idOf(manifest));
  const own = stacks.flatMap(({ before }) => (before.stage === stage.before ? before : []));
  const declared = own.flatMap((stack) => stack.declared).filter(isLeft);
  const applications = declared.filter(isApplication);
  if (applications.length === 0) return undefined;
  const objects = own.flatMap(({ application, manifests }) =>
    application && isLeft(application) ? manifests.filter(isLeft) : [],
  );

  const isDeleted = (manifest: Manifest): boolean => fateOf(manifest, 'delete', 'argocd').action === 'delete';
  const doomed = new Set(objects.filter((manifest) => isNamespace(manifest) && isDeleted(manifest)).map(nameOf));
  const [lost, kept]: [string[], string[]] = [[], []];
  for (const manifest of objects) {
    const kind = kinds.kindOf(manifest);
    const hasClaims = mapsIn(manifest.spec?.volumeClaimTemplates).length > 0;
    if (!hasClaims && !holdsData(manifest, kind)) continue;
    const goes = isDeleted(manifest) && (!hasClaims || kind.deletedWith?.(manifest) !== undefined);
    const { namespace } = manifest.metadata;
    const title = `${hasClaims ? 'the claims of ' : ''}${titleOf(manifest)}${namespace ? ` in ${namespace}` : ''}`;
    (goes || doomed.has(namespace!) ? lost : kept).push(title);
  }
  kept.push(...declared.filter((manifest) => !isApplication(manifest)).map(titleOf));

  const staying = kept.length > 0 ? `; so these stay: ${listOf(kept)}` : '';
  const heirs = [...new Set(moves.map(({ to }) => to!.stage))];
  const when = heirs.length > 0 ? `once ${heirs.join(' and ')} has synced what moves there` : 'after the merge';
  return [
    `stage ${name} is gone, but its Applications and what they manage stay. To delete ` +
      `them, ${when}, run this on Argo CD's cluster: "${commandOf(bootstrap!, applications)}"`,
    ...(lost.length > 0 ? [`that command deletes, with their data: ${listOf(lost)}`] : []),
    `that command leaves CRDs, the namespaces that Argo CD created, and what has Delete=false${staying}`,
  ];
}

function listOf(titles: readonly string[]): string {
  const rest = titles.length - MOST_NAMED;
  return `${titles.slice(0, MOST_NAMED).join(', ')}${rest > 0 ? ` and ${rest} more` : ''}`;
}

/**
 * The app of apps goes first, so that it restores nothing, and alone, since another stage may use its project or have
 * taken over one of its Applications. The patch replaces the finalizers of delete hooks, whose folder is gone.
 */
function commandOf(appOfApps: Manifest, applications: readonly Manifest[]): string {
  const named = (list: readonly Manifest[]): string =>
    `applications.argoproj.io -n ${[list[0]!.metadata.namespace!, ...list.map(nameOf)].map(shellWord).join(' ')}`;
  const cascade = `--type merge -p 'metadata: {finalizers: [${CASCADE_FINALIZER}]}'`;
  return [
    `kubectl delete --ignore-not-found ${named([appOfApps])}`,
    ...[...groupBy(applications, ({ metadata }) => metadata.namespace).values()].map(
      (list) => `kubectl patch ${named(list)} ${cascade} -o json | kubectl delete -f -`,
    ),
  ].join(' && ');
}
