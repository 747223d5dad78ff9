import { spawn } from 'node:child_process';
import { UserError, codeOf } from '../base/errors';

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

function listRemote(url: string, names: readonly string[]): Promise<Map<string, string>> {
  // Out of the terminal's session ssh cannot ask for a passphrase either, and git's helpers can be ended with it.
  const detached = process.platform !== 'win32';
  const git = spawn('git', ['ls-remote', '--', url, ...names.flatMap((name) => [name, `${name}^{}`])], {
    detached,
    env: { ...process.env, GIT_TERMINAL_PROMPT: '0', GCM_INTERACTIVE: 'never' },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let stdout = '';
  let stderr = '';
  git.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text));
  git.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));

  let timer: NodeJS.Timeout;
  return new Promise<Map<string, string>>((resolve, reject) => {
    const fail = (cause: string): void => reject(new UserError(`${url} cannot be read: ${cause}`));
    timer = setTimeout(() => {
      fail(`no answer in ${TIMEOUT_SECONDS} s`);
      if (git.pid) process.kill(detached ? -git.pid : git.pid);
    }, TIMEOUT_SECONDS * 1000);
    git.on('error', (error) => fail(codeOf(error) === 'ENOENT' ? 'git is not on PATH; install it' : error.message));
    git.on('close', (status) => {
      if (status !== 0) return fail(causeIn(stderr));
      const entries = [...stdout.matchAll(/^([0-9a-f]+)\t(.+)$/gm)];
      resolve(new Map(entries.map(([, commit, name]) => [name!, commit!])));
    });
  }).finally(() => clearTimeout(timer));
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
