import type { BuiltInCheck } from '../check';
import { apiVersion } from './api-version';
import { application } from './application';
import { autoscaler } from './autoscaler';
import { budgetBounds } from './budget-bounds';
import { buildConfig } from './build-config';
import { configData } from './config-data';
import { CRD_CHECKS } from './custom/validate';
import { duplicate } from './duplicate';
import { env } from './env';
import { generateName } from './generate-name';
import { host } from './host';
import { image } from './image';
import { imageStream } from './image-stream';
import { ingress } from './ingress';
import { job } from './job';
import { kubernetesVersion } from './kubernetes-version';
import { label } from './label';
import { modeRange } from './mode-range';
import { name } from './name';
import { networkPolicy } from './network-policy';
import { platform } from './platform';
import { pod } from './pod';
import { port } from './port';
import { probe } from './probe';
import { projectRequest } from './project-request';
import { quantity } from './quantity';
import { quota } from './quota';
import { rbac } from './rbac';
import { resourceName } from './resource-name';
import { rollout } from './rollout';
import { route } from './route';
import { schedule } from './schedule';
import { scheduling } from './scheduling';
import { securityContext } from './security-context';
import { selector } from './selector';
import { service } from './service';
import { storage } from './storage';
import { timeZone } from './time-zone';
import { tooLarge } from './too-large';
import { volume } from './volume';
import { SCHEMA_CHECKS } from './walk/schema-checks';

/** What the cluster would refuse, or what cannot work. */
export const ERROR_CHECKS: readonly BuiltInCheck[] = [
  apiVersion,
  platform,
  projectRequest,
  generateName,
  duplicate,
  tooLarge,
  ...SCHEMA_CHECKS,
  ...CRD_CHECKS,
  kubernetesVersion,
  name,
  label,
  selector,
  host,
  image,
  port,
  quantity,
  resourceName,
  modeRange,
  schedule,
  timeZone,
  job,
  rollout,
  pod,
  probe,
  env,
  volume,
  securityContext,
  scheduling,
  service,
  ingress,
  autoscaler,
  budgetBounds,
  storage,
  configData,
  rbac,
  networkPolicy,
  quota,
  route,
  imageStream,
  buildConfig,
  application,
];
