// The Applications that each STAGE=PATH leads to.
import { UserError } from '../../base/errors';
import { definedApis } from '../../helm/capabilities';
import { nameOf } from '../../k8s/manifest';
import type { Reading } from '../../k8s/read/parse';
import type { Manifest } from '../../k8s/types';
import { isApplication } from '../../kinds/argo';
import { namespacedTest } from '../../model/move';
import type { ConvertRequest } from '../conversion';
import { type Note, commonNamespace, withoutClusterMade, withoutRepeats } from '../input';
import type { ClusterFacts } from './argo-render';
import { Checkouts } from './checkouts';
import { Family } from './family';
import type { Subcharts } from './subcharts';

export interface GivenStage {
  readonly name: string;
  /** That of its Applications. */
  readonly namespace: string;
  readonly family: Family;
  readonly facts: ClusterFacts;
}

/** It throws with every mistake in the input. */
export function givenStages(
  request: ConvertRequest,
  readings: readonly Reading[],
  crds: Manifest[],
  subcharts: Subcharts,
): { given: GivenStage[]; notes: Note[] } {
  const notes: Note[] = [];
  const { keep = [], kubernetesVersion, archiveOf } = request;
  const checkouts = new Checkouts(['.', ...request.stages.map(({ path }) => path)], request.checkouts ?? new Map());
  const apis = request.crds === undefined ? undefined : definedApis(crds);
  const given = request.stages.map(({ name, namespace: asked }, at): GivenStage => {
    const tell = (level: Note['level'], text: string): void => void notes.push({ level, stage: name, text });
    const objects = withoutClusterMade(readings[at]!.objects, tell);
    const manifests = objects.map(({ manifest }) => manifest);
    const named = asked ?? commonNamespace(manifests.filter(isApplication), () => true);
    const namespace = named ?? 'argocd';
    if (!named) tell('warning', `the Applications name no namespace; unless they are in "argocd", add --namespace`);
    for (const manifest of manifests.filter(namespacedTest(manifests))) manifest.metadata.namespace ||= namespace;
    const unique = new Set(withoutRepeats(objects, tell));

    const platform = request.platform ?? (namespace === 'openshift-gitops' ? 'openshift' : undefined);
    const facts = { platform, kubernetesVersion, apis };
    const own = objects.filter(({ manifest }) => unique.has(manifest));
    const family = new Family(own, keep, { checkouts, subcharts, facts, archiveOf });
    for (const warning of [...readings[at]!.warnings, ...family.warnings]) tell('warning', warning);
    return { name, namespace, family, facts };
  });
  const names = new Set(given.flatMap(({ family }) => family.members.map(({ manifest }) => nameOf(manifest))));
  const faults = [
    ...keep.flatMap((name) => (names.has(name) ? [] : `--keep names ${name}, and the input has no such Application`)),
    ...given.flatMap(({ family }) => family.faults),
  ];
  if (faults.length > 0) throw new UserError(faults.join('\n'));
  return { given, notes };
}
