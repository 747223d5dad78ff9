// Which Jobs may be looked up by name. No manifest says so for certain, so this errs towards yes.
import { isSyncSupport } from '../assembly/annotations';
import { addTo, isPlainMap, mapsIn } from '../base/data';
import { typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { CRD } from '../kinds/extensions';

/** Charts give a Job's name to its account, role, settings, image and labels too. */
const NAMES_ANOTHER =
  /^(?:name|serviceAccount(?:Name)?|secretName|claimName|image|app|component|app\.kubernetes\.io\/.*)$/;
const WORD = /[a-z\d](?:[a-z\d.-]*[a-z\d])?/g;
/** As in `job/$RELEASE-migrate`, which may be any Job. */
const COMPOSED = /\bjobs?(?:\.batch|-w[er])?[/ ]+["']?[\w.-]*\$/;

interface Mention {
  readonly by: Manifest;
  readonly text: string;
}

/**
 * The Jobs whose name stands in an object that speaks of Jobs, as a script or a `job-name` label does, or in any object
 * beside a Role for Jobs. An object of another namespace must name the Job's too.
 */
export function jobsAskedFor(jobs: readonly Manifest[], stage: readonly Manifest[]): Set<Manifest> {
  const names = new Set(jobs.map(({ metadata }) => metadata.name));
  const mentions = new Map<string | undefined, Mention[]>();
  const [withRole, withAnyName] = [new Set<string | undefined>(), new Set<string | undefined>()];
  for (const by of jobs.length > 0 ? stage : []) {
    if (typeOf(by) === CRD) continue;
    const body = { ...by, kind: undefined, metadata: undefined };
    const text = stringsIn(body, []).join(' ');
    const named = new Set(text.match(WORD)?.filter((word) => names.has(word)));
    const mention = { by, text: named.size > 0 ? JSON.stringify(body) : '' };
    for (const name of named) addTo(mentions, name, mention);
    if (!isSyncSupport(by) && COMPOSED.test(text)) withAnyName.add(by.metadata.namespace);
    if (isRoleForJobs(by)) withRole.add(by.metadata.namespace);
  }
  const isAskedFor = ({ metadata: { name, namespace }, spec }: Manifest): boolean =>
    withAnyName.has(namespace) ||
    // The host names of its pods start with the Job's.
    Boolean(spec?.template?.spec?.subdomain) ||
    (mentions.get(name) ?? []).some(
      ({ by, text }) =>
        ((by.metadata.namespace ?? namespace) === namespace || text.includes(`${namespace}`)) &&
        (withRole.has(namespace) || /job/i.test(text)),
    );
  return new Set(jobs.filter(isAskedFor));
}

const isRoleForJobs = ({ kind, rules }: Manifest): boolean =>
  kind === 'Role' && mapsIn<Manifest>(rules).some(({ resources }) => [resources].flat().includes('jobs'));

function stringsIn(value: unknown, found: string[]): string[] {
  if (typeof value === 'string') found.push(value);
  else if (Array.isArray(value)) for (const item of value) stringsIn(item, found);
  else if (isPlainMap(value)) {
    for (const key in value) if (value.kind === 'Job' || !NAMES_ANOTHER.test(key)) stringsIn(value[key], found);
  }
  return found;
}
