import type { KindEntry, StageAssembly } from '../assembly/assembly';
import { cached, getKey } from '../base/data';
import { type CrdEntry, crdEntryOf } from '../k8s/crd';
import { idOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { builtInKind } from '../kinds';
import { CRD } from '../kinds/extensions';
import type { Kind } from '../kinds/kind';

/** The kinds of a stage: what the App's `kinds` say, then what its CRDs and the App's `crds` do, then what we know or guess. */
export class StageKinds {
  readonly #entries: ReadonlyMap<string, KindEntry>;
  readonly #crds = new Map<string, Manifest>();
  readonly #definitions: Map<string, CrdEntry>;
  readonly #kinds = new Map<string, Kind>();

  constructor(
    manifests: Iterable<Manifest>,
    readonly entries: readonly KindEntry[] = [],
    /** The App's `crds`. */
    readonly installed: readonly CrdEntry[] = [],
  ) {
    this.#entries = new Map(entries.map((entry) => [entry.type, entry]));
    this.#definitions = new Map(installed.map((entry) => [entry.type, entry]));
    for (const manifest of manifests) {
      if (typeOf(manifest) !== CRD) continue;
      const entry = crdEntryOf(manifest);
      this.#crds.set(entry.type, manifest);
      this.#definitions.set(entry.type, entry);
    }
  }

  /** The CRD that defines a type in the stage. */
  crdOf(type: string): Manifest | undefined {
    return this.#crds.get(type);
  }

  /** What the stage's CRD says of a type, or else the one that the cluster already has. */
  definitionOf(type: string): CrdEntry | undefined {
    return this.#definitions.get(type);
  }

  of(type: string): Kind {
    return cached(this.#kinds, type, () => this.#describe(type));
  }

  #describe(type: string): Kind {
    const ours = builtInKind(type);
    const scope = this.definitionOf(type)?.scope === 'cluster' ? 'cluster' : ours.scope;
    const entry = this.#entries.get(type);
    if (!entry) return { ...ours, scope };
    const recorded = (what: 'needs' | 'makes') => (manifest: Manifest) =>
      getKey(entry.objects, idOf(manifest))?.[what] ?? ours[what]?.(manifest) ?? [];
    return {
      ...ours,
      scope: entry.scope ?? scope,
      readyWhen: entry.readyWhen ?? ours.readyWhen,
      goesLast: entry.goesLast ?? ours.goesLast,
      holdsData: entry.holdsData ?? ours.holdsData,
      needs: recorded('needs'),
      makes: recorded('makes'),
      makesUnknown: false,
    };
  }
}

const byStage = new WeakMap<StageAssembly, StageKinds>();

/** The kinds of a stage that has been rendered, or read from dist/. */
export function kindsOf(stage: StageAssembly): StageKinds {
  return cached(
    byStage,
    stage,
    () =>
      new StageKinds(
        stage.stacks.flatMap(({ manifests }) => manifests),
        stage.kinds,
        stage.crds,
      ),
  );
}
