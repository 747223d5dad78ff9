import * as http from 'node:http';
import { text } from 'node:stream/consumers';
import { until, UntilOptions } from './until';

/** The only class that Traefik serves. An Ingress with another, or with none, never gets an address. */
export const INGRESS_CLASS = 'traefik';
/** Traefik's Gateway, as a route's parent. It takes routes from every namespace. */
export const GATEWAY = { name: 'public', namespace: 'traefik', sectionName: 'http' };
/** Where Traefik listens on port 80, for tests and for pods. */
export const TRAEFIK_ADDRESS = '10.200.0.1';

/** What Traefik answers to a GET for a host. It gives 404 where there is no route. */
export function fetchHost(host: string, path = '/') {
  return new Promise<{ status: number; body: string }>((resolve, reject) => {
    const answer = async (response) => ({ status: response.statusCode, body: await text(response) });
    http
      .get({ host: TRAEFIK_ADDRESS, path, headers: { host }, agent: false })
      .on('response', (response) => resolve(answer(response)))
      .on('error', reject);
  });
}

/** Waits until a pod answers for a host through Traefik, and returns its page. */
export async function served(host: string, path = '/', options?: UntilOptions) {
  const check = async () => {
    const answer = await fetchHost(host, path);
    if (answer.status !== 200) throw new Error(`${answer.status} ${answer.body}`);
    return answer;
  };
  return (await until(`${host}${path} to be served`, check, options)).body;
}
