import { compareText, getKey } from '../k8s/data';
import { UserError } from '../k8s/user-error';
import { ignoring } from './api';
import type { KubeObject } from './kube-object';
import { type ObjectRef, type Objects, idOfRef } from './objects';

const STAGE_LABEL = 'cdk8s-stages/inventory-of';
const FORMAT = '1';
const CONFIG_MAPS = { apiVersion: 'v1', kind: 'ConfigMap' };

/** Where a stack is deployed. */
export interface Place {
  readonly name: string;
  readonly namespace: string;
}

export interface Entry extends ObjectRef {
  /** For a claim that a StatefulSet of ours made, which bears no mark of ours. */
  readonly uid?: string;
}

/**
 * A ConfigMap in a stack's namespace that lists what `deploy` may have applied. It is written before the objects are,
 * so that a kill loses none. An entry is therefore only a place to look: the object's own mark says whether it is ours.
 */
export interface Inventory extends Place {
  readonly entries: readonly Entry[];
  /** The stage's other stacks, by which one that has left dist/ is found with no right outside its namespace. */
  readonly peers: readonly Place[];
}

export const placeKey = ({ name, namespace }: Place): string => `${namespace}/${name}`;

/** The inventories of one stage on one cluster. */
export class Inventories {
  constructor(
    readonly objects: Objects,
    readonly stage: string,
  ) {}

  refOf({ name, namespace }: Place): ObjectRef {
    return { ...CONFIG_MAPS, namespace, name: `cdk8s-stages.${this.stage}.${name}` };
  }

  async read(place: Place): Promise<Inventory | undefined> {
    const live = await this.objects.get(this.refOf(place));
    return live && parse(live);
  }

  async write({ name, namespace, entries, peers }: Inventory): Promise<void> {
    const lines = <T>(items: readonly T[], keyOf: (item: T) => string): string => {
      const sorted = [...new Map(items.map((item) => [keyOf(item), item]))].sort(([a], [b]) => compareText(a, b));
      return sorted.map(([, item]) => `${JSON.stringify(item)}\n`).join('');
    };
    const others = peers.map(({ name, namespace }) => ({ name, namespace }));
    await this.objects.apply({
      ...CONFIG_MAPS,
      metadata: { name: this.refOf({ name, namespace }).name, namespace, labels: { [STAGE_LABEL]: this.stage } },
      data: { format: FORMAT, stack: name, objects: lines(entries, idOfRef), stacks: lines(others, placeKey) },
    });
  }

  async remove(place: Place): Promise<void> {
    const live = await this.objects.get(this.refOf(place));
    if (live) await this.objects.delete(live, 'Background');
  }

  /** The inventories that these lead to, and that are not at one of the known places. */
  async peersOf(start: readonly Inventory[], known: readonly Place[]): Promise<Inventory[]> {
    const seen = new Set([...known, ...start].map(placeKey));
    const found = [...start];
    for (const inventory of found) {
      for (const peer of inventory.peers.filter((place) => !seen.has(placeKey(place)))) {
        seen.add(placeKey(peer));
        const next = await this.read(peer).catch(ignoring(403));
        if (next) found.push(next);
      }
    }
    return found.slice(start.length);
  }

  /**
   * All that the user can see of a stage of this name, at least in the given namespaces. Another repository may have
   * such a stage too, so nothing is deleted only for being found here.
   */
  async search(namespaces: readonly string[]): Promise<Inventory[]> {
    const list = async (namespace?: string): Promise<KubeObject[] | undefined> => {
      const query = { labelSelector: `${STAGE_LABEL}=${this.stage}` };
      return (await this.objects.list({ ...CONFIG_MAPS, namespace }, query).catch(ignoring(403)))?.items;
    };
    const inProjects = async (): Promise<KubeObject[]> => {
      const scope = { apiVersion: 'project.openshift.io/v1', kind: 'Project' };
      const projects =
        (await this.objects.served(scope)) && (await this.objects.list(scope).catch(ignoring(403, 404, 405)));
      const names = new Set([...namespaces, ...(projects?.items ?? []).map(({ metadata }) => metadata.name!)]);
      return (await Promise.all([...names].map(list))).flatMap((items) => items ?? []);
    };
    return ((await list()) ?? (await inProjects())).flatMap((live) => {
      try {
        return parse(live);
      } catch {
        // Another team's damaged inventory must not stop this one's deploy.
        return [];
      }
    });
  }

  /** The stacks of any stage that keep their inventory in a namespace, as `<stage>/<stack>`. */
  async tenantsOf(namespace: string): Promise<string[]> {
    const { items } = await this.objects.list({ ...CONFIG_MAPS, namespace }, { labelSelector: STAGE_LABEL });
    return items.map(({ metadata, data }) => `${getKey(metadata.labels, STAGE_LABEL)}/${data?.stack}`);
  }
}

function parse({ metadata, data = {} }: KubeObject): Inventory {
  const where = `the inventory ${metadata.name} (a ConfigMap in namespace ${metadata.namespace})`;
  if (Number(data.format) > Number(FORMAT))
    throw new UserError(`${where} was written by a newer release; upgrade cdk8s-stages`);
  const damaged = new UserError(
    `${where} is damaged; delete it, and the next deploy writes a new one and prunes nothing`,
  );
  const items = <T>(text: unknown, fields: readonly string[]): T[] => {
    try {
      const list = String(text)
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line));
      if (list.every((item) => fields.every((field) => typeof item[field] === 'string' && item[field]))) return list;
    } catch {
      // Reported below.
    }
    throw damaged;
  };
  if (typeof data.stack !== 'string') throw damaged;
  return {
    name: data.stack,
    namespace: metadata.namespace!,
    entries: items(data.objects, ['apiVersion', 'kind', 'name']),
    peers: items(data.stacks, ['name', 'namespace']),
  };
}
