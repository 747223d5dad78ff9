// Joins a build of a stage with `buildsFrom` to the same build in that other stage.
import { firstIdOf, type StageEntry } from '../assembly/assembly';
import { rightsAtSource, setSourceNamespace } from '../builds/promotion';
import type { EnvStage } from '../core/env-stage';
import type { Resource } from '../core/resource';
import type * as k8s from '../k8s/types';
import { sameCluster } from '../model/cluster';
import { type BuildRecord, recordsOf, whenDefined } from './build-records';
import { addRights } from './hook';

/** The stage that a stage takes its builds from, that one's source, and so on. */
export function sourcesOf({ _buildsFrom: source }: EnvStage): string[] {
  return source ? [source.name, ...sourcesOf(source)] : [];
}

/** Whether a stage can read the ImageStreams of the stage that it takes its builds from. */
export function reachesStreams(stage: EnvStage, source: EnvStage): boolean {
  const entry = ({ platform, _props: props }: EnvStage): StageEntry =>
    ({ platform, cluster: props.cluster ?? {} }) as StageEntry;
  return stage.platform === 'openshift' && sameCluster(entry(stage), entry(source)) !== 'no';
}

/** Reports at the synth what keeps the source's image from this stage. Within a cluster, lets the hook read it. */
export function linkToSource(record: BuildRecord, stage: EnvStage, source: EnvStage, hook: Resource<k8s.Job>): void {
  const { construct: build, key, registry } = record;
  build.node.addValidation({ validate: () => [obstacleOf(record, stage, source) ?? []].flat() });
  if (registry || !reachesStreams(stage, source)) return;
  whenDefined(source, key, ({ construct }) => {
    const namespace = construct._namespace!;
    hook.patch((job) => setSourceNamespace(job, namespace));
    addRights(
      construct,
      rightsAtSource({ name: build.name, namespace: build._namespace! }, firstIdOf(stage), namespace),
    );
  });
}

function obstacleOf({ key, registry, isInput }: BuildRecord, stage: EnvStage, source: EnvStage): string | undefined {
  // An image that only other builds read need not leave its cluster.
  if (!registry && !reachesStreams(stage, source)) {
    if (isInput) return undefined;
    const fix = "give the build output: { repository: 'quay.io/team/app' }";
    return `stage ${stage.name} is not on the OpenShift cluster of ${source.name}, so it cannot pull from there; ${fix}`;
  }
  const original = recordsOf(source).find((other) => other.key === key);
  const takes = `stage ${stage.name} takes its builds from ${source.name}`;
  if (!original) return `${takes}, which has no build ${key}; define it there, in a stack of the same id`;
  if (original.start === 'triggers') {
    return `${takes}, where triggers build ${key} into a tag that moves; give it start: 'hook' there`;
  }
  const [here, there] = [registry, original.registry].map((own) => own?.repository ?? 'an ImageStream');
  return here === there
    ? undefined
    : `${takes}, which has ${key} in ${there} and not in ${here}; give both the same output`;
}
