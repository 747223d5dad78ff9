import { fieldOfEach } from '../base/data';
import { groupOfType } from '../k8s/manifest';
import { TEMPLATE, deploymentHealth } from './apps';
import { type Kind, named } from './kind';
import { RECREATE, immutable, inSpec } from './updates';

/** Groups that only OpenShift's own API servers have. Operators bring other `openshift.io` groups to any cluster. */
const OPENSHIFT_GROUPS: ReadonlySet<string> = new Set(
  'apps authorization build config console image machineconfiguration oauth operator project quota route security template user'
    .split(' ')
    .map((name) => `${name}.openshift.io`),
);

/** Whether a `typeOf` type is part of OpenShift, and so missing from other clusters. */
export function isOpenShiftType(type: string): boolean {
  return OPENSHIFT_GROUPS.has(groupOfType(type));
}

export const OPENSHIFT: Kind[] = [
  { type: 'Project.project.openshift.io', scope: 'cluster', holdsData: true },
  { type: 'DeploymentConfig.apps.openshift.io', template: TEMPLATE, runs: 'rolled', health: deploymentHealth },
  {
    type: 'Route.route.openshift.io',
    needs: ({ spec }) =>
      named('Service', [spec?.to?.name, ...fieldOfEach(spec?.alternateBackends, 'name')], {
        use: 'backend',
        port: spec?.port?.targetPort,
      }),
    addresses: ({ spec }) => (spec?.host ? [{ host: spec.host, path: spec.path || '/', exclusive: true }] : []),
    goesLast: true,
    unhealthyBecause: 'is healthy only once every router admits it',
    updateRules: [
      immutable(['spec.wildcardPolicy']),
      immutable(
        inSpec('host', 'subdomain'),
        (update) =>
          `that takes the right to update routes/custom-host, which a project's admin lacks; grant it, ${RECREATE(update)}`,
        (change) => change.path === 'spec.host' && change.after === undefined,
      ),
    ],
    updateNotes: ({ before, after }) => [
      before.spec?.host && !after.spec?.host && `keeps the host ${before.spec.host} until it is deleted`,
    ],
  },
];

/** In the name of the pull Secret that OpenShift adds to each ServiceAccount. */
export const DOCKERCFG = '-dockercfg-';
