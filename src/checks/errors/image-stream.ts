import type { ObjectReference } from '../../k8s/types';
import { imageProblem } from './image';
import { oneOf } from './walk/formats';
import { type RuleCheck, show, unique } from './walk/rule';

/** An ImageStream whose tags could not be imported. */
export const imageStream: RuleCheck = {
  id: 'image-stream',
  rules: {
    // The server would keep the last of two without a word.
    'ImageStreamSpec.tags': unique('name'),
    'TagReference.name': (name: string) =>
      !/^\w[\w.-]{0,127}$/.test(name) && `${show(name)} is no tag; use letters, digits, "_", "." and "-"`,
    'TagReference.from': ({ kind, name }: ObjectReference, at) => {
      at.report(kind && oneOf('DockerImage', 'ImageStreamImage', 'ImageStreamTag')(kind), 'kind');
      at.report(name ? kind === 'DockerImage' && imageProblem(name) : 'is required; add it', 'name');
    },
  },
};
