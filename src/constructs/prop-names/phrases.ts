import type { Manifest } from '../../k8s/types';

/** What a check says of any manifest, and what to say instead where there is a prop for it. */
const PHRASES: readonly (readonly [RegExp, string])[] = [
  [/give the pod an fsGroup$/, 'set podSecurityContext.fsGroup'],
  [/the container's volumeDevices/, 'container.volumeDevices'],
  [/use the strategy Recreate$/, "set strategy: { type: 'Recreate' }"],
  [/set maxUnavailable to 1 instead$/, 'write disruptionBudget: { maxUnavailable: 1 }'],
  [/(?<=Probe needs one of )httpGet/, 'path, httpGet'],
  [
    /(?<=allowPrivilegeEscalation: false); remove one$/,
    ', which is the default under hardening; remove one, as with allowPrivilegeEscalation: null',
  ],
];

/** A message about a derived object, with a fix that its construct's props can make. */
export function rephrase(message: string, { kind }: Manifest): string {
  // The full path is then named like any other field.
  if (kind === 'PersistentVolumeClaim') return message.replace(/^storage /, 'spec.resources.requests.storage ');
  return PHRASES.reduce((text, [phrase, instead]) => text.replace(phrase, instead), message);
}
