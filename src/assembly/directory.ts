// Reads a folder as an Argo CD directory source does.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { CORE_SCHEMA, load } from 'js-yaml';
import { compareText, isPlainMap } from '../base/data';
import { UserError, codeOf, messageOf } from '../base/errors';
import { matchesGlob } from '../base/glob';
import { parseManifests } from '../k8s/read/parse';
import { decodeText } from '../k8s/read/text';
import type { Manifest } from '../k8s/types';
import { MARKER } from './files';

export const MANIFEST_FILE = /\.(ya?ml|json)$/;
export const SKIP_FILE = '+argocd:skip-file-rendering';
const TOOL_FILE = /^(kustomization\.ya?ml|Kustomization|Chart\.yaml)$/;

/**
 * What an Application does with a file, given by its path within the synced folder. It reads `manifests`, evaluates
 * `jsonnet`, or hands the whole folder to a `tool`: Kustomize or Helm.
 */
export function useOf(file: string, application?: Manifest): 'manifests' | 'jsonnet' | 'tool' | undefined {
  const directory = application?.spec?.source?.directory;
  if (!directory && TOOL_FILE.test(file)) return 'tool';
  const { recurse, include, exclude } = directory ?? {};
  if (file.includes('/') && !recurse) return undefined;
  if ((exclude && matchesGlob(exclude, file)) || (include && !matchesGlob(include, file))) return undefined;
  return MANIFEST_FILE.test(file) ? 'manifests' : file.endsWith('.jsonnet') ? 'jsonnet' : undefined;
}

/** Whether a file in a synced folder changes what its Application applies, or makes the sync fail. */
export function affectsSync(file: string, content: Buffer, application?: Manifest): boolean {
  const use = useOf(file, application);
  try {
    return use === 'manifests' ? parseFile(content, file).length > 0 : use !== undefined;
  } catch {
    return true;
  }
}

/** Every file in a folder or below it, by its path within that. None if the folder is not there. */
export function filesBelow(folder: string): string[] {
  try {
    return fs
      .readdirSync(folder, { withFileTypes: true })
      .flatMap((entry) =>
        entry.isDirectory()
          ? filesBelow(path.join(folder, entry.name)).map((file) => `${entry.name}/${file}`)
          : entry.name,
      )
      .sort(compareText);
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return [];
    throw new UserError(`${folder} cannot be read: ${messageOf(error)}`);
  }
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

/** The objects that Argo CD takes from a file, whoever wrote it. */
export function parseFile(content: Buffer, where: string): Manifest[] {
  let text: string;
  try {
    text = decodeText(content);
  } catch (error) {
    throw new UserError(`${where} ${messageOf(error)}`);
  }
  if (text.includes(SKIP_FILE)) return [];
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
      `${where}:${conflict + 1}: a merge conflict; if the file is generated, "cdk8s-stages synth" fixes it`,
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
