// `oc tag` by digest: an ImageStreamTag that is written takes an image of another stream.
import { may } from './cluster.mjs';
import { getStreamTag, recordImage, REGISTRY } from './image-streams.mjs';
import { refuse, Status } from './status.mjs';
import { streams } from './storage.mjs';

export async function putStreamTag({ namespace, name, body, user }) {
  const [stream, tag] = name.split(':');
  const { from } = body.tag ?? {};
  if (from?.kind !== 'ImageStreamImage') throw new Status(400, 'BadRequest', 'the stand-in tags only by digest');
  const [source, digest] = from.name.split('@');
  const home = from.namespace || namespace;
  const refuseWith = (why) =>
    refuse({ kind: 'ImageStream.image.openshift.io', metadata: { name: stream } }, [
      { field: '[]', message: `Internal error: imagestreams "${stream}" is invalid: spec.tags[${tag}].from${why}` },
    ]);

  const right = { group: 'image.openshift.io', resource: 'imagestreams', subresource: 'layers', verb: 'get' };
  if (home !== namespace && !(await may(user, { ...right, namespace: home, name: source }))) {
    refuseWith(`: Forbidden: ${home}/${source}: "" ""`);
  }
  const items = (await streams.live(home, source))?.status.tags?.flatMap(({ items }) => items ?? []);
  const item = items?.find(({ image }) => image === digest);
  if (!item) {
    const why = `error generating tag event: imagestreamimage.image.openshift.io "${digest}" not found`;
    refuseWith(`.name: Invalid value: "${from.name}": ${why}`);
  }

  const repository = `${REGISTRY}/${namespace}/${stream}`;
  await streams.update({ metadata: { namespace, name: stream } }, (live) => {
    const referencePolicy = { type: body.tag.referencePolicy?.type || 'Source' };
    const generation = ++live.generation;
    const entry = {
      name: tag,
      annotations: null,
      from,
      generation,
      importPolicy: { importMode: 'Legacy' },
      referencePolicy,
    };
    const others = (live.spec.tags ?? []).filter((other) => other.name !== tag);
    live.spec.tags = [...others, entry].sort((a, b) => (a.name < b.name ? -1 : 1));
    recordImage(live, tag, `${repository}@${digest}`, digest);
  });
  return getStreamTag({ namespace, name });
}
