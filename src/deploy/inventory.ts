import { type StageEntry, firstIdOf } from '../assembly/assembly';
import { addTo, compareText, getKey, hashOf } from '../base/data';
import { UserError } from '../base/errors';
import { ignoring } from '../cluster/api';
import { type ObjectRef, type Objects, idOfRef } from '../cluster/objects';
import type { KubeObject } from '../k8s/kube-object';
import { type Repository, describeRepository } from './repository';

const STAGE_LABEL = 'cdk8s-stages/inventory-of';
/** Format 2 is format 1 under a longer name, which holds the repository's. */
const NEWEST_FORMAT = 2;
const CONFIG_MAPS = { apiVersion: 'v1', kind: 'ConfigMap' };

/** Where a stack is deployed. */
export interface StackLocation {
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
export interface Inventory extends Contents {
  readonly configMap: string;
  /** The `Repository.id` of its writer. Format 1 may lack it. */
  readonly repository?: string;
}

interface Contents extends StackLocation {
  readonly entries: readonly Entry[];
  /** The stage's other stacks, by which one that has left dist/ is found with no right outside its namespace. */
  readonly peers: readonly StackLocation[];
}

export const locationKey = ({ name, namespace }: StackLocation): string => `${namespace}/${name}`;

/**
 * A renamed stack's first id for its present one, and the other way round. The cluster knows it by the first, and the
 * user by the present one.
 */
export function swapId({ stacks }: StageEntry, id: string): string {
  const renamed = stacks.find(({ name, movedFrom }) => movedFrom && (name === id || movedFrom === id));
  if (!renamed) return id;
  return renamed.name === id ? renamed.movedFrom! : renamed.name;
}

/** The inventories of one stage on one cluster. */
export class Inventories {
  /** The names of our ConfigMaps, by location. */
  readonly #own = new Map<string, string[]>();
  /** The locations where another repository has the short name. */
  readonly #taken = new Set<string>();

  constructor(
    readonly objects: Objects,
    readonly stage: StageEntry,
    readonly repository: Repository,
  ) {}

  #namesAt({ name }: StackLocation): [short: string, long: string] {
    const { id, isNamed } = this.repository;
    const short = `cdk8s-stages.${firstIdOf(this.stage)}.${swapId(this.stage, name)}`;
    return [short, `${short}.${isNamed ? id : hashOf(id, 8)}`];
  }

  /** Where we write a stack's inventory. */
  refOf(location: StackLocation): ObjectRef {
    const [short, long] = this.#namesAt(location);
    const name = this.repository.isNamed || this.#taken.has(locationKey(location)) ? long : short;
    return { ...CONFIG_MAPS, namespace: location.namespace, name };
  }

  /** Records which inventories are ours. Returns those, merged by location, since a killed run can leave two. */
  keep(own: readonly Inventory[], others: readonly Inventory[]): Inventory[] {
    for (const other of others) if (other.configMap === this.#namesAt(other)[0]) this.#taken.add(locationKey(other));
    const merged = new Map<string, Inventory>();
    for (const inventory of own) {
      const key = locationKey(inventory);
      const { entries = [], peers = [] } = merged.get(key) ?? {};
      addTo(this.#own, key, inventory.configMap);
      const both = { entries: [...entries, ...inventory.entries], peers: [...peers, ...inventory.peers] };
      merged.set(key, { ...inventory, ...both });
    }
    return [...merged.values()];
  }

  async write(contents: Contents): Promise<void> {
    const { name: stack, namespace, entries, peers } = contents;
    const lines = <T>(items: readonly T[], keyOf: (item: T) => string): string => {
      const sorted = [...new Map(items.map((item) => [keyOf(item), item]))].sort(([a], [b]) => compareText(a, b));
      return sorted.map(([, item]) => `${JSON.stringify(item)}\n`).join('');
    };
    const others = peers.map(({ name, namespace }) => ({ name: swapId(this.stage, name), namespace }));
    const { name } = this.refOf(contents);
    await this.objects.apply({
      ...CONFIG_MAPS,
      metadata: { name, namespace, labels: { [STAGE_LABEL]: firstIdOf(this.stage) } },
      data: {
        format: name === this.#namesAt(contents)[0] ? '1' : '2',
        repository: this.repository.id,
        stack: swapId(this.stage, stack),
        objects: lines(entries, idOfRef),
        stacks: lines(others, locationKey),
      },
    });
    for (const configMap of this.#own.get(locationKey(contents)) ?? []) {
      if (configMap !== name) await this.delete({ namespace, configMap });
    }
    this.#own.set(locationKey(contents), [name]);
  }

  /** Deletes our inventory of a stack. */
  async remove(location: StackLocation): Promise<void> {
    for (const configMap of this.#own.get(locationKey(location)) ?? []) await this.delete({ ...location, configMap });
  }

  async delete({ namespace, configMap }: Pick<Inventory, 'namespace' | 'configMap'>): Promise<void> {
    const live = await this.objects.get({ ...CONFIG_MAPS, namespace, name: configMap });
    if (live) await this.objects.delete(live, 'Background');
  }

  /** The inventories of any repository at these locations, at those of their peers, and wherever a search finds one. */
  async findAll(locations: readonly StackLocation[], namespaces: readonly string[]): Promise<Inventory[]> {
    const read = async (location: StackLocation): Promise<Inventory[]> => {
      const refs = this.#namesAt(location).map((name) => ({ ...CONFIG_MAPS, namespace: location.namespace, name }));
      // A Role may name the ConfigMaps that the user can read.
      const get = (ref: ObjectRef): Promise<KubeObject | undefined> =>
        ref.name === this.refOf(location).name ? this.objects.get(ref) : this.objects.get(ref).catch(ignoring(403));
      return (await Promise.all(refs.map(get))).flatMap((live) => (live ? parse(live, this.stage) : []));
    };
    const [own, searched] = await Promise.all([Promise.all(locations.map(read)), this.#search(namespaces)]);
    const found = own.flat();
    const seen = new Set(locations.map(locationKey));
    for (const { repository, peers } of found) {
      for (const peer of this.repository.isOther(repository) ? [] : peers) {
        if (seen.has(locationKey(peer))) continue;
        seen.add(locationKey(peer));
        const known = searched.filter((inventory) => locationKey(inventory) === locationKey(peer));
        const there = known.length > 0 ? known : await read(peer).catch(ignoring(403));
        found.push(...(there ?? []));
      }
    }
    return [...new Map([...found, ...searched].map((one) => [`${one.namespace}/${one.configMap}`, one])).values()];
  }

  /** All that the user can see of a stage of this name, at least in the given namespaces. */
  async #search(namespaces: readonly string[]): Promise<Inventory[]> {
    const list = async (namespace?: string): Promise<KubeObject[] | undefined> => {
      const query = { labelSelector: `${STAGE_LABEL}=${firstIdOf(this.stage)}` };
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
        return parse(live, this.stage);
      } catch {
        // Another team's damaged inventory must not stop this one's deploy.
        return [];
      }
    });
  }

  /** The stacks of any stage or repository that keep their inventory in a namespace, except these of ours. */
  async tenantsOf(namespace: string, except: readonly StackLocation[]): Promise<string[]> {
    const { items } = await this.objects.list({ ...CONFIG_MAPS, namespace }, { labelSelector: STAGE_LABEL });
    const leaving = except.flatMap(
      (location) => (location.namespace === namespace && this.#own.get(locationKey(location))) || [],
    );
    return items
      .filter(({ metadata }) => !leaving.includes(metadata.name!))
      .map(({ metadata, data }) => {
        const of = this.repository.isOther(data?.repository) ? ` of ${describeRepository(data.repository)}` : '';
        return `${getKey(metadata.labels, STAGE_LABEL)}/${data?.stack}${of}`;
      });
  }
}

function parse({ metadata, data = {} }: KubeObject, stage: StageEntry): Inventory {
  const where = `the inventory ${metadata.name} (a ConfigMap in namespace ${metadata.namespace})`;
  if (Number(data.format) > NEWEST_FORMAT)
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
    name: swapId(stage, data.stack),
    configMap: metadata.name!,
    repository: data.repository,
    namespace: metadata.namespace!,
    entries: items(data.objects, ['apiVersion', 'kind', 'name']),
    peers: items<StackLocation>(data.stacks, ['name', 'namespace']).map(({ name, namespace }) => ({
      name: swapId(stage, name),
      namespace,
    })),
  };
}
