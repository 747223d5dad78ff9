// Where previews lie on their branch. Each is a whole dist/ of one stage, and one folder has all their apps of apps.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../base/errors';
import { annotationOf } from '../k8s/manifest';
import { isDnsLabel, slugOf } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { PREVIEWS } from './annotations';
import { bootstrapFile } from './assembly';
import { filesBelow, parseGenerated } from './directory';

/** A `Previews`, as the commands know it. */
export interface PreviewsEntry {
  /** Its id, with which each preview's stage starts. */
  readonly name: string;
  readonly branch: string;
  /** From the root of the repository. */
  readonly folder: string;
}

/** The stage of a preview. People may give that in place of the id. */
export function previewStage(previews: string, id: string): string {
  const stage = id.startsWith(`${previews}-`) ? id : `${previews}-${id}`;
  if (isDnsLabel(id) && isDnsLabel(stage)) return stage;
  const example = slugOf(id).slice(0, 20).replace(/-+$/, '') || '12';
  throw new UserError(
    `a preview's id must be a few lower-case letters, digits and dashes, and "${id}" is not; write one like ${example}`,
  );
}

/** The folder with each preview's app of apps. Their stages' names all have a dash, so none is in its way. */
export const startsPath = (folder: string): string => `${folder}/bootstrap`;

/** Those that a dist/ has an Application for. */
export function readPreviews(dist: string): PreviewsEntry[] {
  const folder = path.join(dist, path.dirname(bootstrapFile('')));
  return filesBelow(folder).flatMap((name) => {
    const file = path.join(folder, name);
    const text = fs.readFileSync(file, 'utf8');
    return text.includes(PREVIEWS) ? (previewsEntryOf(parseGenerated(text, file)) ?? []) : [];
  });
}

export function previewsEntryOf(application: Manifest): PreviewsEntry | undefined {
  const [name, source] = [annotationOf(application, PREVIEWS), application.spec?.source];
  return name ? { name, branch: source.targetRevision, folder: path.posix.dirname(source.path) } : undefined;
}

/** The one of this name or, with no name, the only one. */
export function choosePreviews<T extends { readonly name: string }>(all: readonly T[], name: string | undefined): T {
  const found = all.filter((one) => name === undefined || one.name === name);
  if (found.length === 1) return found[0]!;
  if (found.length > 1 && found.every((one) => one.name === found[0]!.name))
    throw new UserError(`several Apps have Previews "${found[0]!.name}"; give each its own id`);
  throw new UserError(
    all.length === 0
      ? `there are no Previews; add new Previews(app, 'pr', { … }) to the app, and run "cdk8s-stages synth"`
      : `${name ? `there are no Previews "${name}"` : 'there are several Previews'}; pass --of with one of ${all.map((one) => one.name).join(', ')}`,
  );
}
