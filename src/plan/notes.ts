// The steps that a change leaves to a person.
import * as path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Named, type StageEntry, applicationsPath, bootstrapFile, firstIdOf } from '../assembly/assembly';
import { previewsEntryOf } from '../assembly/previews';
import { canonicalJson } from '../base/data';
import { askGit } from '../base/git';
import { idOf, nameOf, titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { TRACKING_ID } from '../model/applications';
import { type Pair, type StageState, inFolder } from './states';

/** No Application syncs an app of apps, so a change to one is left to a person. */
export function bootstrapNote({ before, after }: Pair<StageState>, dist: string): string | undefined {
  if (canonicalJson(before.bootstrap) === canonicalJson(after.bootstrap)) return undefined;
  const apply = `run "kubectl apply -f ${path.join(dist, bootstrapFile(after.folder))}"`;
  if ([before, after].some(({ bootstrap }) => bootstrap && previewsEntryOf(bootstrap)))
    return previewsNote({ before, after }, apply);
  if (!before.bootstrap) return `stage ${after.name} has a new app of apps: ${apply} once`;
  const old = nameOf(before.bootstrap);
  if (!after.bootstrap) return `stage ${after.name} loses its app of apps: ${old} stays until you delete it`;
  if (old === nameOf(after.bootstrap)) {
    return `the app of apps of stage ${after.name} changes, and nothing syncs it: ${apply}`;
  }
  // Another repository may have the old name too. Argo CD's own delete would take every Application along.
  const remove = `kubectl delete applications.argoproj.io ${old} -n ${before.bootstrap.metadata.namespace}`;
  const release = `kubectl annotate -f ${path.join(dist, applicationsPath(after.folder))} ${TRACKING_ID}-`;
  return (
    `the app of apps of stage ${after.name} is now ${nameOf(after.bootstrap)}, and nothing syncs it: ` +
    `if ${old} has this repository's URL and no finalizer, let it sync this commit and run "${remove}" ` +
    `(a delete in Argo CD's UI or CLI would delete its Applications too) and "${release}"; then ${apply}`
  );
}

/** The Application of a `Previews` has a finalizer, and each preview names the one that brings it. */
function previewsNote(
  { before: { bootstrap: old }, after: { name, bootstrap: now } }: Pair<StageState>,
  apply: string,
): string {
  const isSame = old && now && idOf(old) === idOf(now) && isDeepStrictEqual(previewsEntryOf(old), previewsEntryOf(now));
  if (!old || isSame)
    return `the Application of Previews ${name} is ${old ? 'changed' : 'new'}, and nothing syncs it: ${apply}`;
  const remove = `kubectl delete applications.argoproj.io ${nameOf(old)} -n ${old.metadata.namespace}`;
  const end = `the previews of ${name} run on until you run "${remove}", which deletes them all with their claims`;
  return now ? `${end}; then ${apply}, and start them again` : end;
}

/** `deploy` knows its objects by the App's name, once that has one. */
export function nameNote({ before, after }: Pair<StageState>): string | undefined {
  const old = before.entry?.appName;
  if (old === undefined || !after.entry || old === after.entry.appName) return undefined;
  return `the App is no longer named ${old}: if "deploy" applies stage ${after.name}, pass --take-over once, and change nothing else in this commit`;
}

/** An app of apps takes nothing that another still tracks. */
export function handoverNote(manifest: Manifest): string {
  const { kind, metadata } = manifest;
  const release = `kubectl annotate ${kind.toLowerCase()}s.argoproj.io ${metadata.name} -n ${metadata.namespace} ${TRACKING_ID}-`;
  return `this stage's app of apps fails while another tracks ${titleOf(manifest)}: once the old one has synced, run "${release}" if that is still there, and sync this one again`;
}

/** What `movedFrom` does in this change, and which of its calls have done their work. */
export function moveNotes({ before, after }: Pair<readonly StageEntry[]>): string[] {
  const renamed = (what: string, old: Named | undefined, { name }: Named): string[] =>
    old && old.name !== name ? [`${what}${old.name} is now called ${name}, and its live objects keep their names`] : [];
  return after.flatMap((stage) => {
    const oldStage = inFolder(before, firstIdOf(stage));
    const ofStacks = stage.stacks.flatMap((stack) => {
      if (!stack.movedFrom && !stack.handsOverTo) return [];
      const old = inFolder(oldStage?.stacks, firstIdOf(stack));
      const done = (stack.handsOverTo ?? []).filter((heir) => old?.handsOverTo?.includes(heir));
      return [
        ...renamed(`stack ${stage.name}/`, old, stack),
        ...done.map(
          (heir) =>
            `an earlier commit moved objects from ${stage.name}/${stack.name} to ${heir}: once every stage has synced that, ` +
            `their calls of movedFrom(…, '${stack.name}') can go`,
        ),
      ];
    });
    return [...renamed('stage ', oldStage, stage), ...ofStacks];
  });
}

/** For a dist/ that has not changed. A plan reads no code, so it would pass an edit that no synth has seen. */
export function unsynthesizedNote(dist: string): string[] {
  const edited = askGit(
    path.resolve(dist, '..'),
    'diff',
    '--name-only',
    '--relative',
    'HEAD',
    '--',
    '*.ts',
    '*.js',
    '*pins/*.json',
  )?.split('\n')[0];
  return edited
    ? [`${edited} is edited and ${dist} is not; if you have not run "cdk8s-stages synth" since, do that first`]
    : [];
}
