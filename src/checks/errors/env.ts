import { nearest } from '../../base/text';
import { sameQuantity } from '../../k8s/quantity';
import type { EnvVar, ResourceFieldSelector } from '../../k8s/types';
import { configKey, oneOf, plainVariableName, qualifiedName } from './walk/formats';
import { type Problem, type RuleContext, errorCheck, exactlyOne, on, show } from './walk/rule';

const METADATA = ['metadata.name', 'metadata.namespace', 'metadata.uid'];
const FILE_FIELDS = [...METADATA, 'metadata.labels', 'metadata.annotations'];
const ENV_FIELDS = [
  ...METADATA,
  ...['spec.nodeName', 'spec.serviceAccountName', 'status.hostIP', 'status.hostIPs', 'status.podIP', 'status.podIPs'],
];
const RESOURCE = /^(?:limits|requests)\.(?:cpu|memory|ephemeral-storage|hugepages-.*)$/;
const BYTE_DIVISORS = ['1', '1k', '1M', '1G', '1T', '1P', '1E', '1Ki', '1Mi', '1Gi', '1Ti', '1Pi', '1Ei'];

/** A build's variables and arguments go to the builder, and have rules of their own. */
const isInBuild = ({ type }: RuleContext): boolean => type === 'BuildConfig.build.openshift.io';

function variableName(name: string, at: RuleContext): Problem {
  if (isInBuild(at)) return undefined;
  if (/[^ -~]|=/.test(name)) return `${show(name)} is no variable name; use printable ASCII without "="`;
  return at.minor < 32 && plainVariableName(name, 'before Kubernetes 1.32');
}

function fieldPath(path: string, at: RuleContext): Problem {
  const [, map, key = ''] = /^metadata\.(labels|annotations)\['(.*)'\]$/s.exec(path) ?? [];
  if (map) return qualifiedName(map === 'labels' ? key : key.toLowerCase());
  const isVariable = at.path.at(-3) === 'valueFrom';
  const fields = isVariable ? ENV_FIELDS : FILE_FIELDS;
  if (fields.includes(path) || (isVariable && path === 'spec.host')) return undefined;
  const meant = nearest(path, fields);
  const fix = meant ? `did you mean ${meant}?` : `write metadata.labels['key'] or one of ${fields.join(', ')}`;
  return `${show(path)} is not a field that a pod can read; ${fix}`;
}

function resourceField({ resource, divisor, containerName }: ResourceFieldSelector, at: RuleContext): void {
  if (!RESOURCE.test(resource)) {
    return at.report(`is ${show(resource)}; write one such as "limits.memory" or "requests.cpu"`, 'resource');
  }
  const divisors = resource.endsWith('.cpu') ? ['1m', '1'] : BYTE_DIVISORS;
  if (divisor != null && !['0', ...divisors].some((known) => sameQuantity(known, divisor))) {
    at.report(`is ${show(divisor)}; write one of ${divisors.join(', ')}`, 'divisor');
  }
  at.report(!containerName && at.path.at(-2) !== 'valueFrom' && 'is required in a volume; add it', 'containerName');
}

/**
 * In a container, refuses a bad variable name; two sources for one value; a field that the downward API does not have.
 */
export const env = errorCheck('env', {
  ...on(['EnvVar.name', 'EnvFromSource.prefix'], variableName),
  EnvVar: ({ value, valueFrom }: EnvVar, at) =>
    Boolean(value && valueFrom) && !isInBuild(at) && 'has value and valueFrom; keep one',
  EnvVarSource: exactlyOne('secretKeyRef', 'configMapKeyRef', 'fieldRef', 'resourceFieldRef', 'fileKeyRef'),
  EnvFromSource: exactlyOne('configMapRef', 'secretRef'),
  ...on(['ConfigMapKeySelector.key', 'SecretKeySelector.key'], configKey),
  'ObjectFieldSelector.apiVersion': oneOf('v1'),
  'ObjectFieldSelector.fieldPath': fieldPath,
  ResourceFieldSelector: resourceField,
});
