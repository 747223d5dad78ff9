// Whether a stack makes what its Application syncs, and is synced as that was.
import { isSyncSupport, isWait } from '../../assembly/annotations';
import { groupBy } from '../../base/group-by';
import type { RenderedObject } from '../../core/app';
import { idOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { applicationHasOption } from '../../model/applications';
import { namespacedTest } from '../../model/move';
import { type Difference, compareStage } from '../compare';
import type { Note } from '../input';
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
    const { ignoreDifferences: rules } = stack.application.spec;
    const hasRespect = (one: Manifest | undefined): boolean => applicationHasOption(one, RESPECT_RULES);
    const texts = [
      inFolder('manifests/').some((manifest) => isWait(manifest) && !ids.has(idOf(manifest))) &&
        'it uses objects of other stacks, so each sync now waits for those in a hook, whose roles its AppProject must allow',
      rules &&
        hasRespect(application) &&
        !hasRespect(stack.application) &&
        `our own rules add ${RESPECT_RULES}, so a sync now leaves the fields of its ignoreDifferences alone too`,
    ];
    return {
      count: wanted.length,
      differences: [...compareStage(wanted, own.map(placed)), ...compareApplication(stack.application, application)],
      notes: texts.flatMap((text) => (text ? { level: 'warning', stage: `${stage}/${stack.id}`, text } : [])),
    };
  };
  return new Map(stacks.map((stack) => [stack, prove(stack)]));
}
