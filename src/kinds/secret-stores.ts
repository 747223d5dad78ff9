import { fieldOfEach } from '../base/data';
import { type Kind, named } from './kind';

const secretsIn =
  (list: string, field: string): Kind['makes'] =>
  ({ spec }) =>
    named('Secret', fieldOfEach(spec?.[list], field));

/** HashiCorp's Vault operator, SOPS and the Secrets Store CSI driver. */
export const SECRET_STORES: Kind[] = [
  ...['Static', 'Dynamic', 'PKI'].map((sort): Kind => ({
    type: `Vault${sort}Secret.secrets.hashicorp.com`,
    makes: ({ spec }) => named('Secret', [spec?.destination?.name]),
  })),
  { type: 'SopsSecret.isindir.github.com', makes: secretsIn('secretTemplates', 'name') },
  { type: 'SecretProviderClass.secrets-store.csi.x-k8s.io', makes: secretsIn('secretObjects', 'secretName') },
];
