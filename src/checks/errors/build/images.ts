import type { ObjectReference } from '../../../k8s/types';
import { imageProblem } from '../image';
import { dnsSubdomain, imageStreamName, oneOf, qualifiedName } from '../walk/formats';
import { type Problem, REQUIRED, type Rule, type RuleContext, type Rules, on, show, unique } from '../walk/rule';

const INPUT_KINDS = ['ImageStreamTag', 'ImageStreamImage', 'DockerImage'];

/** The server reads a stream's name as its tag `latest`. */
function latestTagOf(ref: ObjectReference): ObjectReference {
  return { ...ref, kind: 'ImageStreamTag', name: ref.name && `${ref.name}:latest` };
}

/** A strategy's `from` as the server reads it. */
export function builderOf(from: ObjectReference): ObjectReference {
  return from.kind === 'ImageStream' ? latestTagOf(from) : { ...from, kind: from.kind || 'ImageStreamTag' };
}

const notStreamTag = (name: string): string =>
  `${show(name)} is no tag of a stream; write <stream>:<tag>, such as "app:latest"`;

function streamTag(name: string): Problem {
  const [, stream] = /^([^:@/]+):/.exec(name) ?? [];
  return stream ? imageStreamName(stream) : notStreamTag(name);
}

export function imageReference({ kind, name, namespace }: ObjectReference, kinds: string[], at: RuleContext): void {
  at.report(kind ? oneOf(...kinds)(kind) : REQUIRED, 'kind');
  if (!name) at.report(REQUIRED, 'name');
  else if (kind === 'DockerImage') at.report(imageProblem(name), 'name');
  else if (kind === 'ImageStreamTag') at.report(streamTag(name), 'name');
  if (!namespace) return;
  at.report(
    kind === 'DockerImage' ? 'does not go with a DockerImage; remove it' : dnsSubdomain(namespace),
    'namespace',
  );
}

/** A rule for a reference. `read` gives it as the server reads it. */
function reference(kinds: string[], read = (ref: ObjectReference) => ref): Rule<ObjectReference> {
  return (ref, at) => {
    imageReference(read(ref), kinds, at);
    // The server takes any text after the colon, although no tag has these characters.
    if (ref.kind === 'ImageStreamTag' && ref.name && /:.*[:@]/.test(ref.name))
      at.report(notStreamTag(ref.name), 'name');
  };
}

const builder = reference(INPUT_KINDS, builderOf);

/** The images that a build reads and writes. */
export const IMAGE_RULES: Rules = {
  ...on(['SourceBuildStrategy.from', 'DockerBuildStrategy.from', 'CustomBuildStrategy.from'], builder),
  'ImageSource.from': reference(INPUT_KINDS),
  'BuildOutput.to': reference(['ImageStreamTag', 'DockerImage'], (to) =>
    !to.kind || to.kind === 'ImageStream' ? latestTagOf(to) : to,
  ),
  'BuildOutput.imageLabels': unique('name'),
  'ImageLabel.name': qualifiedName,
};
