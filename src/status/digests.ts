// Which image a stage has under a build's tag. The same inputs give another image each time that they are built.
import { mapsIn } from '../base/data';
import { UserError } from '../base/errors';
import { hasStatus } from '../cluster/api';
import type { Objects, Scope } from '../cluster/objects';
import { parseImage } from '../k8s/image';
import type { KubeObject } from '../k8s/kube-object';
import { containersOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { INTERNAL_REGISTRY } from '../kinds/openshift-builds';
import type { ObjectIndex } from '../model/object-index';

/** The digest that the stage's pods run as this image or, if none runs it now, the one that they would get. */
export async function runningDigest(image: string, stage: ObjectIndex, objects: Objects): Promise<string> {
  const pinned = parseImage(image)?.digest;
  if (pinned) return pinned;
  const users = stage.manifests.filter((manifest) => stage.imagesOf(manifest).has(image));
  const pods = await listBeside(users, { apiVersion: 'v1', kind: 'Pod' }, objects);
  const running = [...new Set(pods.flatMap((pod) => digestsIn(pod, image)))];
  if (running.length > 1) {
    const fix = 'restart those that are behind with imagePullPolicy: Always, or build a new commit';
    throw new UserError(`its pods run ${image} as both ${running.sort().join(' and ')}; ${fix}`);
  }
  const digest = running[0] ?? (await storedDigest(image, stage, objects));
  if (digest) return digest;
  throw new UserError(`no pod runs ${image}, and no Build records its digest; run it, or promote without --verify`);
}

function digestsIn({ metadata, spec, status }: KubeObject, image: string): string[] {
  if (status?.phase !== 'Running' || metadata.deletionTimestamp) return [];
  const names = containersOf(spec).flatMap((container) => (container.image === image ? container.name : []));
  return [...mapsIn<Manifest>(status.initContainerStatuses), ...mapsIn<Manifest>(status.containerStatuses)]
    .filter(({ name }) => names.includes(name))
    .flatMap(({ imageID }) => /@(sha256:[\da-f]{64})$/.exec(imageID)?.[1] ?? []);
}

async function storedDigest(image: string, stage: ObjectIndex, objects: Objects): Promise<string | undefined> {
  const [registry, namespace, streamTag = ''] = image.split('/');
  if (registry === INTERNAL_REGISTRY) {
    const [name = '', tag] = streamTag.split(':');
    const stream = await objects.get({ apiVersion: 'image.openshift.io/v1', kind: 'ImageStream', namespace, name });
    return mapsIn<Manifest>(stream?.status?.tags).find((entry) => entry.tag === tag)?.items?.[0]?.image;
  }
  const pushes = ({ spec }: Manifest): boolean => spec?.output?.to?.name === image;
  const scope = { apiVersion: 'build.openshift.io/v1', kind: 'Build' };
  const builds = await listBeside(stage.manifests.filter(pushes), scope, objects);
  const endOf = ({ status }: KubeObject): number => Date.parse(status.completionTimestamp);
  const complete = builds.filter((build) => pushes(build) && build.status?.phase === 'Complete');
  return complete.sort((a, b) => endOf(b) - endOf(a))[0]?.status.output?.to?.imageDigest;
}

/** The objects of one kind in the namespaces of these manifests. */
async function listBeside(manifests: readonly Manifest[], kind: Scope, objects: Objects): Promise<KubeObject[]> {
  const listIn = async (namespace: string | undefined): Promise<KubeObject[]> => {
    try {
      return (await objects.list({ ...kind, namespace })).items;
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      throw new UserError(`reading it needs ${await objects.describeRight(['list'], { ...kind, namespace })}`);
    }
  };
  const namespaces = new Set(manifests.map(({ metadata }) => metadata.namespace));
  return (await Promise.all([...namespaces].map(listIn))).flat();
}
