export interface ImageReference {
  /** With its registry, as written. */
  readonly repository: string;
  readonly tag?: string;
  /** With its algorithm, as in `sha256:…`. */
  readonly digest?: string;
}

const REGISTRY = /^(?:[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)*|\[[a-f\d:]+\])(?::\d+)?$/i;
const PATH = /^[a-z\d]+(?:(?:[._/]|__|-+)[a-z\d]+)*$/;
const PARTS = /^([^@]+?)(?::(\w[\w.-]{0,127}))?(?:@(sha256:[a-f\d]{64}|sha384:[a-f\d]{96}|sha512:[a-f\d]{128}))?$/;

/** An image reference as container runtimes read it; undefined if none could pull it. */
export function parseImage(text: string): ImageReference | undefined {
  const [, repository, tag, digest] = (typeof text === 'string' && PARTS.exec(text)) || [];
  if (!repository) return undefined;
  const slash = repository.indexOf('/');
  const first = repository.slice(0, Math.max(slash, 0));
  // Any other first part is a folder on the default registry.
  const path = /[.:A-Z]|^localhost$/.test(first) && REGISTRY.test(first) ? repository.slice(slash + 1) : repository;
  if (path.length > 255 || !PATH.test(path)) return undefined;
  return { repository, ...(tag && { tag }), ...(digest && { digest }) };
}

const MOVING_WORD =
  /^(?:latest|stable|main|master|trunk|head|dev|devel|develop|development|edge|nightly|canary|next|current|lts|mainline|rolling|snapshot|unstable|test|testing|staging|prod|production|release|alpine|slim)$/i;

/**
 * Whether a tag is, by its name, one that is pushed again and again: none, `latest`, `main`, `stable-alpine`,
 * `1.2-SNAPSHOT`. One with a number in it is otherwise taken for a version. The caller checks for a digest.
 */
export function isMovingTag(tag: string | undefined): boolean {
  if (!tag || /(?:^|[-_.])(?:latest|snapshot)$/i.test(tag)) return true;
  return !/\d/.test(tag) && MOVING_WORD.test(tag.split(/[-_.]/, 1)[0]!);
}

/** Whether the server's default pull policy for an image is `Always`. */
export function isAlwaysPulled(image: unknown): boolean {
  return (
    typeof image === 'string' && image.trim() !== '' && (/:latest(?:@|$)/.test(image) || !/[:@][^/]*$/.test(image))
  );
}
