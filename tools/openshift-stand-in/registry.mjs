// A push. The image goes to the internal registry and its stream, or to a real registry.
import { execFile } from 'node:child_process';
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { builderOf } from './build-configs.mjs';
import { clusterDir } from './cluster.mjs';
import { createMapping, REGISTRY } from './image-streams.mjs';
import { storeImage } from './internal-registry.mjs';

const run = promisify(execFile);
const APP_FILES = fileURLToPath(new URL('../app-image', import.meta.url));

/** Resolves to the digest that a registry gave the image. A stream holds its own record. */
export async function push(build) {
  const { metadata, spec } = build;
  const { ref, uri } = spec.source?.git ?? {};
  const inputs = spec.source?.images?.map(({ from }) => from.name);
  const origin = { build: metadata.name, ref, uri, builder: builderOf(spec)?.name, inputs };
  const work = await mkdtemp(`${clusterDir}/image-`);
  try {
    await cp(APP_FILES, `${work}/files`, { recursive: true });
    await writeFile(`${work}/files/app/www/index.html`, `${JSON.stringify(origin)}\n`);
    await run('tar', ['-C', `${work}/files`, '--mode=a+rX', '-cf', `${work}/layer.tar`, '.']);
    const layers = [`${clusterDir}/base-layer.tar`, `${work}/layer.tar`];
    return await (spec.output.to.kind === 'DockerImage' ? pushToRegistry : pushToStream)(build, layers);
  } finally {
    await rm(work, { recursive: true });
  }
}

async function pushToStream({ metadata, spec }, layers) {
  const namespace = spec.output.to.namespace || metadata.namespace;
  const [name, tag] = spec.output.to.name.split(':');
  const repository = `${REGISTRY}/${namespace}/${name}`;
  const digest = storeImage(layers);
  const image = { metadata: { name: digest }, dockerImageReference: `${repository}@${digest}` };
  await createMapping({ namespace, body: { metadata: { name }, tag, image } });
}

async function pushToRegistry({ spec }, layers) {
  const { name } = spec.output.to;
  const crane = async (...args) => (await run('crane', ['--insecure', ...args])).stdout.trim();
  const unfinished = await crane('append', ...layers.flatMap((file) => ['-f', file]), '-t', `${name}-layers`);
  const platform = `linux/${process.arch.replace('x64', 'amd64')}`;
  const config = ['--user=1001', '--workdir=/app', '--cmd=/app/start', '--env=PATH=/bin', `--set-platform=${platform}`];
  return (await crane('mutate', unfinished, ...config, '-t', name)).split('@')[1];
}
