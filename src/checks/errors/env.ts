import { nearest } from '../../k8s/names';
import { sameQuantity } from '../../k8s/quantity';
import type { EnvVar, ResourceFieldSelector } from '../../k8s/types';
import { configKey, oneOf, qualifiedName } from './walk/formats';
import { type Place, type Problem, type RuleCheck, exactlyOne, on, show } from './walk/rule';

const METADATA = ['metadata.name', 'metadata.namespace', 'metadata.uid'];
const FILE_FIELDS = [...METADATA, 'metadata.labels', 'metadata.annotations'];
const ENV_FIELDS = [
  ...METADATA,
  ...['spec.nodeName', 'spec.serviceAccountName', 'status.hostIP', 'status.hostIPs', 'status.podIP', 'status.podIPs'],
];
const RESOURCE = /^(?:limits|requests)\.(?:cpu|memory|ephemeral-storage|hugepages-.*)$/;
const BYTE_DIVISORS = ['1', '1k', '1M', '1G', '1T', '1P', '1E', '1Ki', '1Mi', '1Gi', '1Ti', '1Pi', '1Ei'];

function variableName(name: string, { minor }: Place): Problem {
  if (/[^ -~]|=/.test(name)) return `${show(name)} is no variable name; use printable ASCII without "="`;
  if (minor >= 32 || /^(?!\.$|\.\.)[-._a-zA-Z][-.\w]*$/.test(name)) return undefined;
  return `${show(name)} is no variable name before Kubernetes 1.32; use letters, digits, "_", "-" and ".", and no digit first`;
}

function fieldPath(path: string, at: Place): Problem {
  const [, map, key = ''] = /^metadata\.(labels|annotations)\['(.*)'\]$/s.exec(path) ?? [];
  if (map) return qualifiedName(map === 'labels' ? key : key.toLowerCase());
  const isVariable = at.path.at(-3) === 'valueFrom';
  const fields = isVariable ? ENV_FIELDS : FILE_FIELDS;
  if (fields.includes(path) || (isVariable && path === 'spec.host')) return undefined;
  const meant = nearest(path, fields);
  const fix = meant ? `did you mean ${meant}?` : `write metadata.labels['key'] or one of ${fields.join(', ')}`;
  return `${show(path)} is not a field that a pod can read; ${fix}`;
}

function resourceField({ resource, divisor, containerName }: ResourceFieldSelector, at: Place): void {
  if (!RESOURCE.test(resource)) {
    return at.report(`is ${show(resource)}; write one such as "limits.memory" or "requests.cpu"`, 'resource');
  }
  const divisors = resource.endsWith('.cpu') ? ['1m', '1'] : BYTE_DIVISORS;
  if (divisor != null && !['0', ...divisors].some((known) => sameQuantity(known, divisor))) {
    at.report(`is ${show(divisor)}; write one of ${divisors.join(', ')}`, 'divisor');
  }
  at.report(!containerName && at.path.at(-2) !== 'valueFrom' && 'is required in a volume; add it', 'containerName');
}

/** An environment variable, or a field of the downward API, that a pod cannot be given. */
export const env: RuleCheck = {
  id: 'env',
  rules: {
    ...on(['EnvVar.name', 'EnvFromSource.prefix'], variableName),
    EnvVar: ({ value, valueFrom }: EnvVar) => Boolean(value && valueFrom) && 'has value and valueFrom; keep one',
    EnvVarSource: exactlyOne('secretKeyRef', 'configMapKeyRef', 'fieldRef', 'resourceFieldRef', 'fileKeyRef'),
    EnvFromSource: exactlyOne('configMapRef', 'secretRef'),
    ...on(['ConfigMapKeySelector.key', 'SecretKeySelector.key'], configKey),
    'ObjectFieldSelector.apiVersion': oneOf('v1'),
    'ObjectFieldSelector.fieldPath': fieldPath,
    ResourceFieldSelector: resourceField,
  },
};
