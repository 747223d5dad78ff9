import type { BuiltInCheck } from '../check';
import { accountToken } from './account-token';
import { autoscalerReplicas } from './autoscaler-replicas';
import { autoscalerRequests } from './autoscaler-requests';
import { autoscalerTarget } from './autoscaler-target';
import { bindingSubject } from './binding-subject';
import { buildStart } from './build-start';
import { commandWords } from './command-words';
import { dataLoss } from './data-loss';
import { disruptionBudget } from './disruption-budget';
import { doubleDollar } from './double-dollar';
import { drainPeriod } from './drain-period';
import { envReference } from './env-reference';
import { fileMode } from './file-mode';
import { hostConflict } from './host-conflict';
import { jobRerun } from './job-rerun';
import { jobTtl } from './job-ttl';
import { limitRange } from './limit-range';
import { missingBackend } from './missing-backend';
import { missingKey } from './missing-key';
import { missingReference } from './missing-reference';
import { movingTag } from './moving-tag';
import { oddQuantity } from './odd-quantity';
import { openshiftManagedBy } from './openshift-managed-by';
import { openshiftQuota } from './openshift-quota';
import { openshiftUserId } from './openshift-user-id';
import { podSecurity } from './pod-security';
import { presyncHook } from './presync-hook';
import { quantityForm } from './quantity-form';
import { quotaExceeded } from './quota-exceeded';
import { quotaRequests } from './quota-requests';
import { rootUser } from './root-user';
import { scheduleEveryMinute } from './schedule-every-minute';
import { scheduleNever } from './schedule-never';
import { secretValue } from './secret-value';
import { servicePort } from './service-port';
import { serviceSelector } from './service-selector';
import { sharedApplication } from './shared-application';
import { sharedObject } from './shared-object';
import { singleWriterClaim } from './single-writer-claim';
import { spreadSurge } from './spread-surge';
import { stackDependency } from './stack-dependency';
import { syncOption } from './sync-option';
import { trackingLabel } from './tracking-label';
import { triggeredTask } from './triggered-task';
import { unmountedClaim } from './unmounted-claim';
import { unorderedWorkload } from './unordered-workload';
import { unreadableFile } from './unreadable-file';
import { untrackedHook } from './untracked-hook';
import { waitOnJob } from './wait-on-job';
import { waitPort } from './wait-port';
import { waveWait } from './wave-wait';

/** What is legal and probably wrong. */
export const WARNING_CHECKS: readonly BuiltInCheck[] = [
  accountToken,
  autoscalerReplicas,
  autoscalerRequests,
  autoscalerTarget,
  bindingSubject,
  buildStart,
  commandWords,
  dataLoss,
  disruptionBudget,
  doubleDollar,
  drainPeriod,
  envReference,
  fileMode,
  hostConflict,
  jobRerun,
  jobTtl,
  limitRange,
  missingBackend,
  missingKey,
  missingReference,
  movingTag,
  oddQuantity,
  openshiftManagedBy,
  openshiftQuota,
  openshiftUserId,
  podSecurity,
  presyncHook,
  quantityForm,
  quotaExceeded,
  quotaRequests,
  rootUser,
  scheduleEveryMinute,
  scheduleNever,
  secretValue,
  servicePort,
  serviceSelector,
  sharedApplication,
  sharedObject,
  singleWriterClaim,
  spreadSurge,
  stackDependency,
  syncOption,
  trackingLabel,
  triggeredTask,
  unmountedClaim,
  unorderedWorkload,
  unreadableFile,
  untrackedHook,
  waitOnJob,
  waitPort,
  waveWait,
];
