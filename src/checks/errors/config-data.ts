import type { ConfigMap, Secret } from '../../k8s/types';
import { configKey } from './walk/formats';
import { type RuleContext, errorCheck, on } from './walk/rule';

const KEYS_OF_TYPE = new Map([
  ['kubernetes.io/dockercfg', ['.dockercfg']],
  ['kubernetes.io/dockerconfigjson', ['.dockerconfigjson']],
  ['kubernetes.io/ssh-auth', ['ssh-privatekey']],
  ['kubernetes.io/tls', ['tls.crt', 'tls.key']],
]);

function keys(map: object, at: RuleContext): void {
  for (const key in map) {
    const problem = configKey(key);
    at.report(problem && `has a bad key: ${problem}`, key);
  }
}

function isJsonMap(text: string): boolean {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && !Array.isArray(value);
  } catch {
    return false;
  }
}

function secretFitsType({ type = '', metadata, data, stringData }: Secret, at: RuleContext): void {
  // A bad key has a finding already.
  if (Object.keys({ ...data, ...stringData }).some(configKey)) return;
  const has = (key: string): boolean => data?.[key] !== undefined || stringData?.[key] !== undefined;
  const needs = (what: string): void => at.report(`${type} needs ${what}; add it`, 'type');
  const textOf = (key: string): string => stringData?.[key] ?? Buffer.from(data?.[key] ?? '', 'base64').toString();
  for (const key of KEYS_OF_TYPE.get(type) ?? []) {
    if (!has(key)) needs(`the key ${key}`);
    else if (key.startsWith('.docker') && !isJsonMap(textOf(key))) {
      at.report(`${type} needs a JSON object under ${key}; correct it`, 'type');
    }
  }
  if (type === 'kubernetes.io/basic-auth' && !has('username') && !has('password')) needs('a username or a password');
  const account = 'kubernetes.io/service-account.name';
  if (type === 'kubernetes.io/service-account-token' && !metadata?.annotations?.[account]) {
    needs(`the annotation ${account}`);
  }
}

/** Refuses a bad key in a ConfigMap or Secret; a typed Secret without its keys. */
export const configData = errorCheck('config-data', {
  ...on(['ConfigMap.data', 'ConfigMap.binaryData', 'Secret.data', 'Secret.stringData'], keys),
  ConfigMap: ({ data, binaryData }: ConfigMap, at) => {
    for (const key in binaryData)
      at.report(data && Object.hasOwn(data, key) && 'is in data too; keep one', 'binaryData', key);
  },
  Secret: secretFitsType,
});
