import { CONFIG_CHECKSUM } from '../assembly/annotations';
import type { Finish } from '../core/resource';
import { getKey, hashOf, setKey } from '../k8s/data';
import { podsOf } from '../k8s/pods';
import { referencesOf } from '../k8s/references';

/** Puts a hash of the values that the pods read into their template, so that they restart when one of those changes. */
export const addConfigChecksum: Finish = (manifest, neighbours) => {
  const pods = podsOf(manifest);
  const read: Record<string, unknown> = {};
  for (const { kind, name, keys, use } of pods ? referencesOf(pods.spec) : []) {
    const source = use === 'pull' ? undefined : neighbours.data(kind, manifest.metadata.namespace, name);
    if (!source) continue;
    const values: Record<string, unknown> = { ...source.data, ...source.binaryData, ...source.stringData };
    for (const key of keys ?? Object.keys(values)) setKey(read, `${kind}/${name}/${key}`, getKey(values, key) ?? null);
  }
  if (Object.keys(read).length === 0) return;
  const metadata = (manifest.spec.template.metadata ??= {});
  metadata.annotations = { ...metadata.annotations, [CONFIG_CHECKSUM]: hashOf(read, 16) };
};
