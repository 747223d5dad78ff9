import { UserError } from '../base/errors';
import { startGit } from '../base/git';

const TIMEOUT_SECONDS = 60;

/** The commit at which a repository's branch or tag stands now. `HEAD` is its default branch. */
export async function resolveRef(url: string, ref: string): Promise<string> {
  const names = ref === 'HEAD' || ref.startsWith('refs/') ? [ref] : [`refs/heads/${ref}`, `refs/tags/${ref}`];
  const listed = await listRemote(url, names);
  // git matches patterns by their tails, and lists an annotated tag's commit as `<tag>^{}`.
  const commits = new Set(names.flatMap((name) => listed.get(`${name}^{}`) ?? listed.get(name) ?? []));
  const [commit] = commits;
  if (commits.size > 1) {
    throw new UserError(`"${ref}" is both a branch and a tag of ${url}; write "${names[0]}" or "${names[1]}"`);
  }
  if (commit) return commit;
  if (ref === 'HEAD') throw new UserError(`${url} has no default branch; give the build's source a ref`);
  const hint = /^[0-9a-f]{7,}$/i.test(ref) ? '; if that is a commit, write its full hash' : '';
  throw new UserError(`${url} has no branch or tag "${ref}"${hint}`);
}

async function listRemote(url: string, names: readonly string[]): Promise<Map<string, string>> {
  const patterns = names.flatMap((name) => [name, `${name}^{}`]);
  const { ok, stdout, stderr } = await startGit('.', ['ls-remote', '--', url, ...patterns], {
    seconds: TIMEOUT_SECONDS,
  });
  if (!ok) throw new UserError(`${url} cannot be read: ${causeIn(stderr)}`);
  return new Map([...stdout.toString().matchAll(/^([0-9a-f]+)\t(.+)$/gm)].map(([, commit, name]) => [name!, commit!]));
}

function causeIn(stderr: string): string {
  // Its first paragraph says what happened. A `url.<base>.insteadOf` setting may have put a token into the URL.
  const [paragraph = ''] = stderr.trim().split(/\r?\n\r?\n/);
  const cause = paragraph
    .replace(/^fatal: /gm, '')
    .replace(/(\w:\/\/)[^/\s]*@/g, '$1')
    .replace(/\.?\s*\n/g, '; ');
  const locked = /prompts disabled|authentication failed|permission denied|host key verification/i.test(cause);
  return `${cause || 'git failed'}${locked ? '. Give git a credential helper or an SSH agent: pin cannot ask' : ''}`;
}
