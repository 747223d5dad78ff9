import { parseImage } from '../../k8s/image';
import type { ImageStream, ObjectReference, TagReference } from '../../k8s/types';
import { imageProblem } from './image';
import { oneOf } from './walk/formats';
import { type Problem, REQUIRED, type RuleContext, errorCheck, show, unique } from './walk/rule';

const MAX_REPOSITORY = 255;

function source({ kind, name }: ObjectReference, at: RuleContext): void {
  at.report(kind ? oneOf('DockerImage', 'ImageStreamImage', 'ImageStreamTag')(kind) : REQUIRED, 'kind');
  if (!name) at.report(REQUIRED, 'name');
  else if (kind === 'DockerImage') at.report(imageProblem(name), 'name');
  else if (kind === 'ImageStreamTag' && /:.*:/s.test(name)) {
    at.report(`${show(name)} is no tag of a stream; write <tag> or <stream>:<tag>`, 'name');
  } else if (kind === 'ImageStreamImage' && /@.*@/s.test(name)) {
    at.report(`${show(name)} is no image of a stream; write <stream>@<digest>`, 'name');
  }
}

function scheduled({ from, importPolicy }: TagReference, at: RuleContext): void {
  if (!importPolicy?.scheduled || !from?.kind?.startsWith('ImageStream')) return;
  at.report('is only for a tag from a DockerImage; remove it', 'importPolicy', 'scheduled');
}

function repository(text: string): Problem {
  const image = parseImage(text);
  if (!image) return imageProblem(text);
  // The server reads `example.com:5000` as a registry with its port.
  const hasTag = image.tag && !/^(?:[^/]*\.|localhost)[^/]*$/.test(image.repository);
  return (hasTag || image.digest) && `${show(text)} names one image; write ${show(image.repository)}, or use tags`;
}

/**
 * In an ImageStream, refuses a tag with a bad name or source, or given twice; a scheduled import from another stream.
 */
export const imageStream = errorCheck('image-stream', {
  ImageStream: ({ metadata: { namespace = '', name = '' } }: ImageStream, at) => {
    const problem = `is over ${MAX_REPOSITORY} characters together with its namespace; shorten it`;
    at.report(`${namespace}/${name}`.length > MAX_REPOSITORY && problem, 'metadata', 'name');
  },
  'ImageStreamSpec.dockerImageRepository': repository,
  // The server would silently keep the last of two.
  'ImageStreamSpec.tags': unique('name'),
  'TagReference.name': (name: string) =>
    !/^\w[\w.-]{0,127}$/.test(name) && `${show(name)} is no tag; use letters, digits, "_", "." and "-"`,
  'TagReference.from': source,
  TagReference: scheduled,
});
