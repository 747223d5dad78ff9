import { mapsIn } from '../../base/data';
import { nearest } from '../../base/text';
import { versionIn } from '../../k8s/crd';
import { groupOf, typeOf } from '../../k8s/manifest';
import { knownKinds, schemaRelease, structOfKind } from '../../k8s/schema';
import type { Manifest } from '../../k8s/types';
import { OLDEST_ASSUMED, minorOf, removedIn, servedSince } from '../../k8s/versions';
import { isOpenShiftType } from '../../kinds/openshift';
import { StageModel } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';
import { type Problem, show } from './walk/rule';

/**
 * Refuses a mistyped kind or `apiVersion`; an API that the stage's Kubernetes version or CRD does not serve. With no
 * `kubernetesVersion`, every API is allowed that was not removed by 1.27.
 */
export const apiVersion: BuiltInCheck = {
  id: 'api-version',
  severity: 'error',
  object(manifest, { model, report }) {
    const problem = apiProblem(manifest, model);
    if (problem) report(manifest, problem);
  },
};

function apiProblem(manifest: Manifest, model: StageModel): Problem {
  const { apiVersion, kind } = manifest;
  const minor = minorOf(model.stage.kubernetesVersion);
  if (structOfKind(apiVersion, kind)) {
    const since = minor === undefined ? undefined : servedSince(apiVersion, kind);
    if (!since || since <= minor!) return undefined;
    return `${apiVersion} has ${kind} from Kubernetes 1.${since}, and the stage runs 1.${minor}; use an older API version`;
  }
  const crd = model.kinds.definitionOf(typeOf(manifest))?.crd;
  if (crd) return unserved(manifest, crd);

  // The last is the newest: autoscaling/v2.
  const sameName = knownKinds().filter((known) => known.kind === kind);
  const group = groupOf(apiVersion);
  const served = sameName.findLast((known) => groupOf(known.apiVersion) === group) ?? sameName.at(-1);
  const removed = removedIn(apiVersion, kind);
  if (removed) {
    const fix = served ? `write it as ${served.apiVersion}` : 'nothing replaces this kind, so remove it';
    return (
      removed <= (minor ?? OLDEST_ASSUMED) && `${apiVersion} ${kind} was removed in Kubernetes 1.${removed}; ${fix}`
    );
  }

  const version = apiVersion.slice(apiVersion.indexOf('/') + 1);
  // Only Kubernetes itself has groups without a dot.
  const isCore = !group.includes('.');
  const inGroup = knownKinds().filter((known) => groupOf(known.apiVersion) === group);
  const isKubernetes = isCore || (group.endsWith('.k8s.io') && inGroup.length > 0);
  // A cluster may have been started with APIs that are off by default.
  if (isKubernetes && !isCore && /^v\d+(?:alpha|beta)\d+$/.test(version)) return undefined;
  if (served && (isKubernetes || isMistyped(group, groupOf(served.apiVersion)))) {
    return `${show(apiVersion)} has no ${kind}; write apiVersion ${show(served.apiVersion)}`;
  }

  const names = inGroup.map((known) => known.kind);
  const meant = nearest(
    kind,
    names.filter((name) => Math.abs(name.length - kind.length) <= 1),
  );
  if (meant && (isKubernetes || isOpenShiftType(typeOf(manifest)) || group === 'argoproj.io')) {
    return `${show(apiVersion)} has no kind ${show(kind)}; did you mean ${meant}?`;
  }
  const allKindsAreKnown = isCore || (minor !== undefined && minor <= minorOf(schemaRelease())!);
  return isKubernetes && allKindsAreKnown && `${show(apiVersion)} has no kind ${show(kind)}; correct one of the two`;
}

function unserved(manifest: Manifest, crd: Manifest): Problem {
  const version = versionIn(crd, manifest);
  if (version && version.served !== false) return undefined;
  const served = mapsIn<Manifest>(crd.spec.versions).filter((other) => other.served !== false);
  const best = served.find(({ storage }) => storage) ?? served.at(-1);
  const fix = best ? `write apiVersion ${show(`${crd.spec.group}/${best.name}`)}` : 'set served: true on a version';
  return `its CRD ${version ? 'does not serve' : 'has no'} ${show(manifest.apiVersion)}; ${fix}`;
}

/** Whether a group is the known one, or that with a typo in one of its labels. */
function isMistyped(group: string, known: string): boolean {
  const labels = group.split('.');
  const knownLabels = known.split('.');
  if (labels.length !== knownLabels.length || labels.includes('x-k8s')) return false;
  const differing = labels.flatMap((label, index) => (label === knownLabels[index] ? [] : index));
  const [at] = differing;
  return at === undefined || (differing.length === 1 && nearest(labels[at]!, [knownLabels[at]!]) !== undefined);
}
