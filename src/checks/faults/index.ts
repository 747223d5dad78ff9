// What the API server accepts, but that cannot work or leaks a secret. Every export is a check.
export { clusterServer } from './cluster-server';
export { jobTtl } from './job-ttl';
export { limitRange } from './limit-range';
export { missingKey } from './missing-key';
export { podSecurity } from './pod-security';
export { projectRule } from './project-rule';
export { rootUser } from './root-user';
export { sealedSecret } from './sealed-secret';
export { secretValue } from './secret-value';
export { sharedApplication } from './shared-application';
export { syncOption } from './sync-option';
export { volumeMode } from './volume-mode';
export { waitOnJob } from './wait-on-job';
export { waitPort } from './wait-port';
