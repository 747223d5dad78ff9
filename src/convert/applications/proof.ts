// Whether a stack makes what its Application syncs, and is synced as that was.
import { isSyncSupport, isWait } from '../../assembly/annotations';
import { groupBy } from '../../base/group-by';
import type { RenderedObject } from '../../core/app';
import { idOf, titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { applicationHasOption } from '../../model/applications';
import { namespacedTest } from '../../model/move';
import { type Difference, compareStage } from '../compare';
import { type Note, listTitles } from '../input';
import type { PlannedStack, PlannedStage } from './layout';
import { RESPECT_RULES, compareApplication } from './settings';

export interface Proof {
  readonly count: number;
  readonly differences: readonly Difference[];
  /** What the synth adds that changes how the app is synced. */
  readonly notes: readonly Note[];
}

export const manifestsOf = ({ input, releases }: PlannedStack): Manifest[] => [
  ...input.manifests,
  ...releases.flatMap(({ manifests }) => manifests),
];

/** @param crds Those that the cluster has. */
export function proveStage(
  { name: stage, stacks }: PlannedStage,
  objects: readonly RenderedObject[],
  crds: readonly Manifest[],
): Map<PlannedStack, Proof> {
  const made = groupBy(objects, (object) => (object.stage === stage ? object.stack : undefined));
  // Argo CD drops the namespace of a cluster-wide object, whose CRD may be another stack's.
  const isNamespaced = namespacedTest([...stacks.flatMap(manifestsOf), ...crds]);
  const placed = (manifest: Manifest): Manifest =>
    isNamespaced(manifest) ? manifest : { ...manifest, metadata: { ...manifest.metadata, namespace: undefined } };

  const prove = (stack: PlannedStack): Proof => {
    const inFolder = (folder: string): Manifest[] =>
      (made.get(stack.id) ?? []).flatMap(({ file, manifest }) => (file.startsWith(folder) ? [manifest] : []));
    const [application] = inFolder('applications/');
    const wanted = manifestsOf(stack).map(placed);
    const ids = new Set(wanted.map(idOf));
    const own = inFolder('manifests/').filter((manifest) => ids.has(idOf(manifest)) || !isSyncSupport(manifest));
    const waits = inFolder('manifests/').filter((manifest) => isWait(manifest) && !ids.has(idOf(manifest)));
    const hasRespect = (one: Manifest | undefined): boolean => applicationHasOption(one, RESPECT_RULES);
    const texts = [
      waits.length > 0 &&
        `gains ${listTitles(waits)}, to wait for other stacks; its AppProject must allow the hook's roles`,
      hasRespect(application) &&
        !hasRespect(stack.application) &&
        `gains ${RESPECT_RULES} and rules for fields that the cluster fills in; a sync now leaves every ignored field alone`,
    ];
    return {
      count: wanted.length,
      differences: [...compareStage(wanted, own.map(placed)), ...compareApplication(stack.application, application)],
      notes: texts.flatMap((text) =>
        text ? { level: 'note', stage, text: `${titleOf(stack.application)} ${text}` } : [],
      ),
    };
  };
  return new Map(stacks.map((stack) => [stack, prove(stack)]));
}
