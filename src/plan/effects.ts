import {
  BUILD_CONFIG,
  BUILD_START,
  BUILT_IMAGE,
  CONFIG_CHECKSUM,
  PROMOTED_FROM,
  isWait,
  partOf,
} from '../assembly/annotations';
import { compareText } from '../base/data';
import { annotationOf, idFor, idOf, titleOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { builtInKind } from '../kinds';
import { BUILD_CONFIG_TYPE } from '../kinds/openshift-builds';
import { podNeedsOf, podsOf } from '../kinds/pods';
import { type Update, isWithin } from '../kinds/updates';
import { PHASES, SYNC_PHASES, isHook, isSkipped, phasesOf, waveOf } from '../model/hooks';
import { type Effect, objectName } from './report';

/** What a sync does to one object of the stack. */
export interface Outcome {
  readonly manifest: Manifest;
  /** The object that is live under the same name, or that this one is the rename of. */
  readonly previous?: Manifest;
  readonly result: 'same' | 'created' | 'updated' | 'recreated' | 'refused';
  readonly update?: Update;
}

/** What runs and restarts when a stack is synced. `outcomes` has every object of the stack. */
export function effectsOf(outcomes: readonly Outcome[]): { effects: Effect[]; notes: string[] } {
  const effects: Effect[] = [];
  const notes: string[] = [];
  const changedConfig = new Set(
    outcomes
      .filter(({ update }) => update?.fields.some(({ path }) => isWithin(path, 'data') || isWithin(path, 'binaryData')))
      .map(({ manifest }) => idOf(manifest)),
  );

  for (const outcome of outcomes) {
    const { manifest, result, update } = outcome;
    const add = (type: Effect['type'], reason: string, phase = 'Sync'): void => {
      effects.push({ type, phase, wave: waveOf(manifest), ...objectName(manifest), reason });
    };
    if (isSkipped(manifest) || result === 'refused') continue;
    if (isHook(manifest)) {
      for (const phase of SYNC_PHASES) if (phasesOf(manifest).includes(phase)) add(...hookRun(outcome), phase);
    } else if (builtInKind(manifest).runs === 'once') {
      if (result === 'created' || result === 'recreated') add('job', 'runs once');
    } else if (builtInKind(manifest).runs === 'rolled' && podsOf(manifest) && result !== 'created') {
      const config = configOf(manifest).filter(({ id }) => changedConfig.has(id));
      const causes = update ? causesOf(update, config) : [];
      if (result === 'recreated') add('restart', 'all its pods stop at once, since it is deleted and made again');
      else if (causes.length > 0) add(...rollout(update!.after, causes.join(', ')));
      else {
        const resumed = update && resumption(update);
        if (resumed) add('pending', resumed);
        for (const title of new Set(config.map(({ title }) => title))) {
          notes.push(`${titleOf(manifest)} does not restart, although it reads ${title}, which changes`);
        }
      }
      const scaled = update && scaling(update);
      if (scaled) add('scale', scaled);
    } else if (typeOf(manifest) === BUILD_CONFIG_TYPE && update?.fields.some(({ path }) => isWithin(path, 'spec'))) {
      const building = outcomes.some((other) => isBuildOf(other, manifest) && hookRun(other)[0] === 'build');
      if (!building) notes.push(`${titleOf(manifest)} changes, which by itself starts no build`);
    }
  }
  return { effects, notes };
}

/** Argo CD's order. Within a wave it prunes first. */
export function compareEffects(a: Effect, b: Effect): number {
  const phase = (effect: Effect): number => PHASES.findIndex((name) => name === effect.phase);
  return (
    phase(a) - phase(b) ||
    a.wave - b.wave ||
    Number(b.type === 'prune') - Number(a.type === 'prune') ||
    compareText(a.name, b.name)
  );
}

function isBuildOf({ manifest }: Outcome, buildConfig: Manifest): boolean {
  return annotationOf(manifest, BUILD_CONFIG) === buildConfig.metadata.name;
}

function hookRun({ manifest, previous }: Outcome): [Effect['type'], string] {
  const part = partOf(manifest);
  if (isWait(manifest)) return ['hook', 'waits, as at every sync'];
  if (previous && !(isHook(previous) && SYNC_PHASES.some((phase) => phasesOf(previous).includes(phase))))
    return ['hook', 'runs, and from now on at every sync'];
  if (part !== 'build') return ['hook', 'runs, as at every sync'];
  const image = annotationOf(manifest, BUILT_IMAGE);
  const short = image?.slice(image.lastIndexOf('/') + 1);
  if (previous && annotationOf(previous, BUILT_IMAGE) === image) return ['hook', `finds ${short}, and builds nothing`];
  const source = annotationOf(manifest, PROMOTED_FROM);
  if (source) return ['hook', `takes ${short} from ${source}, and fails if it was never built`];
  if (annotationOf(manifest, BUILD_START) === 'triggers') return ['build', `waits for a trigger to build ${short}`];
  return ['build', `builds ${short}, unless an earlier sync did`];
}

interface Config {
  readonly id: string;
  readonly title: string;
}

/** The ConfigMaps and Secrets whose content a workload's pods read. */
function configOf(workload: Manifest): Config[] {
  return podNeedsOf(workload)
    .filter(({ use }) => use === 'env' || use === 'volume')
    .map(({ kind, name }) => ({ id: idFor(kind, workload.metadata.namespace, name!), title: `${kind} ${name}` }));
}

/** What changes in the pod template, in a word or two each. */
function causesOf({ fields }: Update, config: Config[]): string[] {
  const causes = fields
    .filter(({ path }) => isWithin(path, 'spec.template'))
    .flatMap(({ path, before, after }) => {
      const checksum = path.includes(CONFIG_CHECKSUM) || JSON.stringify([before, after]).includes(CONFIG_CHECKSUM);
      if (checksum) return config.length > 0 ? config.map(({ title }) => title) : 'configuration';
      const field = /^spec\.template\.(?:spec|metadata)\.(?:(?:initContainers|containers)\[[^\]]+\]\.)?(\w+)/.exec(
        path,
      );
      return field?.[1] ?? 'template';
    });
  return [...new Set(causes)];
}

function rollout({ spec = {} }: Manifest, causes: string): [Effect['type'], string] {
  const { type, rollingUpdate } = spec.updateStrategy ?? spec.strategy ?? {};
  const partition: number = rollingUpdate?.partition ?? 0;
  const held = (why: string): [Effect['type'], string] => ['pending', `gets a new template (${causes}), but ${why}`];
  if (spec.replicas === 0) return held('has no pods');
  if (spec.paused) return held('is paused');
  if (type === 'OnDelete') return held('each pod stays until it is deleted');
  // Without `replicas`, an autoscaler may have made more than one.
  if (partition > 0 && partition >= spec.replicas) return held(`its partition of ${partition} holds every pod back`);
  if (partition > 0) return ['restart', `restarts its pods from number ${partition} up, for: ${causes}`];
  if (type === 'Recreate') return ['restart', `stops all its pods and then starts new ones, for: ${causes}`];
  return ['restart', `restarts for: ${causes}`];
}

/** Lifting a hold rolls out whatever earlier commits left waiting. */
function resumption({ before, after }: Update): string | undefined {
  const heldBelow = ({ spec = {} }: Manifest): number =>
    spec.paused || spec.updateStrategy?.type === 'OnDelete'
      ? Infinity
      : (spec.updateStrategy?.rollingUpdate?.partition ?? 0);
  return heldBelow(after) < heldBelow(before) ? 'restarts any pods that it held back on an older template' : undefined;
}

function scaling({ before, after, source }: Update): string | undefined {
  const [from, to] = [before.spec?.replicas ?? 1, after.spec?.replicas ?? 1];
  if (from === to) return undefined;
  if (source.after.spec?.replicas == null && from > 1) {
    return `drops from ${from} to 1 replica, since replicas is removed; an autoscaler then scales it up again`;
  }
  return source.before.spec?.replicas == null ? `scales to ${to}` : `scales from ${from} to ${to}`;
}
