import { HOOK_LABEL, PART, type Part } from '../assembly/annotations';
import { fitName } from '../k8s/names';
import { escapeExpansion } from '../k8s/pods';
import type { Job, PodSpec, ResourceRequirements } from '../k8s/types';
import { SYNC_HOOK } from '../model/hooks';
import { needsAccountLogin } from './internal-registry';
import { type ScriptName, commandFor } from './script';
import { DEFAULT_HOOK_IMAGES, type HookImages, type HookSettings } from './settings';

/** What a hook runs. */
export interface HookProgram {
  readonly script: ScriptName;
  readonly image: keyof HookImages;
  /** The script's input. Each value arrives exactly as it is written here. */
  readonly env: Readonly<Record<string, string>>;
}

export interface HookOptions extends HookProgram {
  readonly name: string;
  readonly namespace: string | undefined;
  readonly part: Part;
  readonly timeoutSeconds: number;
  readonly settings: HookSettings;
  readonly annotations?: Readonly<Record<string, string>>;
}

/** The Job's deadline counts scheduling and the image's pull too. The script's must come first: only it says why. */
const STARTUP_SECONDS = 300;

/** Our scripts run as any user, and the default images name none by number. OpenShift assigns one itself. */
const NOBODY = 65534;

const ISTIO_INJECT = 'sidecar.istio.io/inject';

/** A Sync hook that runs one of our scripts. If it asks the API server, it does so as the account of its own name. */
export function hookJob(options: HookOptions): Job {
  const { name, namespace, part, timeoutSeconds } = options;
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, namespace, annotations: { ...SYNC_HOOK, [PART]: part, ...options.annotations } },
    spec: {
      backoffLimit: 0,
      activeDeadlineSeconds: timeoutSeconds + STARTUP_SECONDS,
      template: {
        // No label that a Service might select, and no mesh's sidecar, which would keep the pod from ending.
        metadata: {
          labels: { [HOOK_LABEL]: fitName(name), [ISTIO_INJECT]: 'false' },
          annotations: { [ISTIO_INJECT]: 'false', 'linkerd.io/inject': 'disabled' },
        },
        spec: podOf(options),
      },
    },
  };
}

/** The image whose client asks the API server on a platform. The client has the image's name. */
export function clientOn({ platform }: HookSettings): 'oc' | 'kubectl' {
  return platform === 'openshift' ? 'oc' : 'kubectl';
}

function podOf({ name, namespace, script, image, env, timeoutSeconds, settings }: HookOptions): PodSpec {
  const asksServer = image !== 'shell';
  const variables = { ...env, TIMEOUT_SECONDS: String(timeoutSeconds), HOME: '/tmp' };
  const reference = settings.images[image] ?? DEFAULT_HOOK_IMAGES[image];
  const pod = structuredClone(settings.pod);
  // They would hide the account's login.
  if (needsAccountLogin(reference, namespace)) delete pod.imagePullSecrets;
  return {
    restartPolicy: 'Never',
    ...(asksServer && { serviceAccountName: name }),
    automountServiceAccountToken: asksServer,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 5,
    ...pod,
    securityContext: {
      runAsNonRoot: true,
      ...(settings.platform === 'kubernetes' && { runAsUser: NOBODY }),
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [
      {
        name: script === 'build' ? 'build' : 'wait',
        image: reference,
        imagePullPolicy: 'IfNotPresent',
        env: Object.entries(variables).map(([key, value]) => ({ name: key, value: escapeExpansion(value) })),
        resources: resourcesFor(asksServer),
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ['ALL'] },
        },
        terminationMessagePolicy: 'FallbackToLogsOnError',
        volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }],
        command: commandFor(script),
      },
    ],
    volumes: [{ name: 'tmp', emptyDir: {} }],
  };
}

/**
 * All four figures, since a ResourceQuota refuses a pod that lacks one which it counts. No limit is more than four times
 * its request, which is a common `maxLimitRequestRatio` of a LimitRange.
 */
function resourcesFor(asksServer: boolean): ResourceRequirements {
  return asksServer
    ? { requests: { cpu: '100m', memory: '128Mi' }, limits: { cpu: '400m', memory: '384Mi' } }
    : { requests: { cpu: '25m', memory: '16Mi' }, limits: { cpu: '100m', memory: '64Mi' } };
}
