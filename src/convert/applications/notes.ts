// What the user must be told after a conversion of Applications.
import { askGit } from '../../base/git';
import { titleOf } from '../../k8s/manifest';
import type { ConvertRequest } from '../conversion';
import type { Note } from '../input';
import { gitRootOf, isWithin } from './checkouts';
import type { GivenStage } from './given';
import type { PlannedStack } from './layout';

export function keptNotes(given: readonly GivenStage[]): Note[] {
  return given.flatMap(({ name: stage, family }) =>
    family.members.flatMap(({ manifest, whyKept }): Note | [] =>
      whyKept ? { level: 'warning', stage, text: `${titleOf(manifest)} stays as it is, since ${whyKept}` } : [],
    ),
  );
}

/** What the project still needs, so that a synth elsewhere gives the same objects. */
export function projectNotes(
  request: ConvertRequest,
  stacks: PlannedStack[],
  fetched: string[],
  hasNewApp: boolean,
): Note[] {
  const root = gitRootOf('.') ?? '.';
  const read = stacks.flatMap(({ releases }) =>
    releases.flatMap(({ props, archive }) => [...(archive ? [] : [props.chart]), ...(props.valuesFiles ?? [])]),
  );
  const [outside] = read.filter((file) => !isWithin(root, file));
  const inside = fetched.filter((file) => isWithin(root, file));
  const ignored = inside.length > 0 && askGit('.', 'check-ignore', '--', ...inside);
  return [
    outside &&
      `the stacks read files outside this repository, such as ${outside}; move them here, or CI will lack them`,
    ignored && `git ignores ${ignored.split('\n').join(', ')}, which a synth needs; take that out of .gitignore`,
    hasNewApp && !request.repository && "set argoCd.repoUrl in main.ts to this repository's git URL",
    !hasNewApp && request.crds && `add ${request.crds} to your App's crds, or its charts will make other objects`,
  ].flatMap((text) => (text ? { level: 'warning', text } : []));
}
