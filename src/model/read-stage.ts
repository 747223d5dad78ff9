import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError, codeOf, messageOf } from '../base/errors';
import { idOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { isStub } from '../assembly/annotations';
import {
  INDEX_FILE,
  type StageAssembly,
  type StageEntry,
  applicationFile,
  applicationsPath,
  bootstrapFile,
  findNamed,
  firstIdOf,
  isProjectFile,
  manifestsPath,
  parseIndex,
} from '../assembly/assembly';
import { filesBelow, parseFile, parseGenerated, SKIP_FILE, useOf } from '../assembly/directory';
import { MARKER } from '../assembly/files';
import { refuseHalfWritten } from '../assembly/lock';
import { StageKinds } from './stage-kinds';

type Warn = (message: string) => void;

export function readIndex(dist: string): StageEntry[] {
  refuseHalfWritten(dist);
  const file = path.join(dist, INDEX_FILE);
  const text = readIfThere(file)?.toString();
  if (text === undefined) {
    throw new UserError(`${file} is not there; run "cdk8s-stages synth" first, in the project's folder`);
  }
  return parseIndex(text, file);
}

/** A stage with the objects of all its stacks, or of those named. */
export function readStage(
  dist: string,
  stageName: string,
  stackNames: readonly string[] = [],
  warn: Warn = console.error,
): StageAssembly {
  const stage = findNamed(readIndex(dist), stageName, 'stage', dist);
  const wanted = [...new Set(stackNames)].map((name) => findNamed(stage.stacks, name, 'stack', `stage ${stage.name}`));
  const folder = firstIdOf(stage);
  const optional = (file: string): Manifest | undefined => {
    const text = readIfThere(path.join(dist, file))?.toString();
    return text === undefined ? undefined : parseGenerated(text, path.join(dist, file));
  };
  const read = (wanted.length > 0 ? wanted : stage.stacks).map((stack) => {
    const application = optional(applicationFile(folder, firstIdOf(stack)));
    const found = readFolder(path.join(dist, manifestsPath(folder, firstIdOf(stack))), application, warn);
    return { stack, application, found };
  });
  const kinds = new StageKinds(
    read.flatMap(({ found }) => found),
    stage.kinds,
    stage.crds,
  );
  return {
    ...stage,
    projects: filesBelow(path.join(dist, applicationsPath(folder)))
      .filter(isProjectFile)
      .flatMap((file) => optional(`${applicationsPath(folder)}/${file}`) ?? []),
    bootstrap: optional(bootstrapFile(folder)),
    stacks: read.map(({ stack, application, found }) => {
      const namespace = application?.spec?.destination?.namespace ?? stack.namespace;
      // Of two manifests for one object, Argo CD takes the last.
      const placed = found
        .filter((manifest) => !isStub(manifest))
        .map((manifest) => kinds.inNamespace(manifest, namespace));
      const byId = new Map(placed.map((manifest) => [manifest.metadata.name ? idOf(manifest) : manifest, manifest]));
      return { ...stack, manifests: [...byId.values()], stubs: found.filter(isStub), application };
    }),
  };
}

function readFolder(folder: string, application: Manifest | undefined, warn: Warn): Manifest[] {
  return filesBelow(folder).flatMap((name) => {
    const [use, file] = [useOf(name, application), path.join(folder, name)];
    if (use === 'tool') {
      throw new UserError(`${file} has Argo CD render its folder with Kustomize or Helm; move it out of ${folder}`);
    }
    if (use === 'jsonnet') warn(`${file} is left out: only Argo CD evaluates Jsonnet`);
    const content = use === 'manifests' ? readIfThere(file) : undefined;
    const manifests = content ? parseFile(content, file) : [];
    // Argo CD would prune the object of a generated file that is cut short.
    if (content && manifests.length === 0 && isGenerated(content) && !content.includes(SKIP_FILE)) {
      throw new UserError(`${file} holds no Kubernetes object; run "cdk8s-stages synth" to write it again`);
    }
    return manifests;
  });
}

const isGenerated = (content: Buffer | undefined): boolean => content?.subarray(0, 200).includes(MARKER) === true;

/** The folders of a stage that hold generated manifests, and that the index does not list. */
export function unlistedStacks(dist: string, stage: StageEntry): string[] {
  const folder = path.join(dist, manifestsPath(firstIdOf(stage), ''));
  const names = filesBelow(folder).flatMap((file) => {
    const [name, inside] = file.split('/');
    if (!inside?.endsWith('.yaml') || stage.stacks.some((stack) => firstIdOf(stack) === name)) return [];
    return isGenerated(readIfThere(path.join(folder, file))) ? name! : [];
  });
  return [...new Set(names)];
}

function readIfThere(file: string): Buffer | undefined {
  try {
    return fs.readFileSync(file);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw new UserError(`${file} cannot be read: ${messageOf(error)}`);
  }
}
