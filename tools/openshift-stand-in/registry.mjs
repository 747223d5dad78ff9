// A push. To a stream, the image appears on the node under the internal registry's names. To a registry, it is pushed.
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { builderOf } from './build-configs.mjs';
import { clusterDir } from './cluster.mjs';
import { createMapping, REGISTRY } from './image-streams.mjs';
import { digestOf } from './imports.mjs';
import { localCluster, run, tool } from './node.mjs';

/** Resolves to the digest that a registry gave the image. A stream holds its own record. */
export async function push(build) {
  const { metadata, spec } = build;
  const { ref, uri } = spec.source?.git ?? {};
  const inputs = spec.source?.images?.map(({ from }) => from.name);
  const origin = { build: metadata.name, ref, uri, builder: builderOf(spec)?.name, inputs };
  const work = await mkdtemp(`${clusterDir}/image-`);
  try {
    await cp(tool('app-image'), `${work}/files`, { recursive: true });
    await writeFile(`${work}/files/app/www/index.html`, `${JSON.stringify(origin)}\n`);
    return await (spec.output.to.kind === 'DockerImage' ? pushToRegistry : pushToStream)(build, work);
  } finally {
    await rm(work, { recursive: true });
  }
}

async function pushToStream({ metadata, spec }, work) {
  const namespace = spec.output.to.namespace || metadata.namespace;
  const [name, tag] = spec.output.to.name.split(':');
  const repository = `${REGISTRY}/${namespace}/${name}`;
  const digest = digestOf(metadata.uid);
  await localCluster('image', `${repository}@${digest}`, `${work}/files`);
  await localCluster('tag', `${repository}@${digest}`, `${repository}:${tag}`);
  const image = { metadata: { name: digest }, dockerImageReference: `${repository}@${digest}` };
  await createMapping({ namespace, body: { metadata: { name }, tag, image } });
}

async function pushToRegistry({ spec }, work) {
  const { name } = spec.output.to;
  const crane = async (...args) => (await run('crane', ['--insecure', ...args])).stdout.trim();
  await run('tar', ['-C', `${work}/files`, '--mode=a+rX', '-cf', `${work}/layer.tar`, '.']);
  const layers = ['-f', `${clusterDir}/base-layer.tar`, '-f', `${work}/layer.tar`];
  const unfinished = await crane('append', ...layers, '-t', `${name}-layers`);
  const platform = `linux/${process.arch.replace('x64', 'amd64')}`;
  const config = ['--user=1001', '--workdir=/app', '--cmd=/app/start', '--env=PATH=/bin', `--set-platform=${platform}`];
  return (await crane('mutate', unfinished, ...config, '-t', name)).split('@')[1];
}
