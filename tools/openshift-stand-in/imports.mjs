// Imports, by the controller and by `oc import-image`. No registry is asked: the steering gives the answer.
import { createHash } from 'node:crypto';
import { now } from './cluster.mjs';
import { control, once } from './collection.mjs';
import { ensureStatusTag, imageOf, newestItem, recordImage, specTag, statusTag } from './image-streams.mjs';
import { Status, SUCCESS } from './status.mjs';
import { takeRule, undisturbed } from './steering.mjs';
import { reveal, streams } from './storage.mjs';

export const digestOf = (content) => `sha256:${createHash('sha256').update(content).digest('hex')}`;

function failureOf(fail, name) {
  if (fail === 'unknown-tag') return new Status(404, 'NotFound', `dockerimage.image.openshift.io "${name}" not found`);
  const [host] = name.split('/');
  const refused = `${name}: Get "http://${host}/v2/": dial tcp ${host}: connect: connection refused`;
  return new Status(500, 'InternalError', `Internal error occurred: ${fail === 'registry-down' ? refused : fail}`);
}

async function askRegistry(namespace, name) {
  let rule;
  do rule = takeRule(namespace, 'imports', (match) => name.includes(match)) ?? {};
  while (!(await undisturbed(namespace, rule.seconds ?? 0.2)));
  if (rule.fail) return { failure: failureOf(rule.fail, name) };
  const image = rule.digest ?? name.split('@')[1] ?? digestOf(name);
  return { image, dockerImageReference: `${name.replace(/(:[^:/@]+)?(@.*)?$/, '')}@${image}` };
}

/** Writes an import's result into the stream, and says whether that changed anything. */
function record(stream, tag, { failure, image, dockerImageReference }) {
  const { generation } = specTag(stream, tag);
  const [condition] = statusTag(stream, tag)?.conditions ?? [];
  const item = newestItem(stream, tag);
  const isKnown = failure
    ? condition?.reason === failure.reason && condition.message === failure.message
    : !condition && item?.image === image && item.generation >= generation;
  if (isKnown) return false;

  specTag(stream, tag).generation = ++stream.generation;
  stream.metadata.annotations = { ...stream.metadata.annotations, 'openshift.io/image.dockerRepositoryCheck': now() };
  if (failure) {
    const { reason, message } = failure;
    ensureStatusTag(stream, tag).conditions = [
      {
        type: 'ImportSuccess',
        status: 'False',
        lastTransitionTime: now(),
        reason,
        message,
        generation: stream.generation,
      },
    ];
  } else {
    recordImage(stream, tag, dockerImageReference, image);
  }
  return true;
}

const attempted = new Set();

control(streams, (stream) => {
  const { uid, namespace } = stream.metadata;
  for (const { name, from, reference, generation } of stream.spec.tags ?? []) {
    const { items, conditions } = statusTag(stream, name) ?? {};
    const isSettled = [items?.[0], conditions?.[0]].some((event) => event?.generation >= generation);
    const key = `import ${namespace}/${stream.metadata.name}:${name} ${generation} ${uid}`;
    if (from?.kind !== 'DockerImage' || reference || isSettled || attempted.has(key)) continue;
    once(key, async () => {
      const result = await askRegistry(namespace, from.name);
      await streams.update(
        stream,
        (live) => specTag(live, name)?.generation === generation && record(live, name, result),
      );
      attempted.add(key);
    });
  }
});

export async function createImport({ namespace, body }) {
  const target = { metadata: { namespace, name: body.metadata.name } };
  const status = { images: [] };
  for (const { from, to, importPolicy, referencePolicy } of body.spec.images ?? []) {
    const result = await askRegistry(namespace, from.name);
    const tag = /:([^:/@]+)$/.exec(from.name)?.[1] ?? 'latest';
    const name = to?.name ?? tag;
    const stream = await streams.update(target, (live) => {
      if (!body.spec.import) return false;
      if (!specTag(live, name))
        (live.spec.tags ??= []).push({ name, annotations: null, referencePolicy, generation: live.generation + 1 });
      Object.assign(specTag(live, name), { from, importPolicy });
      return void record(live, name, result);
    });
    status.import = reveal(stream);
    status.images.push({ tag, status: result.failure ?? SUCCESS, image: result.image && imageOf(result) });
  }
  return { ...body, apiVersion: 'image.openshift.io/v1', kind: 'ImageStreamImport', status };
}
