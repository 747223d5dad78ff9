import { isIP } from 'node:net';
import { slugOf } from '../../../k8s/names';
import { type Problem, show } from './rule';

type Format<T = string> = (value: T) => Problem;

const LABEL = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const DNS_LABEL = new RegExp(`^${LABEL}$`);
const DNS_SUBDOMAIN = new RegExp(`^${LABEL}(?:\\.${LABEL})*$`);
const LABEL_VALUE = /^[A-Za-z0-9](?:[-\w.]*[A-Za-z0-9])?$/;

export function tooLong(text: string, limit: number): Problem {
  return text.length > limit && `${show(text)} has ${text.length} characters; shorten it to ${limit}`;
}

function notDnsName(text: string, characters: string): string {
  const slug = slugOf(text);
  const example = slug && slug !== text ? `, such as ${show(slug)}` : '';
  return `${show(text)} is not valid; use ${characters}, with a letter or digit at each end${example}`;
}

export const dnsLabel: Format = (text) =>
  DNS_LABEL.test(text) ? tooLong(text, 63) : notDnsName(text, 'a-z, 0-9 and "-"');

export const dnsSubdomain: Format = (text) =>
  DNS_SUBDOMAIN.test(text) ? tooLong(text, 253) : notDnsName(text, 'a-z, 0-9, "-" and "."');

export const imageStreamName: Format = (text) =>
  !/^[a-z0-9]+(?:[._-][a-z0-9]+)*$/.test(text) &&
  `${show(text)} is not valid; use a-z and 0-9, with one "-", "_" or "." between words`;

/** The strict form of an environment variable's name. `where` says where that form is required. */
export function plainVariableName(name: string, where: string): Problem {
  if (/^(?!\.$|\.\.)[-._a-zA-Z][-.\w]*$/.test(name)) return undefined;
  return `${show(name)} is no variable name ${where}; use letters, digits, "_", "-" and ".", and no digit first`;
}

/** The least that any name must be: one segment of the object's URL. */
export const pathSegment: Format = (text) =>
  /^\.\.?$|[/%]/.test(text) && `${show(text)} is not valid; a name has no "/" or "%", and is not "." or ".."`;

export const labelValue: Format = (text) => {
  if (text === '' || LABEL_VALUE.test(text)) return tooLong(text, 63);
  return `${show(text)} is no label value; use letters, digits, "-", "_" and ".", with a letter or digit at each end`;
};

/** The key of a label, and all else that has the form `example.com/name`. */
export const qualifiedName: Format = (text) => {
  const slash = text.indexOf('/');
  const name = text.slice(slash + 1);
  if (LABEL_VALUE.test(name) && (slash < 0 || !dnsSubdomain(text.slice(0, slash)))) return tooLong(name, 63);
  return `${show(text)} is not valid; use letters, digits, "-", "_" and ".", after an optional "example.com/"`;
};

/** A key of a ConfigMap or Secret. */
export const configKey: Format = (text) => {
  if (/^[-.\w]+$/.test(text) && text !== '.' && !text.startsWith('..')) return tooLong(text, 253);
  return `${show(text)} is no valid key; use letters, digits, "-", "_" and ".", and do not start with ".."`;
};

/** 4, 6, or 0 for no address. Kubernetes lets the numbers of an IPv4 address start with zeros. */
export function ipFamilyOf(text: string): number {
  return text.includes('%') ? 0 : isIP(text.includes(':') ? text : text.replace(/\b0+(?=\d)/g, ''));
}

export const ipAddress: Format = (text) =>
  !ipFamilyOf(text) && `${show(text)} is no IP address; write one like 10.0.0.1`;

export const cidr: Format = (text) => {
  const [, address = '', bits] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  const family = ipFamilyOf(address);
  if (family && Number(bits) <= (family === 4 ? 32 : 128)) return undefined;
  return `${show(text)} is no address range; write one like 10.0.0.0/8`;
};

export const noBackstep: Format = (text) => text.split('/').includes('..') && `${show(text)} has a ".."; remove it`;

export const relativePath: Format = (text) =>
  text.startsWith('/') ? `${show(text)} must be relative; remove the first "/"` : noBackstep(text);

export const absolutePath: Format = (text) => !text.startsWith('/') && `${show(text)} must start with "/"; add one`;

export function atLeast(min: number): Format<number> {
  return (value) => value < min && `is ${value}; write ${min} or more`;
}

export function between(min: number, max: number): Format<number> {
  return (value) => (value < min || value > max) && `is ${value}; write a number from ${min} to ${max}`;
}

export function atMostBytes(limit: number): Format {
  return (text) => Buffer.byteLength(text) > limit && `takes ${Buffer.byteLength(text)} bytes; shorten it to ${limit}`;
}

export function notEmpty(fix: string): Format<readonly unknown[]> {
  return (list) => list.length === 0 && `is empty; ${fix}`;
}

export function atMostItems(limit: number): Format<readonly unknown[]> {
  return (list) => list.length > limit && `has more than ${limit}; remove some`;
}

export function oneOf(...values: string[]): Format {
  return (value) => !values.includes(value) && `is ${show(value)}; write ${values.map(show).join(' or ')}`;
}

/** A number of pods, or a share of them. */
export function countOrPercent(maxPercent: number): Format<string | number> {
  return (value) => {
    if (typeof value === 'number') return atLeast(0)(value);
    if (/^\d+$/.test(value))
      return `is the string ${show(value)}; write ${Number(value)} without quotes, or "${value}%"`;
    if (!/^\d+%$/.test(value)) return `is ${show(value)}; write a number, or a percentage such as "25%"`;
    return parseInt(value) > maxPercent && `is ${show(value)}; write at most "${maxPercent}%"`;
  };
}
