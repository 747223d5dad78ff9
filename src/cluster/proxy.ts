// The libraries that read these variables follow curl. kubectl follows Go, where "example.com" covers its subdomains
// and an entry may be a range of addresses, as those of clusters often are.
import * as http from 'node:http';
import * as https from 'node:https';
import { BlockList, isIP } from 'node:net';
import { type PeerCertificate, checkServerIdentity } from 'node:tls';
import { UserError } from '../base/errors';

const LOOPBACK = ['127.0.0.0/8', '::1'];

/** The proxy through which kubectl would reach a server: the kubeconfig's, or else the environment's. */
export function proxyFor(server: string, configured?: string, env = process.env): URL | undefined {
  if (configured) return parseProxy(configured, "the kubeconfig's proxy-url");
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const url = new URL(server);
  const [variable, port] = url.protocol === 'https:' ? ['HTTPS_PROXY', '443'] : ['HTTP_PROXY', '80'];
  const host = withoutBrackets(url.hostname);
  const entries = [...LOOPBACK, ...read('NO_PROXY').toLowerCase().split(',')];
  const isExempt = host === 'localhost' || entries.some((entry) => covers(entry.trim(), host, url.port || port));
  return read(variable) && !isExempt ? parseProxy(read(variable), variable) : undefined;
}

/** It keeps connections open, which saves a TLS handshake for each request. */
export async function agentFor(server: string, proxy: URL | undefined, tlsName?: string): Promise<http.Agent> {
  const [isPlain, options] = [server.startsWith('http:'), { keepAlive: true }];
  if (!proxy) return new (isPlain ? http : https).Agent(options);
  if (proxy.protocol.startsWith('socks')) {
    // This agent would look for "localhost" in the certificate of a server that is named by its address.
    const name = tlsName || withoutBrackets(new URL(server).hostname);
    const checked = {
      ...options,
      checkServerIdentity: (_: string, cert: PeerCertificate) => checkServerIdentity(name, cert),
    };
    return new (await import('socks-proxy-agent')).SocksProxyAgent(proxy, checked);
  }
  const { HttpProxyAgent, HttpsProxyAgent } = await import('hpagent');
  return new (isPlain ? HttpProxyAgent : HttpsProxyAgent)({ ...options, proxy });
}

const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, '$1');
const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, written = entry, onlyPort = port] = (!isIP(entry) && /^([^/]*):(\d+)$/.exec(entry)) || [];
  const [name = '', bits] = withoutBrackets(written).split('/');
  if (!name || onlyPort !== port) return false;
  if (!isIP(name)) return !isIP(host) && (host === name || host.endsWith(name.replace(/^(\*?\.)?/, '.')));
  const most = isIP(name) === 6 ? 128 : 32;
  if (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= most)) return false;
  const range = new BlockList();
  range.addSubnet(name, Number(bits ?? most), familyOf(name));
  return range.check(host, familyOf(host));
}

function parseProxy(text: string, source: string): URL {
  // Go lets a SOCKS proxy resolve names, which its agent here does only for socks5h.
  const url = text.includes('://') ? text.replace(/^socks5:/, 'socks5h:') : `http://${text}`;
  // The value is not quoted, since it may hold a password.
  if (!URL.canParse(url) || !/^(?:https?|socks(?:4a?|5h)?):/i.test(url))
    throw new UserError(`${source} is no URL; write it as http://proxy.example.com:3128`);
  return new URL(url);
}
