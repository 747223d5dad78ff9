// What the user runs once, so that the new Applications take the old ones' place and nothing is deleted.
import { applicationFile, bootstrapFile } from '../../assembly/assembly';
import { shellWord } from '../../k8s/read/parse';
import type { Member } from './family';
import type { PlannedStage } from './layout';

/** With its finalizer, a deleted app of apps takes its Applications along; and with self-heal it may put that back. */
const RELEASE = `'{"metadata":{"finalizers":null},"spec":{"syncPolicy":null}}'`;

/**
 * The commands for the stages of one Argo CD. An apply would merge the new source with the old one's `helm` or
 * `directory`, unless kubectl wrote those. `replace` also drops the mark by which the old app of apps would prune.
 */
export function handOverCommands(stages: readonly PlannedStage[], parents: readonly Member[]): string {
  const removals = parents.flatMap(({ manifest: { metadata } }) => {
    const target = `applications.argoproj.io ${shellWord(metadata.name!)} -n ${shellWord(metadata.namespace!)}`;
    return [`kubectl patch ${target} --type merge -p ${RELEASE}`, `kubectl delete ${target}`];
  });
  const replaced = stages.flatMap(({ name, stacks }) =>
    stacks.flatMap(({ id, member, isParent }) => (member && !isParent ? `-f dist/${applicationFile(name, id)}` : [])),
  );
  return [
    ...removals,
    ...(replaced.length > 0 ? [['kubectl replace --save-config', ...replaced].join(' \\\n    ')] : []),
    ...stages.map(({ name }) => `kubectl apply -f dist/${bootstrapFile(name)}`),
  ]
    .map((command) => `  ${command}`)
    .join(' &&\n');
}
