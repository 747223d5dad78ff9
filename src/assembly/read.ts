import * as fs from 'node:fs';
import * as path from 'node:path';
import { CORE_SCHEMA, load } from 'js-yaml';
import { isPlainMap } from '../k8s/data';
import type { Manifest } from '../k8s/types';
import { UserError, codeOf, messageOf } from '../k8s/user-error';
import {
  INDEX_FILE,
  type StageAssembly,
  type StageEntry,
  applicationFile,
  bootstrapFile,
  findNamed,
  manifestsPath,
  parseIndex,
} from './assembly';

export function readIndex(dist: string): StageEntry[] {
  const file = path.join(dist, INDEX_FILE);
  const text = readIfThere(file);
  if (text === undefined) {
    throw new UserError(`${file} is not there; run "cdk8s-stages synth" first, in the project's folder`);
  }
  return parseIndex(text, file);
}

/** A stage with the objects of all its stacks, or of those named. */
export function readStage(dist: string, stageName: string, stackNames: readonly string[] = []): StageAssembly {
  const stage = findNamed(readIndex(dist), stageName, 'stage', dist);
  const wanted = [...new Set(stackNames)].map((name) => findNamed(stage.stacks, name, 'stack', `stage ${stage.name}`));
  const optional = (file: string): Manifest | undefined => {
    const text = readIfThere(path.join(dist, file));
    return text === undefined ? undefined : parseGenerated(text, path.join(dist, file));
  };
  return {
    ...stage,
    bootstrap: optional(bootstrapFile(stage.name)),
    stacks: (wanted.length > 0 ? wanted : stage.stacks).map((stack) => ({
      ...stack,
      manifests: readFolder(path.join(dist, manifestsPath(stage.name, stack.name))),
      application: optional(applicationFile(stage.name, stack.name)),
    })),
  };
}

function readFolder(folder: string): Manifest[] {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder).sort() : [];
  return names
    .filter((name) => name.endsWith('.yaml'))
    .map((name) => path.join(folder, name))
    .map((file) => parseGenerated(fs.readFileSync(file, 'utf8'), file));
}

/** The object in one file that we wrote. `where` names the file in errors. */
export function parseGenerated(text: string, where: string): Manifest {
  let data: unknown;
  try {
    data = load(text, { schema: CORE_SCHEMA });
  } catch (error) {
    const cause = messageOf(error).split('\n')[0];
    throw new UserError(`${where} cannot be read: ${cause}; run "cdk8s-stages synth" to write it again`);
  }
  if (isPlainMap(data) && typeof data.apiVersion === 'string' && typeof data.kind === 'string') {
    if (isPlainMap(data.metadata)) return data as Manifest;
  }
  throw new UserError(`${where} holds no Kubernetes object; remove it, then run "cdk8s-stages synth"`);
}

function readIfThere(file: string): string | undefined {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw new UserError(`${file} cannot be read: ${messageOf(error)}`);
  }
}
