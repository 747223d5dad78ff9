import {
  BUILD_CONFIG,
  BUILD_START,
  BUILT_IMAGE,
  CONFIG_CHECKSUM,
  COPY_OF,
  PROMOTED_FROM,
  SECRET_CHECKSUM,
  isRecord,
  isWait,
  lastingNameOf,
  partOf,
} from '../assembly/annotations';
import { compareText, getKey } from '../base/data';
import { dataOf } from '../k8s/config-data';
import type { FieldChange } from '../k8s/diff';
import { annotationOf, idFor, idOf, nameOf, titleOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import type { Kinds } from '../kinds/kind';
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

/** What runs and restarts when a stack is synced. `outcomes` has every object of the stack. `isScaled` says whose `replicas` a sync leaves alone. */
export function effectsOf(
  outcomes: readonly Outcome[],
  kinds: Kinds,
  isScaled: (workload: Manifest) => boolean,
): { effects: Effect[]; notes: string[] } {
  const effects: Effect[] = [];
  const notes: string[] = [];
  const changedKeys = new Map(outcomes.flatMap((outcome) => changedKeysOf(outcome)));
  const newGates = outcomes.filter(({ manifest, result }) => partOf(manifest) === 'gate' && result === 'created');
  const gates = new Map(
    newGates.map(({ manifest }) => [nameOf(manifest), `Task ${lastingNameOf(manifest).replace(/-passed$/, '')}`]),
  );

  for (const outcome of outcomes) {
    const { manifest, result, update } = outcome;
    const add = (type: Effect['type'], reason: string, phase = 'Sync'): void => {
      effects.push({ type, phase, wave: waveOf(manifest), ...objectName(manifest), reason });
    };
    if (isSkipped(manifest) || isRecord(manifest) || result === 'refused') continue;
    if (isHook(manifest)) {
      for (const phase of SYNC_PHASES) if (phasesOf(manifest).includes(phase)) add(...hookRun(outcome), phase);
    } else if (kinds.kindOf(manifest).runs === 'once') {
      if (result === 'created' || result === 'recreated') add('job', 'runs once');
    } else if (kinds.kindOf(manifest).runs === 'rolled' && podsOf(manifest, kinds) && result !== 'created') {
      const config = changedConfigOf(manifest, kinds, changedKeys);
      const template = podsOf(manifest, kinds)!.path.join('.');
      const causes = causesOf(update?.fields.filter(({ path }) => isWithin(path, template)) ?? [], config, gates);
      if (result === 'recreated') add('restart', 'all its pods stop at once, since it is deleted and made again');
      else if (causes.length > 0) add(...rollout(update!.after, causes.join(', ')));
      else {
        const resumed = update && resumption(update);
        if (resumed) add('pending', resumed);
        for (const title of config) {
          notes.push(`${titleOf(manifest)} does not restart, although it reads ${title}, which changes`);
        }
      }
      const scaled = update && !isScaled(manifest) && scaling(update);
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

interface ChangedConfig {
  readonly title: string;
  /** None for a copy, whose name changes with any. */
  readonly keys?: readonly string[];
}

/** By its id, how a ConfigMap or Secret differs for those that read it. */
function changedKeysOf({ manifest, result, update }: Outcome): [string, ChangedConfig][] {
  const original = annotationOf(manifest, COPY_OF);
  if (original && result === 'created') return [[idOf(manifest), { title: `${manifest.kind} ${original}` }]];
  if (!update?.fields.some(({ path }) => isWithin(path, 'data') || isWithin(path, 'binaryData'))) return [];
  const [was, now] = [update.before, update.after].map((side): Record<string, unknown> =>
    Object.assign({}, ...dataOf(side)),
  );
  const keys = Object.keys({ ...was, ...now }).filter((key) => getKey(was, key) !== getKey(now, key));
  return [[idOf(manifest), { title: titleOf(manifest), keys }]];
}

/** The titles of the ConfigMaps and Secrets in which something changes that a workload's pods read. */
function changedConfigOf(workload: Manifest, kinds: Kinds, changes: ReadonlyMap<string, ChangedConfig>): string[] {
  const titles = podNeedsOf(workload, kinds).flatMap(({ kind, name, use, keys }) => {
    const change = use === 'pull' ? undefined : changes.get(idFor(kind, workload.metadata.namespace, name!));
    return change && (!keys || !change.keys || keys.some((key) => change.keys!.includes(key))) ? change.title : [];
  });
  return [...new Set(titles)];
}

/** What changes in the pod template, in a word or two each. */
function causesOf(
  fields: readonly FieldChange[],
  config: readonly string[],
  gates: ReadonlyMap<string, string>,
): string[] {
  const causes = fields.flatMap(({ path, before, after }) => {
    const text = `${path} ${JSON.stringify([before, after])}`;
    const named = [
      ...(text.includes(CONFIG_CHECKSUM) || /-copy(?:-\w{6})?-[\da-f]{10}"/.test(text)
        ? config.length > 0
          ? config
          : ['configuration']
        : []),
      ...(text.includes(SECRET_CHECKSUM) ? ['an ExternalSecret'] : []),
      ...[...gates].flatMap(([name, task]) => (text.includes(`"${name}"`) ? task : [])),
    ];
    const field = /\.template\.(?:spec|metadata)\.(?:(?:initContainers|containers)\[[^\]]+\]\.)?(\w+)/.exec(path);
    return named.length > 0 ? named : (field?.[1] ?? 'template');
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
