import type { IConstruct } from 'constructs';
import { getKey } from '../base/data';
import type { Env } from '../core/container-props';
import { EnvStage } from '../core/env-stage';
import { pathOf } from '../core/origin';
import { problem } from '../core/problems';
import { Stack, dependOn } from '../core/stack';
import { fitName } from '../k8s/names';
import { Component } from './component';
import type { Address, Usable, UseOptions } from './endpoint';
import { Wait } from './wait';
import { Workload } from './workload';

// One call of `use`.

/** Records the connection and the order. Returns the variables. */
export function connect<Key extends string>(
  client: Workload,
  target: Usable<Key>,
  { env, port, wait }: UseOptions<Key>,
): [string, NonNullable<Env[string]>][] {
  const refuse = (message: string): [] => (problem(client, message), []);
  if (typeof target?.address !== 'function') return refuse('use takes a WebApp, a StatefulApp or an Endpoint');
  const what = `it uses ${pathOf(target)}`;
  if (EnvStage._find(target) !== EnvStage._find(client)) {
    return refuse(`${what}, which is in another stage; use this stage's, or make an Endpoint of its public URL`);
  }
  const address = target.address(port);
  if (!address) {
    const names = Object.keys((target as Partial<Workload>).mergedProps?.ports ?? {}).filter((name) =>
      target.address(name),
    );
    const fix =
      names.length > 0 ? `write one of ${names.join(', ')}` : port ? 'leave out port' : 'give it a port and a Service';
    return refuse(`${what}, which serves no port${port ? ` "${port}"` : ''}; ${fix}`);
  }
  if (Object.keys(client.selector).length === 0)
    return refuse(`${what}, but has no selector; give it the labels of its pods`);

  const { values, peer, targetPort, protocol = 'TCP' } = address;
  client._access.connections.push({
    name: target.name,
    host: typeof values.host === 'string' ? values.host : target.name,
    peer,
    port: targetPort,
    protocol,
  });
  if (wait && client._requireStack('wait')) dependOn(client, awaitedFor(client, target, address));

  const home = (target as Partial<Component>)._namespace ?? Stack._find(target)?.namespace ?? client.namespace;
  return Object.entries(typeof env === 'string' ? { [env]: 'url' } : (env ?? {})).flatMap(([name, key]) => {
    const value = getKey<NonNullable<Env[string]>>(values, key);
    if (value === undefined)
      return refuse(`${what}, which has no value "${key}"; write one of ${Object.keys(values).join(', ')}`);
    if (typeof value === 'object' && home !== client.namespace) {
      return refuse(
        `${what}, whose ${key} is in the namespace ${home}, where its pods cannot read it; define it here too`,
      );
    }
    return [[name, value]];
  });
}

/** An Endpoint has no objects, and stands for what it depends on or else for its port. */
function awaitedFor(client: Workload, target: Usable, { values }: Address): readonly IConstruct[] {
  const { children, dependencies } = target.node;
  if (children.length > 0) return [target];
  if (dependencies.length > 0) return dependencies;
  const [id, tcp] = [`Wait-${target.name}`, `${values.host}:${values.port}`];
  const name = fitName(`${client.name}-awaits-${target.name}`);
  return [client.node.tryFindChild(id) ?? new Wait(client, id, { name, tcp })];
}
