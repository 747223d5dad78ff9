import { fieldOfEach, mapsIn } from '../base/data';
import type { Manifest } from '../k8s/types';
import { type Kind, type Need, named, typedRefs } from './kind';

const GROUP = 'external-secrets.io';
export { GROUP as EXTERNAL_SECRETS_GROUP };

function needs({ spec }: Manifest): Need[] {
  const sources = mapsIn<Manifest>([
    ...fieldOfEach(spec?.data, 'sourceRef'),
    ...fieldOfEach(spec?.dataFrom, 'sourceRef'),
  ] as Manifest[]);
  const templates = mapsIn<Manifest>(spec?.target?.template?.templateFrom);
  return [
    ...typedRefs([spec?.secretStoreRef, ...fieldOfEach(sources, 'storeRef')], 'SecretStore', GROUP),
    // A generator's kind may be cluster-wide, which only its CRD says.
    ...typedRefs(fieldOfEach(sources, 'generatorRef'), '', `generators.${GROUP}`, { optional: true }),
    ...typedRefs(fieldOfEach(templates, 'secret'), 'Secret', ''),
    ...typedRefs(fieldOfEach(templates, 'configMap'), 'ConfigMap', ''),
  ];
}

function makes({ spec, metadata }: Manifest): Need[] {
  const { name = metadata.name, creationPolicy, template } = spec?.target ?? {};
  if (creationPolicy === 'Merge' || creationPolicy === 'None') return [];
  const templated = Object.keys(template?.data ?? {});
  // A template's keys replace those that were fetched, unless it merges them.
  const keepsFetched = templated.length === 0 || template.mergePolicy === 'Merge';
  const unknown = mapsIn(template?.templateFrom).length > 0 || (keepsFetched && mapsIn(spec?.dataFrom).length > 0);
  const fetched = keepsFetched ? fieldOfEach(spec?.data, 'secretKey').map(String) : [];
  return named('Secret', [name], { keys: unknown ? undefined : [...fetched, ...templated] });
}

function addsKeysTo({ spec, metadata }: Manifest): Need[] {
  return spec?.target?.creationPolicy === 'Merge' ? named('Secret', [spec.target.name ?? metadata.name]) : [];
}

/** By default the Secret has the ExternalSecret as its owner, and so the garbage collector deletes it. */
function deletedWith({ spec, metadata }: Manifest): string | undefined {
  const { name = metadata.name, creationPolicy = 'Owner' } = spec?.target ?? {};
  return creationPolicy === 'Owner' ? `its Secret ${name}` : undefined;
}

/** A password or key that a generator made is in no store, so its Secret has the only copy. */
function generatesPassword(manifest: Manifest): boolean {
  const generators = needs(manifest).filter(({ kind }) => /^(?:Password|SSHKey|UUID|ClusterGenerator)\./.test(kind));
  return generators.length > 0 && deletedWith(manifest) !== undefined;
}

export const EXTERNAL_SECRETS: Kind[] = [
  {
    type: `ExternalSecret.${GROUP}`,
    needs,
    makes,
    addsKeysTo,
    deletedWith,
    holdsDataIf: generatesPassword,
    // As in `3-5d41402a`. It is written only by a sync that succeeds.
    observedGeneration: ({ status }) => parseInt(status?.syncedResourceVersion) || undefined,
    readyWhen: 'Ready',
  },
  { type: `SecretStore.${GROUP}`, operated: false, readyWhen: 'Ready' },
  { type: `ClusterSecretStore.${GROUP}`, scope: 'cluster', operated: false, readyWhen: 'Ready' },
];
