// A push: the image appears on the node under the internal registry's names, and then in its stream.
import { execFile } from 'node:child_process';
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { builderOf } from './build-configs.mjs';
import { clusterDir } from './cluster.mjs';
import { createMapping, REGISTRY } from './image-streams.mjs';
import { digestOf } from './imports.mjs';

const tool = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));
const localCluster = (action, ...args) => promisify(execFile)(tool('local-cluster'), [action, clusterDir, ...args]);

export async function push({ metadata, spec }) {
  const namespace = spec.output.to.namespace || metadata.namespace;
  const [name, tag] = spec.output.to.name.split(':');
  const repository = `${REGISTRY}/${namespace}/${name}`;
  const digest = digestOf(metadata.uid);
  const { ref, uri } = spec.source?.git ?? {};
  const origin = { build: metadata.name, ref, uri, builder: builderOf(spec)?.name };

  const files = await mkdtemp(`${clusterDir}/image-`);
  try {
    await cp(tool('app-image'), files, { recursive: true });
    await writeFile(`${files}/app/www/index.html`, `${JSON.stringify(origin)}\n`);
    await localCluster('image', `${repository}@${digest}`, files);
    await localCluster('tag', `${repository}@${digest}`, `${repository}:${tag}`);
  } finally {
    await rm(files, { recursive: true });
  }
  const image = { metadata: { name: digest }, dockerImageReference: `${repository}@${digest}` };
  await createMapping({ namespace, body: { metadata: { name }, tag, image } });
}
