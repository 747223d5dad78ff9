import { mapsIn } from '../base/data';
import { containersOf } from './pods';
import type { PodSpec } from './types';

const words = (text: string): ReadonlySet<unknown> => new Set(text.split(/\s+/));

const BASELINE_CAPABILITIES = words(`AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP
  SETGID SETPCAP SETUID SYS_CHROOT`);
const SAFE_SYSCTLS = words(`kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_unprivileged_port_start
  net.ipv4.tcp_syncookies net.ipv4.ping_group_range net.ipv4.ip_local_reserved_ports net.ipv4.tcp_keepalive_time
  net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_rmem
  net.ipv4.tcp_wmem`);
const SELINUX_TYPES = words('container_t container_init_t container_kvm_t container_engine_t');
const VOLUME_FIELDS = words(
  'name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret',
);

/** What the `baseline` level refuses in a pod. */
export function* baselineViolations(spec: PodSpec): Iterable<string> {
  for (const field of ['hostNetwork', 'hostPID', 'hostIPC'] as const) if (spec[field]) yield field;
  if (mapsIn(spec.volumes).some(({ hostPath }) => hostPath)) yield 'a hostPath volume';
  for (const { name } of mapsIn(spec.securityContext?.sysctls)) if (!SAFE_SYSCTLS.has(name)) yield `sysctl ${name}`;
  const containers = containersOf(spec);
  for (const { ports, securityContext } of containers) {
    if (mapsIn(ports).some(({ hostPort }) => hostPort)) yield 'a hostPort';
    if (securityContext?.privileged) yield 'privileged';
    if (securityContext?.procMount === 'Unmasked') yield 'procMount Unmasked';
    for (const added of [securityContext?.capabilities?.add ?? []].flat()) {
      if (!BASELINE_CAPABILITIES.has(added)) yield `capability ${added}`;
    }
  }
  for (const context of [spec.securityContext, ...containers.map(({ securityContext }) => securityContext)]) {
    if (context?.seccompProfile?.type === 'Unconfined') yield 'an Unconfined seccompProfile';
    if (context?.appArmorProfile?.type === 'Unconfined') yield 'an Unconfined appArmorProfile';
    if (context?.windowsOptions?.hostProcess) yield 'hostProcess';
    const { user, role, type } = context?.seLinuxOptions ?? {};
    if (user || role || (type && !SELINUX_TYPES.has(type))) yield 'its seLinuxOptions';
  }
}

/** What the `restricted` level refuses besides. With `filledIn`, a setting that is left out counts as right. */
export function* restrictedViolations(spec: PodSpec, filledIn: boolean): Iterable<string> {
  for (const field of mapsIn(spec.volumes).flatMap(Object.keys)) {
    if (!VOLUME_FIELDS.has(field)) yield `a ${field} volume`;
  }
  const pod = spec.securityContext;
  if (pod?.runAsUser === 0) yield 'runAsUser 0';
  if (pod?.runAsNonRoot === false) yield 'no runAsNonRoot: true';
  for (const { securityContext: own } of containersOf(spec)) {
    if (own?.runAsUser === 0) yield 'runAsUser 0';
    if (!(own?.runAsNonRoot ?? pod?.runAsNonRoot ?? filledIn)) yield 'no runAsNonRoot: true';
    if (spec.os?.name === 'windows') continue;
    if (own?.allowPrivilegeEscalation ?? !filledIn) yield 'no allowPrivilegeEscalation: false';
    if (!filledIn && !(own?.seccompProfile ?? pod?.seccompProfile)) yield 'no seccompProfile';
    if (!filledIn && ![own?.capabilities?.drop].flat().includes('ALL')) yield 'no capabilities.drop: [ALL]';
    for (const added of [own?.capabilities?.add ?? []].flat()) {
      if (added !== 'NET_BIND_SERVICE') yield `capability ${added}`;
    }
  }
}
