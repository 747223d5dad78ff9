import { partOf } from '../assembly/annotations';
import { nameOf } from '../k8s/manifest';
import { inputOf } from '../model/waits';
import { type Danger, objectName } from './report';
import { inFolder, type Pair, type StackState } from './states';

/**
 * The hooks that wait for content which the other stack does not have. Git makes those when it merges two branches that
 * were each synthesized without the other's change.
 */
export function staleWaits(stacks: readonly StackState[]): Danger[] {
  const digests = stacks.flatMap(({ manifests }) => manifests.filter((manifest) => partOf(manifest) === 'digest'));
  const contents = new Map(
    digests.map(({ metadata, data }) => [`${metadata.namespace}/${metadata.name}`, data?.content]),
  );
  return stacks.flatMap(({ stage, name, manifests }) =>
    manifests
      .filter(
        (hook) =>
          partOf(hook) === 'stack-wait' &&
          contents.get(`${inputOf(hook, 'NAMESPACE')}/${inputOf(hook, 'NAME')}`) !== inputOf(hook, 'VALUE'),
      )
      .map((hook) => ({
        type: 'stalled',
        stage: stage.name,
        stack: name,
        ...objectName(hook),
        message:
          'it waits for a version of another stack that this commit does not have, as after a merge of two branches',
        fix: 'run "cdk8s-stages synth" on the merged result, and commit what it changes',
      })),
  );
}

/** A stack that is removed in the middle of a sync, or after a failed one, looks to a hook as if it were still at work. */
export function abandonedWaits({ before, after }: Pair<StackState>): string[] {
  const { application, stage } = after;
  if (!application) return [];
  return before.manifests
    .flatMap((hook) => (partOf(hook) === 'stack-wait' && inputOf(hook, 'STACK')) || [])
    .filter((other) => !inFolder(stage.entry?.stacks, other))
    .map(
      (other) =>
        `if the last sync of the removed stack ${other} has not succeeded, an earlier sync of this stack may wait 30 minutes ` +
        `for it, and block this one: then run "argocd app terminate-op ${nameOf(application)}"`,
    );
}
