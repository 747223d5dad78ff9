import { ISOLATED, USES, isSyncSupport, lastingNameOf } from '../assembly/annotations';
import type { StageAssembly } from '../assembly/assembly';
import { cached, compareText } from '../base/data';
import { UserError } from '../base/errors';
import { groupBy } from '../base/group-by';
import { listOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { podsOf } from '../kinds/pods';
import { backendsOf, servicesAt } from '../model/calls';
import { ObjectIndex } from '../model/object-index';
import { servicesCalledBy } from '../model/reach';
import { kindsOf } from '../model/stage-kinds';
import { type Diagram, fits, panelOf } from './diagram';
import { type Role, roleOf } from './steps';

// Who uses whom: by `use`, or by naming a Service of the stage.

/** A workload, or a host that is none of the stage's. */
export interface Party {
  readonly caption: string;
  readonly name: string;
  readonly stack?: string;
  readonly role: Role;
}

/** What each of a stage's workloads uses. */
export function usesIn(stage: StageAssembly): Map<Party, Party[]> {
  const stacks = new Map(
    stage.stacks.flatMap(({ name, manifests }) => manifests.map((manifest) => [manifest, name] as const)),
  );
  const index = new ObjectIndex([...stacks.keys()], kindsOf(stage));
  const parties = new Map<Manifest | string, Party>();
  const partyOf = (one: Manifest | string): Party =>
    cached(parties, one, (): Party => {
      if (typeof one === 'string') return { caption: 'Endpoint', name: one, role: 'object' };
      const caption = `${one.kind}${podsOf(one, index)!.metadata?.labels?.[ISOLATED] ? ' · isolated' : ''}`;
      return { caption, name: lastingNameOf(one), stack: stacks.get(one), role: roleOf(one, index) };
    });
  return new Map(
    index.workloads.flatMap(({ manifest }) => {
      const backendsAt = (host: string): Manifest[] =>
        [...servicesAt([host], manifest.metadata.namespace, index)].flatMap((service) => backendsOf(service, index));
      const servers = (isSyncSupport(manifest) ? [] : servicesCalledBy(manifest, index)).flatMap((service) =>
        backendsOf(service, index),
      );
      const used = new Set([...servers, ...listOf(manifest, USES).filter((host) => backendsAt(host).length === 0)]);
      return used.size > 0 ? [[partyOf(manifest), [...used].map(partyOf)] as const] : [];
    }),
  );
}

export function usesDiagram(stages: readonly StageAssembly[]): Diagram {
  const panels = stages.flatMap((stage) => {
    const uses = usesIn(stage);
    const all = new Set([...uses].flat(2));
    const steps = [...groupBy([...all], ({ stack = '' }) => stack)].sort(([a], [b]) => compareText(a, b));
    return uses.size === 0
      ? []
      : panelOf(
          `${stage.name}: its connections`,
          steps.map(([stack, items]) => ({ title: stack || 'outside the stacks', items })),
          [...uses].map(([client, to]) => ({ from: [client], to, reason: 'uses', waits: true })),
          (party) => party,
          ([party]) => ({ lines: [party!.caption, party!.name], role: party!.role }),
        );
  });
  if (panels.length === 0) throw new UserError('no workload uses another, so there is nothing to draw');
  if (!fits(panels))
    throw new UserError('there are too many connections to draw; name one stage or stack, or use --format text');
  return { panels };
}
