import type { Manifest } from '../k8s/types';
import { type Kind, named } from './kind';

/** kubeseal writes the name and the namespace that it sealed for into the template. */
function sealedFor({ metadata, spec }: Manifest): { name?: string; namespace?: string } {
  const { name, namespace, annotations } = spec?.template?.metadata ?? {};
  const hasScope = (scope: string): boolean =>
    [annotations, metadata.annotations].some((map) => map?.[`sealedsecrets.bitnami.com/${scope}`] === 'true');
  if (hasScope('cluster-wide')) return {};
  return hasScope('namespace-wide') ? { namespace } : { name, namespace };
}

export const SEALED_SECRETS: Kind[] = [
  {
    type: 'SealedSecret.bitnami.com',
    needs: () => [],
    makes: ({ metadata, spec }) =>
      named('Secret', [metadata.name], { keys: Object.keys({ ...spec?.encryptedData, ...spec?.template?.data }) }),
    sealedFor,
    readyWhen: 'Synced',
  },
];
