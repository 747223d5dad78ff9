import { mapsIn } from '../base/data';
import { containersOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { builtInKind } from '../kinds';
import { podsOf } from '../kinds/pods';

/** A variable that a Wait's hook hands to its script. */
export function inputOf(wait: Manifest, variable: string): string | undefined {
  const pods = podsOf(wait, { kindOf: builtInKind });
  const env = pods ? containersOf(pods.spec).flatMap((container) => mapsIn(container.env)) : [];
  const value = env.find(({ name }) => name === variable)?.value;
  return typeof value === 'string' ? value : undefined;
}

/** Where an `http` or `tcp` Wait connects. */
export function addressOf(wait: Manifest): { host: string; port: number } | undefined {
  const text = inputOf(wait, 'URL');
  if (text && URL.canParse(text)) {
    const { hostname, port, protocol } = new URL(text);
    return { host: hostname, port: Number(port || (protocol === 'https:' ? 443 : 80)) };
  }
  const host = inputOf(wait, 'HOST');
  return host === undefined ? undefined : { host, port: Number(inputOf(wait, 'PORT')) };
}
