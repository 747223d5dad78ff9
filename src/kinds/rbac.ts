import { mapsIn } from '../base/data';
import { RBAC } from '../k8s/manifest';
import { type Kind, type RelatedObject, named } from './kind';
import { immutable } from './updates';

const BINDING: Omit<Kind, 'type'> = {
  passive: true,
  needs: ({ roleRef }) => named(`${roleRef?.kind}.${RBAC}`, [roleRef?.name], { use: 'role' }),
  grantsTo: ({ subjects }) => mapsIn<RelatedObject>(subjects).filter(({ kind }) => kind === 'ServiceAccount'),
  updateRules: [immutable(['roleRef'])],
};

export const ROLES: Kind[] = [
  { type: `Role.${RBAC}`, passive: true },
  { type: `ClusterRole.${RBAC}`, scope: 'cluster', passive: true },
  { type: `RoleBinding.${RBAC}`, ...BINDING },
  { type: `ClusterRoleBinding.${RBAC}`, scope: 'cluster', ...BINDING },
];
