import { hashOf } from '../base/data';

export const NAME_LABEL = 'app.kubernetes.io/name';

export function isDnsLabel(text: string): boolean {
  return text.length <= 63 && /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(text);
}

/** The text in lower case, with a dash between its words and in place of all that a DNS label cannot hold. */
export function slugOf(text: string): string {
  return text
    .replace(/([a-z0-9])([A-Z])/g, '$1-$2')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');
}

/** A name that we derived, cut to fit and given a short hash if it is too long. */
export function fitName(name: string, limit = 63): string {
  if (name.length <= limit) return name;
  return `${name.slice(0, limit - 9).replace(/[-.]+$/, '')}-${hashOf(name, 8)}`;
}

/** Each way to cut a name in two at a dash, or before its start. */
export function splitsOf(name: string): [string, string][] {
  const words = name.split('-');
  return words.map((_, cut) => [words.slice(0, cut).join('-'), words.slice(cut).join('-')]);
}

/** The label by which the API server gives each namespace its name. */
export const NAMESPACE_LABEL = 'kubernetes.io/metadata.name';
