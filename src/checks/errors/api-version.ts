import { isOpenShiftType } from '../../k8s/kinds';
import { groupOf, typeOf } from '../../k8s/manifest';
import { nearest } from '../../k8s/names';
import { type KnownKind, knownKinds, schemaRelease, structOfKind } from '../../k8s/schema';
import type { Manifest } from '../../k8s/types';
import { OLDEST_ASSUMED, minorOf, removedIn, servedSince } from '../../k8s/versions';
import type { BuiltInCheck, CheckedStage } from '../check';
import { customKindsOf } from './walk/checks';
import { type Problem, show } from './walk/rule';

let kinds: readonly KnownKind[] | undefined;
const allKinds = (): readonly KnownKind[] => (kinds ??= knownKinds());

/** A kind or an API version that the cluster does not serve. */
export const apiVersion: BuiltInCheck = {
  id: 'api-version',
  severity: 'error',
  object(manifest, { stage, report }) {
    const problem = apiProblem(manifest, stage);
    if (problem) report(manifest, problem);
  },
};

function apiProblem(manifest: Manifest, stage: CheckedStage): Problem {
  const { apiVersion, kind } = manifest;
  const minor = minorOf(stage.kubernetesVersion);
  if (structOfKind(apiVersion, kind)) {
    const since = minor === undefined ? undefined : servedSince(apiVersion, kind);
    if (!since || since <= minor!) return undefined;
    return `${apiVersion} has ${kind} from Kubernetes 1.${since}, and the stage runs 1.${minor}; use an older API version`;
  }
  if (customKindsOf(stage).has(`${apiVersion} ${kind}`)) return undefined;

  // The last is the newest: autoscaling/v2.
  const namesakes = allKinds().filter((known) => known.kind === kind);
  const group = groupOf(apiVersion);
  const home = namesakes.findLast((known) => groupOf(known.apiVersion) === group) ?? namesakes.at(-1);
  const removed = removedIn(apiVersion, kind);
  if (removed) {
    const fix = home ? `write it as ${home.apiVersion}` : 'nothing replaces this kind, so remove it';
    return (
      removed <= (minor ?? OLDEST_ASSUMED) && `${apiVersion} ${kind} was removed in Kubernetes 1.${removed}; ${fix}`
    );
  }

  const version = apiVersion.slice(apiVersion.indexOf('/') + 1);
  // Only Kubernetes itself has groups without a dot.
  const isCore = !group.includes('.');
  const siblings = allKinds().filter((known) => groupOf(known.apiVersion) === group);
  const isKubernetes = isCore || (group.endsWith('.k8s.io') && siblings.length > 0);
  // A cluster may have been started with APIs that are off by default.
  if (isKubernetes && !isCore && /^v\d+(?:alpha|beta)\d+$/.test(version)) return undefined;
  if (home && (isKubernetes || isMistyped(group, groupOf(home.apiVersion)))) {
    return `${show(apiVersion)} has no ${kind}; write apiVersion ${show(home.apiVersion)}`;
  }

  const names = siblings.map((known) => known.kind);
  const meant = nearest(
    kind,
    names.filter((name) => Math.abs(name.length - kind.length) <= 1),
  );
  if (meant && (isKubernetes || isOpenShiftType(typeOf(manifest)) || group === 'argoproj.io')) {
    return `${show(apiVersion)} has no kind ${show(kind)}; did you mean ${meant}?`;
  }
  const allKindsAreKnown = isCore || (minor !== undefined && minor <= minorOf(schemaRelease())!);
  if (isKubernetes && allKindsAreKnown) return `${show(apiVersion)} has no kind ${show(kind)}; correct one of the two`;
  return definedVersionProblem(manifest, stage);
}

/** Whether a group is the known one, or that with a slip in one of its labels. */
function isMistyped(group: string, known: string): boolean {
  const labels = group.split('.');
  const knownLabels = known.split('.');
  if (labels.length !== knownLabels.length || labels.includes('x-k8s')) return false;
  const slips = labels.flatMap((label, index) => (label === knownLabels[index] ? [] : index));
  const [at] = slips;
  return at === undefined || (slips.length === 1 && nearest(labels[at]!, [knownLabels[at]!]) !== undefined);
}

function definedVersionProblem({ apiVersion, kind }: Manifest, stage: CheckedStage): Problem {
  const prefix = `${groupOf(apiVersion)}/`;
  const defined = [...customKindsOf(stage).keys()].findLast(
    (key) => key.startsWith(prefix) && key.endsWith(` ${kind}`),
  );
  return defined && `the stage's CRD has no ${show(apiVersion)}; write apiVersion ${show(defined.split(' ')[0])}`;
}
