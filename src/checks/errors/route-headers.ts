import type { RouteHTTPHeader } from '../../k8s/types';
import { atMostBytes, atMostItems, oneOf, tooLong } from './walk/formats';
import { type Problem, REQUIRED, type RuleContext, type Rules, onFields, show, unique } from './walk/rule';

const RESERVED = ['strict-transport-security', 'proxy', 'cookie', 'set-cookie'];
/** The part of HAProxy's log format that a value may use. It captures whose header is read. */
const EXPRESSION =
  /%%|%(?:\{[-+]?[QXE](?:,[-+]?[QXE])*\})?\[(?:(req|res)\.hdr\([\dA-Za-z-]+\)|ssl_c_der)(?:,(?:lower|base64))*\]/g;

function headerName(name: string): Problem {
  if (RESERVED.includes(name.toLowerCase())) return `${show(name)} cannot be changed by a Route; remove the header`;
  if (/^[-!#$%&'*+.^`|~\w]+$/.test(name)) return tooLong(name, 255);
  return `${show(name)} is no header name; use letters, digits and "-"`;
}

/** The value is not quoted, since it may be a secret. */
function headerValue(value: string, { path }: RuleContext): Problem {
  const side = path.includes('request') ? 'req' : 'res';
  const text = value.replace(EXPRESSION, (whole, reads = side) => (reads === side ? '' : whole));
  if (text.includes('%')) return `has a "%" that the router cannot read; write "%%", or "%[${side}.hdr(name)]"`;
  // eslint-disable-next-line no-control-regex
  if (/[\0-\x1f\x7f]/.test(text)) return 'has a line break or another control character; remove it';
  return atMostBytes(16_384)(value);
}

function action({ type, set }: RouteHTTPHeader['action'], at: RuleContext): void {
  at.report(oneOf('Set', 'Delete')(type), 'type');
  if (type === 'Set') at.report(!set && REQUIRED, 'set');
  if (type === 'Delete') at.report(set && 'does not go with the type "Delete"; remove it', 'set');
}

/** The headers that a Route sets or deletes. */
export const HEADER_RULES: Rules = {
  ...onFields('RouteHTTPHeaderActions', ['request', 'response'], (headers: RouteHTTPHeader[], at) => {
    unique('name')(headers, at);
    return atMostItems(20)(headers);
  }),
  'RouteHTTPHeader.name': headerName,
  'RouteHTTPHeader.action': action,
  'RouteSetHTTPHeader.value': headerValue,
};
