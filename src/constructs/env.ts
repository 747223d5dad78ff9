import type { Construct } from 'constructs';
import type { ContainerProps, Env, EnvValueLike } from '../core/container-props';
import type { KeyRef } from '../core/existing';
import { problem } from '../core/problems';
import type * as k8s from '../k8s/types';
import { isObjectRef, nameOfRef, checkRefKeys } from './component';

export const DATA_KINDS = ['ConfigMap', 'Secret'];

export const KEY_REF_KEYS = ['source', 'key', 'optional'];

export function isKeyRef(value: object): value is KeyRef {
  return 'source' in value && 'key' in value;
}

/** The variables of an `env` prop, in its order; none if it has none. */
export function envVars(scope: Construct, env: Env | null | undefined): k8s.EnvVar[] | undefined {
  if (Array.isArray(env)) {
    problem(scope, `env is a list; write a map, like { PORT: 8080 }`);
    return undefined;
  }
  const variables = Object.entries(env ?? {}).flatMap(([name, value]) =>
    value === null || value === undefined ? [] : { name, ...valueOf(scope, name, value) },
  );
  return variables.length > 0 ? variables : undefined;
}

function valueOf(scope: Construct, name: string, value: NonNullable<Env[string]>): Omit<k8s.EnvVar, 'name'> {
  if (typeof value === 'number' && !Number.isFinite(value)) {
    problem(scope, `env.${name} is ${value}; see to the sum or the variable that gave it`, 'value');
  }
  if (typeof value !== 'object') return { value: String(value) };
  if (isKeyRef(value)) {
    checkRefKeys(scope, value, `env.${name}`, KEY_REF_KEYS);
    const { source, key, optional } = value;
    const ref = { name: nameOfRef(scope, source, DATA_KINDS, `env.${name}`), key, optional };
    return { valueFrom: source.kind === 'Secret' ? { secretKeyRef: ref } : { configMapKeyRef: ref } };
  }
  if (isObjectRef(value)) {
    problem(scope, `env.${name} is a whole ${value.kind}; pick one value with .key('…'), or use envFrom`);
    return { value: '' };
  }
  if (!('value' in value || 'valueFrom' in value)) return { valueFrom: value as k8s.EnvVarSource };
  const like: EnvValueLike = value;
  const text = typeof like.value === 'number' || typeof like.value === 'boolean' ? String(like.value) : like.value;
  return { value: text as string | undefined, valueFrom: like.valueFrom as k8s.EnvVarSource | undefined };
}

export function envSources(scope: Construct, sources: ContainerProps['envFrom']): k8s.EnvFromSource[] | undefined {
  return sources?.map((source) => {
    if (typeof source !== 'object' || source === null || !isObjectRef(source)) return source;
    const ref = { name: nameOfRef(scope, source, DATA_KINDS, 'envFrom') };
    return source.kind === 'Secret' ? { secretRef: ref } : { configMapRef: ref };
  });
}
