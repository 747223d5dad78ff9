// What Go's url.Parse refuses. Node's URL differs: it accepts bad escapes, and refuses some hosts and ports.
// No message quotes the URL, since it may hold a token.
import type { Problem } from '../walk/rule';

const SCHEME = /^[a-z][-a-z\d+.]*:/i;
const PARTS = /^(?:\/\/(?:([^/?#]*)@)?([^/?#]*))?([^?#]*)[^#]*(.*)/s;
const USER = /^[-\w.:~!$&'()*+,;=%@]*$/;
const HOST = /^(?:[-\w.:~!$&'()*+,;=[\]<>"]|\P{ASCII}|%25|%[89a-f][\da-f])*$/iu;

function urlProblem(url: string): Problem {
  const hasScheme = SCHEME.test(url);
  const [, user = '', host = '', path = '', fragment = ''] = PARTS.exec(url.replace(SCHEME, ''))!;
  // eslint-disable-next-line no-control-regex
  if (/^[^#]*[\0-\x1f\x7f]/.test(url)) return 'has a line break or another control character; remove it';
  if (!hasScheme && /^[^/]*:/.test(path)) return 'is no URL; write one such as "http://proxy.example.com:3128"';
  // What follows a scheme without a slash, as in `host:team/app.git`, is not parsed.
  const parsedPath = hasScheme && !path.startsWith('/') ? '' : path;
  if ([user, parsedPath, fragment].some((part) => /%(?![\da-f]{2})/i.test(part))) {
    return 'has a "%" that starts no escape; write "%25"';
  }
  if (!USER.test(user)) return 'has a user or password with special characters; percent-encode them';
  if (!(host.startsWith('[') ? /\](?::\d*)?$/ : /^[^:]*$|:\d*$/).test(host)) {
    return 'has a port that is no number; after the host, write ":" and a port, or "/" and the path';
  }
  return !HOST.test(host) && 'has a character that no host name has; correct the host';
}

/** Anything without a scheme, such as `git@host:team/app.git`, is left to git. */
export function gitUrl(url: string): Problem {
  if (!SCHEME.test(url)) return undefined;
  return urlProblem(url) || (/^file:\/\/(?![^/?#]*@(?:[/?#]|$))[^/?#]/i.test(url) && 'has a host; write "file:///"');
}

/** A proxy may leave out its scheme. */
export function proxyUrl(url: string): Problem {
  return urlProblem(`http://${url}`) && urlProblem(url);
}
