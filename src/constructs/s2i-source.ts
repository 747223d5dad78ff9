import { firstIdOf } from '../assembly/assembly';
import { isCommit } from '../assembly/pins';
import { getKey } from '../base/data';
import { problem, warn } from '../core/problems';
import type { Stack } from '../core/stack';
import { withoutCredentials } from '../hooks/credentials';
import type * as k8s from '../k8s/types';
import { type Component, nameOfRef } from './component';
import { REFUSED, shown } from './hook';
import type { GitSource } from './s2i-build-props';

/** A build's key in a pins file. */
export function buildKey(stack: Stack, build: Component): string {
  return `${firstIdOf(stack)}/${build.name}`;
}

/**
 * A BuildConfig's `source`, and what `pin` needs of it if it is valid. Given a stack, a branch or tag becomes the commit
 * that its stage has pinned.
 */
export function buildSource(
  build: Component,
  source: GitSource,
  pinnedIn: Stack | undefined,
): { source: k8s.BuildSource; git?: { url: string; ref: string } } {
  const uri = urlOf(build, source?.url);
  const ref = refOf(build, source?.ref);
  const secret = source?.secret ?? undefined;
  const git = uri && ref !== '' ? { url: uri, ref: ref ?? 'HEAD' } : undefined;
  const commit = pinnedIn && git && !isCommit(ref) ? pinnedCommit(build, pinnedIn, git.ref) : undefined;
  return {
    git,
    source: {
      type: 'Git',
      git: { uri: uri || REFUSED, ref: commit ?? ref },
      contextDir: source?.contextDir || undefined,
      sourceSecret: secret === undefined ? undefined : { name: nameOfRef(build, secret, ['Secret'], 'source.secret') },
    },
  };
}

/** Empty if the URL is invalid, so that a password in it reaches neither `pin` nor a manifest. */
function urlOf(build: Component, url: unknown): string {
  const fail = (message: string): string => (problem(build, `source.url ${message}`), '');
  if (typeof url !== 'string' || !/^[^-\s]/.test(url)) {
    return fail(`is ${withoutCredentials(shown(url))}; write a git URL, like 'https://git.example.com/team/site.git'`);
  }
  const open = withoutCredentials(url);
  if (open !== url) {
    return fail(`holds a user or password, and dist/ is committed; write ${shown(open)}, and give source.secret`);
  }
  const [, repository, ref] = /^([^#\s]+)#(\S+)$/.exec(url) ?? [];
  return ref ? fail(`ends in a ref; write url: ${shown(repository)}, ref: ${shown(ref)}`) : url;
}

/** Empty if the ref is invalid. */
function refOf(build: Component, ref: unknown): string | undefined {
  if (ref === undefined || ref === null || ref === 'HEAD') return undefined;
  // The builder would hand git a ref that starts with a dash as an option.
  if (typeof ref === 'string' && /^[^-]/.test(ref)) return ref;
  problem(build, `source.ref is ${shown(ref)}; write a branch, a tag or a commit's full hash, or leave it out`);
  return '';
}

function pinnedCommit(build: Component, stack: Stack, ref: string): string | undefined {
  const { stage } = stack;
  const given = getKey(stage._preview?.versions, buildKey(stack, build));
  if (isCommit(given)) return given;
  const pin = stage._buildPin(buildKey(stack, build));
  if (pin?.ref === ref) return pin.commit;
  const what = ref === 'HEAD' ? 'the default branch' : shown(ref);
  const state = pin ? `the pin is for ${shown(pin.ref)}, not ${what}` : `${what} is not pinned to a commit`;
  warn(
    build,
    'unpinned-build',
    `${state}, so a push to it builds nothing; run "npx cdk8s-stages pin ${stage._pinsName}"`,
  );
  return undefined;
}
