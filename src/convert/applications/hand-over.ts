// What the user runs once, so that the new Applications take the old ones' place and nothing is deleted.
import { applicationFile, bootstrapFile } from '../../assembly/assembly';
import { plural } from '../../base/text';
import { shellWord } from '../../k8s/read/parse';
import type { Conversion } from '../conversion';
import type { Member } from './family';
import type { GivenStage } from './given';
import type { PlannedStage } from './layout';

/** With its finalizer, a deleted app of apps takes its Applications along; and with self-heal it may put that back. */
const RELEASE = `'{"metadata":{"finalizers":null},"spec":{"syncPolicy":null}}'`;

export function handOverOf(given: readonly GivenStage[], byGiven: readonly PlannedStage[][]): Conversion['handOver'] {
  const summary = given.map(({ name, family }) => {
    const { members } = family;
    const converted = members.filter(({ manifest }) => family.isConverted(manifest));
    return `${name}: converted ${converted.length} of ${plural(members.length, 'Application')}`;
  });
  const steps = given.map(({ name, family }, at) => `# ${name}\n${handOverCommands(byGiven[at]!, family.parents)}`);
  const lead =
    "Synthesize, commit and push. Stop any other Application or tool that applies these Applications.\nThen hand each stage over, with kubectl set to the cluster of that stage's Argo CD:";
  return { summary: summary.join('\n'), steps: [lead, ...steps].join('\n\n') };
}

/**
 * The commands for the stages of one Argo CD. An apply would merge the new source with the old one's `helm` or
 * `directory`, unless kubectl wrote those. `replace` also drops the mark by which the old app of apps would prune.
 */
function handOverCommands(stages: readonly PlannedStage[], parents: readonly Member[]): string {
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
