import type { AppArmorProfile, PodSpec, SeccompProfile, SecurityContext } from '../../k8s/types';
import type { CheckMessage } from '../check';
import { between, oneOf, relativePath } from './walk/formats';
import {
  type Problem,
  REQUIRED,
  type RuleContext,
  each,
  eachContainer,
  errorCheck,
  on,
  onFields,
  show,
  unique,
} from './walk/rule';

const id = between(0, 2 ** 31 - 1);

const LINUX_ONLY = new Set(
  (
    'allowPrivilegeEscalation appArmorProfile capabilities fsGroup fsGroupChangePolicy privileged procMount ' +
    'readOnlyRootFilesystem runAsGroup runAsUser seLinuxChangePolicy seLinuxOptions seccompProfile ' +
    'supplementalGroups supplementalGroupsPolicy sysctls'
  ).split(' '),
);

function profile({ type, localhostProfile }: SeccompProfile | AppArmorProfile, at: RuleContext): void {
  if ((type === 'Localhost') === (localhostProfile != null)) return;
  at.report(type === 'Localhost' ? REQUIRED : 'needs the type "Localhost"; remove it', 'localhostProfile');
}

function escalation({ allowPrivilegeEscalation, privileged, capabilities }: SecurityContext): Problem | CheckMessage {
  if (allowPrivilegeEscalation !== false) return undefined;
  const grant = privileged ? 'privileged' : capabilities?.add?.includes('CAP_SYS_ADMIN') && 'CAP_SYS_ADMIN';
  const problem = `has ${grant} with allowPrivilegeEscalation: false`;
  const inProps = `${problem}, which is the default under hardening; remove one, as with allowPrivilegeEscalation: null`;
  return grant && { problem: `${problem}; remove one`, inProps };
}

function fitsPod(spec: PodSpec, at: RuleContext): void {
  const os = spec.os?.name;
  const fitsOs = (context: object | undefined, ...path: (string | number)[]): void => {
    if (!os || !context) return;
    const [field] =
      Object.entries(context).find(
        ([field, value]) =>
          value != null && value.length !== 0 && (os === 'linux' ? field === 'windowsOptions' : LINUX_ONLY.has(field)),
      ) ?? [];
    if (field) at.report(`is not for a ${os} pod; remove it`, ...path, 'securityContext', field);
  };
  fitsOs(spec.securityContext);
  eachContainer(spec, ({ securityContext: own }, path) => {
    fitsOs(own, ...path);
    const isHostProcess = own?.windowsOptions?.hostProcess ?? spec.securityContext?.windowsOptions?.hostProcess;
    if (isHostProcess && !spec.hostNetwork) at.report('must be true for a host process; set it', 'hostNetwork');
    if (own?.procMount === 'Unmasked' && spec.hostUsers !== false && at.minor >= 33) {
      at.report('"Unmasked" needs hostUsers: false on the pod', ...path, 'securityContext', 'procMount');
    }
  });
}

/** Refuses a bad user id or profile; `privileged` where escalation is forbidden. */
export const securityContext = errorCheck('security-context', {
  ...on(['SecurityContext.runAsUser', 'SecurityContext.runAsGroup', 'PodSecurityContext.fsGroup'], id),
  ...onFields('PodSecurityContext', ['runAsUser', 'runAsGroup'], id),
  'PodSecurityContext.supplementalGroups': each(id),
  'PodSecurityContext.seLinuxChangePolicy': oneOf('Recursive', 'MountOption'),
  'PodSecurityContext.sysctls': unique('name'),
  'Sysctl.name': (name: string) =>
    !/^[a-z0-9](?:[-\w]*[a-z0-9])?(?:[./][a-z0-9](?:[-\w]*[a-z0-9])?)*$/.test(name) &&
    `${show(name)} is no sysctl; write one such as net.core.somaxconn`,
  'SeccompProfile.localhostProfile': relativePath,
  ...on(['SeccompProfile', 'AppArmorProfile'], profile),
  SecurityContext: escalation,
  PodSpec: fitsPod,
});
