import { parseImage } from '../../k8s/image';
import type { Container } from '../../k8s/types';
import { IMAGE_TRIGGERS } from '../../kinds/openshift-builds';
import { type Problem, REQUIRED, errorCheck, show } from './walk/rule';

export function imageProblem(text: string): Problem {
  if (parseImage(text)) return undefined;
  const tidied = text.trim().replace(/^\w+:\/\//, '');
  const meant = [tidied, tidied.replace(/^.*\/[^:@]*|^[^:@]*/, (name) => name.toLowerCase())].find(parseImage);
  const fix = meant ? show(meant) : 'one like registry.example.com/team/app:1.2, or with @sha256: and 64 hex digits';
  return `${show(text)} is no image reference; write ${fix}`;
}

/** Refuses a container's image that is missing, or is not a valid reference. */
export const image = errorCheck('image', {
  // A space is the usual placeholder for an image that a trigger will fill in.
  'Container.image': (text: string, { manifest }) =>
    !(text === ' ' && manifest.metadata.annotations?.[IMAGE_TRIGGERS]) && imageProblem(text),
  // A DeploymentConfig's triggers need none.
  Container: (container: Container, at) =>
    at.report(!container.image && !at.manifest.spec?.triggers && REQUIRED, 'image'),
});
