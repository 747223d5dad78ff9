// The AppProject that a set of Applications needs, and what makes their syncs agree with it.
import { canonicalJson, compareText, hashOf } from '../base/data';
import { annotate } from '../k8s/manifest';
import type { AppProjectSpec, Manifest } from '../k8s/types';
import { CASCADE_FINALIZER } from '../model/applications';
import { WAVE, writtenWaveOf } from '../model/hooks';
import { type ProjectNeed, sourcesOf } from '../model/projects';
import { addSyncOption } from './sync-options';

const DERIVED_LISTS = ['sourceRepos', 'sourceNamespaces', 'destinations', 'clusterResourceWhitelist'] as const;

/** Argo CD's own policy: its pauses add up to five minutes, and an Application looks at git every three. */
export const RETRY_UNTIL_POLLED = { limit: 5 } as const;

/** The spec's own entries and those that meet the needs, each once and in a fixed order. */
export function projectRules(own: AppProjectSpec, needs: readonly ProjectNeed[]): AppProjectSpec {
  const lists = DERIVED_LISTS.flatMap((list) => {
    const entries = [...(own[list] ?? []), ...needs.flatMap((need) => (need.list === list ? need.entry : []))];
    const unique = [...new Map(entries.map((entry) => [canonicalJson(entry), entry]))];
    unique.sort(([a], [b]) => compareText(a, b));
    return unique.length > 0 ? [[list, unique.map(([, entry]) => entry)]] : [];
  });
  return Object.fromEntries(lists);
}

/** Has the app of apps create a project before its Applications, and delete it after the last of them. */
export function outliveApplications(project: Manifest): void {
  if (writtenWaveOf(project) === undefined) annotate(project, WAVE, '-1');
  project.metadata.finalizers ??= [CASCADE_FINALIZER];
  // In its own wave, the prune would wait for Applications that only a later wave moves to another project.
  addSyncOption(project, 'PruneLast=true');
}

/**
 * A stack may see a commit before the app of apps has widened its project. That sync is refused, and Argo CD tries a
 * commit again only for another source. So the source is named after the rules, and changes right after the project.
 */
export function syncAgainAfter(rules: AppProjectSpec, application: Manifest): void {
  const [source] = sourcesOf(application);
  if (source) source.name ??= `rules-${hashOf([application.spec.project, rules], 8)}`;
}
