import { isIPv4, isIPv6 } from 'node:net';

function isDate(text: string): boolean {
  const time = Date.parse(text);
  return /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(time) && new Date(time).toISOString().startsWith(text);
}

function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.toLowerCase().split('t');
  return isDate(date) && /^(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:.\d+)?(?:z|[+-]\d\d:\d\d)$/.test(time);
}

/** The server allows leading zeros, and an IPv4 address within an IPv6 one. */
function isDotted(text: string): boolean {
  const plain = text.replace(/\b0+(?=\d)/g, '');
  return text.includes('.') && (isIPv4(plain) || isIPv6(plain));
}

function isCidr(text: string): boolean {
  const [, address = '', bits] = /^(.*)\/(\d+)$/.exec(text) ?? [];
  return address.includes(':') ? Number(bits) <= 128 : isDotted(address) && Number(bits) <= 32;
}

/** The string formats that we check, as loosely as the API server does, each with what to write. */
export const FORMATS: Readonly<Record<string, { test: (text: string) => boolean; wanted: string }>> = {
  byte: { test: (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text), wanted: 'base64' },
  cidr: { test: isCidr, wanted: 'an address range such as "10.0.0.0/8"' },
  date: { test: isDate, wanted: 'a date such as "2030-01-31"' },
  'date-time': { test: isDateTime, wanted: 'a time such as "2030-01-31T12:00:00Z"' },
  duration: { test: (text) => /^[-+]?0$|\d\.?\s*[nuµμmshdw]/i.test(text), wanted: 'a duration such as "90s"' },
  ipv4: { test: isDotted, wanted: 'an IPv4 address' },
  ipv6: { test: (text) => isIPv6(text) && !text.includes('%'), wanted: 'an IPv6 address' },
};
