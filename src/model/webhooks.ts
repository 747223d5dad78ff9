import { groupOfType } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { selectorOf } from '../kinds/core';
import type { Webhook } from '../kinds/kind';
import { isBatch } from '../kinds/pods';
import { ObjectIndex } from './object-index';
import { StageKinds } from './stage-kinds';

/** The name by which the API knows a kind: its CRD's, or else by the rules of English that nearly all kinds follow. */
export function pluralOf(type: string, kinds?: StageKinds): string {
  const word = type.split('.', 1)[0]!.toLowerCase();
  const defined = kinds?.definitionOf(type)?.plural;
  if (defined) return defined;
  if (/(?:ss|us|is|x|ch|sh|dns)$/.test(word)) return `${word}es`;
  if (word.endsWith('s')) return word;
  return /[^aeiou]y$/.test(word) ? `${word.slice(0, -1)}ies` : `${word}s`;
}

/** The Services that must answer before the API server accepts an object of a type. */
export function webhooksFor(type: string, index: ObjectIndex): Webhook['service'][] {
  const [group, plural] = [groupOfType(type), pluralOf(type, index.kinds)];
  return webhooksIn(index).flatMap(({ service, covers }) => (covers(group, plural) ? service : []));
}

export function webhooksIn(index: ObjectIndex): Webhook[] {
  return index.having('webhooks').flatMap((manifest) => index.kindOf(manifest).webhooks!(manifest));
}

/** The workloads behind a Service. */
export function serversOf({ namespace, name }: Webhook['service'], index: ObjectIndex): Manifest[] {
  const service = index.find('Service', namespace, name);
  return service ? index.select(namespace, selectorOf(service)).filter((workload) => !isBatch(workload)) : [];
}
