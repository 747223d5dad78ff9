import { cached } from '../base/data';
import { groupOfType, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { APPS } from './apps';
import { ARGO } from './argo';
import { ARGO_ROLLOUTS } from './argo-rollouts';
import { AUTOSCALING } from './autoscaling';
import { BATCH } from './batch';
import { CERT_MANAGER } from './cert-manager';
import { CLOUDNATIVE_PG } from './cloudnative-pg';
import { CORE } from './core';
import { EXTENSIONS } from './extensions';
import { EXTERNAL_SECRETS } from './external-secrets';
import { FLAGGER } from './flagger';
import { GATEWAY_API } from './gateway-api';
import { guessesFor } from './guess';
import { KEDA } from './keda';
import type { Kind } from './kind';
import { LATE_HEALTH } from './late-health';
import { NETWORKING } from './networking';
import { OPENSHIFT, isOpenShiftType } from './openshift';
import { OPENSHIFT_BUILDS } from './openshift-builds';
import { PROMETHEUS } from './prometheus';
import { ROLES } from './rbac';
import { isListedAsClusterScoped } from './scopes';
import { SEALED_SECRETS } from './sealed-secrets';
import { SECRET_STORES } from './secret-stores';
import { STORAGE } from './storage';

const OPERATORS = [
  ARGO,
  ARGO_ROLLOUTS,
  CERT_MANAGER,
  CLOUDNATIVE_PG,
  EXTERNAL_SECRETS,
  FLAGGER,
  GATEWAY_API,
  KEDA,
  PROMETHEUS,
  SEALED_SECRETS,
  SECRET_STORES,
].flat();

const BUILT_IN = [
  APPS,
  AUTOSCALING,
  BATCH,
  CORE,
  EXTENSIONS,
  NETWORKING,
  ROLES,
  STORAGE,
  OPENSHIFT,
  OPENSHIFT_BUILDS,
].flat();

const DESCRIBED = new Map([...BUILT_IN, ...OPERATORS, ...LATE_HEALTH].map((kind) => [kind.type, kind]));

/** The types of the operators that we describe. */
export const OPERATOR_TYPES = OPERATORS.map(({ type }) => type);

const known = new Map<string, Kind>();
const customTypes = new Map<string, boolean>();

/** What we know or guess of a kind in any stage. A stage's model adds what its CRDs and the App's `kinds` say. */
export function builtInKind(of: string | Pick<Manifest, 'apiVersion' | 'kind'>): Kind {
  const type = typeof of === 'string' ? of : typeOf(of);
  return cached(known, type, () => ({
    type,
    scope: isListedAsClusterScoped(type) ? 'cluster' : undefined,
    ...guessesFor(type, DESCRIBED.has(type)),
    ...DESCRIBED.get(type),
  }));
}

/** Whether objects of a `typeOf` type have no namespace. A custom kind that is not well known counts as namespaced. */
export const isClusterScoped = (type: string): boolean => builtInKind(type).scope === 'cluster';

const BY_KIND = new Map([...DESCRIBED.keys()].reverse().map((type) => [type.split('.', 1)[0], type]));

/** The type that a reference's `kind` stands for. Without a group, it is the first kind of that name above. */
export const typeNamed = (kind: string): string => BY_KIND.get(kind) ?? kind;

/** Whether a cluster has a type only through a CRD. */
export function isCustom(type: string): boolean {
  return cached(customTypes, type, () => {
    const group = groupOfType(type);
    return (
      group.includes('.') &&
      !isOpenShiftType(type) &&
      !/^(?!snapshot|gateway|policy|autoscaling|metrics)[a-z.]+\.k8s\.io$/.test(group)
    );
  });
}
