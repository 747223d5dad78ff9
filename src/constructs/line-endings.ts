import * as fs from 'node:fs';
import * as path from 'node:path';
import { askGit } from '../base/git';

/** Why a Config's file should not have the CRLF line endings that it has, and the fix; undefined if they do no harm. */
export function crlfWarning(file: string, key: string, text: string): string | undefined {
  if (!text.includes('\r\n')) return undefined;
  const useLf = 'save it with LF, and put "* text=auto eol=lf" in .gitattributes';
  if (/^#![^\n]*\r\n/.test(text) || [file, key].some((name) => /\.(?:ba|k|z)?sh$/.test(name))) {
    return `${file} is a script with CRLF line endings, and Linux reads each CR as part of the command; ${useLf}`;
  }
  if (!gitConvertsToLf(file)) return undefined;
  const keep = `If it needs CRLF, add the line "${path.basename(file).replace(/\s/g, '?')} eol=crlf" there`;
  return `${file} has CRLF line endings here and LF in git, so "synth --check" will fail on other checkouts; ${useLf}. ${keep}`;
}

/** False for a file that git does not manage, and for one that every checkout gets with CRLF. */
function gitConvertsToLf(file: string): boolean {
  if (!fs.statSync(file).isFile()) return false;
  const { dir, base } = path.parse(fs.realpathSync(file));
  const git = (...args: string[]): string => askGit(dir, '--literal-pathspecs', ...args) ?? '';
  const listing = git('ls-files', '--eol', '--cached', '--others', '--exclude-standard', '--', base);
  const [, index, worktree, attribute] = /^i\/(\S*) +w\/(\S*) +attr\/(.*?) *\t/.exec(listing) ?? [];
  if (attribute === undefined || attribute === '-text' || attribute.endsWith('eol=crlf')) return false;
  if (/^text(?: |$)/.test(attribute)) return true;
  // Unless the attribute is a plain `text`, git converts neither what looks binary nor what was committed with CRLF.
  if (worktree === '-text' || index === 'crlf' || index === 'mixed') return false;
  return attribute !== '' || /^(?:true|input)$/m.test(git('config', '--type=bool-or-str', 'core.autocrlf'));
}
