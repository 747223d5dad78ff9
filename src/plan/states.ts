import * as fs from 'node:fs';
import * as path from 'node:path';
import {
  INDEX_FILE,
  type StageEntry,
  applicationsPath,
  bootstrapFile,
  manifestsPath,
  parseIndex,
} from '../assembly/assembly';
import { MARKER } from '../assembly/files';
import { parseGenerated } from '../assembly/read';
import { addTo, compareText } from '../k8s/data';
import { isClusterScoped } from '../k8s/kinds';
import { typeOf } from '../k8s/manifest';
import { parseManifests } from '../k8s/read/parse';
import { decodeText } from '../k8s/read/text';
import type { Manifest } from '../k8s/types';
import { UserError, codeOf, messageOf } from '../k8s/user-error';

/** A stage on one side of the comparison. */
export interface StageState {
  readonly name: string;
  readonly entry?: StageEntry;
  readonly bootstrap?: Manifest;
  /** Whether the folder that its app of apps syncs is there. */
  readonly hasApplications: boolean;
}

/** A stack on one side of the comparison. On a side that lacks the stack, it is empty. */
export interface StackState {
  readonly stage: StageState;
  readonly name: string;
  /** Whether its folder is there, which in git takes a file of any kind. */
  readonly hasFolder: boolean;
  readonly manifests: readonly Manifest[];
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
  readonly warnings: string[];
}

const MANIFEST_FILE = /\.(ya?ml|json)$/;
const RENDERED_FILE = /(^|\/)(kustomization\.ya?ml|Kustomization|Chart\.yaml)$|\.jsonnet$/;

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
    throw new UserError(`${path.join(dist, INDEX_FILE)} is not there; run "cdk8s-stages synth", or give --dist`);
  }
  if (!newIndex)
    warnings.add(`${path.join(dist, INDEX_FILE)} is gone, so ${dist} may be too; run "cdk8s-stages synth"`);

  const names = new Map<string, string[]>();
  for (const file of changed.keys()) {
    const [top, stage, stack, inside] = file.split('/');
    if (top === 'manifests' && inside) addTo(names, stage!, stack!);
    else if (top === 'applications' && stack && !inside) addTo(names, stage!, stack.replace(MANIFEST_FILE, ''));
    else if (top === 'bootstrap' && stage?.endsWith('.yaml')) {
      const name = stage.replace(MANIFEST_FILE, '');
      names.set(name, names.get(name) ?? []);
    }
  }

  const stages = [...names.keys()].sort(compareText).map((name) => ({
    before: base.stage(name, oldIndex),
    after: now.stage(name, newIndex),
  }));
  const stacks = stages.flatMap(({ before, after }) =>
    [...new Set(names.get(after.name))]
      .sort(compareText)
      .map((name) => ({ before: base.stack(before, name), after: now.stack(after, name) })),
  );
  return { stages, stacks, warnings: [...warnings] };
}

/** dist/ as it is on disk or, given what changed since, as it was at the base. */
class Tree {
  readonly #parsed = new Map<string, Manifest[]>();
  readonly #listings = new Map<string, string[]>();
  readonly #oldFiles = new Map<string, string[]>();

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

  stage(name: string, index: StageEntry[] | undefined): StageState {
    return {
      name,
      entry: index?.find((entry) => entry.name === name),
      bootstrap: this.#objects(bootstrapFile(name))[0],
      hasApplications: this.#files(applicationsPath(name)).length > 0,
    };
  }

  stack(stage: StageState, name: string): StackState {
    const declared = ['yaml', 'yml', 'json']
      .flatMap((extension) => this.#objects(`${applicationsPath(stage.name)}/${name}.${extension}`))
      .map((manifest) => inNamespace(manifest, stage.bootstrap?.spec?.destination?.namespace));
    const application = declared.find((manifest) => typeOf(manifest) === 'Application.argoproj.io');
    const namespace: string | undefined =
      application?.spec?.destination?.namespace ?? stage.entry?.stacks.find((entry) => entry.name === name)?.namespace;

    const folder = manifestsPath(stage.name, name);
    const files = this.#files(folder);
    const manifests = files
      .filter((file) => application?.spec?.source?.directory?.recurse || !file.includes('/', folder.length + 1))
      .flatMap((file) => {
        if (!RENDERED_FILE.test(file)) return MANIFEST_FILE.test(file) ? this.#objects(file) : [];
        this.warnings.add(`Argo CD renders ${path.join(this.dist, file)} with a tool, and plan does not`);
        return [];
      })
      .map((manifest) => inNamespace(manifest, namespace));
    return { stage, name, hasFolder: files.length > 0, manifests, declared, application };
  }

  #files(folder: string): string[] {
    if (this.since) {
      const { changed, now } = this.since;
      const same = now.#files(folder).filter((file) => !changed.has(file));
      return [...same, ...(this.#oldFiles.get(folder) ?? [])].sort(compareText);
    }
    let files = this.#listings.get(folder);
    if (!files) {
      const entries = this.#ifThere(folder, (place) => fs.readdirSync(place, { withFileTypes: true })) ?? [];
      files = entries
        .flatMap((entry) => (entry.isDirectory() ? this.#files(`${folder}/${entry.name}`) : `${folder}/${entry.name}`))
        .sort(compareText);
      this.#listings.set(folder, files);
    }
    return files;
  }

  #read(file: string): Buffer | undefined {
    if (this.since?.changed.has(file)) return this.since.changed.get(file);
    return this.#ifThere(file, (place) => fs.readFileSync(place));
  }

  #ifThere<T>(file: string, read: (place: string) => T): T | undefined {
    const place = path.join(this.dist, file);
    try {
      return fs.existsSync(place) ? read(place) : undefined;
    } catch (error) {
      if (codeOf(error) === 'ENOTDIR' || codeOf(error) === 'EISDIR') return undefined;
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

  /** A broken file in the base must not stop the commit that mends it. */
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

/** The objects that Argo CD takes from a file, whoever wrote it. */
function parseFile(content: Buffer, where: string): Manifest[] {
  let text: string;
  try {
    text = decodeText(content);
  } catch (error) {
    throw new UserError(`${where} ${messageOf(error)}`);
  }
  if (text.includes('+argocd:skip-file-rendering')) return [];
  if (text.slice(0, 100).includes(MARKER)) {
    try {
      return [parseGenerated(text, where)];
    } catch {
      // Someone has edited it. The reader below knows all that kubectl does, but is slower.
    }
  }
  const conflict = text.split('\n').findIndex((line) => line.startsWith('<<<<<<< '));
  if (conflict >= 0) {
    throw new UserError(
      `${where}:${conflict + 1}: a merge conflict; if the file is generated, "cdk8s-stages synth" mends it`,
    );
  }
  try {
    return parseManifests(text, where).objects.map(({ manifest }) => manifest);
  } catch (error) {
    // Argo CD passes over YAML that does not look like a manifest.
    if (!where.endsWith('.json') && !['apiVersion:', 'kind:', 'metadata:'].every((key) => text.includes(key)))
      return [];
    throw error;
  }
}

/** Argo CD puts an object that names no namespace into the Application's. */
function inNamespace(manifest: Manifest, fallback: string | undefined): Manifest {
  const namespace = isClusterScoped(typeOf(manifest)) ? undefined : manifest.metadata.namespace || fallback;
  if (namespace === manifest.metadata.namespace) return manifest;
  return { ...manifest, metadata: { ...manifest.metadata, namespace } };
}
