import type { KindEntry, StageAssembly } from '../assembly/assembly';
import { cached, getKey } from '../base/data';
import { type CrdEntry, crdEntryOf } from '../k8s/crd';
import { idOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { builtInKind, isCustom } from '../kinds';
import { ROLLING } from '../kinds/apps';
import { MAKES_JOBS } from '../kinds/batch';
import { CRD } from '../kinds/extensions';
import type { Kind, Kinds } from '../kinds/kind';

/** The kinds of a stage: what the App's `kinds` say, then what its CRDs and the App's `crds` do, then what we know or guess. */
export class StageKinds implements Kinds {
  readonly #entries: ReadonlyMap<string, KindEntry>;
  readonly #crds = new Map<string, Manifest>();
  readonly #definitions: Map<string, CrdEntry>;
  readonly #kinds = new Map<string, Kind>();

  constructor(
    manifests: Iterable<Manifest>,
    readonly entries: readonly KindEntry[] = [],
    /** The App's `crds`. */
    readonly installed: readonly CrdEntry[] = [],
    /** Finds the stage's CRD of a type, where `manifests` are not all of the stage. CRDs are large, so each is read on demand. */
    private readonly readCrd?: (type: string) => Manifest | undefined,
  ) {
    this.#entries = new Map(entries.map((entry) => [entry.type, entry]));
    this.#definitions = new Map(installed.map((entry) => [entry.type, entry]));
    for (const manifest of manifests) if (typeOf(manifest) === CRD) this.#define(manifest);
  }

  #define(crd: Manifest): void {
    const entry = crdEntryOf(crd);
    this.#crds.set(entry.type, crd);
    this.#definitions.set(entry.type, entry);
  }

  /** The CRD that defines a type in the stage. */
  crdOf(type: string): Manifest | undefined {
    return this.#crds.get(type);
  }

  /** What the stage's CRD says of a type, or else the one that the cluster already has. */
  definitionOf(type: string): CrdEntry | undefined {
    const crd = !this.#definitions.has(type) && isCustom(type) && this.readCrd?.(type);
    if (crd) this.#define(crd);
    return this.#definitions.get(type);
  }

  of(type: string): Kind {
    // This runs millions of times, too often to make a function for `cached`.
    return this.#kinds.get(type) ?? this.#kinds.set(type, this.#describe(type)).get(type)!;
  }

  kindOf(manifest: Pick<Manifest, 'apiVersion' | 'kind'>): Kind {
    return this.of(typeOf(manifest));
  }

  /** Argo CD puts an object that names no namespace into the Application's. */
  inNamespace(manifest: Manifest, fallback: string | undefined): Manifest {
    const own = manifest.metadata.namespace;
    const namespace = this.kindOf(manifest).scope === 'cluster' ? undefined : own || fallback;
    return namespace === own ? manifest : { ...manifest, metadata: { ...manifest.metadata, namespace } };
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
      ...(entry.template &&
        !ours.template && {
          ...(entry.makesJobs ? MAKES_JOBS : ROLLING),
          template: entry.template,
          operated: false,
          makesPods: false,
        }),
      scope: entry.scope ?? scope,
      readyWhen: entry.readyWhen ?? ours.readyWhen,
      goesLast: entry.goesLast ?? ours.goesLast ?? entry.makesJobs,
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

/** For objects that are in no stage yet. */
export const OUTSIDE_STAGES = new StageKinds([]);
