// An Application's Helm parameters, as flags and as values.
import { getKey, isPlainMap, setKey } from '../../base/data';
import type { Values } from '../../helm/values-files';
import type { ApplicationSourceHelmParameter } from '../../k8s/types';
import { Unknowable } from './unknowable';

type Parameter = ApplicationSourceHelmParameter;

/** Helm's own limit. */
const HIGHEST_INDEX = 65536;

const isList = (value: string): boolean => /^\{.*\}$/s.test(value);
const unescaped = (text: string): string => text.replace(/\\(.)/gs, '$1');

/** What Argo CD gives Helm. */
export function parameterFlags(parameters: readonly Parameter[]): string[] {
  return parameters.map(({ name, value = '', forceString }) => {
    if (/\$[\w{$*#@!?-]/.test(value)) throw new Unknowable(`its parameter ${name} has a "$", which Argo CD expands`);
    return `--set${forceString ? '-string' : ''}=${name}=${isList(value) ? value : value.replace(/(?<!\\),/g, '\\,')}`;
  });
}

/** The values with the parameters set. A parameter may edit one item of a list that the files gave. */
export function withParameters(values: Values, parameters: readonly Parameter[], fromFiles: Values): Values {
  const set = (own: unknown, below: unknown, [step, ...rest]: (string | number)[], value: unknown): unknown => {
    if (step === undefined) return value;
    if (typeof step === 'number') {
      const given = own === undefined ? below : own;
      const list = Array.isArray(given) ? given : [];
      const length = Math.max(list.length, Math.min(step, HIGHEST_INDEX) + 1);
      return Array.from({ length }, (_, at) => (at === step ? set(list[at], null, rest, value) : (list[at] ?? null)));
    }
    const map = isPlainMap(own) ? { ...own } : {};
    setKey(map, step, set(getKey(map, step), isPlainMap(below) && getKey(below, step), rest, value));
    return map;
  };
  // Helm applies every --set before any --set-string.
  return parameters
    .toSorted((a, b) => Number(a.forceString ?? false) - Number(b.forceString ?? false))
    .reduce((result, one) => set(result, fromFiles, stepsOf(one), valueOf(one)) as Values, values);
}

function stepsOf({ name = '' }: Parameter): (string | number)[] {
  const steps = name.matchAll(/\[(\d+)\]|(?:\\.|[^.[\\])+/g);
  return [...steps].map(([key, index]) => (index ? Number(index) : unescaped(key)));
}

function valueOf({ value = '', forceString }: Parameter): unknown {
  const typed = (written: string): unknown => {
    const text = unescaped(written);
    if (forceString) return text;
    if (/^(?:true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase());
    return /^(?:0|[1-9]\d*|[-+]\d+)$/.test(text) && Number.isSafeInteger(Number(text)) ? Number(text) : text;
  };
  return isList(value)
    ? value
        .slice(1, -1)
        .split(/(?<!\\),/)
        .map(typed)
    : typed(value);
}
