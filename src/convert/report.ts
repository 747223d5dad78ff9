import { KEEP_NAME } from '../assembly/annotations';
import { addTo, cached } from '../base/data';
import { groupBy } from '../base/group-by';
import type { RenderedObject } from '../core/app';
import type { Finding } from '../core/findings/findings';
import { OWN_CHECKS } from '../core/problems';
import { nameRunsOfOtherHooks } from '../hooks/each-run';
import { idOf, titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { hasSyncOption } from '../model/applications';
import { isHook, isOrdinary } from '../model/hooks';
import { asSynthesized } from './compare';
import { type Note, type StageInput, listTitles } from './input';
import { accessor } from './literals';
import type { StackModel } from './model';
import type { Suppressions } from './source';

const FATAL: readonly string[] = OWN_CHECKS.fatal;

export const isSuppressible = (check: string): boolean => !FATAL.includes(check) && check !== 'secret-value';

/** The suppressions that let the stack synthesize as it came, and a warning for each thing that they silence. */
export function suppressionsFor(
  findings: readonly Finding[],
  stack: string,
): { suppressions: Suppressions; notes: Note[] } {
  const suppressions = new Map<string, Map<string, string>>();
  const notes: Note[] = [];
  for (const { severity, check, path, message: said } of findings) {
    // The code ran from memory, and so has no place to name.
    const message = said.replace(/ \(eval at .*?<anonymous>:\d+\)/g, '');
    const [stage, owner, id = ''] = path.split('/');
    if (owner !== stack || FATAL.includes(check)) continue;
    // A suppression would also let through any secret that is added later. An error is shown with the result.
    if (check === 'secret-value') {
      if (severity === 'warning') notes.push({ level: 'warning', stage, text: `${message}  [${check}]` });
      continue;
    }
    const checks = cached(suppressions, id, () => new Map());
    if (!checks.has(check)) checks.set(check, `converted as it was: ${summaryOf(message)}`);
    const text = `${message}  [${check}, ${severity === 'error' ? 'an ERROR, ' : ''}suppressed]`;
    notes.push({ level: 'warning', stage, text });
  }
  return { suppressions, notes };
}

/** What a finding says is wrong, without the object, the fix and places in code that will move. */
function summaryOf(message: string): string {
  const summary = message
    .replace(/^\w+ \S+: /, '')
    .split(/; |, so |, which |\n/)[0]!
    .replace(/ \([^()]*:\d+\)/g, '');
  return summary.length > 80 ? `${summary.slice(0, 80).replace(/\s+\S*$/, '')}…` : summary;
}

/** What stayed a Resource although its kind has a construct, and what needed a patch. */
export function resourceAndPatchNotes({ statements, stages }: StackModel): Note[] {
  return stages.flatMap(({ name: stage }, at) => {
    const raw = new Map<string, Manifest[]>();
    const kinds = new Set<string>();
    const patched = new Map<string, string[]>();
    for (const own of statements.flatMap(({ byStage }) => byStage.get(at) ?? [])) {
      if (own.whyResource) addTo(raw, own.whyResource, own.manifests[0]);
      else if (own.construct === 'Resource') kinds.add(own.manifests[0].kind);
      for (const { object, path } of own.patches) addTo(patched, titleOf(object), path.map(accessor).join('').slice(1));
    }
    return [
      ...(kinds.size > 0 ? [`kept as Resource: each ${[...kinds].sort().join(', ')} (no construct adopts these)`] : []),
      ...[...raw].map(([why, manifests]) => `kept as Resource: ${listTitles(manifests)} (${why})`),
      ...[...patched].map(
        ([title, fields]) => `patched ${title}, since no prop gives this value: ${fields.join(', ')}`,
      ),
    ].map((text): Note => ({ level: 'note', stage, text }));
  });
}

/** An addition of a synth that changes how an object is applied. */
export function largeObjectNotes(inputs: readonly StageInput[], objects: readonly RenderedObject[]): Note[] {
  const isServerSide = (manifest: Manifest): boolean => hasSyncOption(manifest, 'ServerSideApply=true');
  const already = new Set(inputs.flatMap(({ manifests }) => manifests.filter(isServerSide).map(idOf)));
  return objects
    .filter(({ manifest }) => isServerSide(manifest) && !already.has(idOf(manifest)))
    .map(({ stage, manifest }) => ({
      level: 'note',
      stage,
      text: `${titleOf(manifest)} is too large for a client-side apply, and gains ServerSideApply=true`,
    }));
}

/** The hooks that a synth makes ordinary objects, and those that lose their fixed name. */
export function hookNotes(inputs: readonly StageInput[]): Note[] {
  return inputs.flatMap(({ name: stage, manifests }) => {
    const made = asSynthesized(manifests);
    nameRunsOfOtherHooks(made);
    const lasting = made.filter((settled, at) => isOrdinary(settled) && isHook(manifests[at]!));
    const renamed = manifests.filter(({ metadata }, at) => metadata.name && !made[at]!.metadata.name);
    const keep = `if something that is not converted looks one up by name, annotate it with ${KEEP_NAME}: "true"`;
    const texts = [
      lasting.length > 0 &&
        `the synth makes these hooks ordinary objects, so that they are created once: ${listTitles(lasting)}`,
      renamed.length > 0 && `each run of these hooks may get a name of its own: ${listTitles(renamed)}; ${keep}`,
    ];
    return texts.flatMap((text): Note | [] => (text ? { level: 'note', stage, text } : []));
  });
}

/** One note for what several stages say alike. Warnings come last, where they are seen. */
export function mergeNotes(notes: readonly Note[]): Note[] {
  return [...groupBy(notes, ({ text }) => text).values()]
    .map((same) => ({
      ...same[0]!,
      stage: [...new Set(same.flatMap(({ stage }) => stage ?? []))].join(', ') || undefined,
    }))
    .sort((a, b) => Number(a.level === 'warning') - Number(b.level === 'warning'));
}
