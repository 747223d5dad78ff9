import * as fs from 'node:fs';
import * as path from 'node:path';
import { isStub } from '../assembly/annotations';
import {
  INDEX_FILE,
  type Named,
  type StackEntry,
  type StageEntry,
  applicationsPath,
  bootstrapFile,
  firstIdOf,
  isProjectFile,
  manifestsPath,
  parseIndex,
} from '../assembly/assembly';
import { filesBelow, MANIFEST_FILE, parseFile, useOf } from '../assembly/directory';
import { addTo, cached, compareText } from '../base/data';
import { UserError, codeOf, messageOf } from '../base/errors';
import { groupOfType } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { isApplication } from '../kinds/argo';
import { CRD, definedType } from '../kinds/extensions';
import { type DefinedProject, isAppProject } from '../model/projects';
import { StageKinds } from '../model/stage-kinds';

/** A stage on one side of the comparison. */
export interface StageState {
  /** Its newest id, on both sides. */
  readonly name: string;
  /** Its first id, which its folders have. */
  readonly folder: string;
  readonly entry?: StageEntry;
  readonly bootstrap?: Manifest;
  /** Whether the folder that its app of apps syncs is there. */
  readonly hasApplications: boolean;
  readonly kinds: StageKinds;
  /** What all stages on this side have. It is read on demand, since it may lie in stacks that did not change. */
  readonly everywhere: {
    projects(): DefinedProject[];
    applications(): { stage: StageEntry; application: Manifest }[];
  };
}

/** A stack on one side of the comparison. On a side that lacks the stack, it is empty. */
export interface StackState {
  readonly stage: StageState;
  readonly name: string;
  readonly folder: string;
  readonly entry?: StackEntry;
  /** Whether its folder is there, which in git takes a file of any kind. */
  readonly hasFolder: boolean;
  readonly manifests: readonly Manifest[];
  readonly stubs: readonly Manifest[];
  /** What its file in the folder of Applications holds: its Application, unless the file is written by hand. */
  readonly declared: readonly Manifest[];
  readonly application?: Manifest;
}

export interface Pair<State> {
  readonly before: State;
  readonly after: State;
}

export interface ChangedStates {
  readonly stages: Pair<StageState>[];
  readonly stacks: Pair<StackState>[];
  /** For each stage that changed, the stacks that wait or are waited for, as they are now. */
  readonly linked: StackState[][];
  /** The stages of both sides, changed or not. */
  readonly entries: Pair<readonly StageEntry[]>;
  readonly warnings: string[];
}

/**
 * Both sides of every stack that has a changed file. `changed` holds the base's content of those files.
 * A file that did not change gives the very same manifests on both sides.
 */
export function readChanged(dist: string, changed: ReadonlyMap<string, Buffer | undefined>): ChangedStates {
  const warnings = new Set<string>();
  const now = new Tree(dist, warnings);
  const base = new Tree(dist, warnings, { changed, now });
  const [oldIndex, newIndex] = [base.index(), now.index()];
  if (!oldIndex && !newIndex) {
    throw new UserError(
      `${path.join(dist, INDEX_FILE)} is not there; run "cdk8s-stages synth" in the project's folder, or give --dist`,
    );
  }
  if (!newIndex)
    warnings.add(`${path.join(dist, INDEX_FILE)} is gone, so ${dist} may be too; run "cdk8s-stages synth"`);

  const names = new Map<string, string[]>();
  for (const old of oldIndex ?? []) {
    if (old.appName !== inFolder(newIndex, firstIdOf(old))?.appName) names.set(firstIdOf(old), []);
  }
  for (const file of changed.keys()) {
    const [top, stage, stack, inside] = file.split('/');
    if (top === 'manifests' && inside) addTo(names, stage!, stack!);
    else if (top === 'applications' && stack && !inside) addTo(names, stage!, stack.replace(MANIFEST_FILE, ''));
    else if (top === 'bootstrap' && stage?.endsWith('.yaml')) {
      const name = stage.replace(MANIFEST_FILE, '');
      names.set(name, names.get(name) ?? []);
    }
  }

  const stages = [...names.keys()].sort(compareText).map((folder) => {
    const name = (inFolder(newIndex, folder) ?? inFolder(oldIndex, folder))?.name ?? folder;
    return { before: base.stage(folder, name, oldIndex), after: now.stage(folder, name, newIndex) };
  });
  const stacks = stages.flatMap(({ before, after }) =>
    [...new Set(names.get(after.folder))].sort(compareText).map((folder) => {
      const name = (inFolder(after.entry?.stacks, folder) ?? inFolder(before.entry?.stacks, folder))?.name ?? folder;
      return { before: base.stack(before, folder, name), after: now.stack(after, folder, name) };
    }),
  );
  const linked = stages.map(({ after }) => {
    const all = after.entry?.stacks ?? [];
    const names = new Set(all.flatMap(({ name, dependsOn }) => (dependsOn.length > 0 ? [name, ...dependsOn] : [])));
    return all.filter(({ name }) => names.has(name)).map((stack) => now.stack(after, firstIdOf(stack), stack.name));
  });
  const entries = { before: oldIndex ?? [], after: newIndex ?? [] };
  return { stages, stacks, linked, entries, warnings: [...warnings] };
}

const byFolder = new WeakMap<readonly Named[], Map<string, Named>>();

/** The stage or stack whose folder has this name. */
export function inFolder<T extends Named>(list: readonly T[] | undefined, folder: string): T | undefined {
  if (!list) return undefined;
  const folders = cached(byFolder, list, () => new Map(list.toReversed().map((item) => [firstIdOf(item), item])));
  return folders.get(folder) as T | undefined;
}

/** dist/ as it is on disk or, given what changed since, as it was at the base. */
class Tree {
  readonly #parsed = new Map<string, Manifest[]>();
  readonly #listings = new Map<string, string[]>();
  readonly #oldFiles = new Map<string, string[]>();
  readonly #declaring = new Map<string, Set<string>>();
  #projects?: DefinedProject[];

  constructor(
    private readonly dist: string,
    private readonly warnings: Set<string>,
    private readonly since?: { changed: ReadonlyMap<string, Buffer | undefined>; now: Tree },
  ) {
    for (const [file, content] of since?.changed ?? []) {
      const depth = file.startsWith('manifests/') ? 3 : 2;
      if (content) addTo(this.#oldFiles, file.split('/').slice(0, depth).join('/'), file);
    }
  }

  index(): StageEntry[] | undefined {
    const content = this.#read(INDEX_FILE);
    return this.#leniently(() => content && parseIndex(content.toString(), path.join(this.dist, INDEX_FILE)));
  }

  stage(folder: string, name: string, index: StageEntry[] | undefined): StageState {
    const entry = inFolder(index, folder);
    return {
      name,
      folder,
      entry,
      bootstrap: this.#objects(bootstrapFile(folder))[0],
      kinds: new StageKinds([], entry?.kinds, entry?.crds, (type) => this.#crdIn(folder, type)),
      hasApplications: this.#files(applicationsPath(folder)).length > 0,
      everywhere: {
        projects: () => (this.#projects ??= (index ?? []).flatMap((stage) => this.#projectsIn(stage))),
        applications: () =>
          (index ?? []).flatMap((stage) =>
            this.#files(applicationsPath(firstIdOf(stage)))
              .filter((file) => MANIFEST_FILE.test(file))
              .flatMap((file) => this.#objects(file).filter(isApplication))
              .map((application) => ({ stage, application })),
          ),
      },
    };
  }

  /** CRDs are large, so only the files that are named after one of this group are read. */
  #crdIn(stage: string, type: string): Manifest | undefined {
    const [kind, group] = [CRD.toLowerCase(), groupOfType(type)].map((dotted) => dotted.split('.')[0]!);
    return this.#files(path.posix.dirname(manifestsPath(stage, 'any')))
      .filter((file) => file.includes(`/${kind}.`) && file.includes(`.${group}`) && MANIFEST_FILE.test(file))
      .flatMap((file) => this.#objects(file))
      .find((manifest) => definedType(manifest) === type);
  }

  #projectsIn(stage: StageEntry): DefinedProject[] {
    const id = firstIdOf(stage);
    return [applicationsPath(id), ...stage.stacks.map((stack) => manifestsPath(id, firstIdOf(stack)))]
      .flatMap((folder) => this.#files(folder).filter(isProjectFile))
      .flatMap((file) => this.#objects(file).filter(isAppProject))
      .map((manifest) => ({ stage, manifest }));
  }

  stack(stage: StageState, id: string, name: string): StackState {
    const entry = inFolder(stage.entry?.stacks, id);
    const declaring = cached(this.#declaring, stage.folder, () => new Set(this.#files(applicationsPath(stage.folder))));
    const declared = ['yaml', 'yml', 'json']
      .map((extension) => `${applicationsPath(stage.folder)}/${id}.${extension}`)
      .flatMap((file) => (declaring.has(file) ? this.#objects(file) : []))
      .map((manifest) => stage.kinds.inNamespace(manifest, stage.bootstrap?.spec?.destination?.namespace));
    const application = declared.find(isApplication);
    const namespace: string | undefined = application?.spec?.destination?.namespace ?? entry?.namespace;

    const folder = manifestsPath(stage.folder, id);
    const files = this.#files(folder);
    const objects = files
      .flatMap((file) => {
        const use = useOf(file.slice(folder.length + 1), application);
        if (use === undefined) return [];
        if (use === 'manifests') return this.#objects(file);
        this.warnings.add(`Argo CD renders ${path.join(this.dist, file)} with a tool, and plan does not`);
        return [];
      })
      .map((manifest) => stage.kinds.inNamespace(manifest, namespace));
    const [manifests, stubs] = [objects.filter((manifest) => !isStub(manifest)), objects.filter(isStub)];
    return { stage, name, folder: id, entry, hasFolder: files.length > 0, manifests, stubs, declared, application };
  }

  #files(folder: string): string[] {
    if (this.since) {
      const { changed, now } = this.since;
      const same = now.#files(folder).filter((file) => !changed.has(file));
      return [...same, ...(this.#oldFiles.get(folder) ?? [])].sort(compareText);
    }
    let files = this.#listings.get(folder);
    if (!files) {
      files = filesBelow(path.join(this.dist, folder)).map((file) => `${folder}/${file}`);
      this.#listings.set(folder, files);
    }
    return files;
  }

  #read(file: string): Buffer | undefined {
    if (this.since?.changed.has(file)) return this.since.changed.get(file);
    const place = path.join(this.dist, file);
    try {
      return fs.readFileSync(place);
    } catch (error) {
      if (['ENOENT', 'ENOTDIR', 'EISDIR', 'ELOOP'].includes(codeOf(error) ?? '')) return undefined;
      throw new UserError(`${place} cannot be read: ${messageOf(error)}`);
    }
  }

  #objects(file: string): Manifest[] {
    if (this.since && !this.since.changed.has(file)) return this.since.now.#objects(file);
    let objects = this.#parsed.get(file);
    if (!objects) {
      const content = this.#read(file);
      objects = (content && this.#leniently(() => parseFile(content, path.join(this.dist, file)))) ?? [];
      this.#parsed.set(file, objects);
    }
    return objects;
  }

  /** A broken file in the base must not stop the commit that fixes it. */
  #leniently<T>(parse: () => T): T | undefined {
    try {
      return parse();
    } catch (error) {
      if (!this.since || !(error instanceof UserError)) throw error;
      this.warnings.add(`a file counts as new, since the base's cannot be read: ${error.message}`);
      return undefined;
    }
  }
}
