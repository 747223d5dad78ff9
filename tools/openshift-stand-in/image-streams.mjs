// ImageStreams: their defaults, the history of their tags, and the kinds that are views of them.
import { isDeepStrictEqual } from 'node:util';
import { api, now } from './cluster.mjs';
import { badValue, notFound, refuse, SUCCESS } from './status.mjs';
import { streams } from './storage.mjs';

export const REGISTRY = 'image-registry.openshift-image-registry.svc:5000';

export const specTag = (stream, tag) => stream?.spec.tags?.find(({ name }) => name === tag);
export const statusTag = (stream, name) => stream?.status.tags?.find(({ tag }) => tag === name);
export const newestItem = (stream, tag) => statusTag(stream, tag)?.items?.[0];

/** What a pod or a build is given to pull for a tag, if the tag has an image. */
export function pullSpec(stream, tag) {
  const item = newestItem(stream, tag);
  const isLocal = item?.image && specTag(stream, tag)?.referencePolicy.type === 'Local';
  return isLocal ? `${stream.status.dockerImageRepository}@${item.image}` : item?.dockerImageReference;
}

/** The same for a reference to an ImageStreamTag, as the watch last saw it. */
export function resolveTag(from, namespace) {
  const [name, tag = 'latest'] = from.name.split(':');
  return pullSpec(streams.cached(from.namespace || namespace, name), tag);
}

export function ensureStatusTag(stream, tag) {
  if (!statusTag(stream, tag)) {
    stream.status.tags = [...(stream.status.tags ?? []), { tag, items: null }].sort((a, b) => (a.tag < b.tag ? -1 : 1));
  }
  return statusTag(stream, tag);
}

/** Puts an image first in a tag's history. If it is first already, only its generation rises. */
export function recordImage(stream, tag, dockerImageReference, image) {
  const entry = ensureStatusTag(stream, tag);
  const { generation } = stream;
  const newest = entry.items?.[0];
  delete entry.conditions;
  if (newest?.image === image) Object.assign(newest, { dockerImageReference, generation });
  else entry.items = [{ created: now(), dockerImageReference, image, generation }, ...(entry.items ?? [])];
}

function mistakesOf({ name, from, referencePolicy }) {
  const field = `spec.tags[${name}]`;
  const kinds = ['DockerImage', 'ImageStreamImage', 'ImageStreamTag'];
  return [
    from?.kind === 'DockerImage' &&
      !/^[\w.-]+(:\d+)?(\/[a-z0-9._-]+)*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?$/.test(from.name) &&
      badValue(`${field}.from.name`, from.name, 'invalid reference format'),
    from &&
      !kinds.includes(from.kind) && {
        field: `${field}.from.kind`,
        message: `Required value: valid values are ${kinds.map((kind) => `'${kind}'`).join(', ')}`,
      },
    !['Source', 'Local'].includes(referencePolicy.type) &&
      badValue(`${field}.referencePolicy.type`, referencePolicy.type, 'valid values are "Source", "Local"'),
  ];
}

export function admitStream(stream, old) {
  const { metadata, spec } = stream;
  const format = '[a-z0-9]+(?:[._-][a-z0-9]+)*';
  const isNamedWell = new RegExp(`^${format}$`).test(metadata.name);
  refuse(stream, [!isNamedWell && badValue('metadata.name', metadata.name, `must match "${format}"`)]);
  stream.status ??= { dockerImageRepository: `${REGISTRY}/${metadata.namespace}/${metadata.name}` };
  spec.lookupPolicy = { local: false, ...spec.lookupPolicy };

  const tags = [...new Map(spec.tags?.map((tag) => [tag.name, tag])).values()];
  spec.tags = tags.length > 0 ? tags.sort((a, b) => (a.name < b.name ? -1 : 1)) : undefined;
  for (const tag of tags) {
    tag.annotations ??= null;
    tag.importPolicy = { importMode: 'Legacy', ...tag.importPolicy };
    tag.referencePolicy = { type: tag.referencePolicy?.type || 'Source' };
    refuse(stream, mistakesOf(tag));
    const before = specTag(old, tag.name);
    const isSame = before && tag.generation !== 0 && isDeepStrictEqual(before.from, tag.from);
    tag.generation = isSame ? before.generation : stream.generation;
    if (!isSame && tag.reference && tag.from) recordImage(stream, tag.name, tag.from.name, '');
  }
}

export const imageOf = ({ image, dockerImageReference, created }) => ({
  metadata: { name: image, creationTimestamp: created },
  dockerImageReference,
  dockerImageMetadata: { kind: 'DockerImage', apiVersion: 'image.openshift.io/1.0', Id: image, ContainerConfig: {} },
  dockerImageMetadataVersion: '1.0',
});

function tagsOf(stream) {
  const { name, namespace } = stream.metadata;
  return (stream.status.tags ?? [])
    .filter(({ items }) => items?.[0].image)
    .map(({ tag, items: [item] }) => ({
      apiVersion: 'image.openshift.io/v1',
      kind: 'ImageStreamTag',
      metadata: { name: `${name}:${tag}`, namespace, creationTimestamp: item.created },
      tag: specTag(stream, tag) ?? null,
      generation: item.generation,
      lookupPolicy: stream.spec.lookupPolicy,
      image: imageOf(item),
    }));
}

export async function getStreamTag({ namespace, name }) {
  const stream = await streams.live(namespace, name.split(':')[0]);
  const found = stream && tagsOf(stream).find(({ metadata }) => metadata.name === name);
  if (!found) throw notFound('imagestreamtags.image.openshift.io', name);
  return found;
}

export async function listStreamTags({ namespace }) {
  const { items } = await api('GET', streams.path(namespace));
  return {
    apiVersion: 'image.openshift.io/v1',
    kind: 'ImageStreamTagList',
    metadata: {},
    items: items.flatMap(tagsOf),
  };
}

/** An ImageStreamMapping is how the registry records a push. */
export async function createMapping({ namespace, body: { metadata, tag, image } }) {
  await streams.update({ metadata: { namespace, name: metadata.name } }, (stream) =>
    recordImage(stream, tag, image.dockerImageReference, image.metadata.name),
  );
  return { ...SUCCESS, code: 201 };
}
