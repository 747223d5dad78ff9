import type { Construct } from 'constructs';
import { getKey, isPlainMap } from '../base/data';
import { Claim } from '../constructs/claim';
import { Config } from '../constructs/config';
import { CronTask } from '../constructs/cron-task';
import { NodeAgent } from '../constructs/node-agent';
import { Project } from '../constructs/project';
import { StatefulApp } from '../constructs/stateful-app';
import { Task } from '../constructs/task';
import { WebApp } from '../constructs/web-app';
import { Worker } from '../constructs/worker';
import { App } from '../core/app';
import { EnvStage } from '../core/env-stage';
import { PROBLEM, type Problem } from '../core/problems';
import { Resource } from '../core/resource';
import { Stack } from '../core/stack';
import { idOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { isSame } from './pod-props';
import { type ConstructName, type Patch, type Path, type Props, plainProps } from './construct-spec';

const CLASSES = { WebApp, Worker, StatefulApp, NodeAgent, Task, CronTask, Config, Claim, Project };

export interface StackSettings {
  readonly namespace: string;
  readonly openshift: boolean;
}

/** The objects that a construct makes of these props, by `idOf`. None if it refuses them. */
export function renderConstruct(
  construct: Exclude<ConstructName, 'Resource' | 'HelmChart'>,
  name: string,
  props: Props,
  { namespace, openshift }: StackSettings,
): Map<string, Manifest> {
  const stage = new EnvStage(new App(), 'trial', { platform: openshift ? 'openshift' : 'kubernetes' });
  const Class = CLASSES[construct] as unknown as new (scope: Construct, id: string, props: Props) => Construct;
  const stack = new Stack(stage, 'trial', { namespace });
  const all = new Class(stack, 'trial', { name, ...plainProps(props) }).node.findAll();
  const isRefused = (): boolean =>
    all.some(({ node }) =>
      node.metadata.some(({ type, data }) => type === PROBLEM && (data as Problem).severity === 'error'),
    );
  const manifests = all.flatMap((child) =>
    !isRefused() && child instanceof Resource ? [child.toJson() as Manifest] : [],
  );
  // A pod's mistakes show only when it is rendered.
  if (isRefused()) return new Map();
  return new Map(manifests.map((manifest) => [idOf(manifest), manifest]));
}

/** The fields to set on what was made to get what is wanted. Undefined if that would take most of the object. */
export function patchesFor(target: string, made: Manifest | undefined, wanted: Manifest): Patch[] | undefined {
  if (made?.apiVersion !== wanted.apiVersion) return undefined;
  const patches: Patch[] = [];
  const set = (path: Path, value: unknown): void => void patches.push({ target, object: wanted, path, value });
  const compare = (path: Path, have: unknown, want: unknown): void => {
    if (isPlainMap(have) && isPlainMap(want) && Object.keys(have).every((key) => Object.hasOwn(want, key))) {
      // Code cannot assign this key, so a difference in it takes the whole map.
      if (!isSame(getKey(have, '__proto__'), getKey(want, '__proto__'))) return set(path, want);
      for (const key of Object.keys(want)) compare([...path, key], getKey(have, key), want[key]);
    } else if (Array.isArray(have) && Array.isArray(want) && have.length === want.length && want.every(isPlainMap)) {
      want.forEach((item, at) => compare([...path, at], have[at], item));
    } else if (!isSame(have, want)) {
      set(path, want);
    }
  };
  compare([], made, wanted);
  const isWhole = ({ path }: Patch): boolean =>
    path.length === 0 || ['spec', 'template'].includes(path.at(-1) as string);
  return patches.some(isWhole) ? undefined : patches;
}
