// A kustomization, with the edits that its Application has Argo CD make to it.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../../base/errors';
import { readValuesFile } from '../../helm/values-files';
import { statOf, textOf } from '../../k8s/read/file';
import { KUSTOMIZATION_FILES, buildKustomization } from '../../k8s/read/kustomize';
import { type Reading, parseManifests } from '../../k8s/read/parse';
import type { ApplicationSource, ApplicationSourceKustomize } from '../../k8s/types';
import { withTemporaryFiles } from '../output';
import { type Checkouts, isWithin } from './checkouts';
import { Unknowable } from './unknowable';

export function kustomizationIn(dir: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => path.resolve(dir, name)).find((file) => statOf(file)?.isFile());
}

export function readKustomization(source: ApplicationSource, dir: string, checkouts: Checkouts): Reading {
  const options = source.kustomize ?? {};
  if (options.version) throw new Unknowable(`it asks for Kustomize ${options.version}, which only your Argo CD has`);
  if (!kustomizationIn(dir)) throw new UserError(`${dir} has no kustomization.yaml`);
  const root = checkouts.pathOf(source);
  const files = new Set<string>();
  for (const name of ['.', ...textsIn([options.components, options.patches])]) addUsed(name, dir, root, files);
  checkouts.requireCurrent(source, (file) => files.has(file));

  const edits = editsOf(options, dir);
  const build = (folder: string): Reading => {
    try {
      return parseManifests(textOf(buildKustomization(folder), dir), `${dir} (as built)`);
    } catch (error) {
      const flag = error instanceof UserError && /build it yourself.*? (--[\w-]+)/.exec(error.message)?.[1];
      throw flag ? new Unknowable(`its kustomization needs ${flag}, which is a setting of your Argo CD`) : error;
    }
  };
  if (edits.length === 0 && !options.patches?.length) return build(dir);
  const copies = new Map([...files].map((file) => [path.relative(root, file), fs.readFileSync(file)]));
  return withTemporaryFiles(copies, (scratch) => {
    const folder = path.join(scratch, path.relative(root, dir));
    const file = kustomizationIn(folder)!;
    const own = settingsIn(file);
    const patches = [own.patches ?? [], options.patches ?? []].flat();
    if (options.patches?.length) fs.writeFileSync(file, JSON.stringify({ ...own, patches }));
    for (const edit of edits) runEdit(edit, folder);
    return build(folder);
  });
}

const settingsIn = (file: string): Record<string, unknown> => readValuesFile(path.relative('.', file));

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** Adds the file that a text names, or all that the kustomization in such a folder uses. A generator's has `key=` first. */
function addUsed(text: string, dir: string, root: string, files: Set<string>): void {
  const target = path.resolve(dir, text.replace(/^[^=/]*=/, ''));
  if (!isWithin(root, target) || !fs.existsSync(target)) return;
  const isFolder = fs.statSync(target).isDirectory();
  const file = isFolder ? kustomizationIn(target) : target;
  if (!file || files.has(file)) return;
  files.add(file);
  for (const inner of isFolder ? textsIn(settingsIn(file)) : []) addUsed(inner, target, root, files);
}

/** The arguments of each `kustomize edit` that Argo CD runs. */
function editsOf(options: ApplicationSourceKustomize, dir: string): string[][] {
  const { images, commonLabels, commonAnnotations, commonAnnotationsEnvsubst, ignoreMissingComponents } = options;
  if (
    textsIn([images, commonLabels, commonAnnotationsEnvsubst && commonAnnotations]).some((text) => text.includes('$'))
  )
    throw new Unknowable('its kustomize settings use a variable that only Argo CD sets');
  const edit = (words: string, values: readonly (string | undefined)[] = [], flags: object = {}): string[][] => {
    const given = Object.entries(flags).flatMap(([flag, isOn]) => (isOn ? `--${flag}` : []));
    return values.some(Boolean) ? [[...words.split(' '), ...given, '--', ...(values as string[])]] : [];
  };
  const pairs = (map: object = {}): string[] => Object.entries(map).map(([key, value]) => `${key}:${value}`);
  const replicas = options.replicas?.map(({ name, count }) => `${name}=${count}`);
  const components = options.components?.filter((name) => !ignoreMissingComponents || statOf(path.join(dir, name)));
  return [
    ...edit('set nameprefix', [options.namePrefix]),
    ...edit('set namesuffix', [options.nameSuffix]),
    ...edit('set image', images),
    ...edit('set replicas', replicas),
    ...edit('add label', pairs(commonLabels), {
      force: options.forceCommonLabels,
      'without-selector': options.labelWithoutSelector,
      'include-templates': options.labelIncludeTemplates,
    }),
    ...edit('add annotation', pairs(commonAnnotations), { force: options.forceCommonAnnotations }),
    ...edit('set namespace', [options.namespace]),
    ...edit('add component', components),
  ];
}

function runEdit(args: readonly string[], cwd: string): void {
  const { error, status, stderr } = spawnSync('kustomize', ['edit', ...args], {
    cwd,
    encoding: 'utf8',
    env: process.env,
  });
  if (error) throw new UserError('its kustomize settings need kustomize on PATH; install it');
  if (status !== 0) throw new UserError(`"kustomize edit ${args[0]} ${args[1]}" failed: ${stderr.trim()}`);
}
